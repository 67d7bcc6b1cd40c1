"""Stepwise selection of features in a multi-response regression, from second moments."""

import numpy as np

from scca.arrays import Indices, Matrix, Vector
from scca.solvers.jit import kernel
from scca.solvers.loops import REDUNDANT, copy, subtract


def stepwise(
    gram: Matrix, cross: Matrix, support: Indices, penalty: float, n: int, most: int
) -> Indices:
    """Drop and add features until no step lowers n log det(residual covariance) + penalty·size.

    `cross` holds the covariances of the features with uncorrelated targets of unit variance. The
    support that is returned has at least one feature for each target, and at most `most`.
    """
    gram, cross = np.ascontiguousarray(gram), np.ascontiguousarray(cross)
    return np.sort(_stepwise(gram, cross, support.astype(np.int64), float(penalty), n, most))


@kernel
def _sweep(rows: Matrix, size: int, chosen: Indices, j: int, pivot: Vector, sign: float) -> None:
    """Apply the sweep operator on feature j to the first `size` rows, given j's own row."""
    for a in range(size):
        if chosen[a] != j:
            factor = rows[a, j] / pivot[j]
            subtract(rows[a], factor, pivot)
            rows[a, j] = sign * factor


@kernel
def _stepwise(
    gram: Matrix, cross: Matrix, start: Indices, penalty: float, n: int, most: int
) -> Indices:
    """Keep only the rows of the swept joint covariance matrix for the targets and the support."""
    p, rank = cross.shape
    capacity = rank + max(most, len(start)) + 1
    rows, chosen = np.zeros((capacity, p + rank)), np.empty(capacity, np.int64)
    diagonal, pivot = np.empty(p), np.empty(p + rank)
    shares, whitened = np.empty(p), np.empty((rank, p + rank))
    for j in range(p):
        diagonal[j] = gram[j, j]
    for k in range(rank):
        chosen[k], rows[k, p + k] = p + k, 1 + 1e-9
        for j in range(p):
            rows[k, j] = cross[j, k]
    size = rank

    for step in range(len(start) + 6 * capacity):
        add, drop = -1, -1
        if step < len(start):
            add = start[step]
            if diagonal[add] <= REDUNDANT:
                continue
        else:
            # Each feature's partial covariances (or coefficients, once it is in) against targets
            # whose residuals are whitened give its effect on the determinant.
            shares[:] = 0.0
            for k in range(rank):
                copy(whitened[k], rows[k])
                for earlier in range(k):
                    row = whitened[earlier]
                    subtract(whitened[k], row[p + k] / row[p + earlier], row)
                scale = 1 / max(whitened[k, p + k], 1e-12)
                for j in range(p):
                    shares[j] += scale * whitened[k, j] ** 2
            count = size - rank
            least, best = np.inf, 0.0
            for a in range(rank, size):
                cost = shares[chosen[a]] / -diagonal[chosen[a]]
                if cost < least:
                    drop, least = a, cost
            # Bartlett's correction keeps the ratio near its χ² law when rows are few.
            keeps = (n - count - rank / 2) * np.log1p(least) >= penalty
            if count <= rank or (keeps and count <= most):
                drop = -1
                for j in range(p):
                    if diagonal[j] > REDUNDANT and shares[j] > best * diagonal[j] * (1 + 1e-9):
                        add, best = j, shares[j] / diagonal[j]
                ratio = -(n - count - 1 - rank / 2) * np.log1p(-min(best, 1 - 1e-12))
                if add < 0 or (count >= rank and (count >= most or ratio <= penalty + 1e-6)):
                    break

        if drop >= 0:
            j, sign = chosen[drop], -1.0
            copy(pivot, rows[drop])
            size -= 1
            copy(rows[drop], rows[size])
            chosen[drop] = chosen[size]
        else:
            j, sign = add, 1.0
            copy(pivot, gram[j])
            copy(pivot[p:], cross[j])
            for a in range(rank, size):
                subtract(pivot, gram[j, chosen[a]], rows[a])
            for a in range(rank, size):
                pivot[chosen[a]] = rows[a, j]
        _sweep(rows, size, chosen, j, pivot, sign)
        for i in range(p):
            diagonal[i] -= pivot[i] ** 2 / pivot[j]
        diagonal[j] = -1 / pivot[j]
        if drop < 0:
            for i in range(p + rank):
                rows[size, i] = pivot[i] / pivot[j]
            rows[size, j], chosen[size] = diagonal[j], j
            size += 1
    return chosen[rank:size]
