"""The dense candidate: the objective on all features, with the ridge τ / priorⱼ² for feature j."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from scca.arrays import Indices, Matrix, Vector
from scca.arrays.prepared import Prepared
from scca.methods.auto import constants
from scca.methods.auto.components import fit_components
from scca.methods.auto.features import find_strongest_correlations
from scca.methods.auto.objective import Basis, BlockVectors, ComponentWeights, Objective
from scca.methods.base import Weights
from scca.solvers.subspace import find_subspaces

LABEL = "all features"


@dataclass(frozen=True)
class Subspaces:
    """For each block: a basis of scores on its `supports`, and the basis's feature `directions`."""

    supports: Mapping[int, Indices]
    directions: Mapping[int, Matrix]
    bases: Mapping[int, Basis]

    @classmethod
    def from_supports(
        cls, objective: Objective, priors: list[Vector], supports: Mapping[int, Indices]
    ) -> "Subspaces":
        """Reduce each support to the directions that its ridge solution mostly lies in."""
        lane = objective.lane
        tables = [
            lane.blocks[block]
            if len(features) == len(priors[block])
            else Prepared.of(lane.blocks[block].columns(features))
            for block, features in supports.items()
        ]
        scales = [priors[block][features] for block, features in supports.items()]
        dimension = np.clip(lane.n // constants.SAMPLES_PER_DIMENSION, *constants.DIMENSION_RANGE)
        directions = dict(zip(supports, find_subspaces(tables, scales, dimension), strict=True))
        bases = {
            block: Basis(table.times(values), objective.compute_ridge(block, values.shape[1]))
            for table, (block, values) in zip(tables, directions.items(), strict=True)
        }
        return cls(supports, directions, bases)

    def expand_coefficients(self, coefficients: BlockVectors) -> ComponentWeights:
        """Convert the coefficients of the bases into weights of the features."""
        return {
            block: Weights(self.supports[block], self.directions[block] @ values[:, None])
            for block, values in coefficients.items()
        }


def compute_priors(objective: Objective) -> list[Vector]:
    """Return each feature's largest absolute correlation with another block; 1 for the outcome.

    Axes stand for the features that screening dropped, and get the prior of a weak feature.
    """
    lane = objective.lane
    blocks = list(map(Prepared.take_leading_columns, lane.blocks, lane.feature_counts))
    priors: list[Vector] = [np.zeros(count) for count in lane.feature_counts]
    for pair in objective.list_block_pairs():
        strongest = find_strongest_correlations(*(blocks[block] for block in pair))
        for block, correlations in zip(pair, strongest, strict=True):
            priors[block] = np.maximum(priors[block], correlations)
    for block, axis_count in lane.axis_counts.items():
        axis_prior = np.quantile(priors[block], constants.AXIS_PRIOR_QUANTILE)
        priors[block] = np.append(priors[block], np.full(axis_count, axis_prior))
    if lane.outcome is not None:
        priors[-1][:] = 1
    return priors


def fit_dense_components(
    objective: Objective, priors: list[Vector], count: int
) -> list[ComponentWeights]:
    """Return up to `count` components in which every feature of a member block has a weight."""
    supports = {block: np.arange(len(prior)) for block, prior in enumerate(priors)}
    subspaces = Subspaces.from_supports(objective, priors, supports)
    bases = list(subspaces.bases.values())
    # Only with more than two blocks is there a test of which ones take part.
    for block, table in enumerate(objective.lane.tables if len(bases) > 2 else []):
        features = table.take_leading_columns(objective.lane.feature_counts[block])
        axis_count = min(
            constants.TEST_AXIS_COUNT, 1 + objective.lane.n // constants.MIN_SAMPLES_PER_FEATURE
        )
        (axes,) = find_subspaces([features], [np.ones(features.shape[1])], axis_count)
        bases[block] = replace(bases[block], test_columns=features.times(axes))
    components = fit_components(objective, bases, count)
    return list(map(subspaces.expand_coefficients, components))
