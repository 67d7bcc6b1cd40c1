"""The candidates with supports of a fixed size, which start from the dense components."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scca.arrays import Indices, Vector, largest, safe_ratio
from scca.methods.auto import constants
from scca.methods.auto.dense import Subspaces
from scca.methods.auto.objective import BlockVectors, ComponentWeights, Objective
from scca.methods.base import Weights
from scca.solvers.cca import COLLINEAR
from scca.solvers.elimination import eliminate
from scca.solvers.gcca import component


def fit_fixed_sizes(
    objective: Objective,
    priors: list[Vector],
    dense_scores: Sequence[BlockVectors],
    rank: int,
    sizes: Sequence[int],
    limits: Sequence[int],
) -> list[list[ComponentWeights]]:
    """Return up to `rank` components for each of `sizes`, with at most `limits[i]` in table i.

    Later components are deflated by those of the first size, so a component depends neither on
    later ones nor on the size that is selected for earlier ones.
    """
    components: list[dict[int, ComponentWeights]] = []
    while len(components) < rank and (
        start := _find_start(objective, dense_scores[: len(components) + 1])
    ):
        by_size = _SupportSearch.from_start(objective, priors, start, limits).fit_sizes(sizes)
        if not by_size[sizes[0]]:
            break
        components.append(by_size)
        objective = objective.add_component(objective.compute_scores(by_size[sizes[0]]))
    return [[by_size[size] for by_size in components] for size in sizes]


def _find_start(objective: Objective, dense_scores: Sequence[BlockVectors]) -> BlockVectors:
    """Return the combination of the deflated dense scores with the largest objective.

    Only components with the same blocks are combined.
    """
    best_value, start = COLLINEAR**0.5, {}
    for blocks in dict.fromkeys(map(tuple, dense_scores)):
        alike = np.array([[*scores.values()] for scores in dense_scores if tuple(scores) == blocks])
        scores = np.array(list(map(objective.deflate_columns, blocks, alike.transpose(1, 2, 0))))
        targets = np.tensordot(objective.compute_pair_weights(blocks), scores, 1)
        values, vectors = np.linalg.eigh((scores.mT @ targets).sum(axis=0) / scores.shape[1])
        if values[-1] > best_value:
            best_value, start = values[-1], dict(zip(blocks, scores @ vectors[:, -1], strict=True))
    return start


@dataclass(frozen=True)
class _SupportSearch:
    """The search for one component's supports.

    `covariances` are each feature's with its block's target, times its prior; the largest is 1.
    """

    objective: Objective
    priors: list[Vector]
    start: BlockVectors
    covariances: BlockVectors
    limits: Sequence[int]

    @classmethod
    def from_start(
        cls, objective: Objective, priors: list[Vector], start: BlockVectors, limits: Sequence[int]
    ) -> "_SupportSearch":
        covariances = {}
        for block, target in objective.compute_targets(start).items():
            target = objective.deflate_columns(block, target)
            products = priors[block] * objective.lane.blocks[block].transposed_times(target)
            products = products[: objective.lane.feature_counts[block]]
            covariances[block] = safe_ratio(products, np.abs(products).max())
        return cls(objective, priors, start, covariances, limits)

    def fit_sizes(self, sizes: Sequence[int]) -> dict[int, ComponentWeights]:
        """Return the component at each of `sizes`."""
        long_sizes = {size for size in sizes if size >= constants.WORKING_SET_SIZE}
        components = self._fit_by_elimination(sorted(set(sizes) - long_sizes, reverse=True))
        for size in long_sizes:
            supports = self._select_strongest(self._count_features(size))
            subspaces = Subspaces.from_supports(self.objective, self.priors, supports)
            coefficients = self.objective.solve(subspaces.bases, self.start)
            components[size] = subspaces.expand_coefficients(coefficients)
        return components

    def _fit_by_elimination(self, sizes: Sequence[int]) -> dict[int, ComponentWeights]:
        """Shrink a working set by backward elimination, and solve at the decreasing `sizes`."""
        objective, blocks, components = self.objective, list(self.start), {}
        working_set = self._select_strongest([constants.WORKING_SET_SIZE for _ in blocks])
        priors = {block: self.priors[block][working_set[block]] for block in blocks}
        columns = {b: objective.lane.blocks[b].columns(working_set[b]) * priors[b] for b in blocks}
        moments = objective.compute_moments(columns)
        pair_weights = objective.compute_pair_weights(blocks)
        steps = eliminate(
            moments,
            pair_weights,
            [self.covariances[block][working_set[block]] for block in blocks],
            list(map(self._count_features, sizes)),
            constants.ELIMINATION_THRESHOLD,
            constants.ELIMINATION_RIDGE,
        )
        for size, (kept, last_weights) in zip(sizes, steps, strict=True):
            ridges = list(map(objective.compute_ridge, blocks, map(len, kept)))
            coefficients, value = component(moments.take(kept), pair_weights, ridges, last_weights)
            components[size] = {
                block: Weights(working_set[block][rows], (values * priors[block][rows])[:, None])
                for block, rows, values in zip(blocks, kept, coefficients, strict=True)
                if value
            }
        return components

    def _count_features(self, size: int) -> list[int]:
        """Return each block's support size. The outcome keeps all of its columns."""
        return [
            min(size, self.limits[block]) if block < len(self.limits) else len(values)
            for block, values in self.covariances.items()
        ]

    def _select_strongest(self, counts: Sequence[int]) -> dict[int, Indices]:
        return {
            block: np.sort(largest(np.abs(values).round(12), count))
            for (block, values), count in zip(self.covariances.items(), counts, strict=True)
        }
