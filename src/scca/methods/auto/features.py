"""Passes over whole tables that rank their features."""

from dataclasses import dataclass

import numpy as np

from scca.arrays import Indices, Mask, Matrix, Vector, column_dots, largest, union
from scca.arrays.prepared import NARROW, Prepared
from scca.methods.auto import constants
from scca.precision import graphical
from scca.precision.estimate import Precision
from scca.solvers.cca import whitener
from scca.solvers.screen import strongest_partners, unit_columns

# A smaller unexplained fraction of a feature's variance is float32 rounding error.
MIN_UNEXPLAINED_FRACTION = 1e-5


@dataclass(frozen=True)
class ScreeningViews:
    """A table's `unit_columns`: `plain`, and `adjusted` by its precision matrix.

    Only the adjusted view shows a contrast between near-duplicate features.
    """

    plain: Prepared
    adjusted: Prepared

    @classmethod
    def from_table(cls, table: Prepared, precision: Precision | None) -> "ScreeningViews":
        """Build both views. Without a `precision` they are the same."""
        plain = unit_columns(table)
        return cls(plain, unit_columns(precision.adjust(plain)) if precision else plain)

    def take_rows(self, rows: Mask) -> "ScreeningViews":
        """Return the views of the masked `rows`."""
        if rows.all():
            return self
        return ScreeningViews(*(unit_columns(v.centred(rows)) for v in (self.plain, self.adjusted)))

    def find_entering_features(self, support_columns: Matrix, targets: Matrix) -> Indices:
        """Return the features that best explain the residuals of `targets` on a support."""
        basis = support_columns @ whitener(support_columns.T @ support_columns)
        residuals = (targets - basis @ (basis.T @ targets)).astype(np.float32)
        products = self.plain.transposed_times(np.hstack([basis, residuals], dtype=np.float32)).T
        explained, gains = (column_dots(p, p) for p in np.split(products, [basis.shape[1]]))
        gains /= (1 - explained).clip(MIN_UNEXPLAINED_FRACTION)
        products = self.adjusted.transposed_times(residuals).T
        return union(
            largest(gains, constants.ENTERING_COUNT),
            largest(column_dots(products, products), constants.ADJUSTED_ENTERING_COUNT),
        )


def estimate_rough_precision(table: Prepared, sample_count: int) -> Precision:
    """Return an untuned sparse precision matrix, which only guides the search."""
    return graphical.quick(
        table,
        sample_count,
        constants.NEIGHBOUR_ROW_COUNT,
        constants.NEIGHBOUR_PENALTY,
        constants.NEIGHBOUR_COUNT,
    )


def find_strongest_correlations(x: Prepared, y: Prepared) -> list[Vector]:
    """Return each feature's largest absolute correlation with a feature of the other table."""
    if max(x.shape[1], y.shape[1]) > NARROW:
        return list(strongest_partners(unit_columns(x), unit_columns(y)))
    # The search needs all covariances of narrow tables anyway, and they are cached.
    sizes = np.abs(x.covariances(np.arange(x.shape[1]), y, np.arange(y.shape[1])))
    return [sizes.max(axis=1), sizes.max(axis=0)]
