"""Multi-response regression paths: the group elastic net, and ridge."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve, cholesky, solve_triangular

from scca.arrays import Indices, Matrix, Vector, column_dots
from scca.solvers.jit import kernel

MAX_SWEEPS = 200
# Added to a Gram matrix's diagonal, so that collinear features have a Cholesky factor.
JITTER = 1e-8


def compress_rows(x: Matrix, targets: Matrix) -> tuple[Matrix, Matrix]:
    """Return `x` and `targets` with at most one row for each feature, and the same minimisers.

    The results are scaled so that their cross-products are the means x'x/n and x'targets/n.
    """
    row_count, feature_count = x.shape
    if row_count <= feature_count:
        return np.asfortranarray(x / np.sqrt(row_count)), targets / np.sqrt(row_count)
    gram = x.T @ x / row_count
    gram.flat[:: feature_count + 1] += JITTER
    factor = cholesky(gram, check_finite=False)
    cross = x.T @ targets / row_count
    return np.asfortranarray(factor), solve_triangular(factor, cross, "T", check_finite=False)


def solve_elastic_net_path(
    x: Matrix, targets: Matrix, l1: Vector, l2: Vector, tolerance: float = 1e-3
) -> Matrix:
    """Minimise ‖targets − x B‖²/2 + l1 Σⱼ‖Bⱼ‖ + l2 ‖B‖²/2 for each pair of falling penalties.

    Returns shape (penalty_count, feature_count, target_count). Each solution starts from the one
    before, and is accepted once no coefficient moves by more than `tolerance`.
    """
    x, squared_norms = np.asfortranarray(x), column_dots(x, x)
    residuals = np.array(targets.T, order="C")
    coefficients = np.zeros((x.shape[1], targets.shape[1]))
    path = np.empty((len(l1), *coefficients.shape))
    for index, penalties in enumerate(zip(l1, l2, strict=True)):
        active = coefficients.any(axis=1)
        entering = column_dots(*[residuals @ x] * 2) > penalties[0] ** 2
        while True:
            active |= entering
            features = np.flatnonzero(active)
            _descend(x.T, squared_norms, features, residuals, coefficients, *penalties, tolerance)
            entering = ~active & (column_dots(*[residuals @ x] * 2) > penalties[0] ** 2)
            if not entering.any():
                break
        path[index] = coefficients
    return path


def solve_ridge_path(x: Matrix, targets: Matrix, l2: Vector) -> Matrix:
    """Minimise ‖targets − x B‖² + l2 ‖B‖² for each `l2`, from the Gram matrix of the rows.

    Returns shape (penalty_count, feature_count, target_count).
    """
    gram, duals = x @ x.T, []
    for penalty in l2:
        penalised = gram.copy()
        penalised.flat[:: len(gram) + 1] += penalty
        factor = cho_factor(penalised.T, overwrite_a=True, check_finite=False)
        duals.append(cho_solve(factor, targets, check_finite=False))
    return np.stack(np.hsplit(x.T @ np.hstack(duals), len(l2)))


@kernel
def _descend(
    columns: Matrix,
    squared_norms: Vector,
    features: Indices,
    residuals: Matrix,
    coefficients: Matrix,
    l1: float,
    l2: float,
    tolerance: float,
) -> None:
    """Run block coordinate descent on `features`; update `residuals` and `coefficients`."""
    target_count, row_count = residuals.shape
    unpenalised = np.empty(target_count)
    for _ in range(MAX_SWEEPS):
        largest_step = 0.0
        for j in features:
            squared_length = 0.0
            for k in range(target_count):
                total = squared_norms[j] * coefficients[j, k]
                for i in range(row_count):
                    total += columns[j, i] * residuals[k, i]
                unpenalised[k] = total
                squared_length += total * total
            shrinkage = 0.0
            if squared_length > l1 * l1:
                shrinkage = (1 - l1 / np.sqrt(squared_length)) / (squared_norms[j] + l2)
            for k in range(target_count):
                step = shrinkage * unpenalised[k] - coefficients[j, k]
                if step != 0.0:
                    coefficients[j, k] = shrinkage * unpenalised[k]
                    largest_step = max(largest_step, abs(step))
                    for i in range(row_count):
                        residuals[k, i] -= step * columns[j, i]
        if largest_step <= tolerance:
            return
