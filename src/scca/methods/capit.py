"""CAPIT: one canonical pair of two tables, by precision-adjusted iterative thresholding."""

from collections.abc import Callable, Sequence

import numpy as np

from scca.arrays import Mask, Vector, correlations, largest
from scca.arrays.prepared import Prepared
from scca.data.groups import partition
from scca.lanes.lane import Lane
from scca.methods.base import ALL_ROWS, Candidate, Method, Precisions, Weights
from scca.precision.choice import estimate_precision, require_estimable
from scca.settings.analysis import FitSettings
from scca.solvers.cca import SparseVectors, cca, leading_singular
from scca.solvers.condensed import condense
from scca.solvers.screen import strongest_partners, unit_columns
from scca.solvers.thresholding import thresholding

# The c of the thresholds c √(log(p + m)/h).
LEVELS = (2.4, 1.9, 1.6, 1.4, 1.3, 1.2, 1.1, 0.8)
START_LEVEL = 1.6
START_SIZES = (3, 200)
BOTH_HALVES = "both halves, raw"
# From a start and a level c, a half's answer.
Iteration = Callable[[Vector, float], SparseVectors]


def precision(lane: Lane, settings: FitSettings) -> Precisions:
    """For each half of the rows, both tables' Ω̂ from the other half."""
    if lane.known:
        return {ALL_ROWS: list(lane.known)}
    return {
        half: [
            estimate_precision(
                table.centred(~rows).held(), settings.precision, lane.groups[~rows], settings.seed
            )
            for table in lane.tables
        ]
        for half, rows in _halves(lane, settings).items()
    }


def initialize(
    lane: Lane, settings: FitSettings, ranks: range, precisions: Precisions
) -> list[Candidate]:
    """For each half, two starts by coordinate thresholding: of Â, and of the unadjusted Sxy.

    Strongly correlated features bury Â's entries in noise, and the second start then finds them.
    Sxy needs no precision, so a last start takes it from all rows, where half may show too little.
    """
    starts = []
    for half, rows in _halves(lane, settings).items():
        raw = lane.part(rows).tables
        adjusted = [p.adjust(table) for p, table in zip(precisions[half], raw, strict=True)]
        starts += [_start(f"{half}, adjusted", adjusted), _start(f"{half}, raw", raw)]
    return starts if lane.known else [*starts, _start(BOTH_HALVES, lane.tables)]


def refine(
    lane: Lane, settings: FitSettings, ranks: range, precisions: Precisions, starts: list[Candidate]
) -> list[Candidate]:
    """At each threshold, average the halves' answers; to refit, select once more on both."""
    halves = _halves(lane, settings)
    adjusted = [_adjusted(lane, side, halves, precisions) for side in range(len(lane.tables))]
    pooled, iterations, top = _iteration(adjusted, lane.n), {}, 0
    for half, rows in halves.items():
        own = [table.take(slice(top, top + rows.sum())) for table in adjusted]
        iterations[half], top = _iteration(condense(own), rows.sum()), top + rows.sum()
    vectors = {
        half: [
            _second_vector(lane, start)
            for start in starts
            if start.label.startswith((half, BOTH_HALVES))
        ]
        for half in halves
    }
    # A weak start takes hold at some thresholds only, so the best answer at any starts them all.
    found = {
        half: _best(lane, halves, half, [iterate(v, c) for c in LEVELS for v in vectors[half]]).y
        for half, iterate in iterations.items()
    }
    classes = dict.fromkeys(estimate.name for part in precisions.values() for estimate in part)
    note, candidates = f"Precision: {' and '.join(classes)}.", []
    for level in LEVELS:
        answer = _averaged(lane, halves, iterations, list(found.values()), level)
        weights = _refitted(lane, pooled(answer.y, level)) if settings.refit else _weights(answer)
        candidates.append(Candidate(1, f"c = {level:g}", weights, answer.converged, note=note))
    return candidates


