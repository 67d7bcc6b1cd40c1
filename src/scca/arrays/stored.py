"""A large table that stays in the form in which it came: float32, sparse, or mapped from disk."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from scca.arrays import Columns, Indices, Matrix, take_rows

# From so many cells on, a table is not copied, and the lanes share their passes over it.
LARGE_CELLS = 2_000_000


@dataclass(frozen=True)
class Stored:
    """Some `rows` and `columns` of an array or a CSC matrix; −1 stands for one that is missing.

    Indexing it with rows and columns gives their dense float64 block. No row occurs twice.
    """

    base: Any
    rows: Indices
    columns: Indices

    @classmethod
    def of(cls, base: Any) -> "Stored":
        """The whole of an array, or of a sparse matrix in any format."""
        base = sparse.csc_array(base) if sparse.issparse(base) else base
        return cls(base, np.arange(base.shape[0]), np.arange(base.shape[1]))

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and columns."""
        return len(self.rows), len(self.columns)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, key: tuple[Columns, Columns]) -> Matrix:
        rows, columns = self.rows[key[0]], self.columns[key[1]]
        wanted = _as_range(columns.clip(0))
        if sparse.issparse(self.base):
            found = _densified(self.base[:, wanted], rows)
        else:
            found = _gathered(self.base, _as_range(rows.clip(0)), wanted)
        found[rows < 0], found[:, columns < 0] = np.nan, np.nan
        return found

    def take(self, rows: Indices, columns: Indices | None = None) -> "Stored":
        """Some of its rows and columns, with nothing copied; −1 gives one that is missing."""
        chosen = self.columns if columns is None else np.append(self.columns, -1)[columns]
        return Stored(self.base, np.append(self.rows, -1)[rows], chosen)


# A table's raw values, samples by features, with NaN where they are missing.
Values: TypeAlias = Matrix | Stored


def cells(values: Values, rows: Indices, features: Columns) -> Matrix:
    """A copy of some rows and features, each feature contiguous."""
    return (
        values[rows, features]
        if isinstance(values, Stored)
        else take_rows(values[:, features], rows)
    )


def some_rows(values: Values, rows: Indices) -> Values:
    """A table of some rows, in which −1 gives an empty one."""
    if isinstance(values, Stored):
        return values.take(rows)
    taken = take_rows(values, rows)
    taken[rows < 0] = np.nan
    return taken


def spaced(width: int, most: int) -> slice:
    """At most so many evenly spaced features."""
    return slice(None, None, 1 + max(width - 1, 0) // most)


def _as_range(positions: Indices) -> Columns:
    """A range is a view, and other positions make a copy."""
    is_range = len(positions) and bool((np.diff(positions) == 1).all())
    return slice(positions[0], positions[-1] + 1) if is_range else positions


def _gathered(base: Matrix, rows: Columns, columns: Columns) -> Matrix:
    """A copy, read along the axis that is contiguous in memory."""
    by_columns = abs(base.strides[0]) < abs(base.strides[1])
    source, outer, inner = (base.T, columns, rows) if by_columns else (base, rows, columns)
    if isinstance(outer, slice) and not isinstance(inner, slice) and base.flags.aligned:
        block = source[outer].take(inner, axis=1)
    else:
        block = source[outer if isinstance(inner, slice) else np.asarray(outer)[:, None], inner]
    is_view = isinstance(rows, slice) and isinstance(columns, slice)
    return np.array(block.T if by_columns else block, float, order="F", copy=is_view or None)


def _densified(block: sparse.csc_array, rows: Indices) -> Matrix:
    n = len(rows)
    if n == block.shape[0] and isinstance(_as_range(rows), slice) and rows[0] == 0:
        return block.astype(float).toarray(order="F")
    # The rows that are not wanted all go to one more.
    places = np.full(block.shape[0] + 1, n)
    places[rows] = np.arange(n)
    parts = block.data.astype(float), places[block.indices], block.indptr
    return np.asfortranarray(
        sparse.csc_array(parts, (n + 1, block.shape[1])).toarray(order="F")[:n]
    )
