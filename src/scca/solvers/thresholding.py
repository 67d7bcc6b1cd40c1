"""Sparse singular vectors of X'Y/n by the power method with hard thresholding."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from scca.arrays import Vector, safe_ratio
from scca.arrays.prepared import Prepared
from scca.solvers.cca import SparseVectors

MAX_ITERATIONS = 300
SELECTING_ITERATIONS = 20


def thresholding(x: Prepared, y: Prepared) -> Callable[[Vector, float], SparseVectors]:
    """For any start v and level, iterate u ← threshold(A v), v ← threshold(A' u), with A = X'Y/n.

    An entry survives if it is at least `level` as a correlation, or is the largest one. An entry on
    the threshold can enter and leave for ever, so later entries may only leave.
    """
    lengths = [np.sqrt(table.squared_lengths()) for table in (x, y)]

    def iterate(start: Vector, level: float) -> SparseVectors:
        answer = _steps(x, y, lengths, start, level, selecting=True)
        if answer.converged:
            return answer
        rows, columns = np.flatnonzero(answer.x), np.flatnonzero(answer.y)
        blocks = Prepared.of(x.columns(rows)), Prepared.of(y.columns(columns))
        last = _steps(*blocks, (lengths[0][rows], lengths[1][columns]), answer.y[columns], level)
        answer.x[rows], answer.y[columns] = last.x, last.y
        return replace(answer, converged=last.converged)

    return iterate


def _steps(
    x: Prepared,
    y: Prepared,
    lengths: Sequence[Vector],
    v: Vector,
    level: float,
    selecting: bool = False,
) -> SparseVectors:
    x_lengths, y_lengths = lengths
    for _ in range(SELECTING_ITERATIONS if selecting else MAX_ITERATIONS - SELECTING_ITERATIONS):
        before = v
        u = _respond(x, x_lengths, y.times(v), level)
        v = _respond(y, y_lengths, x.times(u), level)
        if np.abs(v - before).max(initial=0) < 1e-6:
            return SparseVectors(u, v, True)
        if not selecting:
            x_lengths, y_lengths = x_lengths * (u != 0), y_lengths * (v != 0)
    return SparseVectors(u, v, False)


def _respond(table: Prepared, lengths: Vector, score: Vector, level: float) -> Vector:
    products = table.transposed_times(score)
    strength = safe_ratio(np.abs(products), lengths * np.linalg.norm(score))
    weights = np.where(strength >= min(level, strength.max(initial=0)), products, 0.0)
    return safe_ratio(weights, np.linalg.norm(weights))
