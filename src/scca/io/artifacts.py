"""The cache's files: dataclasses in HDF5, under one member, `content`.

Dataclasses, dicts and lists are groups. A file never says what class to build: the reader's type
annotations do. A change of code gives the artifacts new names, so they are never migrated.
"""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

import h5py
import numpy as np
from scipy import sparse

from scca.arrays import column_blocks
from scca.arrays.stored import Stored
from scca.io import hdf5
from scca.io.atomic import whole_file
from scca.io.checksum import append_checksum
from scca.machine.threads import in_threads

FORMAT_VERSION = 1
BLOCK_FEATURES = 16
# More are stored as one text, since every job reads them and HDF5 is slow on each.
MANY_NAMES = 10_000
T = TypeVar("T")
_hints = cache(get_type_hints)


def write(path: str | Path, kind: str, content: object, settings: Mapping[str, Any]) -> None:
    """Write a whole file or none, with the settings that made it and a checksum."""
    with whole_file(path) as partial:
        with hdf5.created(partial, kind, FORMAT_VERSION, settings) as file:
            _store(file, "content", content)
        append_checksum(partial, Path(path).name)


def read(path: str | Path, kind: str, annotation: type[T]) -> T:
    """Read a file's content as the given type."""
    with hdf5.opened(path, kind, FORMAT_VERSION) as file:
        return _load(file, "content", annotation)


def _store(group: h5py.Group, name: str, value: Any) -> None:
    if isinstance(value, Stored) and not sparse.issparse(value.base):
        _store_in_blocks(group.create_group(name), value)
        return
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    elif sparse.issparse(value):
        value = {part: getattr(value, part) for part in ("data", "indices", "indptr", "shape")}
    texts = isinstance(value, list) and value and isinstance(value[0], str)
    if isinstance(value, dict | list) and not texts:
        child = group.create_group(name, track_order=True)
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            _store(child, str(key), item)
    elif texts and len(value) > MANY_NAMES:
        joined = "\0".join(text.replace("\0", "") for text in value)
        group[name] = np.frombuffer(joined.encode(), np.uint8)
        group[name].attrs["joined"] = True
    else:
        hdf5.put(group, **{name: value})


def _store_in_blocks(group: h5py.Group, table: Stored) -> None:
    """Only its own rows and columns, each feature contiguous, in float32 if that holds them."""
    dtype = np.float32 if np.can_cast(table.base.dtype, np.float32) else np.float64
    dataset = group.create_dataset("base", table.shape[::-1], dtype)
    blocks = list(column_blocks(table.shape, least=BLOCK_FEATURES))
    for block, tile in zip(
        blocks,
        in_threads(lambda some: table[:, some].T.astype(dtype), blocks, dataset.size),
        strict=True,
    ):
        dataset[block] = tile
    hdf5.put(group, rows=np.arange(len(table)), columns=np.arange(table.shape[1]))


def _load_stored(group: h5py.Group) -> Stored:
    """The numbers stay on disk until they are used."""
    node = group["base"]
    if isinstance(node, h5py.Dataset):
        base = _numbers(node).T
    else:
        parts = tuple(_numbers(node[part]) for part in ("data", "indices", "indptr"))
        base = sparse.csc_array(parts, shape=hdf5.get(node, "shape"))
    return Stored(base, hdf5.get(group, "rows"), hdf5.get(group, "columns"))


def _numbers(dataset: h5py.Dataset) -> np.ndarray:
    return dataset[()] if (values := hdf5.mapped(dataset)) is None else values


def _load(group: h5py.Group, name: str, annotation: Any) -> Any:
    if name in group.attrs:
        return hdf5.get(group, name)
    if isinstance(node := group[name], h5py.Dataset):
        is_joined = node.dtype == np.uint8 and "joined" in node.attrs
        return node[()].tobytes().decode().split("\0") if is_joined else hdf5.get(group, name)
    if Stored in get_args(annotation):
        return _load_stored(node)
    if isinstance(annotation, UnionType):
        annotation = next(option for option in get_args(annotation) if option is not NoneType)
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is list:
        return [_load(node, str(k), arguments[0]) for k in range(len(node) + len(node.attrs))]
    if origin is dict:
        return {arguments[0](key): _load(node, key, arguments[1]) for key in [*node, *node.attrs]}
    if is_dataclass(annotation) and isinstance(annotation, type):
        return annotation(
            **{key: _load(node, key, hint) for key, hint in _hints(annotation).items()}
        )
    parts = tuple(_load(node, part, None) for part in ("data", "indices", "indptr"))
    return annotation(parts, shape=_load(node, "shape", None))
