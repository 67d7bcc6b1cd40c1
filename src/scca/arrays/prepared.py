"""The lazy table through which methods reach their data."""

from collections.abc import Callable, Iterator
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from scca.arrays import (
    Columns,
    Indices,
    Mask,
    Matrix,
    Vector,
    column_blocks,
    column_dots,
    take_rows,
)

EVERY = slice(None)
# Up to so many features, all covariances cost less than the blocks that a fit asks for.
NARROW = 500


class Prepared:
    """A table of samples by features, whose columns are computed when they are asked for.

    What it hands out may be a view of its storage, or of the user's data, and is never written to.
    `out_of` is the number of features from which its own were picked, which a search must pay for.
    """

    def __init__(
        self, shape: tuple[int, int], compute: Callable[[Columns], Matrix], out_of: int = 0
    ) -> None:
        self.shape, self._compute, self.out_of = shape, compute, out_of or shape[1]
        self._stored: Matrix | None = None
        self._covariances: WeakKeyDictionary[Prepared, Matrix] | None = None

    @classmethod
    def of(cls, values: Matrix, out_of: int = 0) -> "Prepared":
        """From values that exist already."""
        table = cls((len(values), values.shape[1]), lambda features: values[:, features], out_of)
        table._stored = values
        return table

    @property
    def dtype(self) -> np.dtype:
        """The type of its numbers."""
        return self.columns(slice(0)).dtype

    def __len__(self) -> int:
        return self.shape[0]

    def columns(self, features: Columns) -> Matrix:
        """The values of some features."""
        return self._compute(features)

    def tiles(self, width: int | None = None) -> Iterator[tuple[slice, Matrix]]:
        """Consecutive ranges of features with their values; by default, as many as fit a cache."""
        return ((block, self.columns(block)) for block in column_blocks(self.shape, width))

    def times(self, weights: Any) -> Matrix:
        """table @ weights, which may be a vector or sparse. Unused features are skipped."""
        if not isinstance(weights, np.ndarray):
            if self._stored is not None:
                return (weights.T @ self._stored.T).T
            used = np.unique(weights.nonzero()[0])
            return (weights[used].T @ self.columns(used).T).T
        used = np.flatnonzero(weights if weights.ndim == 1 else weights.any(axis=1))
        if 4 * len(used) <= len(weights):
            return self.columns(used) @ weights[used]
        if self._stored is not None:
            return self._stored @ weights
        return np.add.reduce([tile @ weights[block] for block, tile in self.tiles()])

    def transposed_times(self, targets: Matrix) -> Matrix:
        """table' @ targets."""
        if self._stored is not None:
            return (targets.T @ self._stored).T
        return np.concatenate([tile.T @ targets for _, tile in self.tiles()])

    def covariances(self, own: Indices, other: "Prepared", theirs: Indices) -> Matrix:
        """Of some of its centred features (rows) with some of another table's, or of its own.

        The features are distinct, and in order.
        """
        if (whole := self._all_covariances(other)) is not None:
            is_all = whole.shape == (len(own), len(theirs))
            return whole if is_all else whole.take(own, 0).take(theirs, 1)
        columns = self.columns(own)
        same = other is self and theirs is own
        return columns.T @ (columns if same else other.columns(theirs)) / len(self)

    def covariance_times(self, weights: Matrix) -> Matrix:
        """table' @ table @ weights / rows."""
        if (whole := self._all_covariances(self)) is not None:
            return whole @ weights
        return self.transposed_times(self.times(weights)) / len(self)

    def row_products(self) -> Matrix:
        """table @ table'."""
        products = np.zeros((len(self), len(self)))
        for _, tile in self.tiles(8192):
            products += tile @ tile.T
        return products

    def squared_lengths(self) -> Vector:
        """Each column's sum of squares."""
        return np.concatenate([column_dots(tile, tile) for _, tile in self.tiles()])

    def mapped(self, change: Callable[[Matrix], Matrix], rows: int | None = None) -> "Prepared":
        """A lazy table whose columns, of `rows` values if that differs, are changes of these."""
        shape = (len(self) if rows is None else rows), self.shape[1]
        return Prepared(shape, lambda features: change(self.columns(features)), self.out_of)

    def only(self, features: Indices) -> "Prepared":
        """Some features."""
        shape = len(self), len(features)
        return Prepared(shape, lambda some: self.columns(features[some]), self.out_of)

    def take_leading_columns(self, count: int) -> "Prepared":
        """Return the first `count` columns, stored."""
        return (
            self if count == self.shape[1] else Prepared.of(self.columns(slice(count)), self.out_of)
        )

    def append_columns(self, other: "Prepared") -> "Prepared":
        """Return this table followed by the columns of `other`."""
        width, total_width = self.shape[1], self.shape[1] + other.shape[1]

        def compute(features: Columns) -> Matrix:
            indices = np.arange(total_width)[features]
            is_first = indices < width
            if is_first.all():
                return self.columns(indices)
            tile = np.empty((len(self), len(indices)), order="F")
            tile[:, is_first] = self.columns(indices[is_first])
            tile[:, ~is_first] = other.columns(indices[~is_first] - width)
            return tile

        return Prepared((len(self), total_width), compute, self.out_of)

    def scaled(self, factor: float) -> "Prepared":
        """The table times a number."""
        return self if factor == 1 else self.mapped(lambda tile: factor * tile)

    def zero_outside(self, rows: Mask) -> "Prepared":
        """The table with 0 in all other rows."""
        return self if rows.all() else self.mapped(lambda tile: np.where(rows[:, None], tile, 0))

    def take(self, rows: Indices | slice) -> "Prepared":
        """Some rows."""
        if isinstance(rows, slice) and self._stored is not None:
            return Prepared.of(self._stored[rows], self.out_of)
        chosen = np.arange(len(self))[rows]
        return self.mapped(lambda tile: take_rows(tile, chosen), len(chosen))

    def centred(self, chosen: Mask) -> "Prepared":
        """The chosen rows, with each column centred on them."""
        count = max(int(chosen.sum()), 1)
        return self.take(np.flatnonzero(chosen)).mapped(lambda t: t - t.sum(axis=0) / count)

    def cached(self, features: Indices) -> "Prepared":
        """The same table, for a caller that asks often for some `features` and never for others."""
        if len(features) == self.shape[1]:
            return Prepared.of(self.columns(EVERY), self.out_of)
        values, places = self.columns(features), np.zeros(self.shape[1], np.int64)
        places[features] = np.arange(len(features))
        return Prepared(self.shape, lambda some: values[:, places[some]], self.out_of)

    def held(self) -> "Prepared":
        """The same table, for a caller that will pass over it often. Its values are stored."""
        if self._stored is not None:
            return self
        values = np.empty(self.shape, self.dtype, order="F")
        for block, tile in self.tiles():
            values[:, block] = tile
        return Prepared.of(values, self.out_of)

    def _all_covariances(self, other: "Prepared") -> Matrix | None:
        """Those of two narrow, stored tables are computed once."""
        if (
            self._stored is None
            or other._stored is None
            or max(self.shape[1], other.shape[1]) > NARROW
        ):
            return None
        if other is not self and other._covariances and self in other._covariances:
            return other._covariances[self].T
        self._covariances = self._covariances or WeakKeyDictionary()
        if other not in self._covariances:
            self._covariances[other] = self._stored.T @ other._stored / len(self)
        return self._covariances[other]
