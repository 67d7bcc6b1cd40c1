"""The general sparse CCA model: Σxy = Σx (U Λ V' + U₂ Λ₂ V₂') Σy."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scca.arrays import Matrix, Vector, column_dots, safe_ratio
from scca.settings.tables import numbered_names
from scca.simulation.covariances import Covariance


@dataclass(frozen=True)
class Population:
    """Normal tables whose first `rank` canonical pairs are sparse; any others are residual.

    A table of pure noise has directions of 0.
    """

    covariances: Sequence[Covariance]
    directions: Sequence[Matrix]
    correlations: Vector
    rank: int

    @property
    def names(self) -> list[str]:
        """x, y, z, t4, …"""
        return numbered_names(len(self.directions))

    @property
    def weights(self) -> list[Matrix]:
        """Each table's sparse weights, U and V."""
        return [directions[:, : self.rank] for directions in self.directions]

    @property
    def x_weights(self) -> Matrix:
        """U."""
        return self.weights[0]

    @property
    def y_weights(self) -> Matrix:
        """V."""
        return self.weights[1]

    @property
    def feature_names(self) -> list[list[str]]:
        """x1, x2, … and y1, y2, …, as the features stand in files."""
        widths = zip(self.names, map(len, self.directions), strict=True)
        return [[f"{name}{j + 1}" for j in range(width)] for name, width in widths]

    def sample(self, n: int, rng: np.random.Generator) -> tuple[Matrix, Matrix]:
        """Draw `n` rows of both tables, without their joint covariance matrix."""
        (x, y), (u, v) = (sigma.sample(n, rng) for sigma in self.covariances), self.directions
        shift = x @ u * self.correlations + y @ v * (np.sqrt(1 - self.correlations**2) - 1)
        y += shift @ self.covariances[1].times(v).T
        return x, y

    def sample_around(self, shared: Matrix, rng: np.random.Generator) -> list[Matrix]:
        """Draw every table, given the standard normal factors that their scores share."""
        tables: list[Matrix] = []
        for sigma, directions in zip(self.covariances, self.directions, strict=True):
            noise = sigma.sample(len(shared), rng)
            shift = shared * np.sqrt(self.correlations)
            shift += noise @ directions * (np.sqrt(1 - self.correlations) - 1)
            tables.append(noise + shift @ sigma.times(directions).T)
        return tables

    def correlation_of(self, *weights: Matrix) -> Vector:
        """The true correlation of the scores that each pair of the tables' weights gives."""
        loadings = list(map(Covariance.times, self.covariances, weights))
        along = [own.T @ loading for own, loading in zip(self.directions, loadings, strict=True)]
        variances = np.prod(list(map(column_dots, weights, loadings)), axis=0)
        return safe_ratio(self.correlations @ np.prod(along, axis=0), np.sqrt(variances))
