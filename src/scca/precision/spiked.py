"""Spiked covariance: low rank plus diagonal, inverted by the Woodbury identity."""

import numpy as np
from scipy import sparse

from scca.arrays.prepared import Prepared
from scca.precision.estimate import SMALLEST_EIGENVALUE, Path, Precision
from scca.solvers.cca import whitener
from scca.solvers.ridge import PrincipalAxes

LEVELS = (0, 1, 2, 3, 4, 6, 9, 14, 20, 30)


def path(table: Prepared, n: int) -> Path:
    """Estimates by the number of spikes."""
    rows, p = table.shape
    axes = PrincipalAxes(table)
    strengths = axes.variances[::-1]
    directions = axes.weights(np.eye(len(strengths))[:, ::-1][:, : LEVELS[-1]])
    variances = table.squared_lengths() / rows

    def estimate(level: float) -> Precision:
        count = max(min(int(level), len(strengths) - 1), 0)
        noise = strengths[count:].sum() / (p - count)
        loadings = directions[:, :count] * np.sqrt((strengths[:count] - noise).clip(0))
        own = (variances - (loadings**2).sum(axis=1)).clip(SMALLEST_EIGENVALUE)
        scaled = loadings / own[:, None]
        factors = scaled @ whitener(loadings.T @ scaled, ridge=1.0)
        return Precision("spiked", sparse.diags_array(1 / own, format="csc"), factors)

    return estimate
