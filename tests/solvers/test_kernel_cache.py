"""The on-disk cache of compiled kernels."""

import errno
import importlib
import os
import sys

import pytest

KERNEL_SOURCE = """
from kernel_package import inner
from scca.solvers.jit import kernel

@kernel
def compute_result(value):
    return inner.scale_value(value) + 1
"""
INNER_SOURCE = """
from .constants import FACTOR
from scca.solvers.jit import kernel

@kernel
def scale_value(value):
    return FACTOR * value
"""


@pytest.fixture
def package_directory(tmp_path, monkeypatch):
    (directory := tmp_path / "kernel_package").mkdir()
    sources = {"outer": KERNEL_SOURCE, "inner": INNER_SOURCE, "constants": "FACTOR = 2"}
    for name, source in (sources | {"__init__": ""}).items():
        (directory / f"{name}.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr("numba.config.CACHE_DIR", "")
    return directory


def import_kernel():
    """Import the package again, as a new process would."""
    for name in [name for name in sys.modules if name.startswith("kernel_package")]:
        del sys.modules[name]
    return importlib.import_module("kernel_package.outer").compute_result


def raise_disk_full(*_, **__):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def test_kernel_loads_each_signature_from_the_cache(package_directory):
    for expected_hit_count in (0, 2):
        compute_result = import_kernel()
        assert (compute_result(10), compute_result(0.25)) == (21, 1.5)
        assert compute_result.stats.cache_hits.total() == expected_hit_count


def test_kernel_is_recompiled_after_an_imported_file_changes(package_directory):
    assert import_kernel()(10) == 21
    (package_directory / "constants.py").write_text("FACTOR = 3")
    assert import_kernel()(10) == 31
    (package_directory / "inner.py").write_text(INNER_SOURCE.replace("*", "+"))
    assert import_kernel()(10) == 14
    assert len(list(package_directory.rglob("*.nbc"))) == 2


@pytest.mark.parametrize("failing_call", ["os.replace", "tempfile.TemporaryFile"])
def test_kernel_runs_with_a_full_cache(package_directory, monkeypatch, failing_call):
    assert import_kernel()(10) == 21
    (package_directory / "outer.py").write_text(KERNEL_SOURCE.replace("+ 1", "+ 5"))
    with monkeypatch.context() as patch:
        patch.setattr(failing_call, raise_disk_full)
        assert import_kernel()(10) == 25
    assert import_kernel()(10) == 25


def test_kernel_replaces_truncated_cache_files(package_directory):
    import_kernel()(10)
    for path in package_directory.rglob("*.nb?"):
        os.truncate(path, 100)
    for expected_hit_count in (0, 1):
        compute_result = import_kernel()
        assert compute_result(10) == 21
        assert compute_result.stats.cache_hits.total() == expected_hit_count
