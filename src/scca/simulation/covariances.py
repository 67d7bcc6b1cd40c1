"""Structured covariance matrices that are sampled and applied without being formed."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.linalg import cho_solve_banded, cholesky_banded, lapack

from scca.arrays import Indices, Matrix, Vector
from scca.messages.errors import InputError


@dataclass(frozen=True)
class Covariance:
    """The covariance of (scale · B⁻¹ factor z)[order] for standard normal z.

    B is upper triangular and banded, in LAPACK's band storage.
    """

    factor: sparse.csr_array
    bands: Matrix
    scale: Vector
    order: Indices

    def sample(self, n: int, rng: np.random.Generator) -> Matrix:
        """Draw `n` rows."""
        return self._colour(rng.standard_normal((self.factor.shape[1], n))).T

    def times(self, matrix: Matrix) -> Matrix:
        """Σ @ matrix."""
        scaled = self.scale[:, None] * matrix[np.argsort(self.order)]
        return self._colour(self.factor.T @ lapack.dtbtrs(self.bands, scaled, trans="T")[0])

    def shuffled(self, order: Indices) -> "Covariance":
        """The covariance of the same features in another order."""
        return replace(self, order=self.order[order])

    def _colour(self, noise: Matrix) -> Matrix:
        solved = lapack.dtbtrs(self.bands, self.factor @ noise)[0]
        return (self.scale[:, None] * solved)[self.order]


def low_rank_update(loadings: Matrix) -> Covariance:
    """I + loadings loadings'."""
    p = len(loadings)
    factor = sparse.hstack([sparse.eye_array(p), sparse.csr_array(loadings)], format="csr")
    return Covariance(factor, np.ones((1, p)), np.ones(p), np.arange(p))


def _unit_diagonal(factor: sparse.sparray) -> Covariance:
    p = factor.shape[0]
    lengths = np.sqrt(factor.power(2).sum(axis=1))
    return Covariance(sparse.csr_array(factor), np.ones((1, p)), 1 / lengths, np.arange(p))


def _autoregressive(p: int, rho: float) -> Covariance:
    innovations = np.append(np.full(p - 1, np.sqrt(1 - rho**2)), 1.0)
    bands = np.array([np.full(p, -rho), np.ones(p)])
    return Covariance(
        sparse.diags_array(innovations, format="csr"), bands, np.ones(p), np.arange(p)
    )


def _sparse_inverse(p: int, rng: np.random.Generator) -> Covariance:
    def factor(size: int) -> Matrix:
        return cholesky_banded(np.outer([0.4, 0.5, 1.0], np.ones(size)))

    # The variances are constant away from the two ends, so a short chain gives them all.
    short = min(p, 600)
    variances = cho_solve_banded((factor(short), False), np.eye(short)).diagonal()
    variances = np.insert(variances, short // 2, np.full(p - short, variances[short // 2]))
    return Covariance(sparse.eye_array(p, format="csr"), factor(p), variances**-0.5, np.arange(p))


def _blocks(labels: Indices, correlation: float) -> Covariance:
    p = len(labels)
    shared = sparse.csr_array((np.full(p, np.sqrt(correlation)), (np.arange(p), labels)))
    return _unit_diagonal(sparse.hstack([np.sqrt(1 - correlation) * sparse.eye_array(p), shared]))


def _moving_average(taps: Matrix) -> Covariance:
    width, p = taps.shape
    return _unit_diagonal(sparse.diags_array(taps, offsets=range(width), shape=(p, p + width - 1)))


def _factors(p: int, count: int, rng: np.random.Generator) -> Covariance:
    return _unit_diagonal(low_rank_update(rng.standard_normal((p, count)) / np.sqrt(count)).factor)


_DECAY = 0.5 ** np.arange(5.0)[:, None]
FAMILIES: dict[str, Callable[[int, np.random.Generator], Covariance]] = {
    "identity": lambda p, rng: _autoregressive(p, 0.0),
    "sparse_inverse": _sparse_inverse,
    "dense": lambda p, rng: _factors(p, 20, rng),
    "blocks": lambda p, rng: _blocks(np.arange(p) // 10, 0.6),
    "bandable": lambda p, rng: _moving_average(_DECAY * rng.uniform(0.8, 1.2, (len(_DECAY), p))),
    "toeplitz": lambda p, rng: _moving_average(_DECAY * np.ones(p)),
    "sparse": lambda p, rng: _blocks(rng.permutation(p) // 3, 0.5),
    "graphical": _sparse_inverse,
    "spiked": lambda p, rng: _factors(p, 3, rng),
}


def covariance(name: str, p: int, rng: np.random.Generator) -> Covariance:
    """A correlation matrix of one of the `FAMILIES`, or `arρ` for ρ^|i−j|."""
    if match := re.fullmatch(r"ar(-?0\.\d+)", name):
        return _autoregressive(p, float(match[1]))
    if name not in FAMILIES:
        known = ", ".join(FAMILIES)
        raise InputError(f'Unknown covariance "{name}". Use one of {known}, or one like ar0.3.')
    return FAMILIES[name](p, rng)
