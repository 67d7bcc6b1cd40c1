"""Test which products of two confounders have an effect on a table."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scca.arrays import Indices, Matrix, Vector, column_dots, ranks, safe_ratio
from scca.arrays.stored import Values, cells, spaced
from scca.data.groups import group_means

MAX_TESTED_ROWS, MAX_TESTED_ELEMENTS = 2000, 2_000_000


@dataclass(frozen=True)
class InteractionTest:
    """F-tests of further terms in the regression of every feature on the main effects.

    Attributes:
        rows: The tested rows.
        unit_ids: The independent unit of each of `rows`. A unit's rows are averaged.
        main_basis: An orthonormal basis of the constant and the main effects, on the units.
        residuals: What the main effects leave of each feature, with unit length.
    """

    rows: Indices
    unit_ids: Indices
    main_basis: Matrix
    residuals: Matrix

    @classmethod
    def from_tables(
        cls, tables: Sequence[Values], main_terms: Matrix, unit_ids: Indices
    ) -> "InteractionTest":
        """Prepare the test for raw `tables`, of which large ones are subsampled."""
        rows = np.arange(len(unit_ids))[spaced(len(unit_ids), MAX_TESTED_ROWS)]
        features = np.hstack([_compute_normal_scores(table, rows) for table in tables])
        features, terms = (group_means(v, unit_ids[rows]) for v in (features, main_terms[rows]))
        constant = np.full((len(terms), 1), len(terms) ** -0.5)
        main_basis = np.hstack([constant, _find_added_basis(terms, constant)])
        residuals = features - main_basis @ (main_basis.T @ features)
        lengths = np.sqrt(column_dots(residuals, residuals))
        return cls(rows, unit_ids[rows], main_basis, safe_ratio(residuals, lengths.round(8)))

    def compute_p_value(self, terms: Matrix) -> float:
        """Return Simes' p-value for an effect of `terms`, given for all rows, on any feature."""
        from scipy.special import betainc

        basis = _find_added_basis(group_means(terms[self.rows], self.unit_ids), self.main_basis)
        degrees_of_freedom = len(basis) - self.main_basis.shape[1] - basis.shape[1]
        if not basis.size or degrees_of_freedom < 1:
            return 1.0
        unexplained = np.sort(1 - ((basis.T @ self.residuals) ** 2).sum(axis=0)).clip(0)
        p_values = betainc(degrees_of_freedom / 2, basis.shape[1] / 2, unexplained)
        return float(np.min(p_values * len(p_values) / np.arange(1, len(p_values) + 1)))


def _compute_normal_scores(table: Values, rows: Indices) -> Matrix:
    """Return the features' normal scores less their row means, and then those means.

    The means carry each sample's depth or dilution, which would hide an effect on single features.
    """
    from scipy.special import ndtri

    values = cells(table, rows, spaced(table.shape[1], MAX_TESTED_ELEMENTS // len(rows)))
    is_observed = ~np.isnan(values)
    probabilities = ranks(values) / (is_observed.sum(axis=0) + 1)
    scores = ndtri(np.where(is_observed, probabilities, 0.5))
    row_means: Vector = scores.mean(axis=1)
    return np.column_stack([scores - row_means[:, None], row_means])


def _find_added_basis(terms: Matrix, basis: Matrix) -> Matrix:
    """Return an orthonormal basis of what `terms` add to the orthonormal `basis`."""
    terms = safe_ratio(terms, np.sqrt(column_dots(terms, terms)))
    vectors, lengths, _ = np.linalg.svd(terms - basis @ (basis.T @ terms), full_matrices=False)
    return vectors[:, lengths > 1e-9]
