"""recognition.h5, which identifies a model's training rows and is not meant to be shared."""

import hashlib
from pathlib import Path

from scca.arrays import Indices
from scca.io import hdf5
from scca.messages.errors import InputError
from scca.model.model import Model

KIND, FORMAT_VERSION = "recognition", 1
FILE_NAME = "recognition.h5"


def write_prints(model_path: Path, model: Model) -> None:
    """Write the prints of `model` beside `model_path`, the file that it was written to."""
    with hdf5.created(model_path.with_name(FILE_NAME), KIND, FORMAT_VERSION, {}) as file:
        content = hdf5.put(file.create_group("content"), model_sha256=_hash_file(model_path))
        hdf5.put(content.create_group("prints"), **{n: t.prints for n, t in model.tables.items()})


def read_prints(model_path: Path) -> dict[str, Indices]:
    """Return each table's prints; none unless a readable file beside `model_path` belongs to it."""
    try:
        with hdf5.opened(model_path.with_name(FILE_NAME), KIND, FORMAT_VERSION) as file:
            content = file["content"]
            if hdf5.get(content, "model_sha256") != _hash_file(model_path):
                return {}
            return {name: hdf5.get(content["prints"], name) for name in content["prints"]}
    except InputError:
        return {}


def _hash_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
