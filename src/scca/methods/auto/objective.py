"""The objective of `auto`, and its solution for one component on given columns.

Maximise Σᵢ<ⱼ cᵢⱼ wᵢ' Sᵢⱼ wⱼ subject to wᵢ'(Sᵢᵢ + Rᵢ) wᵢ = 1. S is the covariance of the blocks
after each is deflated by its earlier scores, and Rᵢ is a diagonal ridge.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import TypeAlias

import numpy as np

from scca.arrays import Mask, Matrix, Vector, safe_ratio
from scca.lanes.lane import Lane
from scca.methods.auto import constants
from scca.methods.base import Candidate, Weights
from scca.solvers.cca import COLLINEAR
from scca.solvers.gcca import JointMoments, component

# One vector, or one column of weights, for each block of a component, by block index.
BlockVectors: TypeAlias = dict[int, Vector]
ComponentWeights: TypeAlias = dict[int, Weights]


@dataclass(frozen=True)
class Basis:
    """The `columns` that a block's score may combine, and the `ridge` on their coefficients.

    If the columns were fitted to the other blocks, `test_columns` replace them in tests.
    """

    columns: Matrix
    ridge: Vector | float = 0.0
    test_columns: Matrix | None = None


@dataclass(frozen=True)
class Objective:
    """The problem of the next component in one training fold.

    Attributes:
        outcome_weight: c of a table with the outcome; the other tables together have 1.
        earlier_scores: for each block, its earlier scores, uncorrelated and of variance 1.
    """

    lane: Lane
    outcome_weight: float
    earlier_scores: Sequence[Matrix]

    @classmethod
    def from_lane(cls, lane: Lane, outcome_weight: float) -> "Objective":
        """Return the problem of the first component."""
        return cls(lane, outcome_weight, [np.empty((len(block), 0)) for block in lane.blocks])

    def add_component(self, scores: BlockVectors) -> "Objective":
        """Return the problem of the component that follows one with these `scores`."""
        earlier_scores = list(self.earlier_scores)
        for block, score in scores.items():
            residual = standardize_score(self.deflate_columns(block, score))
            earlier_scores[block] = np.column_stack([earlier_scores[block], residual])
        return replace(self, earlier_scores=earlier_scores)

    def deflate_columns(self, block: int, columns: Matrix) -> Matrix:
        """Return the residuals of `columns` on the earlier scores of `block`."""
        earlier = self.earlier_scores[block]
        if not earlier.size:
            return columns
        return columns - np.dot(earlier, earlier.T @ columns / len(columns))

    def list_block_pairs(self) -> list[tuple[int, int]]:
        """Return the pairs of blocks that have a positive c and enough samples in common."""
        lane = self.lane
        block_count = len(lane.blocks if self.outcome_weight else lane.tables)
        return [
            pair
            for pair in combinations(range(block_count), 2)
            if lane.count(self.get_shared_rows(pair)) >= constants.MIN_SHARED_SAMPLES
        ]

    def get_shared_rows(self, blocks: Iterable[int]) -> Mask:
        """Return the mask of the rows that have all `blocks`."""
        return np.logical_and.reduce([self.lane.has(block) for block in blocks])

    def compute_pair_weights(self, blocks: Iterable[int]) -> Matrix:
        """Return the matrix c for a component in which `blocks` take part."""
        is_table = np.array(list(blocks)) < len(self.lane.tables)
        table_count = is_table.sum()
        weights = np.where(
            np.outer(is_table, is_table),
            1 / max(table_count - 1, 1),
            self.outcome_weight if table_count > 1 else 1.0,
        )
        return weights * (1 - np.eye(len(is_table)))

    def compute_ridge(self, block: int, dimension: int) -> float:
        """Return τ for a block with `dimension` free coefficients. The outcome has no ridge."""
        if block == len(self.lane.tables):
            return 0.0
        return constants.RIDGE * np.sqrt(dimension / self.lane.count(self.lane.has(block)))

    def compute_scores(self, weights: ComponentWeights) -> BlockVectors:
        """Return the scores of one component."""
        return {block: w.scores(self.lane.blocks[block])[:, 0] for block, w in weights.items()}

    def build_candidate(
        self, rank: int, label: str, components: Sequence[ComponentWeights], is_mixable: bool
    ) -> Candidate:
        """Return the candidate that has the first `rank` of `components`."""
        weights = [
            Weights.join_columns([c.get(block, Weights.none(1)) for c in components[:rank]])
            for block in range(len(self.lane.blocks))
        ]
        return Candidate(rank, label, weights, own_lists=True, is_mixable=is_mixable)

    def compute_targets(self, scores: BlockVectors) -> BlockVectors:
        """Return, for each block, the c-weighted mean of the other scores that each row has."""
        pair_weights = self.compute_pair_weights(scores)
        present = np.array([self.lane.has(block) for block in scores], float)
        standardized = np.array(list(map(standardize_score, scores.values())))
        standardized *= np.sqrt(present.mean(axis=1, keepdims=True))
        targets = safe_ratio(pair_weights @ standardized, pair_weights @ present)
        return dict(zip(scores, targets, strict=True))

    def compute_moments(self, columns: Mapping[int, Matrix]) -> JointMoments:
        """Return S for each block's deflated `columns`, with the overlap penalty on its diagonal.

        Where samples lack blocks, Sᵢᵢ weights each row by the c of the partners that it has, so
        that it rests on the same rows as the Sᵢⱼ.
        """
        lane, deflated = self.lane, list(map(self.deflate_columns, columns, columns.values()))
        moments = JointMoments.of(deflated)
        for index, (span, block) in enumerate(zip(moments.spans, columns, strict=True)):
            if lane.present:
                partner_weights = self.compute_pair_weights(columns)[index]
                row_weights = lane.has(block) * (partner_weights @ list(map(lane.has, columns)))
                row_weights = lane.has(block).mean() * safe_ratio(row_weights, row_weights.sum())
                moments.matrix[span, span] = (deflated[index].T * row_weights) @ deflated[index]
            if (earlier := self.earlier_scores[block]).size:
                overlap = earlier.T @ columns[block] / len(earlier)
                moments.matrix[span, span] += np.dot(constants.OVERLAP_PENALTY * overlap.T, overlap)
        return moments

    def solve(self, bases: Mapping[int, Basis], start: BlockVectors) -> BlockVectors:
        """Return each block's optimal coefficients; empty if the blocks share nothing.

        `start` has the scores from which the iteration for three or more blocks begins.
        """
        coefficients, value = component(
            self.compute_moments({block: basis.columns for block, basis in bases.items()}),
            self.compute_pair_weights(bases),
            [basis.ridge for basis in bases.values()],
            [start[block] @ bases[block].columns / len(start[block]) for block in sorted(start)],
        )
        return dict(zip(bases, coefficients, strict=True)) if value > COLLINEAR**0.5 else {}


def standardize_score(score: Vector) -> Vector:
    """Return the centred `score` scaled to a mean square of 1, or 0 if it is constant."""
    return safe_ratio(score, np.sqrt(score @ score / len(score)))
