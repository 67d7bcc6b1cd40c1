"""A precision matrix that is stored as its structure and applied to data."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import eigsh, splu

from scca.arrays import Columns, Matrix
from scca.arrays.prepared import EVERY, Prepared

# An estimated covariance is lifted until its eigenvalues are at least this.
SMALLEST_EIGENVALUE = 0.05
TRACE_PROBES = 256


@dataclass(frozen=True)
class Precision:
    """Ω̂ = `matrix` − factors factors', or the inverse of `matrix` where `inverted`."""

    name: str
    matrix: sparse.csc_array
    factors: Matrix | None = None
    inverted: bool = False

    def adjust(self, table: Prepared) -> Prepared:
        """table @ Ω̂, in the table's floating-point type."""
        matrix, size = self.matrix.astype(table.dtype, copy=False), table.shape[1]
        if self.inverted:  # Every column of a solve depends on every column of the table.
            return Prepared.of(splu(matrix).solve(table.columns(EVERY).T).T)

        def times_matrix(features: Columns) -> Matrix:
            # Slicing a small sparse matrix costs more than its product.
            whole = isinstance(features, slice) and len(range(size)[features]) == size
            return table.times(matrix if whole else matrix[:, features])

        if self.factors is None:
            return Prepared(table.shape, times_matrix)
        factors = self.factors.astype(matrix.dtype, copy=False)
        scores = table.times(factors)
        return Prepared(table.shape, lambda some: times_matrix(some) - (factors[some] @ scores.T).T)

    def risk(self, table: Prepared) -> float:
        """½‖XΩ̂‖²/n − tr Ω̂ on new rows X, which the true precision minimises in expectation."""
        return float(self.adjust(table).squared_lengths().sum() / (2 * len(table)) - self._trace())

    def _trace(self) -> float:
        if not self.inverted:
            return self.matrix.trace() - (0 if self.factors is None else np.sum(self.factors**2))
        # Signed probes give the trace exactly up to TRACE_PROBES features, and closely beyond.
        features = np.arange(self.matrix.shape[0])
        signs = np.random.default_rng(0).choice([-1, 1], len(features))
        probes = np.zeros((min(len(features), TRACE_PROBES), len(features)))
        probes[features % TRACE_PROBES, features] = signs
        return (
            self.adjust(Prepared.of(probes)).columns(EVERY)[features % TRACE_PROBES, features]
            @ signs
        )


# What a class makes of a table, which may be condensed from n samples: the estimate at any level of
# its tuning value.
Path = Callable[[float], Precision]


def invert(name: str, covariance: sparse.sparray) -> Precision:
    """The precision of a sparse symmetric estimate, made positive definite first."""
    p = covariance.shape[0]
    if p <= 200:
        smallest = np.linalg.eigvalsh(covariance.toarray())[0]
    else:
        start = np.random.default_rng(0).standard_normal(p)
        # The shift keeps the eigenvalue far from 0, where a relative tolerance is slow to meet.
        shifted = covariance + 10 * sparse.eye_array(p)
        smallest = eigsh(shifted, 1, which="SA", v0=start, tol=1e-3)[0][0] - 10
    lift = max(SMALLEST_EIGENVALUE - smallest, 0.0) * sparse.eye_array(p)
    return Precision(name, sparse.csc_array(covariance + lift), inverted=True)
