"""A local search for the supports of two tables with the best penalised likelihood."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from scca.arrays import Supports, largest, union
from scca.methods.auto import constants
from scca.solvers.cca import Moments, Pairs, cca, likelihood, normalised
from scca.solvers.forward import grow_pairs
from scca.solvers.stepwise import stepwise


@dataclass(frozen=True)
class PairSubset:
    """Two `supports`, their canonical `pairs`, and twice their penalised log-likelihood."""

    supports: Supports
    pairs: Pairs
    score: float


@dataclass(frozen=True)
class LocalSearch:
    """The search among the features of `moments`. `penalties` and `max_sizes` are per table."""

    moments: Moments
    sample_count: int
    rank: int
    penalties: Sequence[float]
    max_sizes: Sequence[int]

    def find_best(self, starts: Iterable[Supports]) -> PairSubset:
        """Run the search from each start, and return the first of the best optima."""
        visited: set[bytes] = set()
        optima = (self._run_from(start, visited) for start in starts)
        return max(filter(None, optima), key=lambda subset: round(subset.score, 6))

    def grow_seeds(self, known: Supports) -> list[Supports]:
        """Return starts that add one canonical pair to the `known` supports of the earlier pairs.

        A weak pair's largest correlation is often below the largest of the noise, so many seeds
        are each grown by forward selection before they are compared.
        """
        xx, yy, xy = self.moments.xx, self.moments.yy, self.moments.xy
        if len(known[0]):
            pairs = cca(self.moments.block(*known), self.rank - 1)
            x_loadings, y_loadings = xx[:, known[0]] @ pairs.x, yy[:, known[1]] @ pairs.y
            xy = xy - np.dot(x_loadings * pairs.correlations, y_loadings.T)
        seeds = largest(np.abs(xy).max(axis=0).round(12), constants.SEED_COUNT)
        # About half of the final penalty, which an incomplete support could not pay.
        size, penalty = min(constants.SEED_SIZE, *self.max_sizes), np.log(sum(xy.shape))
        *padded, scores = grow_pairs(xx, yy, xy, seeds, size, penalty, self.sample_count)
        _, distinct = np.unique(scores.round(6), return_index=True)
        return [
            [
                union(support, grown[seed][grown[seed] >= 0])
                for support, grown in zip(known, padded, strict=True)
            ]
            for seed in distinct[::-1][: constants.KEPT_SEED_COUNT]
        ]

    def _run_from(self, start: Supports, visited: set[bytes]) -> PairSubset | None:
        """Alternate stepwise selection in each table with CCA; None on reaching `visited`."""
        xx, yy, xy = self.moments.xx, self.moments.yy, self.moments.xy
        (rows, columns), sample_count = start, self.sample_count
        block = self.moments.block(rows, columns)
        pairs = cca(block, self.rank, ridge=(len(rows) + len(columns)) / sample_count)
        targets, path = normalised(pairs.y, block.yy), set()
        for _ in range(constants.MAX_ITERATIONS):
            cross = xy[:, columns] @ targets
            rows = stepwise(xx, cross, rows, self.penalties[0], sample_count, self.max_sizes[0])
            cross = xy[rows].T @ cca(self.moments.block(rows, columns), self.rank).x
            columns = stepwise(
                yy, cross, columns, self.penalties[1], sample_count, self.max_sizes[1]
            )
            state = rows.tobytes() + b"|" + columns.tobytes()
            if state in visited:
                return None
            pairs = cca(self.moments.block(rows, columns), self.rank)
            if state in path:
                break
            path.add(state)
            targets = pairs.y
        visited |= path
        bartlett_count = sample_count - 1 - (len(rows) + len(columns) + 1) / 2
        penalty = self.penalties[0] * len(rows) + self.penalties[1] * len(columns)
        score = bartlett_count * likelihood(pairs.correlations) - penalty
        return PairSubset((rows, columns), pairs, float(score))
