"""The reason for which the preprocessing dropped each feature."""

from dataclasses import dataclass

import numpy as np

from scca.arrays import Indices, Matrix
from scca.arrays.prepared import Prepared
from scca.arrays.stored import cells
from scca.data.disclosure import MIN_CELL_SIZE
from scca.data.table import Table
from scca.preparation.filters import (
    MOST_MISSING,
    FilterStatus,
    classify_features,
    get_near_constant_limit,
)
from scca.preparation.recipe import Recipe
from scca.settings.tables import TableSettings

# The fraction of a feature's SD up to which `Recipe` takes its residual SD for rounding error.
MAX_EXPLAINED_SD_RATIO = 1e-7


@dataclass(frozen=True)
class DroppedFeatures:
    """The features of one table that were dropped for one `reason`.

    Attributes:
        criterion: the rule and its `threshold`, in words.
        feature_indices: indices into `TableModel.names`.
    """

    reason: str
    threshold: float
    criterion: str
    feature_indices: Indices


def explain_dropped_features(
    table: Table, training_rows: Indices, recipe: Recipe, settings: TableSettings
) -> list[DroppedFeatures]:
    """Partition the features that `recipe`, fitted on `training_rows`, does not use."""
    rows = training_rows[table.present[training_rows]]
    filtered = np.setdiff1d(np.arange(len(table.features)), recipe.kept)
    prevalence = settings.min_prevalence
    prevalence = recipe.transform.min_prevalence if prevalence is None else prevalence
    values = Prepared((len(rows), len(filtered)), lambda k: cells(table.values, rows, filtered[k]))
    statuses = classify_features(
        values.mapped(_fill_with_minimum) if settings.impute == "floor" else values, prevalence
    )
    is_missing, is_rare = statuses == FilterStatus.MOSTLY_MISSING, statuses == FilterStatus.RARE
    limit = max(get_near_constant_limit(len(rows)), MIN_CELL_SIZE - 1)
    partition = [
        DroppedFeatures(
            "mostly missing",
            MOST_MISSING,
            f"missing in more than {MOST_MISSING:.0%} of the samples",
            filtered[is_missing],
        ),
        DroppedFeatures(
            "too rare",
            prevalence,
            f"non-zero in less than {100 * prevalence:.3g}% of the samples; "
            f'set "{table.name}_min_prevalence" to change that',
            filtered[is_rare],
        ),
        DroppedFeatures(
            "near-constant",
            limit,
            f"the same value in all but at most {limit} of the samples",
            filtered[~is_missing & ~is_rare],
        ),
        DroppedFeatures(
            "explained by the confounders",
            MAX_EXPLAINED_SD_RATIO,
            f"the adjustment leaves at most {MAX_EXPLAINED_SD_RATIO:g} of their SD",
            recipe.positions(len(table.features))[recipe.scale == 0],
        ),
    ]
    return [dropped for dropped in partition if len(dropped.feature_indices)]


def _fill_with_minimum(tile: Matrix) -> Matrix:
    return np.where(np.isnan(tile), np.fmin.reduce(tile, axis=0), tile)
