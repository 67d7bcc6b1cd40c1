"""Classical canonical correlation analysis from the second moments of a block of features."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from scca.arrays import Indices, Matrix, Vector

# A direction with less than this share of the variance is taken to be a linear dependence.
COLLINEAR = 1e-10


@dataclass(frozen=True)
class Moments:
    """The sample covariances Sx, Sy and Sxy."""

    xx: Matrix
    yy: Matrix
    xy: Matrix

    @classmethod
    def of(cls, x: Matrix, y: Matrix) -> "Moments":
        """From centred tables."""
        n = len(x)
        return cls(x.T @ x / n, y.T @ y / n, x.T @ y / n)

    @property
    def grams(self) -> list[Matrix]:
        """Each table's own covariances."""
        return [self.xx, self.yy]

    def block(self, rows: Indices, columns: Indices) -> "Moments":
        """The moments of some features of X (`rows`) and of Y (`columns`)."""
        return Moments(
            self.xx.take(rows, 0).take(rows, 1),
            self.yy.take(columns, 0).take(columns, 1),
            self.xy.take(rows, 0).take(columns, 1),
        )


@dataclass(frozen=True)
class Pairs:
    """Canonical weights, one column for each pair, by falling correlation."""

    x: Matrix
    y: Matrix
    correlations: Vector

    @property
    def weights(self) -> list[Matrix]:
        """Each table's weights."""
        return [self.x, self.y]


@dataclass(frozen=True)
class SparseVectors:
    """What an iteration ended with, for one pair or in columns for several; whether it settled."""

    x: Matrix
    y: Matrix
    converged: bool

    @property
    def weights(self) -> list[Matrix]:
        """Each table's weights."""
        return [self.x, self.y]


def whitener(gram: Matrix, ridge: Vector | float = 0.0) -> Matrix:
    """Return W with W'(gram + diag(ridge))W = I, with a column for each independent direction."""
    if not gram.size:
        return gram
    if isinstance(ridge, np.ndarray) or ridge:
        gram = gram.astype(float)
        gram.flat[:: len(gram) + 1] += ridge
    factor, failed = lapack.dpotrf(gram)
    # Most of these matrices are so small that lists are quicker.
    pivot, variance = min(factor.diagonal().tolist()), max(gram.diagonal().tolist())
    if not failed and pivot**2 > COLLINEAR * variance:
        return lapack.dtrtri(factor, overwrite_c=True)[0]
    values, vectors = spectrum(gram)
    return vectors / np.sqrt(values)


def spectrum(gram: Matrix) -> tuple[Vector, Matrix]:
    """The positive eigenvalues of a Gram matrix, rising, and their eigenvectors."""
    values, vectors = np.linalg.eigh(gram)
    positive = values > COLLINEAR * values[-1]
    return values[positive], vectors[:, positive]


def span(columns: Matrix) -> Matrix:
    """An orthonormal basis of the columns, whatever their units and offsets."""
    varying = (columns != columns[:1]).any(axis=0)
    if columns[:1, ~varying].any():
        columns = np.column_stack(
            [np.ones(len(columns)), columns[:, varying] - columns[:, varying].mean(axis=0)]
        )
    columns = columns[:, columns.any(axis=0)]
    if not columns.size:
        return columns
    columns = columns / np.linalg.norm(columns, axis=0)
    values, vectors = spectrum(columns.T @ columns)
    return columns @ (vectors / np.sqrt(values))


def leading_singular(matrix: Matrix, count: int) -> tuple[Matrix, Vector, Matrix]:
    """Up to `count` leading singular triples (U, s, V), leaving out those that are zero."""
    rows, columns = matrix.shape
    if rows < columns:
        right, values, left = leading_singular(matrix.T, count)
        return left, values, right
    count = min(count, columns)
    if not count:
        return np.zeros((rows, 0)), np.zeros(0), np.zeros((columns, 0))
    # A few eigenvectors of the smaller Gram matrix cost a fifth of a whole SVD.
    squares, right, *_ = lapack.dsyevr(
        matrix.T @ matrix, range="I", il=columns - count + 1, iu=columns
    )
    zeros = squares[:count].searchsorted(1e-12 * max(squares[count - 1], 1e-12), "right")
    values, right = np.sqrt(squares[zeros:count][::-1]), right[:, zeros:count][:, ::-1].copy()
    return matrix @ right / values, values, right


def cca(moments: Moments, rank: int, ridge: float = 0.0) -> Pairs:
    """Maximise tr(A' Sxy B) with A'(Sx + ridge I)A = B'(Sy + ridge I)B = I.

    Returns fewer than `rank` pairs where fewer exist.
    """
    wx, wy = whitener(moments.xx, ridge), whitener(moments.yy, ridge)
    left, values, right = leading_singular(wx.T @ moments.xy @ wy, rank)
    return Pairs(wx @ left, wy @ right, values)


def likelihood(correlations: Vector) -> float:
    """Twice the log-likelihood ratio that one row gives these canonical correlations."""
    return float(-np.log1p(-(correlations**2).clip(max=1 - 1e-9)).sum())


def normalised(weights: Matrix, gram: Matrix) -> Matrix:
    """Weights with the same span whose scores are uncorrelated and have unit variance."""
    return weights @ whitener(weights.T @ gram @ weights)


def gram_schmidt(gram: Matrix) -> Matrix:
    """An upper triangular T with T' gram T = I, but for a column of 0 where nothing is added.

    A stack of matrices gives a stack.
    """
    turn = np.zeros(gram.shape) + np.eye(gram.shape[-1])
    for k in range(gram.shape[-1]):
        earlier, column = turn[..., :k], turn[..., k : k + 1]
        column -= earlier @ (earlier.swapaxes(-1, -2) @ gram[..., k : k + 1])
        left = column.swapaxes(-1, -2) @ gram @ column
        adds = left > COLLINEAR * gram[..., k : k + 1, k : k + 1]
        column /= np.sqrt(np.where(adds, left, np.inf))
    return turn
