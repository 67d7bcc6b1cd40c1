"""What all of scca's HDF5 files share.

A file's root has the attributes `kind`, `format_version`, `scca_version` and `settings` (JSON).
Arrays and lists of text are datasets, and other values are attributes, as JSON.
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from scca import __version__
from scca.io.atomic import whole_file
from scca.messages.errors import InputError

_REQUIRED = object()
# NumPy copies a mapped array, before many a step, if its numbers start at an odd place.
_ALIGNED = {"alignment_threshold": 4096, "alignment_interval": 64}


@contextmanager
def created(
    path: str | Path, kind: str, version: int, settings: Mapping[str, Any]
) -> Iterator[h5py.File]:
    """A new file, which appears whole or not at all."""
    # Through a Python file, a full disk is an ordinary OSError; HDF5's own driver can crash on it.
    with (
        whole_file(path) as partial,
        partial.open("w+b") as raw,
        h5py.File(raw, "w", **_ALIGNED) as file,
    ):
        file.attrs.update(
            kind=kind,
            format_version=version,
            scca_version=__version__,
            settings=json.dumps(settings, sort_keys=True),
        )
        yield file


@contextmanager
def opened(path: str | Path, kind: str, newest: int) -> Iterator[h5py.File]:
    """A file of this kind, in a format up to the `newest`."""
    try:
        file = h5py.File(path, "r", locking=False)
    except OSError:
        raise InputError(f"{path}: this is missing, or not a whole HDF5 file.") from None
    with file:
        if file.attrs.get("kind") != kind:
            raise InputError(f"{path}: this is not an scca {kind} file.")
        if file.attrs["format_version"] > newest:
            raise InputError(f"{path}: a newer scca wrote this file. Upgrade scca to read it.")
        try:
            yield file
        except KeyError:
            raise InputError(f"{path}: a part of this {kind} file is missing.") from None


def put(group: h5py.Group, /, **values: Any) -> h5py.Group:
    """Store values by name, and return the group."""
    for name, value in values.items():
        if isinstance(value, np.ndarray):
            # Storing the transpose keeps each feature contiguous, on disk and when read back.
            group[name] = value.T
        elif isinstance(value, list) and value and isinstance(value[0], str):
            group[name] = np.array([text.replace("\0", "") for text in value], h5py.string_dtype())
        else:
            group.attrs[name] = json.dumps(value, default=lambda scalar: scalar.item())
    return group


def get(group: h5py.Group, name: str, default: Any = _REQUIRED) -> Any:
    """A value that `put` stored."""
    if name in group.attrs:
        return json.loads(group.attrs[name])
    if name not in group and default is not _REQUIRED:
        return default
    dataset = group[name]
    return dataset.asstr()[()].tolist() if dataset.dtype.kind == "O" else dataset[()].T


def mapped(dataset: h5py.Dataset) -> np.ndarray | None:
    """A dataset of numbers that is read from disk as it is used; None if it is not in one piece."""
    if dataset.dtype.kind not in "fiub" or (offset := dataset.id.get_offset()) is None:
        return None
    return np.asarray(np.memmap(dataset.file.filename, dataset.dtype, "r", offset, dataset.shape))