def _halves(lane: Lane, settings: FitSettings) -> dict[str, Mask]:
    """Known precisions need no rows of their own, so there is then one "half", of all rows."""
    if lane.known:
        return {ALL_ROWS: np.ones(lane.n, bool)}
    first = partition(lane.groups, 2, settings.seed) == 1
    return {"first half": first, "second half": ~first}


def _noise(n: int, tables: Sequence[Prepared]) -> float:
    return np.sqrt(np.log(sum(table.shape[1] for table in tables)) / n)


def _start(label: str, tables: Sequence[Prepared]) -> Candidate:
    threshold = START_LEVEL * _noise(len(tables[0]), tables)
    features = [
        np.sort(largest(strengths, np.clip((strengths >= threshold).sum(), *START_SIZES)))
        for strengths in strongest_partners(*map(unit_columns, tables))
    ]
    first, second = map(Prepared.columns, tables, features)
    left, _, right = leading_singular(first.T @ second, 1)
    return Candidate(1, label, list(map(Weights, features, (left, right))))


def _second_vector(lane: Lane, start: Candidate) -> Vector:
    """The iteration starts from the second table's weights."""
    return start.weights[1].dense(lane.widths[1]).sum(axis=1)


def _adjusted(lane: Lane, side: int, halves: dict[str, Mask], precisions: Precisions) -> Prepared:
    """One table's adjusted halves, one above the other."""
    table = lane.tables[side]
    parts = [
        precisions[half][side].adjust(table.centred(rows).held()) for half, rows in halves.items()
    ]
    return Prepared(
        table.shape, lambda features: np.vstack([p.columns(features) for p in parts])
    ).held()


def _iteration(tables: Sequence[Prepared], n: int) -> Iteration:
    """Thresholding of the Â of `n` samples, at multiples of its entries' noise."""
    iterate, noise = thresholding(*tables), _noise(n, tables)
    return lambda start, level: iterate(start, level * noise)


def _averaged(
    lane: Lane,
    halves: dict[str, Mask],
    iterations: dict[str, Iteration],
    starts: list[Vector],
    level: float,
) -> SparseVectors:
    # Near the limit of detection one half often finds the pair, and can start the other.
    answers = [
        _best(lane, halves, half, [iterate(start, level) for start in starts])
        for half, iterate in iterations.items()
    ]
    first, last, table = answers[0], answers[-1], lane.tables[0]
    # The halves may find the same direction with opposite signs, which would average to zero.
    sign = -1 if table.times(first.x) @ table.times(last.x) < 0 else 1
    converged = first.converged and last.converged
    return SparseVectors(first.x + sign * last.x, first.y + sign * last.y, converged)


def _best(
    lane: Lane, halves: dict[str, Mask], half: str, answers: list[SparseVectors]
) -> SparseVectors:
    """Of a half's answers, the one that correlates most on the other half's rows."""
    rows = ~halves[half] if len(halves) > 1 else halves[half]
    weights = map(np.column_stack, zip(*(answer.weights for answer in answers), strict=True))
    scores = (scores[rows] for scores in map(Prepared.times, lane.tables, weights))
    return answers[correlations(*scores).round(9).argmax()]


def _weights(answer: SparseVectors) -> list[Weights]:
    return [Weights.nonzero(vector[:, None]) for vector in answer.weights]


def _refitted(lane: Lane, answer: SparseVectors) -> list[Weights]:
    """Classical CCA on the answer's features."""
    features = [np.flatnonzero(vector) for vector in answer.weights]
    # A refit on more features than the rows can bear would only fit their noise.
    if sum(map(len, features)) > lane.n / 2:
        return _weights(answer)
    return list(map(Weights, features, cca(lane.condensed.moments(features), 1).weights))


# A lane also holds its adjusted rows and, while they are made, two copies of a half.
METHOD = Method(refine, initialize, precision, require_estimable, lane_bytes=26)
