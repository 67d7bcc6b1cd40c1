"""Choose each table's transform from the shape of its values.

A choice looks at one table and not at the order of its rows, so it is made once for all lanes.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from scca.arrays import Mask, Matrix, Vector, column_dots, correlations, safe_ratio
from scca.arrays.prepared import Prepared
from scca.arrays.stored import spaced
from scca.data.table import Table
from scca.preparation.filters import usable_features
from scca.preparation.transforms import Transform

INSPECTED_FEATURES, INSPECTED_CELLS, FEWEST_INSPECTED = 2000, 2_000_000, 100
# With fewer features, what they have in common cannot be told from what they measure.
FEWEST_FOR_LEVEL = 5
# The skewness above which a logarithm helps, and by how much it must lower it. Shares of a fixed
# total have no dilution to remove, so they are left alone unless they are plainly skewed.
SKEWED, SKEWED_SHARES, LOWERED = 0.5, 1.0, 0.4
# The standard deviation of a log level that is only rounding, and of one that is plainly depth.
CONSTANT, PLAIN_LEVEL = 0.02, 0.15
LARGEST_LOGARITHM = 30
SOME_ZEROS, COMMON_ZEROS = 0.02, 0.1
# A feature seen in fewer samples than both of these mostly shows how deep they were. The fraction
# is low enough for the markers of a small cell type, which are not detected in all of its cells.
RARE_SHARE, RARE_SAMPLES = 0.02, 30
# Upper limits on the median total, in units of the smallest values, of counts that are not reads:
# for a table of up to MAX_ITEM_COUNT features, such as a questionnaire, and for a wider one.
MAX_ITEM_COUNT, MAX_ITEM_TOTAL, MAX_WIDE_TOTAL = 100, 500, 10
# All-zero rows form a subpopulation from this count and this fraction of the samples on.
MIN_ZERO_ROW_COUNT, MIN_ZERO_ROW_FRACTION = 3, 0.1
# The largest total, in the same units, of a row that is nearly all zero.
NEAR_ZERO_TOTAL = 5


def choose_transforms(tables: Sequence[Table], asked: Sequence[str]) -> list[Transform]:
    """Depth and a real rise of all features look alike, so a level that no other table could share
    is kept as a feature.
    """
    choices = [_choose(table, name) for table, name in zip(tables, asked, strict=True)]
    if sum(choice.level != "none" for choice in choices) > 1:
        return choices
    return [
        replace(choice, level="feature") if name == "auto" and choice.level != "none" else choice
        for choice, name in zip(choices, asked, strict=True)
    ]


def is_bounded_scale(table: Table) -> bool:
    """Whether many features reach the same ceiling, as genotypes and ratings do."""
    ceilings = highest = np.fmax.reduce(_some_features(table), axis=0)
    top = np.fmax.reduce(table.summary.highest)
    if top <= 3:  # Imputed genotypes and methylated shares only come near their ceiling.
        ceilings = ceilings.round(1)
    reaching = (ceilings == (top.round(1) if top <= 3 else top)).sum()
    few_steps = top <= 3 and np.isin(highest, (0, 1, 2, 3)).all()
    return bool(few_steps or (0.9 < top <= 100 and reaching > max(2, len(ceilings) // 20)))


def find_failed_rows(table: Table) -> Mask:
    """Mark the all-zero rows of `table`, unless all zeros are a plausible measurement in it."""
    is_zero = table.summary.is_all_zero
    if not is_zero.any() or len(table.features) < FEWEST_FOR_LEVEL or is_bounded_scale(table):
        return np.zeros_like(is_zero)
    return is_zero & (not _are_zero_rows_plausible(table))


def _are_zero_rows_plausible(table: Table) -> bool:
    """Whether `table` has small totals, and its all-zero rows are frequent or have near neighbours.

    A failed library or injection is instead an isolated row, far below every other total.
    """
    positive_rows = np.flatnonzero(table.summary.positives)
    summary, feature_count = table.summary.take(positive_rows), len(table.features)
    if table.has_negatives or not len(summary.total) or _spread(np.log(summary.total)) < CONSTANT:
        return False
    unit = np.quantile(summary.smallest, 0.1, method="lower")
    max_total = MAX_ITEM_TOTAL if feature_count <= MAX_ITEM_COUNT else MAX_WIDE_TOTAL
    reaches_zero = unit == 1 or summary.zeros.mean() >= SOME_ZEROS * feature_count
    if not reaches_zero or np.median(summary.total) > max_total * unit:
        return False
    zero_row_count = table.summary.is_all_zero.sum()
    sample_count = zero_row_count + len(positive_rows)
    if zero_row_count >= max(MIN_ZERO_ROW_COUNT, MIN_ZERO_ROW_FRACTION * sample_count):
        return True
    # Shallow libraries come near zero too, but their features differ far more in abundance.
    is_near_zero = (summary.positives <= 2) | (summary.total <= NEAR_ZERO_TOTAL * unit)
    return bool(is_near_zero.any()) and not _has_wide_range(_some_features(table)[positive_rows])


def _has_wide_range(sample: Matrix) -> bool:
    """Whether the features' means span more than an order of magnitude."""
    means = safe_ratio(np.nansum(sample, axis=0), (~np.isnan(sample)).sum(axis=0))
    low, high = np.quantile(means, [0.05, 0.95])
    return bool(high > 10 * low)


