"""Least squares whose coefficients hold no statistic of fewer than `MIN_CELL_SIZE` rows.

If a combination of a design's columns is non-zero in only a few rows, the coefficients give a
weighted sum of just those rows' values. Such a *small cell* can be a rare level, a cell of an
interaction, the one sample in which two confounders differ, or an outlying number.
"""

import numpy as np

from scca.arrays import Indices, Mask, Matrix, Vector, safe_ratio
from scca.data.disclosure import MIN_CELL_SIZE
from scca.solvers.cca import COLLINEAR

TOLERANCE = 1e-7
# By their number, the fraction of a combination's sum of squares above which rows are a small
# cell: one that no other row has a part in, and one of outliers.
EXACT_FRACTIONS = np.full(MIN_CELL_SIZE - 1, 1 - 1e-11)
OUTLIER_FRACTIONS = 1 - 0.1 ** np.arange(2, MIN_CELL_SIZE + 1)
# Some row of a small cell has at least this leverage.
MIN_LEVERAGE = OUTLIER_FRACTIONS[-1] / (MIN_CELL_SIZE - 1)
# How many rows the search for cells tries as the second, third and fourth of a set.
BRANCH_COUNTS = (3, 2, 1)


def build_protected_solver(design: Matrix, penalties: Vector) -> tuple[Matrix, Mask]:
    """Return the matrix that turns a response into coefficients, and the rows of small cells.

    A small cell's effect is the one that minimises ‖`penalties` × coefficients‖, which changes no
    other row's fitted value. Outliers, whose effect other rows share a little, are fitted as if
    they had the mean response: leaving them out would extrapolate a curve without bound.

    Args:
        design: Of shape (rows, terms), with columns of similar lengths.
        penalties: One for each term.
    """
    basis, lengths, axes = np.linalg.svd(design, full_matrices=False)
    rank = int(np.sum(lengths**2 > COLLINEAR * lengths.max(initial=0) ** 2))
    basis, to_coefficients = basis[:, :rank], axes[:rank].T / lengths[:rank]
    # Orthonormal combinations of `basis`: those of the small cells, and the others.
    removed, remaining = np.empty((rank, 0)), np.eye(rank)
    is_in_cell = np.zeros(len(design), bool)
    while True:
        cells, outlier_cells = _find_cells(remaining_basis := basis @ remaining)
        if not cells:
            break
        leading = np.array([np.linalg.svd(remaining_basis[rows])[2][0] for rows in cells])
        rotated = remaining @ np.linalg.qr(leading.T, mode="complete")[0]
        removed, remaining = (
            np.hstack([removed, rotated[:, : len(cells)]]),
            rotated[:, len(cells) :],
        )
        is_in_cell[np.concatenate(cells)] = True
    solver = to_coefficients @ basis.T
    if removed.size:
        free_effects = np.hstack([to_coefficients @ removed, axes[rank:].T])
        solver = _minimise_penalty(solver, np.linalg.qr(free_effects)[0], penalties)
    if outlier_cells:
        outlier_rows = np.concatenate(outlier_cells)
        is_in_cell[outlier_rows] = True
        outlier_weights = solver[:, outlier_rows].sum(axis=1)
        solver[:, outlier_rows] = 0
        solver += np.outer(outlier_weights, safe_ratio(~is_in_cell * 1.0, np.sum(~is_in_cell)))
    return solver, is_in_cell


def _minimise_penalty(solver: Matrix, free_effects: Matrix, penalties: Vector) -> Matrix:
    """Move the coefficients along the orthonormal `free_effects` to their least penalty."""
    left, lengths, right = np.linalg.svd(penalties[:, None] * free_effects, full_matrices=False)
    inverse = (right.T * safe_ratio(1.0, lengths * (lengths > TOLERANCE))) @ left.T
    solver = solver - free_effects @ inverse @ (penalties[:, None] * solver)
    # A rounding error in place of a 0 would still store a multiple of the cell's values.
    return np.where(np.abs(solver) < 1e-10 / solver.shape[1], 0, solver)


def _find_cells(basis: Matrix) -> list[list[Indices]]:
    """Return the rows of disjoint small cells of an orthonormal `basis`: exact, and of outliers."""
    if not len(candidates := _grow_candidates(basis)):
        return [[], []]
    hat_blocks = basis[candidates] @ basis[candidates].mT
    sizes = range(1, candidates.shape[1] + 1)
    fractions = [np.linalg.eigvalsh(hat_blocks[:, :size, :size])[:, -1] for size in sizes]
    cells: list[list[Indices]] = []
    for limits in (EXACT_FRACTIONS, OUTLIER_FRACTIONS):
        is_taken = np.zeros(len(basis), bool)
        cells.append([])
        for size in sizes:
            for rows in candidates[fractions[size - 1] > limits[size - 1], :size]:
                if not is_taken[rows].any():
                    cells[-1].append(rows)
                    is_taken[rows] = True
    return cells


def _grow_candidates(basis: Matrix) -> Indices:
    """Return sets of rows that could be small cells, of shape (sets, rows), in order of entry.

    The residuals of a cell's rows are linearly dependent, and their leverages sum to at least 1.
    So each set starts at a row of high leverage, and adds a row whose residual it explains well.
    """
    leverages = (basis**2).sum(axis=1)
    members = np.flatnonzero(leverages >= MIN_LEVERAGE)[:, None]
    factors, variances = np.empty((len(members), 0, len(basis))), (1 - leverages).clip(TOLERANCE)
    for branch_count in BRANCH_COUNTS[: len(basis) - 1]:
        # One step of a pivoted Cholesky factorisation of the residuals' covariance, for each set.
        sets, pivots = np.arange(len(members)), members[:, -1]
        covariances = -basis[pivots] @ basis.T
        covariances -= np.einsum("sk,skn->sn", factors[sets, :, pivots], factors)
        covariances[sets, pivots] += 1
        covariances /= np.sqrt(covariances[sets, pivots, None].clip(TOLERANCE))
        factors = np.concatenate([factors, covariances[:, None]], axis=1)
        explained = (factors**2).sum(axis=1) / variances
        explained[sets[:, None], members] = -1
        count = min(branch_count, len(basis) - members.shape[1])
        added = np.argpartition(-explained, count - 1, axis=1)[:, :count]
        members = np.column_stack([members.repeat(count, axis=0), added.ravel()])
        factors = factors.repeat(count, axis=0)
    return members
