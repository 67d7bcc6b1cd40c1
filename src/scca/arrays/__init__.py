"""Names for the kinds of array that the package passes around, and a few steps on them."""

from collections.abc import Iterator, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Matrix: TypeAlias = NDArray[np.floating]
Vector: TypeAlias = NDArray[np.floating]
Indices: TypeAlias = NDArray[np.integer]
Mask: TypeAlias = NDArray[np.bool_]
# Some features of one table, and some of each table.
Columns: TypeAlias = Indices | slice
Supports: TypeAlias = Sequence[Indices]
BLOCK_CELLS = 2**17


def largest(values: Vector, count: int) -> Indices:
    """Positions of the `count` largest values, largest first; ties go to the earlier position."""
    if 0 < 8 * count < len(values):
        contenders = np.flatnonzero(values >= np.partition(values, -count)[-count])
        return contenders[np.argsort(-values[contenders], kind="stable")[:count]]
    return (-values).argsort(kind="stable")[:count]


def union(*parts: Indices) -> Indices:
    """The distinct positions, in order. On a few, `np.union1d` takes several times as long."""
    joined = np.sort(np.concatenate(parts))
    is_new = np.ones(len(joined), bool)
    np.not_equal(joined[1:], joined[:-1], out=is_new[1:])
    return joined[is_new]


def take_rows(table: Matrix, rows: Indices) -> Matrix:
    """Copy some rows, keeping each feature contiguous in memory as the solvers expect."""
    return table.T.take(rows, axis=1).T


def column_blocks(
    shape: tuple[int, ...], width: int | None = None, least: int = 1
) -> Iterator[slice]:
    """At least one range of columns; by default, so narrow that a copy fits in the cache."""
    width = width or max(1 + BLOCK_CELLS // max(shape[0], 1), least)
    return (slice(start, start + width) for start in range(0, max(shape[1], 1), width))


def subtract_product(table: Matrix, left: Matrix, right: Matrix) -> None:
    """table −= left @ right, in place."""
    for block in column_blocks(table.shape):
        # With one column in `left`, @ would not use BLAS.
        table[:, block] -= np.dot(right[:, block].T, left.T).T


def column_dots(a: Matrix, b: Matrix) -> Vector:
    """The inner product of each column of `a` with the same column of `b`."""
    return np.einsum("ij,ij->j", a, b)


def safe_ratio(top: Matrix | float, bottom: Matrix | np.floating | float) -> Matrix:
    """Divide, giving 0 where the denominator is not positive."""
    return top / np.where(bottom > 0, bottom, np.inf)


def correlations(a: Matrix, b: Matrix) -> Vector:
    """Pearson's correlation of matching columns; 0 where one of them is constant."""
    a, b = a - a.mean(axis=0), b - b.mean(axis=0)
    return safe_ratio(column_dots(a, b), np.sqrt(column_dots(a, a) * column_dots(b, b)))


def ranks(values: Matrix) -> Matrix:
    """Each column's ranks from 1, with ties averaged."""
    ranked = np.empty(values.shape)
    for k, column in enumerate(values.T):
        _, position, counts = np.unique(column, return_inverse=True, return_counts=True)
        ranked[:, k] = (counts.cumsum() - (counts - 1) / 2)[position]
    return ranked


def benjamini_hochberg(p_values: Matrix) -> Matrix:
    """The q-values within each column."""
    order, count = p_values.argsort(axis=0), len(p_values)
    scaled = np.take_along_axis(p_values, order, 0) * count / np.arange(1, count + 1)[:, None]
    q_values = np.empty(p_values.shape)
    np.put_along_axis(q_values, order, np.minimum.accumulate(scaled[::-1])[::-1], 0)
    return q_values


def smallest_positive(values: Matrix, axis: int) -> Vector:
    """Along an axis; infinity where there is none."""
    # The division turns the others into infinity or NaN, several times faster than a mask would.
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.fmin.reduce(np.abs(values) / (values > 0), axis=axis, initial=np.inf)
