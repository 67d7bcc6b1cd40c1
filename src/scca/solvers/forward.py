"""Forward selection for a single target, by Cholesky steps, and two searches built on it."""

import numpy as np

from scca.arrays import Indices, Matrix, Vector, column_blocks
from scca.arrays.prepared import EVERY, Prepared
from scca.machine.threads import in_threads
from scca.solvers.jit import kernel
from scca.solvers.loops import REDUNDANT, copy, dot, subtract

# Seeds of noise end in different places, and gain a few times the penalty of a feature at most.
CONFIRMATIONS, CLEAR = 3, 20.0
TARGETS_AT_ONCE = 10_000


def grow_pairs(
    xx: Matrix, yy: Matrix, xy: Matrix, seeds: Indices, size: int, penalty: float, n: int
) -> tuple[Indices, Indices, Vector]:
    """Grow each seed, a feature of Y, into a canonical pair by alternating forward selection.

    Returns each pair's features of X and of Y, `size` each and padded with −1, and its
    log-likelihood less `penalty` for each feature that paid its way. The seeds come in order
    of promise, and the rest are not grown once `CONFIRMATIONS` have reached the same clear best.
    """
    xx, yy, xy, yx = (np.ascontiguousarray(matrix) for matrix in (xx, yy, xy, xy.T))
    return _grow_pairs(xx, yy, xy, yx, seeds.astype(np.int64), size, float(penalty), n)


def sparse_regressions(
    table: Prepared, n: int, pools: Indices, penalty: float, most: int
) -> tuple[Indices, Matrix, Vector]:
    """Regress each feature on up to `most` features of its row of `pools`, by forward selection.

    A regressor enters if it raises twice the log-likelihood of `n` samples by `penalty`. Returns
    the regressors, padded with −1, their coefficients, and each residual's mean square.
    """
    # A pool can hold any feature. Fetching each block's pools took three times as long.
    features = np.ascontiguousarray(table.columns(EVERY).T)
    own = np.einsum("ij,ij->i", features, features, dtype=float) / len(table)

    def of_block(block: slice) -> tuple[Indices, Matrix, Vector]:
        return _sparse_regressions(
            features, own, n, block.start, pools[block], float(penalty), most
        )

    blocks = list(column_blocks(table.shape, TARGETS_AT_ONCE))
    parts = zip(*in_threads(of_block, blocks, features.size * (len(blocks) > 1)), strict=True)
    regressors, coefficients, left = map(np.concatenate, parts)
    return regressors, coefficients, left


@kernel
def _extend(basis: Matrix, size: int, j: int, variances: Vector) -> None:
    """Take one Cholesky step on feature j, whose covariances stand in `basis[size]`.

    That row becomes the covariances with j's standardised residual, and `variances` loses them.
    """
    row = basis[size]
    for k in range(size):
        subtract(row, basis[k, j], basis[k])
    scale = 1 / np.sqrt(variances[j])
    for i in range(len(row)):
        row[i] *= scale
        variances[i] -= row[i] ** 2


@kernel
def _solve(basis: Matrix, chosen: Indices, values: Vector) -> None:
    """Turn coordinates on the basis into coefficients of the chosen features, in place."""
    for a in range(len(values) - 1, -1, -1):
        for b in range(a + 1, len(values)):
            values[a] -= basis[a, chosen[b]] * values[b]
        values[a] /= basis[a, chosen[a]]


@kernel
def _best_addition(slope: Vector, variances: Vector) -> tuple[int, float]:
    """The feature that explains most of one target, and how much; −1 if none is left."""
    best, gain = -1, 0.0
    for j in range(len(slope)):
        if variances[j] > REDUNDANT and slope[j] ** 2 > gain * variances[j] * (1 + 1e-9):
            best, gain = j, slope[j] ** 2 / variances[j]
    return best, gain


