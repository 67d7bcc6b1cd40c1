"""Which features, and which rows, are fit to learn from."""

from enum import IntEnum

import numpy as np

from scca.arrays import Indices, Mask, Matrix, Vector, safe_ratio
from scca.arrays.prepared import Prepared
from scca.machine.threads import map_tiles

HANDFUL = 5
MOST_MISSING = 0.5


class FilterStatus(IntEnum):
    """The result of the filters for one feature: the first that it fails, or KEPT."""

    KEPT = 0
    MOSTLY_MISSING = 1
    RARE = 2
    NEAR_CONSTANT = 3


def usable_features(table: Prepared, min_prevalence: float) -> Mask:
    """False for features that are mostly missing, too rare, or near-constant."""
    return classify_features(table, min_prevalence) == FilterStatus.KEPT


def classify_features(table: Prepared, min_prevalence: float) -> Indices:
    """Return the `FilterStatus` of each feature. A `min_prevalence` of 0 disables that filter."""
    return np.concatenate([*map_tiles(table, lambda _, tile: _classify_tile(tile, min_prevalence))])


def get_near_constant_limit(row_count: int) -> int:
    """Return the most samples in which a near-constant feature differs from its mode."""
    return min(HANDFUL, row_count // 10)


def _classify_tile(tile: Matrix, min_prevalence: float) -> Indices:
    row_count, feature_count = tile.shape
    gaps = np.isnan(tile)
    observed = row_count - gaps.sum(axis=0) if gaps.any() else np.full(feature_count, row_count)
    limit = get_near_constant_limit(row_count)
    # If all but `limit` values agree, so does the median of any 2·limit + 1 of them.
    head = np.sort(tile[: 2 * limit + 1 + row_count - observed.min(initial=row_count)], axis=0)
    mode = head[(~np.isnan(head)).sum(axis=0) // 2, np.arange(feature_count)]
    differing_counts = observed - (tile == mode).sum(axis=0, dtype=np.int32)
    statuses = np.where(differing_counts > limit, FilterStatus.KEPT, FilterStatus.NEAR_CONSTANT)
    if min_prevalence:
        nonzero_counts = observed - (tile == 0).sum(axis=0, dtype=np.int32)
        # The product min_prevalence * observed can round up: 0.07 * 100 exceeds 7.
        statuses[safe_ratio(nonzero_counts, observed) < min_prevalence] = FilterStatus.RARE
    statuses[observed < MOST_MISSING * row_count] = FilterStatus.MOSTLY_MISSING
    return statuses


def row_distances(deviations: Matrix) -> Vector:
    """Each row's sum of squares, in units of each feature's mean absolute deviation.

    `deviations` is centred, with 0 where missing.
    """
    sizes = np.abs(deviations)
    weights = safe_ratio(1.0, sizes.mean(axis=0)) ** 2
    return np.square(sizes, out=sizes) @ weights


def extreme_rows(distances: Vector, p: int) -> Mask:
    """Rows that stand far from all others and carry a real part of the variance of `p` features.

    The bar is four times the `row_distances` of the most outlying 5% of rows, so a skewed table
    has no extreme rows for its skew.
    """
    if (n := len(distances)) < 12 or not p:
        return np.zeros(n, bool)
    distances = distances / p
    reference = np.sort(distances)[-1 - max(2, n // 20)]
    # The last term keeps a single cell, at five standard deviations, from being extreme.
    return (distances > 4 * reference + 40 / p) & (distances > 0.03 * distances.sum())
