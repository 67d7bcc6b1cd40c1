"""Rotate a candidate's components so that each has its own driver, where the data have several.

Components of similar strength are identified only up to a rotation, and the canonical rotation
mixes unrelated groups of features.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtri

from scca.arrays import Indices, Matrix, column_dots, correlations, safe_ratio
from scca.methods.auto import constants
from scca.methods.auto.objective import Objective
from scca.methods.auto.pair_search import compute_feature_penalty
from scca.methods.base import Candidate, Weights
from scca.solvers.cca import gram_schmidt, likelihood, whitener
from scca.solvers.rotation import make_oblique, varimax
from scca.solvers.stepwise import stepwise


@dataclass(frozen=True)
class _Group:
    """Components with the same blocks: by block, their `weights`, `scores` and `targets`.

    Each block's scores are uncorrelated and have variance 1, and the targets have variance 1.
    `support_sizes` has each block's longest support before any rotation.
    """

    objective: Objective
    weights: dict[int, Weights]
    scores: dict[int, Matrix]
    targets: dict[int, Matrix]
    support_sizes: Indices

    @classmethod
    def from_candidate(
        cls, objective: Objective, candidate: Candidate, indices: Indices
    ) -> "_Group":
        weights: dict[int, Weights] = {}
        scores: dict[int, Matrix] = {}
        for block in np.flatnonzero(candidate.members[:, indices[0]]).tolist():
            joint = candidate.weights[block]
            selected = Weights.nonzero(joint.values[:, indices], joint.features)
            values = selected.scores(objective.lane.blocks[block])
            whitening = gram_schmidt(values.T @ values / len(values))
            weights[block] = replace(selected, values=selected.values @ whitening)
            scores[block] = values @ whitening
        stacked = np.tensordot(objective.compute_pair_weights(scores), [*scores.values()], 1)
        stacked *= np.array([objective.lane.has(block) for block in scores])[:, :, None]
        stacked = safe_ratio(stacked, np.sqrt((stacked**2).mean(axis=1, keepdims=True)))
        sizes = np.array(
            [np.count_nonzero(w.values[:, indices], axis=0).max() for w in candidate.weights]
        )
        return cls(objective, weights, scores, dict(zip(scores, stacked, strict=True)), sizes)

    @property
    def rank(self) -> int:
        return next(iter(self.scores.values())).shape[1]

    @property
    def tables(self) -> list[int]:
        return [block for block in self.weights if block < len(self.objective.lane.tables)]

    def compute_correlations(self, block: int, rotation: Matrix) -> Matrix:
        return correlations(self.scores[block] @ rotation, self.targets[block] @ rotation)


# A rotation, and the new values of the tables whose rotated weights were pruned.
_Separation = tuple[Matrix, dict[int, Matrix]]


def separate_subset(objective: Objective, subset: Candidate) -> Candidate:
    """Rotate `subset` by varimax, if enough of the rotated weights are insignificant."""
    return _separate_groups(objective, subset, _find_sparse_weights)


def separate_ridge_candidate(objective: Objective, candidate: Candidate) -> Candidate:
    """Rotate `candidate` by varimax, if in some table each feature loads on one component."""
    return _separate_groups(objective, candidate, _find_simple_loadings)


def _separate_groups(
    objective: Objective, candidate: Candidate, separate: Callable[[_Group], _Separation | None]
) -> Candidate:
    """Apply `separate` to each set of components with the same blocks, and order it by strength."""
    weights, patterns = list(candidate.weights), list(map(tuple, candidate.members.T))
    for pattern in dict.fromkeys(patterns):
        indices = np.array([k for k, other in enumerate(patterns) if other == pattern])
        if len(indices) < 2:
            continue
        group = _Group.from_candidate(objective, candidate, indices)
        if not all(s.any(axis=0).all() for s in group.scores.values()):
            continue
        if separation := separate(group):
            rotation, pruned = separation
            strengths = sum(group.compute_correlations(block, rotation) for block in group.tables)
            order = np.argsort(-np.round(strengths, 9), kind="stable")
            for block, group_weights in group.weights.items():
                features, values = weights[block].features, weights[block].values.copy()
                rows = np.searchsorted(features, group_weights.features)
                rotated = pruned.get(block, group_weights.values @ rotation)
                values[np.ix_(rows, indices)] = rotated[:, order]
                weights[block] = Weights.nonzero(values, features)
    return replace(candidate, weights=weights)


def _find_sparse_weights(group: _Group) -> _Separation | None:
    """Rotate to sparse weights in all tables, or else to disjoint supports in a table of drivers.

    That is one with at most half the features of another, as a few loci are behind many traits.
    """
    sizes = {block: len(group.weights[block].features) for block in group.tables}
    separation = _rotate_weights(group, group.tables, constants.MIN_ZERO_FRACTION)
    if separation or 2 * min(sizes.values()) > max(sizes.values()):
        return separation
    disjoint_fraction = constants.MIN_SIMPLICITY * (1 - 1 / group.rank)
    return _rotate_weights(group, [min(sizes, key=sizes.__getitem__)], disjoint_fraction)


def _rotate_weights(
    group: _Group, tables: list[int], min_zero_fraction: float
) -> _Separation | None:
    """Rotate by the weights of `tables`, and drop those that the extended BIC does not keep."""
    lane, grams, statistics = group.objective.lane, {}, []
    for block in tables:
        columns = lane.blocks[block].columns(group.weights[block].features)
        grams[block] = columns.T @ columns / len(columns)
        # Dividing by its standard error keeps a collinear feature's large weight from dominating.
        errors = np.linalg.norm(whitener(grams[block], 1e-6), axis=1, keepdims=True)
        statistics.append(group.weights[block].values / errors)
    rotation, pruned = varimax(np.vstack(statistics)), dict[int, Matrix]()
    if len(tables) == 1:
        rotation = make_oblique(statistics[0], rotation)
    for block, gram in grams.items():
        strengths = group.compute_correlations(block, rotation)
        crosses = gram @ group.weights[block].values @ rotation * strengths
        penalty = compute_feature_penalty(1, group.rank * lane.searched[block])
        sample_count, every = lane.count(lane.has(block)), np.arange(len(gram))
        pruned[block] = np.zeros(crosses.shape)
        for values, cross in zip(pruned[block].T, crosses.T, strict=True):
            kept = stepwise(gram, cross[:, None], every, penalty, sample_count, len(gram))
            values[kept] = np.linalg.solve(gram[np.ix_(kept, kept)], cross[kept])
        pruned_strengths = np.sqrt(column_dots(pruned[block], crosses).clip(0))
        loss = likelihood(strengths) - likelihood(pruned_strengths)
        chance = chdtri(max(np.sum(pruned[block] == 0), 1), constants.TRAINING_ALPHA) / sample_count
        if loss > chance + constants.MAX_LIKELIHOOD_LOSS * group.rank:
            return None
    stacked = np.vstack([*pruned.values()])
    zero_fraction = np.mean(stacked[stacked.any(axis=1)] == 0)
    return (rotation, pruned) if zero_fraction >= min_zero_fraction else None


def _find_simple_loadings(group: _Group) -> _Separation | None:
    """Rotate to the simplest cross-loadings of any table, if that clearly simplifies them."""
    lane, rank = group.objective.lane, group.rank
    z_scores, best_rotation, best_fraction = {}, None, 1 - constants.MIN_SIMPLICITY
    for block in group.tables:
        products = lane.blocks[block].transposed_times(group.targets[block])
        scale = np.sqrt(lane.count(lane.has(block))) / len(group.targets[block])
        z_scores[block] = scale * products[: lane.feature_counts[block]]
        threshold = compute_feature_penalty(rank, lane.searched[block])
        significant = z_scores[block][(z_scores[block] ** 2).sum(axis=1) > threshold]
        if len(significant) >= rank:
            rotation = varimax(significant)
            before, after = map(_measure_cross_loading, (significant, significant @ rotation))
            if after < best_fraction and before - after > 1 - constants.MIN_SIMPLICITY:
                best_rotation, best_fraction = rotation, after
    if best_rotation is None:
        return None
    return best_rotation, {
        block: _prune_weights(group, block, best_rotation, table_z_scores @ best_rotation)
        for block, table_z_scores in z_scores.items()
    }


def _measure_cross_loading(z_scores: Matrix) -> float:
    """Return the fraction of the squares, beyond noise, outside each feature's main component."""
    squares = z_scores**2 - 1
    return float(1 - squares.max(axis=1).sum() / squares.sum())


def _prune_weights(group: _Group, block: int, rotation: Matrix, z_scores: Matrix) -> Matrix:
    """Return the rotated weights, on no more features for each component than before.

    A component keeps only its features with significant loadings, if those preserve its score.
    """
    table, weights = group.objective.lane.blocks[block], group.weights[block]
    values = weights.values @ rotation
    size_ranks = np.argsort(-np.abs(values).round(12), axis=0, kind="stable").argsort(axis=0)
    values *= size_ranks < group.support_sizes[block]
    is_significant = np.zeros((table.shape[1], group.rank), bool)
    is_significant[: len(z_scores)] = z_scores**2 > compute_feature_penalty(
        1, group.rank * table.out_of
    )
    pruned = replace(weights, values=values * is_significant[weights.features])
    preserved = correlations(pruned.scores(table), group.scores[block] @ rotation) ** 2
    return np.where(preserved >= constants.MIN_SIMPLICITY, pruned.values, values)
