"""Toeplitz covariance: average each diagonal of the sample covariance, then taper."""

import numpy as np

from scca.arrays.prepared import Prepared
from scca.precision import bandable
from scca.precision.estimate import Path

LEVELS = bandable.LEVELS


def path(table: Prepared, n: int) -> Path:
    """Estimates by the lag at which the taper reaches 0."""
    bands = [np.full(len(band), band.mean()) for band in bandable.diagonals(table)]
    return lambda width: bandable.tapered("toeplitz", bands, width)