def _choose(table: Table, name: str) -> Transform:
    if name == "auto":
        name = _by_shape(table)
        rare = (
            min(RARE_SHARE, RARE_SAMPLES / len(table.values))
            if name in ("lognorm", "logcpm")
            else 0.0
        )
        return replace(_choose(table, name), min_prevalence=rare)
    if name == "lognorm":
        return Transform(name, "adjusted")
    if name not in ("logcpm", "clr"):
        return Transform(name)
    summary = table.summary
    if name == "clr" and (summary.lowest > 0).all():
        return Transform(name)
    seen, zeros = summary.positives > 0, summary.zeros.mean() / len(table.features)
    totals, smallest = np.log(summary.total[seen]), np.log(summary.smallest[seen])
    if zeros > COMMON_ZEROS and np.ptp(np.quantile(smallest, [0.3, 0.7])) > CONSTANT:
        depths, detected = totals - smallest, summary.positives[seen]
        fits = correlations(np.column_stack([totals, depths]), np.column_stack([detected] * 2))
        if _spread(totals) < CONSTANT or fits[1] > fits[0] + 0.05:
            return Transform(name, "adjusted", by_smallest=True)
    return Transform(name, "adjusted" if _spread(totals) > CONSTANT else "none")


def _by_shape(table: Table) -> str:
    if table.has_negatives:
        return "none"
    totals, sample = table.summary.total, _some_features(table)
    sample = sample[:, usable_features(Prepared.of(sample), 0.0)]
    if not sample.size or not totals.any():
        return "none"
    several = sample.shape[1] >= FEWEST_FOR_LEVEL
    shares = several and _spread(np.log(totals[totals > 0])) < CONSTANT and _varies(sample)
    if is_bounded_scale(table) and not (shares and (sample == 0).mean() > 0.5):
        return "none"

    # Zeros skew a feature on any scale, so the judges are the positive values of the commonest.
    prevalence = (sample > 0).mean(axis=0)
    common = sample[:, prevalence >= min(np.quantile(prevalence, 0.75), 0.9)]
    positives = np.where(common > 0, common, np.nan)
    skew, log_skew = (np.median(_skewness(values)) for values in (positives, np.log(positives)))
    if shares:
        return "logcpm" if skew > SKEWED_SHARES and skew - log_skew > LOWERED else "none"
    skewed = skew > SKEWED and skew - log_skew > LOWERED
    # An all-zero row that is a measurement has no total or level to be divided by.
    has_level = several and not table.summary.is_all_zero.any()
    # Where most cells are zero, a sample's median is one of them and says nothing of its level.
    counted = has_level and ((sample == 0).mean() > 0.5 or _share_a_floor(sample))
    wide = _has_wide_range(sample)
    if counted and (skewed or (wide and np.nanmax(sample) > 20 * np.median(sample[sample > 0]))):
        return "logcpm"
    together, level = _common_movement(np.log(positives)) if has_level else (0.0, 0.0)
    if skewed:
        by_chance = 10 / positives.shape[1] / np.sqrt(len(sample))
        return "lognorm" if together > by_chance else "log"
    diluted = together > 0.3 and level > PLAIN_LEVEL and (wide or skew > 0.2)
    return "lognorm" if diluted and np.nanmax(sample) > LARGEST_LOGARITHM else "none"


def _some_features(table: Table) -> Matrix:
    most = min(INSPECTED_FEATURES, max(INSPECTED_CELLS // len(table.values), FEWEST_INSPECTED))
    return table.values[:, spaced(len(table.features), most)]


def _varies(sample: Matrix) -> bool:
    """The totals of many logged features are steady too, but so is each of those features."""
    return bool(np.median(np.nanstd(sample, axis=0) / np.nanmean(sample, axis=0)) > 0.25)


def _share_a_floor(sample: Matrix) -> bool:
    """Whether the features that have zeros all rise from them by about one step, as reads do."""
    gapped = sample[:, (sample == 0).any(axis=0)]
    if (sample == 0).mean() < SOME_ZEROS:
        return False
    low, high = np.quantile(gapped.min(axis=0, where=gapped > 0, initial=np.inf), [0.25, 0.75])
    return bool(high < 3 * low)


def _common_movement(logs: Matrix) -> tuple[float, float]:
    """The correlation with the other features that three in four reach, and the level's spread."""
    deviations = np.nan_to_num(logs - np.nanmean(logs, axis=0))
    standard = safe_ratio(deviations, deviations.std(axis=0))
    together = correlations(standard, standard.sum(axis=1, keepdims=True) - standard)
    return float(np.quantile(together, 0.25)), float(np.median(deviations, axis=1).std())


def _skewness(values: Matrix) -> Vector:
    count = (~np.isnan(values)).sum(axis=0)
    deviations = np.nan_to_num(values - np.nansum(values, axis=0) / count.clip(1))
    squares = column_dots(deviations, deviations)
    return safe_ratio(np.sqrt(count) * column_dots(deviations**2, deviations), squares**1.5)


def _spread(values: Vector) -> float:
    """A standard deviation that a few odd samples do not decide."""
    return float(np.subtract(*np.quantile(values, [0.84, 0.16])) / 2)
