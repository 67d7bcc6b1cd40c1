"""One component of any number of blocks: weights whose scores agree most."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement, pairwise

import numpy as np

from scca.arrays import Indices, Matrix, Supports, Vector, safe_ratio
from scca.solvers.cca import leading_singular, whitener

MAX_SWEEPS, TOLERANCE = 100, 1e-7


@dataclass(frozen=True)
class JointMoments:
    """The covariance matrix of several blocks of features, which start at `edges`."""

    matrix: Matrix
    edges: Indices

    @classmethod
    def of(cls, blocks: Sequence[Matrix]) -> "JointMoments":
        """From centred tables."""
        joined = np.hstack(blocks)
        edges = np.cumsum([0, *(block.shape[1] for block in blocks)])
        return cls(joined.T @ joined / len(joined), edges)

    @property
    def spans(self) -> list[slice]:
        """Where each block's features stand."""
        return [slice(*ends) for ends in pairwise(self.edges.tolist())]

    def take(self, supports: Supports) -> "JointMoments":
        """The moments of some features of each block."""
        chosen = np.concatenate([own + e for own, e in zip(supports, self.edges, strict=False)])
        edges = np.cumsum([0, *map(len, supports)])
        return JointMoments(self.matrix.take(chosen, 0).take(chosen, 1), edges)


def component(
    moments: JointMoments, links: Matrix, ridges: Sequence[Vector | float], start: Sequence[Vector]
) -> tuple[list[Vector], float]:
    """Maximise Σ links[i, j] aᵢ' Sᵢⱼ aⱼ over i < j, with aᵢ'(Sᵢᵢ + ridgeᵢ I)aᵢ = 1 in every block.

    Each block has its own constraint, so none can drown the others. Two blocks have a closed form;
    more are updated in turn from `start`. Returns the weights and the sum, which is 0 if a block
    has nothing in common with the rest.
    """
    spans, matrix = moments.spans, moments.matrix
    whiteners = [whitener(matrix[s, s], ridge) for s, ridge in zip(spans, ridges, strict=True)]
    if len(spans) == 2:
        (first, second), (a, b) = spans, whiteners
        left, values, right = leading_singular(a.T @ matrix[first, second] @ b, 1)
        return [a @ left.sum(axis=1), b @ right.sum(axis=1)], float(links[0, 1] * values.sum())
    crosses = np.zeros(matrix.shape)
    for i, j in combinations_with_replacement(range(len(spans)), 2):
        crosses[spans[i], spans[j]] = links[i, j] * matrix[spans[i], spans[j]]
        crosses[spans[j], spans[i]] = crosses[spans[i], spans[j]].T
    steps = [own @ own.T @ crosses[span] for own, span in zip(whiteners, spans, strict=True)]
    weights, total = np.concatenate(start), 0.0
    for _ in range(MAX_SWEEPS):
        before, lengths = total, []
        for step, span in zip(steps, spans, strict=True):
            towards = step @ weights
            lengths.append(np.sqrt(max(float(towards @ (crosses[span] @ weights)), 0.0)))
            weights[span] = safe_ratio(towards, lengths[-1])
        total = float(np.sum(lengths) / 2) if min(lengths) > 0 else 0.0
        if abs(total - before) <= TOLERANCE:
            break
    return [weights[span] for span in spans], total
