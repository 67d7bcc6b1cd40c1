"""Stand-ins for order statistics, each of which would be the value of one sample.

A fitted model is shared, so every number in it summarises at least `MIN_CELL_SIZE` samples.
"""

import numpy as np

from scca.arrays import Indices, Matrix, Vector, safe_ratio

MIN_CELL_SIZE = 5


def compute_lower_bounds(values: Matrix) -> Vector:
    """Return a number at or just below each column's minimum; NaN values are ignored.

    It is the mean of the `MIN_CELL_SIZE` smallest values less a multiple of their SD. By
    Samuelson's inequality, none of k values lies more than √(k − 1) SDs from their mean.
    """
    count = min(MIN_CELL_SIZE, len(values))
    smallest = np.sort(np.partition(values, count - 1, axis=0)[:count], axis=0).astype(float)
    # Differences from the minimum keep the bound of equal values exact.
    excess = np.ma.masked_invalid(smallest - smallest[0])
    margins = excess.mean(axis=0) - np.sqrt(MIN_CELL_SIZE) * excess.std(axis=0)
    return smallest[0] + margins.filled(0)


def compute_positive_bounds(values: Matrix) -> Vector:
    """Return `compute_lower_bounds` of each column's positive values, on the log scale."""
    count = min(MIN_CELL_SIZE, len(values))
    smallest = np.partition(np.where(values > 0, values, np.nan), count - 1, axis=0)[:count]
    minima = np.fmin.reduce(smallest, axis=0)
    return minima * np.exp(compute_lower_bounds(np.log(smallest / minima)))


def count_non_modal(values: Matrix) -> Indices:
    """Return the number of values in each column, other than NaN, that differ from its mode."""
    ordered, indices = np.sort(values, axis=0), np.arange(len(values))[:, None]
    starts_run = np.vstack([np.ones(values.shape[1], bool), ordered[1:] != ordered[:-1]])
    run_lengths = 1 + indices - np.maximum.accumulate(indices * starts_run, axis=0)
    return (~np.isnan(values)).sum(axis=0) - run_lengths.max(axis=0)


def average_around_quantile(values: Vector, probability: float) -> float:
    """Return the mean of the `MIN_CELL_SIZE` values whose ranks are nearest to a quantile."""
    spare_count = max(len(values) - MIN_CELL_SIZE, 0)
    start = int(np.clip(round(probability * len(values) - MIN_CELL_SIZE / 2), 0, spare_count))
    return float(np.sort(values)[start : start + MIN_CELL_SIZE].mean())


def bound_range(values: Vector) -> tuple[float, float]:
    """Return limits that enclose `values`, as `compute_lower_bounds` gives them."""
    low, negated_high = compute_lower_bounds(np.column_stack([values, -values]))
    return low, -negated_high


def interpolate_quantiles(values: Matrix, count: int) -> Matrix:
    """Return `count` evenly spaced quantiles of each column, of shape (count, columns).

    They are interpolated between the means of up to `count` blocks of consecutive sorted values,
    each of at least `MIN_CELL_SIZE`. NaN values are ignored.
    """
    ordered = np.sort(values, axis=0)
    block_counts = ((~np.isnan(ordered)).sum(axis=0) // MIN_CELL_SIZE).clip(1, count)
    means = _average_blocks(ordered, block_counts)
    # An irrational offset keeps the quantiles of whole numbers from being whole numbers, at which
    # rounding errors would decide a comparison.
    probabilities = (np.arange(count)[:, None] + 1 / np.sqrt(4.1)) / count
    positions = probabilities * block_counts - 0.5
    lower = np.minimum(positions.astype(int), block_counts - 2).clip(0)
    upper = np.minimum(lower + 1, block_counts - 1)
    low, high = (np.take_along_axis(means, indices, axis=0) for indices in (lower, upper))
    return low + (positions - lower) * (high - low)


def _average_blocks(ordered: Matrix, block_counts: Indices) -> Matrix:
    """Split each sorted column into `block_counts` equal blocks, and return their means in rows.

    A block that holds a frequent value, such as 0, gets that value: its mean would reveal the sum
    of its few other values.
    """
    block_indices = np.minimum(np.arange(block_counts.max(initial=1))[:, None], block_counts - 1)
    observed_counts = (~np.isnan(ordered)).sum(axis=0)
    starts, stops = ((block_indices + k) * observed_counts // block_counts for k in (0, 1))
    sums = np.pad(np.cumsum(ordered, axis=0, dtype=float), ((1, 0), (0, 0)))
    block_sums = np.take_along_axis(sums, stops, 0) - np.take_along_axis(sums, starts, 0)
    means = safe_ratio(block_sums, stops - starts)

    starts_run = ordered[MIN_CELL_SIZE - 1 :] == ordered[: 1 - MIN_CELL_SIZE]
    is_frequent = np.zeros_like(ordered, bool)
    for offset in range(MIN_CELL_SIZE):
        is_frequent[offset : offset + len(starts_run)] |= starts_run
    for rows in (starts, stops - 1, (starts + stops) // 2):
        has_frequent = np.take_along_axis(is_frequent, rows, 0)
        means = np.where(has_frequent, np.take_along_axis(ordered, rows, 0), means)
    return means
