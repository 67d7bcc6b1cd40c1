"""The subset candidate: the objective on the supports that the data support, with little ridge."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from scca.arrays import Indices, Mask, Matrix, Vector, union
from scca.lanes.lane import Lane
from scca.methods.auto import constants
from scca.methods.auto.components import fit_components
from scca.methods.auto.features import ScreeningViews
from scca.methods.auto.local_search import PairSubset
from scca.methods.auto.objective import Basis, BlockVectors, Objective
from scca.methods.auto.pair_search import (
    compute_feature_penalty,
    get_max_size,
    search_pair,
    take_while_improving,
)
from scca.methods.base import Candidate, Weights
from scca.precision.estimate import Precision
from scca.solvers.cca import Moments, cca, likelihood, whitener
from scca.solvers.inclusion import estimate_inclusion
from scca.solvers.stepwise import stepwise

LABEL = "subset"


@dataclass(frozen=True)
class _Support:
    """A block's `features`, their inclusion `probabilities`, and the `ridge` that those imply."""

    features: Indices
    probabilities: Vector
    ridge: Vector

    @classmethod
    def from_features(cls, features: Indices) -> "_Support":
        return cls(features, np.ones(len(features)), np.zeros(len(features)))


def fit_subsets(
    objective: Objective, precisions: Sequence[Precision], ranks: range
) -> list[Candidate]:
    """Return the subset candidate of each of the `ranks`."""
    lane, candidates = objective.lane, []
    views = build_views(lane, precisions)
    initial_supports = list(_find_initial_supports(objective, views, max(ranks)))
    for rank in ranks:
        supports = list(map(_Support.from_features, initial_supports[rank - 1]))
        components = _fit_components(objective, supports, rank)
        if len(lane.blocks) > 2:  # A table can follow the others' scores, though no pair shows it.
            supports = _search_against_scores(objective, views, supports, components)
            components = _fit_components(objective, supports, rank)
        for _ in range(constants.MAX_ITERATIONS):
            updates = _update_supports(objective, views, supports, components)
            change = max(map(_measure_change, supports, updates))
            supports, components = updates, _fit_components(objective, updates, rank)
            if change < constants.PROBABILITY_TOLERANCE:
                break
        weights = [
            {
                block: Weights(supports[block].features, values[:, None])
                for block, values in c.items()
            }
            for c in components
        ]
        candidates.append(objective.build_candidate(rank, LABEL, weights, is_mixable=False))
    return candidates


def build_views(lane: Lane, precisions: Sequence[Precision]) -> list[ScreeningViews]:
    """Return the views of each block. The outcome's uncorrelated columns need no precision."""
    return list(map(ScreeningViews.from_table, lane.blocks, [*precisions, None]))


def start_pair_searches(
    objective: Objective, views: Sequence[ScreeningViews]
) -> dict[tuple[int, int], Iterator[PairSubset]]:
    """Return the lazy `search_pair` of each pair of blocks, on the rows that have both."""
    searches = {}
    for pair in objective.list_block_pairs():
        rows = objective.get_shared_rows(pair)
        pair_lane = objective.lane.among(pair, rows)
        searches[pair] = search_pair(pair_lane, [views[block].take_rows(rows) for block in pair])
    return searches


def _find_initial_supports(
    objective: Objective, views: Sequence[ScreeningViews], max_rank: int
) -> Iterator[list[Indices]]:
    """Yield each block's features for rank 1, 2, …, `max_rank`.

    Every pair of blocks contributes its subset up to the rank that its score supports. If none
    reaches the rank that is needed, the pair whose next subset has the best score adds that one.
    """
    lane, searches = objective.lane, start_pair_searches(objective, views)
    rank_limits = {pair: min(lane.blocks[k].shape[1] for k in pair) for pair in searches}
    subsets = {
        pair: take_while_improving(search, min(max_rank, rank_limits[pair]))
        for pair, search in searches.items()
    }
    ranks = {pair: int(np.argmax([0, *(s.score for s in subsets[pair])])) for pair in subsets}

    def compute_next_score(pair: tuple[int, int]) -> float:
        if len(subsets[pair]) == ranks[pair]:
            subsets[pair].append(next(searches[pair]))
        return round(subsets[pair][ranks[pair]].score, 6)

    for rank in range(1, max_rank + 1):
        extendable = [pair for pair in ranks if ranks[pair] < min(rank, rank_limits[pair])]
        if extendable and max(ranks.values()) < rank:
            ranks[max(extendable, key=compute_next_score)] += 1
        features: list[list[Indices]] = [[np.arange(0)] for _ in lane.blocks]
        for pair in filter(ranks.get, ranks):
            subset = subsets[pair][min(rank, ranks[pair]) - 1]
            for block, support in zip(pair, subset.supports, strict=True):
                features[block].append(support)
        if lane.outcome is not None:
            features[-1].append(np.arange(lane.outcome.shape[1]))
        yield [union(*parts) for parts in features]


