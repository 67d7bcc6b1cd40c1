"""Sparse covariance: set the small entries of the sample covariance to zero."""

import numpy as np
from scipy import sparse

from scca.arrays.prepared import EVERY, Prepared
from scca.precision.estimate import Path, invert

LEVELS = (8.0, 4.0, 2.8, 2.2, 1.8)
# The covariance is formed whole, and its factors fill in.
MAX_FEATURES = 3000


def path(table: Prepared, n: int) -> Path:
    """Estimates by the threshold, in units of √(log p / n)."""
    rows, p = table.shape
    covariance = table.transposed_times(table.columns(EVERY)) / rows
    sizes = np.abs(covariance)
    np.fill_diagonal(sizes, np.inf)
    unit = np.sqrt(np.log(p) / n)
    return lambda level: invert("sparse", sparse.csc_array(covariance * (sizes > level * unit)))
