"""Sparse precision: regress each feature on a few others. XΩ̂ is residuals over their variances."""

import numpy as np
from scipy import sparse

from scca.arrays import Indices
from scca.arrays.prepared import Prepared
from scca.precision.estimate import Path, Precision
from scca.solvers.forward import sparse_regressions
from scca.solvers.screen import nearest_features, nearest_to_probes

LEVELS = (4.0, 2.5, 1.7, 1.2)
POOL = 10
# The second pass triples the cost of the first, which grows with the square of the features.
TWO_PASS_FEATURES = 3000
# A near-duplicate leaves almost no residual, and must not get a huge precision.
SMALLEST_VARIANCE = 0.01


def path(table: Prepared, n: int) -> Path:
    """Estimates by the penalty of a neighbour, in units of log p.

    A true neighbour can have little marginal correlation, so the pool also takes the features
    that are most correlated with the residuals of a first pass.
    """
    pools = nearest_features(table, POOL)
    if table.shape[1] <= TWO_PASS_FEATURES:
        residuals = _regress(table, n, pools, 2.0, POOL).adjust(table)
        pools = np.hstack([pools, nearest_to_probes(table, residuals, POOL)])
    return lambda level: _regress(table, n, pools, level, POOL)


def quick(table: Prepared, n: int, rows: int, level: float, most: int) -> Precision:
    """One untuned pass for up to `most` neighbours, which are sought on so many `rows`.

    The rows of a table that was condensed from `n` samples are all needed.
    """
    rows = rows if len(table) == n else len(table)
    some = table.take(np.linspace(0, len(table) - 1, min(len(table), rows)).astype(np.int64))
    return _regress(table, n, nearest_features(some, POOL), level, most)


def _regress(table: Prepared, n: int, pools: Indices, level: float, most: int) -> Precision:
    p = table.shape[1]
    regressors, coefficients, left = sparse_regressions(table, n, pools, level * np.log(p), most)
    rows = np.column_stack([np.arange(p), regressors])
    values = np.column_stack([np.ones(p), -coefficients])
    used = rows >= 0
    counts = used.sum(axis=1)
    matrix = sparse.csc_array((values[used], rows[used], np.append(0, counts.cumsum())), (p, p))
    variances = left * n / np.maximum(n - counts, 1)
    matrix.data /= np.repeat(variances.clip(SMALLEST_VARIANCE), counts)
    return Precision("graphical", matrix)
