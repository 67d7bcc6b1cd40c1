"""The group elastic net, and so the group lasso, by block coordinate descent."""

from dataclasses import dataclass, replace

import numpy as np

from scca.arrays import Indices, Matrix, largest
from scca.arrays.prepared import Prepared
from scca.solvers.jit import kernel

MAX_SWEEPS = 20_000


@dataclass(frozen=True)
class Solution:
    """B, of shape (features, rank); the covariance of its scores; whether it met the tolerance."""

    coefficients: Matrix
    covariance: Matrix
    converged: bool


def group_elastic_net(
    gram: Matrix,
    cross: Matrix,
    l1: float,
    l2: float,
    start: Matrix | None = None,
    tolerance: float = 1e-7,
) -> Solution:
    """Minimise tr(B' gram B)/2 − tr(B' cross) + l1 Σⱼ‖Bⱼ‖ + l2 ‖B‖²/2 over B.

    It stops once a sweep over all features moves no coefficient by more than `tolerance`.
    """
    coefficients = np.zeros(cross.shape) if start is None else start.copy()
    slope = cross.T.copy()
    converged = descend(np.ascontiguousarray(gram), slope, coefficients, l1, l2, tolerance)
    return Solution(coefficients, coefficients.T @ (cross - slope.T), converged)


def group_lasso(x: Prepared, targets: Matrix, l1: float, start: Matrix | None = None) -> Solution:
    """Minimise ‖targets − x B‖²/2n + l1 Σⱼ‖Bⱼ‖ over B, without the Gram matrix of all of `x`.

    It solves on a working set, which grows until no other feature breaks the optimality conditions.
    """
    n, p = x.shape
    coefficients = np.zeros((p, targets.shape[1])) if start is None else start.copy()
    working: Indices = np.flatnonzero(coefficients.any(axis=1))
    while True:
        block = x.columns(working)
        solution = group_elastic_net(
            block.T @ block / n, block.T @ targets / n, l1, 0.0, coefficients[working]
        )
        coefficients[working] = solution.coefficients
        residuals = targets - block @ solution.coefficients
        gradient = np.linalg.norm(x.transposed_times(residuals), axis=1) / n
        gradient[working] = 0
        violators = largest(gradient, min(int((gradient > l1).sum()), max(32, len(working))))
        if not len(violators):
            return replace(solution, coefficients=coefficients)
        working = np.union1d(working, violators)


@kernel
def descend(
    gram: Matrix, slope: Matrix, coefficients: Matrix, l1: float, l2: float, tolerance: float
) -> bool:
    """Update `coefficients` in place. `slope` enters as cross' and stays (cross − gram B)'."""
    rank, features = slope.shape

    def move(j: int, k: int, step: float) -> None:
        if step != 0.0:
            for i in range(features):
                slope[k, i] -= step * gram[j, i]

    for j in range(features):
        for k in range(rank):
            move(j, k, coefficients[j, k])
    for _ in range(MAX_SWEEPS):
        moved = 0.0
        for j in range(features):
            length = 0.0
            for k in range(rank):
                length += (slope[k, j] + gram[j, j] * coefficients[j, k]) ** 2
            shrink = (1 - l1 / np.sqrt(length)) / (gram[j, j] + l2) if length > l1 * l1 else 0.0
            for k in range(rank):
                updated = shrink * (slope[k, j] + gram[j, j] * coefficients[j, k])
                step = updated - coefficients[j, k]
                coefficients[j, k], moved = updated, max(moved, abs(step))
                move(j, k, step)
        if moved <= tolerance:
            return True
    return False
