"""The step that every method's candidates end with."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from scca.arrays import Indices, Mask, Matrix, column_dots, largest, safe_ratio
from scca.arrays.prepared import Prepared
from scca.lanes.lane import Lane
from scca.methods.base import Candidate, Weights
from scca.solvers.cca import Moments, cca, gram_schmidt, whitener

# A list longer than this, and than its cap, is first cut by the size of its weights alone.
LONGEST_ELIMINATION = 300


@dataclass(frozen=True)
class Candidates:
    """A lane's finished candidates of one rank, side by side, so that one product scores them all.

    Each block's weights have `rank` columns for each candidate. A pair that does not exist is 0.
    `covariances` are those of each block's scores in the lane.
    """

    rank: int
    labels: list[str]
    weights: list[sparse.csc_array]
    converged: Mask
    notes: list[str]
    table_count: int
    is_mixable: Mask
    covariances: list[Matrix]

    @classmethod
    def of(cls, lane: Lane, candidates: Sequence[Candidate]) -> "Candidates":
        """From candidates of the same rank."""
        rank = candidates[0].rank
        by_block = zip(*(candidate.weights for candidate in candidates), strict=True)
        weights = [
            _join_weights(parts, block.shape[1], rank)
            for parts, block in zip(by_block, lane.blocks, strict=True)
        ]
        return cls(
            rank,
            [candidate.label for candidate in candidates],
            weights,
            np.array([candidate.converged for candidate in candidates]),
            [candidate.note for candidate in candidates],
            len(lane.tables),
            np.array([candidate.is_mixable for candidate in candidates]),
            [s.T @ s / len(s) for s in map(Prepared.times, lane.blocks, weights)],
        )

    def __getitem__(self, choice: int | Indices) -> Candidate:
        """One candidate, or the mixture that takes pair k from candidate `choice[k]`."""
        each = np.broadcast_to(choice, self.rank)
        columns = self._columns(each)
        weights = [Weights.nonzero(matrix[:, columns].toarray()) for matrix in self.weights]
        label = ", ".join(dict.fromkeys(self.labels[k] for k in each))
        converged = bool(self.converged[each].all())
        return Candidate(self.rank, label, weights, converged, note=self.notes[each[0]])

    def additions(self, choice: Indices) -> list[Matrix]:
        """For each table, what turns a mixture's scores into what each adds to those before it.

        A stack of choices gives stacks.
        """
        columns = self._columns(choice)
        return [
            gram_schmidt(c[columns[..., None], columns[..., None, :]]) for c in self.covariances
        ]

    @property
    def list_sizes(self) -> Indices:
        """How many features each pair uses, of shape (tables, candidates, rank)."""
        return np.array([np.diff(matrix.indptr).reshape(-1, self.rank) for matrix in self.weights])

    @property
    def mean_sizes(self) -> Matrix:
        """The mean support size over the tables that take part, of shape (candidates, rank)."""
        sizes = self.list_sizes[: self.table_count]
        return safe_ratio(sizes.sum(axis=0), np.count_nonzero(sizes, axis=0))

    def scores(self, tables: Sequence[Prepared]) -> list[Matrix]:
        """Each table's scores, of shape (candidates, rows, rank)."""
        return [self._layers(scores) for scores in map(Prepared.times, tables, self.weights)]

    def _columns(self, choice: Indices) -> Indices:
        return choice * self.rank + np.arange(self.rank)

    def _layers(self, columns: Matrix) -> Matrix:
        return columns.reshape(len(columns), len(self.labels), self.rank).transpose(1, 0, 2)


def _join_weights(parts: Sequence[Weights], feature_count: int, rank: int) -> sparse.csc_array:
    """Return `parts` side by side, with `rank` columns each."""
    values, features, counts = [], [], []
    for part in parts:
        columns, rows = part.values.T.nonzero()
        values.append(part.values[rows, columns])
        features.append(part.features[rows])
        counts.append(np.bincount(columns, minlength=rank))
    structure = np.concatenate(values), np.concatenate(features), np.append(0, np.cumsum(counts))
    return sparse.csc_array(structure, shape=(feature_count, len(parts) * rank))


