"""Artifacts carry a checksum."""

import shutil

import numpy as np
import pytest

from scca.io import artifacts
from scca.io.checksum import has_valid_checksum

VALUES = np.arange(300_000.0)


def flip_bit(content):
    index = len(content) // 2
    return content[:index] + bytes([content[index] ^ 1]) + content[index + 1 :]


@pytest.fixture
def artifact_path(tmp_path):
    artifacts.write(tmp_path / "refine-1.h5", "refine", VALUES, {})
    return tmp_path / "refine-1.h5"


def test_artifact_is_valid_and_readable_as_written(artifact_path):
    assert has_valid_checksum(artifact_path)
    assert list(artifact_path.parent.iterdir()) == [artifact_path]
    np.testing.assert_array_equal(artifacts.read(artifact_path, "refine", np.ndarray), VALUES)


@pytest.mark.parametrize(
    "corrupt_content",
    [
        flip_bit,
        lambda content: b"",
        lambda content: content[:3],
        lambda content: content[:-1],
        lambda content: content + b"\0",
        lambda content: bytes(len(content)),
    ],
)
def test_checksum_detects_changed_content(artifact_path, corrupt_content):
    artifact_path.write_bytes(corrupt_content(artifact_path.read_bytes()))
    assert not has_valid_checksum(artifact_path)


def test_checksum_detects_an_artifact_under_another_name(artifact_path):
    copy_path = shutil.copy(artifact_path, artifact_path.with_name("refine-2.h5"))
    assert not has_valid_checksum(copy_path)
