"""What the pairs are made of: loadings, discoveries, stability, and the scores behind them."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from scca.arrays import Indices, Matrix, Vector, largest, safe_ratio
from scca.arrays.prepared import Prepared
from scca.arrays.stored import spaced
from scca.evaluation.alignment import counterparts
from scca.evaluation.selection import Selection
from scca.evaluation.table_association import compute_association_p_values
from scca.lanes.split import ALL
from scca.machine.threads import PRODUCT_WIDTH, map_tiles
from scca.methods.base import Weights
from scca.results.dropped_features import DroppedFeatures, explain_dropped_features
from scca.results.feature_evidence import (
    FeatureTester,
    OutcomeTests,
    average_partner_scores,
    find_partners,
)

# The most features of each table in the network: five pairs with lists of the usual length.
LEADING_FEATURES = 150
# A feature can stand in for another if they correlate this well; at most this many are named.
NEAR_DUPLICATE, STAND_INS = 0.8, 3
# The largest weights of a pair for which stand-ins are sought.
SIGNATURE_SHOWN = 30
# What the figures show: so many features of each of two tables, and at most so many samples.
FEATURES_DRAWN, SAMPLES_DRAWN = 25, 400


@dataclass(frozen=True)
class Profile:
    """One table's part in the pairs, with a row for each feature that the preparation kept.

    Attributes:
        held_out: scores under the lane without each row; NaN for rows that were not scored.
        heldout_loadings: correlations with the other table's held-out scores, tested by `q_values`.
        frequency, pair_frequency: the share of the other lanes in which any pair, and each pair,
            selected a feature.
        leading: the features with the largest weights, from each pair in turn.
        values: the first of those, prepared, for the `Results.drawn_rows`.
        near_duplicates: rows (pair, listed feature, a feature that could stand in for it).
        dropped: the features that the preparation did not keep, by reason.
        association_p_values: with an outcome, the test of this table against each table.
        outcome_tests: each feature's own test against the outcome, if there is one.
    """

    scores: Matrix
    held_out: Matrix
    loadings: Matrix
    cross_loadings: Matrix
    heldout_loadings: Matrix
    q_values: Matrix
    frequency: Vector
    pair_frequency: Matrix
    leading: Indices
    values: Matrix
    near_duplicates: Indices
    dropped: list[DroppedFeatures]
    association_p_values: Vector
    outcome_tests: OutcomeTests | None

    @property
    def variance_share(self) -> Vector:
        """The share of the standardised table's variance that each score explains."""
        return (self.loadings**2).mean(axis=0)


def evenly_spaced(rows: Indices) -> Indices:
    """At most `SAMPLES_DRAWN` of them."""
    return rows[spaced(len(rows), SAMPLES_DRAWN)]


def profiles(selection: Selection) -> tuple[dict[str, Profile], Matrix]:
    """Describe the final model, and correlate all tables' leading features with each other.

    With no pair kept, only the held-out scores have a column.
    """
    data, whole, count = selection.data, selection.split.whole, selection.n_components
    every = np.arange(len(data.samples))
    blocks, covariates = whole.prepared(data, every)
    scores = np.array(selection.candidate.scores(blocks))[:, :, :count]
    held_out = np.full((len(blocks), len(every), selection.rank), np.nan)
    for fold in selection.alignment.folds if selection.assessable else []:
        held_out[:, fold.rows] = fold.scores
    fitted = data.present & np.isin(every, whole.rows)
    described, columns, frequencies = {}, [], _frequencies(selection)
    association_p_values = compute_association_p_values(selection)
    for side, name in enumerate(data.block_names[: len(data.tables)]):
        table = blocks[side]
        weights = selection.candidate.weights[side]
        has = data.present[side, :, None]
        row_weights = fitted[side, :, None] / fitted[side].sum()
        partners = find_partners(selection, side)
        other = fitted[side, :, None] * average_partner_scores(scores, partners, data.present)
        other = safe_ratio(other, np.sqrt((row_weights * other**2).sum(axis=0)))
        kept = Weights.nonzero(weights.values[:, :count], weights.features)
        shown = _largest_weights(kept)
        probes = np.hstack([scores[side], other]), table.columns(kept.features[shown])
        loadings, nearness = _correlations_with(table, *(row_weights * own for own in probes))
        leading = kept.features[_leading(kept.values)]
        tester = FeatureTester(selection, side, table, covariates)
        found, q = tester.test_components(held_out[:, :, :count])
        columns.append(np.where(fitted[side, :, None], table.columns(leading), np.nan))
        described[name] = Profile(
            scores=np.where(has, scores[side], np.nan),
            held_out=np.where(has, held_out[side, :, : max(count, 1)], np.nan),
            loadings=loadings[:, :count],
            cross_loadings=loadings[:, count:],
            heldout_loadings=found,
            q_values=np.where(selection.members[side, :count], q, 1.0),
            frequency=frequencies[side][:, -1],
            pair_frequency=frequencies[side][:, :count],
            leading=leading,
            values=columns[-1][evenly_spaced(whole.rows), :FEATURES_DRAWN],
            near_duplicates=_near_duplicates(kept, shown, nearness),
            dropped=explain_dropped_features(
                data.tables[side], whole.rows, whole.recipes[side], selection.settings.tables[name]
            ),
            association_p_values=association_p_values[side],
            outcome_tests=tester.test_outcome() if data.outcome else None,
        )
    return described, _correlations(np.hstack(columns))


