"""The convex relaxation of sparse CCA, by the alternating direction method of multipliers."""

import numpy as np

from scca.arrays import Matrix, Vector
from scca.solvers.cca import COLLINEAR, Moments, leading_singular

RELAXATION = 1.6
REBALANCE_EVERY = 10
# The solution only starts a second stage, so the last digits are found only where they are cheap.
TOLERANCE, FINE_TOLERANCE = 1e-3, 1e-5
FINE_ENTRIES, FINE_ITERATIONS = 400, 2000


def convex_programme(
    moments: Moments, rank: int, penalty: float, max_iterations: int = 10_000
) -> tuple[Matrix, bool]:
    """Maximise ⟨Sxy, F⟩ − penalty ‖F‖₁ with ‖Sx^½ F Sy^½‖_* ≤ rank and ‖Sx^½ F Sy^½‖_op ≤ 1.

    F has two copies, G = Sx^½ F Sy^½ and H = F. G is held in the eigenbases of Sx and Sy, where
    the F-step is diagonal. It stops when the relative primal and dual residuals are small.
    Returns the sparse F, and whether they were.
    """
    x_values, x_basis = np.linalg.eigh(moments.xx)
    y_values, y_basis = np.linalg.eigh(moments.yy)
    # G is 0 outside the directions that the rows span, which are the last ones.
    live = tuple(slice(np.sum(v <= COLLINEAR * v[-1]), None) for v in (x_values, y_values))
    gain = np.sqrt(np.outer(x_values[live[0]], y_values[live[1]]))
    target = (x_basis.T @ moments.xy @ y_basis)[live]
    g, g_dual = np.zeros_like(gain), np.zeros_like(gain)
    h, h_dual = np.zeros_like(moments.xy), np.zeros_like(moments.xy)
    g_step, h_step, count = 1.0, 1.0, rank + 2

    for iteration in range(1, max_iterations + 1):
        rotated = x_basis.T @ (h - h_dual) @ y_basis
        spanned = target + g_step * gain * (g - g_dual) + h_step * rotated[live]
        rotated[live] = spanned = spanned / (g_step * gain**2 + h_step)
        f, g_before, h_before = x_basis @ rotated @ y_basis.T, g, h
        g_dual += RELAXATION * gain * spanned + (1 - RELAXATION) * g
        h_dual += RELAXATION * f + (1 - RELAXATION) * h
        g, count = _project(g_dual, rank, count)
        h = h_dual - h_dual.clip(-penalty / h_step, penalty / h_step)
        g_dual -= g
        h_dual -= h

        size = max(_norm(g), _norm(h), 1.0)
        g_primal, g_moved = _norm(gain * spanned - g), g_step * _norm(g - g_before)
        h_primal, h_moved = _norm(f - h), h_step * _norm(h - h_before)
        fine = h.size <= FINE_ENTRIES and iteration < FINE_ITERATIONS
        residual = max(g_primal, g_moved, h_primal, h_moved) / size
        if residual <= (FINE_TOLERANCE if fine else TOLERANCE):
            return h, True
        if iteration % REBALANCE_EVERY == 0 and iteration <= 50 * REBALANCE_EVERY:
            g_factor, h_factor = _balance(g_primal, g_moved), _balance(h_primal, h_moved)
            g_step, g_dual = g_step * g_factor, g_dual / g_factor
            h_step, h_dual = h_step * h_factor, h_dual / h_factor
    return h, False


def _norm(matrix: Matrix) -> float:
    return float(np.linalg.norm(matrix))


def _balance(primal: float, dual: float) -> float:
    """The change of step size that brings a constraint's two residuals closer together."""
    return 2.0 if primal > 3 * dual + 1e-12 else 0.5 if dual > 3 * primal + 1e-12 else 1.0


def _project(matrix: Matrix, rank: int, count: int) -> tuple[Matrix, int]:
    """Project the singular values on {0 ≤ γ ≤ 1, Σγ ≤ rank}.

    Only `count` of them are computed, unless more survive. Also returns the count to try next.
    """
    while True:
        left, values, right = leading_singular(matrix, count)
        capped = _cap(values, rank)
        if len(values) < count or capped[-1] == 0:
            return (left * capped) @ right.T, int(np.count_nonzero(capped)) + 2
        count *= 2


def _cap(values: Vector, total: float) -> Vector:
    """Project on {0 ≤ γ ≤ 1, Σγ ≤ total}; the sum is piecewise linear in the common shift."""
    if values.clip(0, 1).sum() <= total:
        return values.clip(0, 1)
    shifts = np.sort(np.concatenate([values, values - 1]))[::-1]
    sums = (values - shifts[:, None]).clip(0, 1).sum(axis=1)
    return (values - np.interp(total, sums, shifts)).clip(0, 1)