@kernel
def _respond(
    gram: Matrix, cross: Matrix, slope: Vector, chosen: Indices, penalty: float, n: int
) -> tuple[Vector, float, int]:
    """Fill `chosen` by forward selection for a target whose covariances are `slope`.

    Returns the covariances of the fitted score with the other table, and twice the log-likelihood
    and the size of the best penalised prefix.
    """
    p = len(slope)
    basis, variances, values = np.empty((len(chosen), p)), np.empty(p), np.zeros(len(chosen))
    for j in range(p):
        variances[j] = gram[j, j]
    chosen[:] = -1
    size, explained, best_fit, best_size = 0, 0.0, 0.0, 0
    while size < len(chosen):
        j, gain = _best_addition(slope, variances)
        if j < 0:
            break
        chosen[size], values[size] = j, slope[j] / np.sqrt(variances[j])
        copy(basis[size], gram[j])
        _extend(basis, size, j, variances)
        subtract(slope, values[size], basis[size])
        size, explained = size + 1, explained + gain
        fit = -n * np.log(max(1 - explained, 1e-12))
        if size == 1 or fit - penalty * size > best_fit - penalty * best_size:
            best_fit, best_size = fit, size
    _solve(basis, chosen, values[:size])
    answer = np.zeros(cross.shape[1])
    for a in range(size):
        subtract(answer, -values[a] / np.sqrt(explained), cross[chosen[a]])
    return answer, best_fit, best_size


@kernel
def _grow_pairs(
    xx: Matrix,
    yy: Matrix,
    xy: Matrix,
    yx: Matrix,
    seeds: Indices,
    size: int,
    penalty: float,
    n: int,
) -> tuple[Indices, Indices, Vector]:
    x_chosen, y_chosen = np.full((len(seeds), size), -1), np.full((len(seeds), size), -1)
    scores, best, confirmed = np.zeros(len(seeds)), 0.0, 0
    for s in range(len(seeds)):
        slope = yx[seeds[s]].copy()
        # Supports grow by one a round, so that early picks of noise cannot take over.
        for allowed in range(min(2, size), size + 1):
            slope, x_fit, x_size = _respond(xx, xy, slope, x_chosen[s, :allowed], penalty, n)
            slope, y_fit, y_size = _respond(yy, yx, slope, y_chosen[s, :allowed], penalty, n)
            scores[s] = (x_fit + y_fit) / 2 - penalty * (x_size + y_size)
        if abs(scores[s] - best) <= 0.02 * best:
            confirmed += 1
        elif scores[s] > best:
            confirmed = 1
        best = max(best, scores[s])
        if confirmed == CONFIRMATIONS and best > CLEAR * penalty:
            return x_chosen[: s + 1], y_chosen[: s + 1], scores[: s + 1]
    return x_chosen, y_chosen, scores


@kernel
def _sparse_regressions(
    features: Matrix, own: Vector, n: int, first: int, pools: Indices, penalty: float, most: int
) -> tuple[Indices, Matrix, Vector]:
    """For the features from the `first` on that have `pools`; `own` has every mean square."""
    rows, (p, width) = features.shape[1], pools.shape
    regressors, coefficients = np.full((p, most), -1), np.zeros((p, most))
    basis, chosen = np.empty((most, width)), np.empty(most, np.int64)
    slope, variances, unexplained = np.empty(width), np.empty(width), np.empty(p)
    for i in range(p):
        pool = pools[i]
        for a in range(width):
            slope[a] = dot(features[first + i], features[pool[a]]) / rows
            variances[a] = own[pool[a]] if pool[a] >= 0 else 0.0
        left, size = own[first + i], 0
        while size < most and left > REDUNDANT:
            j, gain = _best_addition(slope, variances)
            if j < 0 or -(n - size - 2.5) * np.log(max(1 - gain / left, 1e-12)) < penalty:
                break
            if left - gain <= REDUNDANT:  # A duplicate would leave nothing of the feature.
                variances[j] = 0.0
                continue
            chosen[size], regressors[i, size] = j, pool[j]
            coefficients[i, size] = slope[j] / np.sqrt(variances[j])
            for a in range(width):
                basis[size, a] = dot(features[pool[j]], features[pool[a]]) / rows
            _extend(basis, size, j, variances)
            subtract(slope, coefficients[i, size], basis[size])
            left, size = left - gain, size + 1
        _solve(basis, chosen, coefficients[i, :size])
        unexplained[i] = left
    return regressors, coefficients, unexplained