def _leading(weights: Matrix) -> Indices:
    """The rows with the largest weights, taken from each pair in turn."""
    places = np.argsort(-np.abs(weights).round(12), axis=0, kind="stable").argsort(axis=0)
    places = np.where(weights != 0, places, len(weights)).min(axis=1, initial=len(weights))
    return largest(-places, LEADING_FEATURES)


def _correlations(columns: Matrix) -> Matrix:
    """Of centred columns, on the rows that each two have."""
    has, values = ~np.isnan(columns), np.nan_to_num(columns)
    squares = (values**2).T @ has
    return safe_ratio(values.T @ values, np.sqrt(squares * squares.T))


def _frequencies(selection: Selection) -> list[Matrix]:
    """For each table, the share of other lanes whose counterpart of a pair lists each feature.

    A last column has the share in which any pair does.
    """
    recipes, rank = selection.split.whole.recipes, selection.rank
    counts = [np.zeros((len(recipe.scale), rank + 1)) for recipe in recipes]
    others = [name for name, ranks in selection.fitted.items() if ranks and name != ALL]
    for name in others:
        order = counterparts(selection.overlap(name, selection.choice))
        for table_counts, mask in zip(counts, selection.get_support_masks(name), strict=True):
            table_counts += np.column_stack([mask[:, order], mask.any(axis=1)])
    return [safe_ratio(table_counts, len(others)) for table_counts in counts]


def _correlations_with(
    table: Prepared, scores: Matrix, features: Matrix
) -> tuple[Matrix, sparse.csc_array]:
    """In one pass: with some scores, and the sizes of those with some features that are near."""

    def of_tile(_: slice, tile: Matrix) -> tuple[Matrix, sparse.csr_array]:
        sizes = np.abs(tile.T.astype(np.float32) @ features).round(5)
        return tile.T @ scores, sparse.csr_array(sizes * (sizes >= NEAR_DUPLICATE))

    features = features.astype(np.float32)
    loadings, near = zip(*map_tiles(table, of_tile, 2 * PRODUCT_WIDTH), strict=True)
    return np.vstack(loadings), sparse.vstack(near, format="csc")


def _largest_weights(weights: Weights) -> Indices:
    """The rows that have one of any pair's largest weights."""
    tops = [largest(size, SIGNATURE_SHOWN) for size in np.abs(weights.values).T]
    return np.unique(np.concatenate([np.arange(0), *tops]))


def _near_duplicates(weights: Weights, shown: Indices, nearness: sparse.csc_array) -> Indices:
    """Rows (pair, listed feature, stand-in), for the `shown` weights; the nearest first."""
    found = []
    for place, pair in np.argwhere(weights.values[shown]):
        own = slice(*nearness.indptr[place : place + 2])
        unlisted = ~np.isin(nearness.indices[own], weights.features[weights.values[:, pair] != 0])
        nearest = nearness.indices[own][unlisted][largest(nearness.data[own][unlisted], STAND_INS)]
        found += [(pair, weights.features[shown[place]], other) for other in nearest]
    return np.array(found, int).reshape(-1, 3)
