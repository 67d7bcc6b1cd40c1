"""AnnData, MuData and Cell Ranger files, whose matrices stay sparse or on disk."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import pandas as pd

from scca.io.reader import anndata_files, cell_ranger
from scca.io.reader.modality_names import find_modality
from scca.io.reader.text import readable
from scca.machine.limits import require_memory, require_shape
from scca.messages.notes import Note
from scca.settings.tables import Source

_DAMAGED = (ValueError, KeyError, TypeError, IndexError)
# What a stored value takes while a matrix is turned from rows into columns.
BYTES_A_VALUE = 24


@dataclass(frozen=True)
class NamedMatrix:
    """Numbers, dense or sparse, with the names of their rows and columns."""

    values: Any
    index: pd.Index
    columns: pd.Index

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and columns."""
        return self.values.shape

    def __len__(self) -> int:
        return self.shape[0]


def is_matrix(path: Path) -> bool:
    """Whether it is in one of these formats."""
    return path.suffix.lower() in (".h5ad", ".h5mu", ".h5") or path.is_dir()


def modalities(path: Path, table_names: Collection[str] = ()) -> list[str]:
    """Return the table names of a file's modalities that have a matrix; none for an h5ad file.

    A modality that one of a model's `table_names` denotes is returned under that name.
    """
    with readable(path, *_DAMAGED):
        available = _get_format(path).list_modalities(path)
    model_names = {find_modality(name, available): name for name in table_names}
    return [model_names.get(modality, name) for name, modality in available.items()]


def report_empty_modalities(path: Path) -> list[Note]:
    """Return a note that names the modalities of an h5mu file that have no X, if there are any."""
    with readable(path, *_DAMAGED):
        names = list(anndata_files.list_modalities(path, has_matrix=False).values())
    return [Note("left out", f"Modalities without X in {path.name}", names)] if names else []


def matrix_size(source: Source) -> tuple[tuple[int, int], int]:
    """A table's shape and the number of values that are stored for it, without reading those."""
    with readable(source.file, *_DAMAGED):
        return _get_format(source.file).read_size(source)


def read_matrix(source: Source) -> NamedMatrix:
    """One table. A dense one that is stored in a single piece is mapped, and not read."""
    (rows, columns), count = matrix_size(source)
    require_shape(source.file.name, rows, columns, is_sparse=count < rows * columns)
    if count < rows * columns:
        require_memory(BYTES_A_VALUE * count, f"Reading {source.file.name}")
    with readable(source.file, *_DAMAGED):
        return NamedMatrix(*_get_format(source.file).read_values(source))


def read_annotation(path: Path) -> pd.DataFrame:
    """The `obs` of an AnnData or a MuData, with its dtypes and the ids as its first column."""
    with readable(path, *_DAMAGED):
        frame = anndata_files.read_obs(path)
    frame.insert(0, frame.index.name or "", frame.index, allow_duplicates=True)
    return frame


def _get_format(path: Path) -> ModuleType:
    return anndata_files if path.suffix.lower() in (".h5ad", ".h5mu") else cell_ranger
