"""Passes over large tables that serve all lanes at once.

Each part of the rows is centred, adjusted and scaled by itself. A lane's products are then sums
over its own parts, and owe nothing to the rows that it leaves out.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, pairwise

import numpy as np
from scipy.special import betaincinv

from scca.arrays import (
    Indices,
    Mask,
    Matrix,
    Vector,
    column_blocks,
    column_dots,
    largest,
    safe_ratio,
    subtract_product,
)
from scca.arrays.prepared import EVERY, Prepared
from scca.data.dataset import Dataset
from scca.lanes.split import Split
from scca.machine.limits import HELD_CELLS
from scca.machine.threads import PRODUCT_WIDTH, held, in_threads, map_tiles
from scca.messages.progress import progress
from scca.methods.auto import constants
from scca.precision.estimate import Precision
from scca.solvers.cca import span
from scca.solvers.partners import strongest_by_lane

# The most features, and cells, of the wider table that one task of a screen takes.
TASK_FEATURES, TASK_CELLS = 4800, 2**24


@dataclass(frozen=True)
class Screen:
    """The tables as some lanes see them.

    Attributes:
        order: the places, among the rows of all lanes, of these lanes' rows, part by part.
        parts: where each part stands in that order.
        precisions: each table's, or None if it is not to be adjusted.
    """

    data: Dataset
    split: Split
    names: Sequence[str]
    order: Indices
    parts: list[slice]
    precisions: Sequence[Precision | None]

    @classmethod
    def of(
        cls,
        data: Dataset,
        split: Split,
        names: Sequence[str],
        precisions: Sequence[Precision | None],
    ) -> list["Screen"]:
        """One for all lanes; or one for each, if the folds are too small to be adjusted alone."""
        order, sizes = np.argsort(split.parts, kind="stable"), np.bincount(split.parts)
        spent = len(sizes) * (1 + split.whole.covariates.shape[1])
        if spent <= constants.MAX_ADJUSTMENT_FRACTION * len(order):
            parts = [slice(*ends) for ends in pairwise([0, *sizes.cumsum().tolist()])]
            return [cls(data, split, names, order, parts, precisions)]
        own = (np.flatnonzero(split.inside(name)) for name in names)
        return [
            cls(data, split, [name], rows, [slice(len(rows))], precisions)
            for name, rows in zip(names, own, strict=True)
        ]

    @property
    def rows(self) -> Indices:
        """The samples, in order."""
        return self.split.whole.rows[self.order]

    @cached_property
    def inside(self) -> Mask:
        """Which rows each lane has."""
        return np.array([self.split.inside(name)[self.order] for name in self.names])

    @cached_property
    def plain(self) -> list[Prepared]:
        """The tables in float32. One that is too large to hold is prepared anew for each pass."""
        tables = self.split.whole.prepared(self.data, self.rows)[0][: len(self.data.tables)]
        tables = [table.mapped(self.by_parts) for table in tables]
        widest = max(tables, key=lambda table: table.shape[1])
        return [t if t is widest and len(t) * t.shape[1] > HELD_CELLS else held(t) for t in tables]

    @cached_property
    def adjusted(self) -> list[Prepared]:
        """Each table times its precision, if it has one."""
        return [
            held(precision.adjust(table).mapped(self._rescaled)) if precision else table
            for table, precision in zip(self.plain, self.precisions, strict=True)
        ]

    def by_parts(self, columns: Matrix) -> Matrix:
        """Within each part: less the covariates' effects, and with a mean square of 1."""
        for part, basis in zip(self.parts, self._bases, strict=True):
            subtract_product(columns[part], basis, basis.T @ columns[part])
        return self._rescaled(columns.astype(np.float32))

    def strengths(self, share: slice = EVERY) -> list[Matrix]:
        """For each table, its features' largest products with another table's, from some tiles.

        The shape is (2, features, lanes): as the tables are, and adjusted.
        """
        found = [np.zeros((2, t.shape[1], len(self.names)), np.float32) for t in self.plain]
        for ends in combinations(range(len(found)), 2):
            wide, narrow = sorted(ends, key=lambda side: -self.plain[side].shape[1])
            if self.plain[wide].shape[1] > constants.MAX_UNSCREENED_FEATURES:
                self._scan(
                    self.plain[wide], self.plain[narrow], found[wide][0], found[narrow][0], share
                )
                if self.precisions[wide]:
                    self._scan(
                        self.adjusted[wide],
                        self.adjusted[narrow],
                        found[wide][1],
                        found[narrow][1],
                        share,
                    )
        return found

    def strongest(self, table: Prepared, targets: Sequence[Matrix], count: int) -> list[Indices]:
        """For each lane, the `count` features with the largest products with each of its targets.

        A lane's targets have a row for each of its own rows.
        """
        edges = np.cumsum([0, *(own.shape[1] for own in targets)])
        stacked = np.zeros((edges[-1], len(table)), np.float32)
        for own, inside, start in zip(targets, self.inside, edges, strict=False):
            stacked[start : start + own.shape[1], inside] = own.T
        products = np.empty((len(stacked), table.shape[1]), np.float32)
        for block, own in map_tiles(
            table, lambda some, tile: (some, np.abs(stacked @ tile)), PRODUCT_WIDTH
        ):
            products[:, block] = own
        tops = [largest(own, count) for own in products]
        return [np.concatenate([edges[:0], *tops[start:stop]]) for start, stop in pairwise(edges)]

    @cached_property
    def _bases(self) -> list[Matrix]:
        covariates = self.split.whole.covariates[self.order]
        return [
            span(np.column_stack([np.ones(len(own)), own]))
            for own in (covariates[part] for part in self.parts)
        ]

    def _rescaled(self, columns: Matrix) -> Matrix:
        for part, basis in zip(self.parts, self._bases, strict=True):
            squares = column_dots(columns[part], columns[part])
            # What is left of a feature that is constant in a part is rounding.
            columns[part] *= np.sqrt(
                safe_ratio(len(basis) - basis.shape[1], squares * (squares > 1e-12))
            )
        return columns

    def _scan(
        self, wide: Prepared, narrow: Prepared, wide_best: Matrix, narrow_best: Matrix, share: slice
    ) -> None:
        """Raise both tables' records."""
        lanes = self.inside[:, [part.start or 0 for part in self.parts]]
        others = narrow.columns(EVERY)
        floors = self._floors(lanes, wide.shape[1] * narrow.shape[1])
        width = int(np.clip(TASK_CELLS // len(wide), PRODUCT_WIDTH, TASK_FEATURES))
        blocks = list(column_blocks(wide.shape, min(width, 1 + wide.shape[1] // 16)))[share]

        def scan(block: slice) -> tuple[Matrix, Matrix]:
            own = wide.only(np.arange(wide.shape[1])[block]).held().columns(EVERY)
            return strongest_by_lane(own, others, self.parts, lanes, floors)

        results = progress(in_threads(scan, blocks, self.data.cells), len(blocks), "Screening")
        for (own, other), block in zip(results, blocks, strict=True):
            np.maximum(wide_best[block], (own > floors) * own, out=wide_best[block])
            np.maximum(narrow_best, (other > floors) * other, out=narrow_best)

    def _floors(self, lanes: Mask, cells: int) -> Vector:
        """The products that noise passes often enough to fill each lane's list a few times."""
        freedom = (lanes @ [len(basis) - basis.shape[1] for basis in self._bases]).clip(2)
        share = min(constants.NOISE_MULTIPLE * constants.NOMINATED_PLAIN_COUNT / cells, 1.0)
        return (freedom * np.sqrt(1 - betaincinv((freedom - 1) / 2, 0.5, share))).astype(np.float32)
