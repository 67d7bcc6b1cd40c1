"""Least squares of every feature on the confounders, over the cells that were observed."""

from dataclasses import dataclass

import numpy as np

from scca.arrays import Mask, Matrix, Vector
from scca.solvers.cca import whitener


@dataclass(frozen=True)
class Regression:
    """`terms` are a constant and the centred `covariates` @ `basis`, which are uncorrelated."""

    covariates: Matrix
    basis: Matrix
    terms: Matrix

    @classmethod
    def on(cls, covariates: Matrix) -> "Regression":
        """For any number of features."""
        n = len(covariates)
        centred = covariates - covariates.mean(axis=0)
        lengths = np.sqrt((centred**2).mean(axis=0))
        lengths[lengths < 1e-12] = np.inf
        scaled = centred / lengths
        basis = whitener(scaled.T @ scaled / n) / lengths[:, None]
        return cls(covariates, basis, np.column_stack([np.ones(n), centred @ basis]))

    def fit(self, values: Matrix, missing: Mask | None = None) -> tuple[Vector, Matrix]:
        """Each feature's intercept, and the slopes, of shape (covariates, features).

        `values` is 0 where `missing`. Imputing before the regression would leave the confounders'
        effect, reversed, in the imputed cells of both tables.
        """
        terms, (n, size) = self.terms, self.terms.shape
        coefficients = terms.T @ values / n
        if missing is not None:
            features = np.flatnonzero(missing.any(axis=0))
            observed = (~missing[:, features]).T / n
            grams = np.stack([observed @ (terms * terms[:, [k]]) for k in range(size)], axis=1)
            # The tiny ridge settles a level that a feature was never observed at.
            solved = np.linalg.solve(
                grams + 1e-10 * np.eye(size), coefficients.T[features, :, None]
            )
            coefficients[:, features] = solved[:, :, 0].T
        return self.in_own_terms(coefficients)

    def in_own_terms(self, coefficients: Matrix) -> tuple[Vector, Matrix]:
        """Coefficients of the `terms`, as intercepts and slopes of the covariates."""
        slopes = self.basis @ coefficients[1:]
        return coefficients[0] - self.covariates.mean(axis=0) @ slopes, slopes