def _fit_components(
    objective: Objective, supports: Sequence[_Support], rank: int
) -> list[BlockVectors]:
    """Solve for up to `rank` components in turn, and return their coefficients."""
    bases = [
        Basis(block.columns(support.features), support.ridge)
        for block, support in zip(objective.lane.blocks, supports, strict=True)
    ]
    return fit_components(objective, bases, rank)


def _search_against_scores(
    objective: Objective,
    views: Sequence[ScreeningViews],
    supports: Sequence[_Support],
    components: Sequence[BlockVectors],
) -> list[_Support]:
    """Extend each table's support by a stepwise regression on the other blocks' scores."""
    lane, updates = objective.lane, list(supports)
    columns, scores = _compute_scores(lane, supports, components)
    for block, table in enumerate(lane.tables if components else []):
        no_score = {block: np.zeros(len(table))}
        targets = np.column_stack([objective.compute_targets(s | no_score)[block] for s in scores])
        rows = _find_rows_with_targets(lane, block, targets)
        if (sample_count := lane.count(rows)) < constants.MIN_SHARED_SAMPLES:
            continue
        targets = rows[:, None] * targets @ whitener(targets[rows].T @ targets[rows] / rows.sum())
        entering = views[block].find_entering_features(rows[:, None] * columns[block], targets)
        working_set, rank = union(supports[block].features, entering), targets.shape[1]
        moments = Moments.of(table.columns(working_set)[rows], targets[rows])
        penalty = compute_feature_penalty(rank, table.out_of)
        max_size = get_max_size(sample_count, rank)
        kept: Indices = np.searchsorted(working_set, supports[block].features)
        # Half the penalty admits features that pay only together; the full one then prunes.
        for step_penalty in (penalty / 2, penalty):
            kept = stepwise(moments.xx, moments.xy, kept, step_penalty, sample_count, max_size)
        fit = likelihood(cca(moments.block(kept, np.arange(rank)), rank).correlations)
        if (sample_count - len(kept) - 1) * fit > penalty * len(kept):
            features = union(supports[block].features, working_set[kept])
            updates[block] = _Support.from_features(features)
    return updates


def _find_rows_with_targets(lane: Lane, block: int, targets: Matrix) -> Mask:
    """Return the mask of the rows that have both `block` and a partner's score."""
    return lane.has(block) & targets.any(axis=1) if lane.present else lane.has(block)


def _compute_scores(
    lane: Lane, supports: Sequence[_Support], components: Sequence[BlockVectors]
) -> tuple[list[Matrix], list[BlockVectors]]:
    """Return the columns of each block's support, and each component's scores."""
    columns = [block.columns(s.features) for block, s in zip(lane.blocks, supports, strict=True)]
    return columns, [{block: columns[block] @ w for block, w in c.items()} for c in components]


def _update_supports(
    objective: Objective,
    views: Sequence[ScreeningViews],
    supports: Sequence[_Support],
    components: Sequence[BlockVectors],
) -> list[_Support]:
    """Estimate each table's inclusion probabilities, given the other blocks' scores."""
    lane, updates = objective.lane, list(supports)
    columns, scores = _compute_scores(lane, supports, components)
    targets = list(map(objective.compute_targets, scores))
    for block, table in enumerate(lane.tables):
        support, indices = supports[block], [k for k, c in enumerate(components) if block in c]
        if not indices:
            updates[block] = _Support.from_features(np.arange(0))
            continue
        table_scores, table_targets = (
            np.column_stack([vectors[k][block] for k in indices]) for vectors in (scores, targets)
        )
        rows = _find_rows_with_targets(lane, block, table_targets)
        degrees_of_freedom = lane.count(rows) - len(support.features)
        pairs = cca(Moments.of(table_scores[rows], table_targets[rows]), len(indices))
        if not len(pairs.correlations) or degrees_of_freedom < 3 * len(support.features):
            continue
        table_targets = rows[:, None] * table_targets @ pairs.y
        entering = views[block].find_entering_features(
            rows[:, None] * columns[block], table_targets
        )
        working_set = union(support.features, entering)
        moments = Moments.of(table.columns(working_set)[rows], table_targets[rows])
        start = np.zeros(len(working_set))
        start[np.searchsorted(working_set, support.features)] = support.probabilities
        noise = (1 - pairs.correlations**2).clip(1e-9) / degrees_of_freedom
        probabilities, ridge = estimate_inclusion(
            moments.xx, moments.xy, noise, start, table.out_of
        )
        kept = probabilities > 0
        updates[block] = _Support(working_set[kept], probabilities[kept], ridge[kept])
    return updates


def _measure_change(before: _Support, after: _Support) -> float:
    """Return the largest change of a feature's inclusion probability."""
    features = np.concatenate([before.features, after.features])
    signed = np.concatenate([before.probabilities, -after.probabilities])
    return float(np.abs(np.bincount(features, signed)).max(initial=0))
