"""Transforms of a table's values. What they learn from training rows is no sample's own value."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from scca.arrays import Columns, Matrix, Vector, smallest_positive
from scca.arrays.prepared import Prepared
from scca.arrays.stored import spaced
from scca.data.disclosure import (
    MIN_CELL_SIZE,
    average_around_quantile,
    compute_positive_bounds,
    interpolate_quantiles,
)
from scca.machine.threads import map_tiles

LOGARITHMIC = ("log", "lognorm", "logcpm", "clr")
COMPOSITIONAL = ("lognorm", "logcpm", "clr")
RANK_KNOTS = 32
UNIT_QUANTILE = 0.1
# This many evenly spaced features give a median as good as all would.
LEVEL_FEATURES = 2000
LEVEL_FEATURE = "overall level"


@dataclass(frozen=True)
class Transform:
    """A transform as it was chosen for a table and, once `fitted`, what it learned.

    Attributes:
        level: what becomes of each sample's depth or dilution.
        by_smallest: depth shows in a sample's smallest positive value, as in proportions.
        min_prevalence: the share of samples in which a feature must be seen, unless one is set.
        pseudocounts: one for each feature, or one for all.
        quantiles: each feature's, in rows, for `rank`.
        centre: each feature's mean log, from which `lognorm` measures a sample's level.
        total, depth: those of a typical sample.
        whole: whether the values are mostly whole numbers.
    """

    name: str
    level: Literal["none", "adjusted", "feature"] = "none"
    by_smallest: bool = False
    min_prevalence: float = 0.0
    pseudocounts: Vector = field(default_factory=lambda: np.empty(0))
    quantiles: Matrix = field(default_factory=lambda: np.empty((0, 0)))
    centre: Vector = field(default_factory=lambda: np.empty(0))
    total: float = 1.0
    depth: float = 1.0
    whole: bool = False

    def fitted(self, table: Prepared, unfilled: Prepared | None = None) -> "Transform":
        """Learn from training rows. `unfilled` is `table` before a floor filled its gaps."""
        if self.name == "none":
            return self
        # A statistic of a few values and copies of the known floor would reveal those values.
        observed = table if unfilled is None else unfilled
        if self.name == "rank":
            parts = map_tiles(observed, lambda _, tile: interpolate_quantiles(tile, RANK_KNOTS))
            return replace(self, quantiles=np.hstack([*parts]))
        if self.name == "log":
            return replace(self, pseudocounts=_compute_pseudocounts(observed))
        if self.name == "lognorm":
            pseudocounts = _compute_pseudocounts(observed)
            means = map_tiles(
                table, lambda some, t: np.nanmean(_log(t, pseudocounts[some]), axis=0)
            )
            return replace(self, pseudocounts=pseudocounts, centre=np.concatenate(list(means)))
        totals, depths = self._totals_and_depths(table)
        total, depth = (average_around_quantile(v[totals > 0], 0.5) for v in (totals, depths))
        # The features share their unit. A few fractional counts must not pass for it.
        smallest = np.concatenate([*map_tiles(observed, lambda _, t: smallest_positive(t, axis=0))])
        unit = np.quantile(smallest, UNIT_QUANTILE, keepdims=True, method="lower")
        pseudocounts = unit / 2
        if not _is_frequent(unit.item(), observed.only(np.flatnonzero(smallest == unit))):
            inspected = np.arange(len(smallest))[spaced(len(smallest), LEVEL_FEATURES)]
            candidates = _compute_pseudocounts(observed.only(inspected))
            pseudocounts = np.quantile(candidates, UNIT_QUANTILE, keepdims=True, method="lower")
        whole = bool(unit.item() == 1)
        return replace(self, pseudocounts=pseudocounts, total=total, depth=depth, whole=whole)

    def measure(self, table: Prepared) -> Matrix:
        """Two rows: what each sample is divided by, and its log level, which is 0 if typical."""
        if self.name not in COMPOSITIONAL:
            return np.array([np.ones(len(table)), np.zeros(len(table))])
        if self.name == "lognorm":
            some = spaced(table.shape[1], LEVEL_FEATURES)
            logs = _log(table.columns(some), self.pseudocounts[some])
            logs -= self.centre[some]
            level = _row_medians(logs)
            return np.array([np.exp(level), level])
        totals, depths = self._totals_and_depths(table)
        level = np.log(np.where(depths > 0, depths / self.depth, 1.0))
        if self.name == "logcpm":
            return np.array([np.where(totals > 0, totals / self.total, np.nan), level])
        sums, counts = np.zeros((2, len(table)))
        for _, tile in table.tiles():
            sums += np.nansum(_log(tile, self.pseudocounts), axis=1)
            counts += (~np.isnan(tile)).sum(axis=1)
        return np.array([np.exp(sums / counts.clip(1)), level])

    def apply(self, values: Matrix, features: Columns, divisors: Vector) -> Matrix:
        """The transformed values of some features. `values` may be overwritten."""
        if self.name == "none":
            return values
        if self.name == "rank":
            return _ranks(values, self.quantiles[:, features])
        if self.name == "logcpm":
            values /= divisors[:, None]
            values += self.pseudocounts
            return np.log(values, out=values)
        logs = _log(
            values, self.pseudocounts if self.name == "clr" else self.pseudocounts[features]
        )
        logs -= np.log(divisors)[:, None]
        return logs

    def covariates(self, level: Vector) -> Matrix:
        """What the table is adjusted for. Zeros thin out as depth grows, which bends its effect."""
        if self.level != "adjusted":
            return np.empty((len(level), 0))
        return np.column_stack([level, np.hypot(1, level) - 1])

    def _totals_and_depths(self, table: Prepared) -> tuple[Vector, Vector]:
        """In proportions, a sample's smallest positive value is one read."""

        def of_tile(_: slice, tile: Matrix) -> tuple[Vector, Vector | float]:
            smallest = smallest_positive(tile, 1) if self.by_smallest else 1.0
            return np.fmax(tile, 0).sum(axis=1), smallest

        totals, read = np.zeros(len(table)), np.full(len(table), np.inf)
        for own, smallest in map_tiles(table, of_tile, least=8):
            totals, read = totals + own, np.minimum(read, smallest)
        return totals, totals / read


def _log(values: Matrix, pseudocounts: Vector) -> Matrix:
    return np.log(np.where(values <= 0, pseudocounts, values))


def _row_medians(values: Matrix) -> Vector:
    values.sort(axis=1)
    rows, count = np.arange(len(values)), (~np.isnan(values)).sum(axis=1)
    return np.nan_to_num(values[rows, (count - 1) // 2] + values[rows, count // 2]) / 2


def _compute_pseudocounts(table: Prepared) -> Vector:
    return np.concatenate([*map_tiles(table, lambda _, tile: compute_positive_bounds(tile) / 2)])


def _is_frequent(value: float, table: Prepared) -> bool:
    """Whether at least `MIN_CELL_SIZE` rows of `table` contain `value`."""
    has_value = np.zeros(len(table), bool)
    for _, tile in table.tiles():
        has_value |= (tile == value).any(axis=1)
        if has_value.sum() >= MIN_CELL_SIZE:
            return True
    return False


def _ranks(values: Matrix, knots: Matrix) -> Matrix:
    """Each value's mid-rank among its feature's knots, which any rising function leaves alone."""
    doubled = np.zeros_like(values, np.uint8)
    for knot in knots:
        doubled += values > knot
        doubled += values >= knot
    return np.where(np.isnan(values), np.nan, doubled / (2 * len(knots)))
