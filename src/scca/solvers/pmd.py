"""The penalised matrix decomposition of X'Y, without forming it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scca.arrays import Indices, Matrix, Vector, largest, safe_ratio
from scca.arrays.prepared import Prepared
from scca.solvers.cca import SparseVectors
from scca.solvers.jit import kernel
from scca.solvers.ridge import ridge_cca

TOLERANCE = 1e-5
MAX_STEPS = 1000
# These first steps settle which maximum is reached, so they take no short cut.
PLAIN_STEPS = 5
# A working set holds twice the features in use, and this many more.
SPARE_FEATURES = 200
# With a ridge this large, ridge CCA is the singular value decomposition of X'Y.
_SVD_RIDGE = 1e8


@dataclass(frozen=True)
class _Remainder:
    """x'y − left right': what the earlier pairs leave."""

    x: Prepared
    y: Prepared
    left: Matrix
    right: Matrix

    def times(self, v: Vector) -> Vector:
        return self.x.transposed_times(self.y.times(v)) - self.left @ (v @ self.right)

    def transposed(self) -> "_Remainder":
        return _Remainder(self.y, self.x, self.right, self.left)

    def block(self, rows: Indices, columns: Indices) -> "_Remainder":
        x, y = Prepared.of(self.x.columns(rows)), Prepared.of(self.y.columns(columns))
        return _Remainder(x, y, self.left[rows], self.right[columns])


def penalised_decompositions(
    tables: Sequence[Prepared], rank: int, bounds: Matrix
) -> list[SparseVectors]:
    """For each row (c₁, c₂) of bounds, maximise θ'X'Yη with ‖θ‖₂, ‖η‖₂ ≤ 1, ‖θ‖₁ ≤ c₁, ‖η‖₁ ≤ c₂.

    Pair k starts from the k-th singular vector of X'Y, and works on what earlier pairs left.
    """
    (x, y), starts = tables, ridge_cca(tables, rank, [_SVD_RIDGE])[0].y
    path = []
    for limits in bounds.tolist():
        left, right = (np.zeros((table.shape[1], starts.shape[1])) for table in (x, y))
        strengths, converged = np.zeros(starts.shape[1]), True
        for k, start in enumerate(starts.T):
            remainder = _Remainder(x, y, left[:, :k] * strengths[:k], right[:, :k])
            left[:, k], right[:, k], strengths[k], settled = _alternate(remainder, start, limits)
            converged &= settled
        path.append(SparseVectors(left, right, converged))
    return path


def _alternate(
    matrix: _Remainder, start: Vector, bounds: Sequence[float]
) -> tuple[Vector, Vector, float, bool]:
    """Threshold each side in turn. Returns θ, η, the objective and whether they settled.

    On noise the plain iteration takes hundreds of steps. So it runs on a working set where the
    weights are sparse, and with momentum, which starts anew when the objective falls, where not.
    """
    v = ahead = start
    objective, run = 0.0, 0
    for step in range(MAX_STEPS):
        x_gradient = matrix.times(ahead)
        u = _bounded(x_gradient, bounds[0])
        y_gradient = matrix.transposed().times(u)
        before, v = v, _bounded(y_gradient, bounds[1])
        earlier, objective = objective, float(y_gradient @ v)
        if np.abs(v - ahead).max() <= TOLERANCE:
            return u, v, objective, True
        run = run + 1 if step >= PLAIN_STEPS and objective >= earlier else 0
        sizes = [min(2 * int(np.count_nonzero(w)) + SPARE_FEATURES, len(w)) for w in (u, v)]
        if step >= PLAIN_STEPS and 3 * sum(sizes) < len(u) + len(v):
            rows = largest(np.abs(x_gradient), sizes[0])
            columns = largest(np.abs(y_gradient), sizes[1])
            v[columns] = _alternate(matrix.block(rows, columns), v[columns], bounds)[1]
            run = 0
        ahead = v + run / (run + 3) * (v - before)
    return u, v, objective, False


def _bounded(gradient: Vector, bound: float) -> Vector:
    """Soft-threshold just enough that, at unit length, the ℓ₁ norm meets its bound."""
    sizes = np.abs(gradient)
    # Tied leaders cannot be separated by a threshold, so they all stay.
    threshold = _threshold(sizes, bound, (1 - 1e-6) * sizes.max())
    weights = np.copysign(np.maximum(sizes - threshold, 0.0), gradient)
    return safe_ratio(weights, np.sqrt(weights @ weights))


@kernel
def _threshold(sizes: Vector, bound: float, high: float) -> float:
    """Bisect, as the ratio of the two norms falls with the threshold. Ends on the feasible side."""
    low = middle = 0.0
    for _ in range(40):
        l1 = l2_squared = 0.0
        for i in range(len(sizes)):
            excess = sizes[i] - middle if sizes[i] > middle else 0.0
            l1 += excess
            l2_squared += excess * excess
        if l1 * l1 > bound * bound * l2_squared * (1 + 1e-12):
            low = middle
        else:
            high = middle
        middle = (low + high) / 2
    return high