def finish(
    lane: Lane,
    candidates: Sequence[Candidate],
    caps: Sequence[int | None],
    longest: int | None = None,
) -> dict[int, Candidates]:
    """Cap each table's features, normalise, order the pairs and fix their signs; group by rank.

    No pair's list is longer than `longest`. On the lane's rows every score has variance 1. Unless
    the pairs have their own lists, they are uncorrelated and go by falling correlation. In each,
    the largest weight of the first table that takes part is positive.
    """
    lane = lane.condensed
    by_rank: dict[int, list[Candidate]] = {}
    for candidate in candidates:
        if candidate.own_lists:
            capped = _truncate_supports(lane, candidate, caps, longest)
        else:
            capped = _capped(lane, candidate, caps)
        finished = _canonical(lane, capped)
        by_rank.setdefault(candidate.rank, []).append(finished)
    return {rank: Candidates.of(lane, by_rank[rank]) for rank in sorted(by_rank)}


def _capped(lane: Lane, candidate: Candidate, limits: Sequence[int | None]) -> Candidate:
    """Drop the features that add least, a fifth at a time, and refit on those that stay."""
    sizes = np.array([len(weights.features) for weights in candidate.weights])
    caps = np.array([limit or size for limit, size in zip(limits, sizes, strict=True)])
    if np.all(sizes <= caps):
        return candidate
    pools = [
        np.sort(w.features[largest((w.values**2).sum(axis=1), max(cap, LONGEST_ELIMINATION))])
        for w, cap in zip(candidate.weights, caps, strict=True)
    ]
    moments, kept = lane.moments(pools), [np.arange(len(pool)) for pool in pools]
    while True:
        block, sizes = moments.block(*kept), np.array(list(map(len, kept)))
        ridge = max(candidate.ridge, 0.5 * sizes.sum() / lane.n)
        pairs = cca(block, candidate.rank, ridge)
        if np.all(sizes <= caps):
            features = (pool[chosen] for pool, chosen in zip(pools, kept, strict=True))
            refitted = list(map(Weights, features, pairs.weights))
            return replace(candidate, weights=refitted)
        for side, (gram, weights) in enumerate(zip(block.grams, pairs.weights, strict=True)):
            worth = safe_ratio(weights**2 @ pairs.correlations, (whitener(gram, ridge) ** 2).sum(1))
            count = max(caps[side], len(worth) * 4 // 5)
            kept[side] = np.sort(kept[side][largest(worth.round(12), count)])


def _truncate_supports(
    lane: Lane, candidate: Candidate, limits: Sequence[int | None], max_size: int | None
) -> Candidate:
    """Keep `limits[i]` features of table i, and `max_size` of those in each component.

    The largest weights are kept, and are refitted to the component's own score.
    """
    all_weights = list(candidate.weights)
    for index, (table, limit) in enumerate(zip(lane.tables, limits, strict=True)):
        weights = all_weights[index]
        feature_count = len(weights.features)
        if feature_count <= min(limit or feature_count, max_size or feature_count):
            continue
        scores, values = weights.scores(table), weights.values.copy()
        sizes = safe_ratio(np.abs(values), np.abs(values).max(axis=0)).round(12)
        allowed = largest(sizes.max(axis=1), limit or feature_count)
        for column, (score, column_sizes) in enumerate(zip(scores.T, sizes.T, strict=True)):
            kept = allowed[largest(column_sizes[allowed], max_size or feature_count)]
            kept = kept[column_sizes[kept] > 0]
            if len(kept) < np.count_nonzero(column_sizes):
                values[:, column] = 0
                columns = table.columns(weights.features[kept])
                values[kept, column] = np.linalg.lstsq(columns, score)[0]
        all_weights[index] = Weights.nonzero(values, weights.features)
    return replace(candidate, weights=all_weights)


def _canonical(lane: Lane, candidate: Candidate) -> Candidate:
    scores = candidate.scores(lane.blocks)
    if candidate.own_lists:
        turns = [np.diag(safe_ratio(1.0, np.sqrt(column_dots(s, s) / len(s)))) for s in scores]
    else:
        turns = cca(Moments.of(*scores), candidate.rank).weights
    turned = [w.values @ turn for w, turn in zip(candidate.weights, turns, strict=True)]
    signs = np.zeros(turned[0].shape[1])
    for values in filter(len, turned):
        own = np.sign(values[np.abs(values).round(9).argmax(axis=0), np.arange(len(signs))])
        signs = np.where(signs, signs, own)
    weights = [
        Weights.nonzero(v * signs, w.features)
        for v, w in zip(turned, candidate.weights, strict=True)
    ]
    return replace(candidate, weights=weights)
