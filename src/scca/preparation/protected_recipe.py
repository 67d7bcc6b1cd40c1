"""Refit a recipe's means and slopes so that they hold no statistic of a small cell."""

from dataclasses import dataclass

import numpy as np

from scca.arrays import Indices, Mask, Matrix, Vector, safe_ratio
from scca.arrays.prepared import Prepared
from scca.data.confounders import MOST_LABELS, SAMPLES_A_TERM
from scca.data.disclosure import MIN_CELL_SIZE
from scca.data.groups import group_means
from scca.preparation.protected_regression import MIN_LEVERAGE, build_protected_solver
from scca.preparation.recipe import Recipe
from scca.solvers.cca import span


@dataclass(frozen=True)
class ProtectedFit:
    """The regression of any response on some covariates, without the effects of small cells.

    Attributes:
        solver: Turns a response into its intercept, its slopes and a mask. A small cell's sum is
            the total less the other rows' fitted values, and the total is known if a feature was
            centred or ranked. With the mask added to the intercept, that difference includes the
            residuals of `MIN_CELL_SIZE` other rows.
        is_in_cell: Which rows are in a small cell.
    """

    solver: Matrix
    is_in_cell: Mask

    @classmethod
    def from_covariates(cls, covariates: Matrix, penalties: Vector) -> "ProtectedFit":
        """`penalties` are those of the first `covariates`; the others have 1."""
        means, scales = covariates.mean(axis=0), covariates.std(axis=0)
        factors = safe_ratio(1.0, scales * (scales > 1e-12))
        design = np.column_stack([np.ones(len(covariates)), (covariates - means) * factors])
        penalties = np.concatenate([[0], penalties, np.ones(len(means) - len(penalties))])
        solver, is_in_cell = build_protected_solver(design, penalties)
        mask = np.zeros(len(design))
        if is_in_cell.any():
            masking_rows = np.flatnonzero(~is_in_cell)[:MIN_CELL_SIZE]
            mask = design[masking_rows].sum(axis=0) @ solver
            mask[masking_rows] -= 1
        slopes = factors[:, None] * solver[1:]
        return cls(np.vstack([solver[0] - means @ slopes, slopes, mask / len(design)]), is_in_cell)


def refit_features(
    recipe: Recipe, table: Prepared, original: Matrix, covariates: Matrix, penalties: Vector
) -> tuple[Matrix, bool]:
    """Return each feature's `ProtectedFit` on `covariates` in columns, and whether any has cells.

    `table` and `original` are the features and the covariates on which `recipe` was fitted.
    """
    complete = ProtectedFit.from_covariates(covariates, penalties)
    results, has_cells = np.empty((len(complete.solver), table.shape[1])), complete.is_in_cell.any()
    screen = _SparseLevelScreen.from_covariates(covariates, ~complete.is_in_cell)
    for block, tile in table.tiles():
        if (is_observed := ~np.isnan(tile)).all():
            results[:, block] = complete.solver @ tile
            continue
        # Fitted values in the gaps leave the least-squares coefficients as they are.
        fitted = recipe.mean[block] + original @ recipe.slopes[:, block]
        results[:, block] = complete.solver @ np.where(is_observed, tile, fitted)
        for index in np.flatnonzero(screen.mark_features(is_observed) & ~is_observed.all(axis=0)):
            rows = is_observed[:, index]
            fit = ProtectedFit.from_covariates(covariates[rows], penalties)
            results[:, block.start + index] = fit.solver @ tile[rows, index]
            has_cells |= fit.is_in_cell.any()
    return results, bool(has_cells)


@dataclass(frozen=True)
class _SparseLevelScreen:
    """A quick test of whether a feature's gaps could leave a small cell among the labels.

    Attributes:
        basis: Of the covariates that have few values, with a row for each distinct combination.
        combination_ids: The row of `basis` for each of `rows`.
    """

    rows: Mask
    basis: Matrix
    combination_ids: Indices

    @classmethod
    def from_covariates(cls, covariates: Matrix, rows: Mask) -> "_SparseLevelScreen":
        max_count = min(len(covariates) / SAMPLES_A_TERM + 1, MOST_LABELS)
        is_discrete = [len(np.unique(column)) <= max_count for column in covariates.T]
        design = np.column_stack([np.ones(len(covariates)), covariates[:, is_discrete]])[rows]
        combinations, combination_ids = np.unique(design, axis=0, return_inverse=True)
        return cls(rows, span(combinations), combination_ids.ravel())

    def mark_features(self, is_observed: Mask) -> Mask:
        """Mark the features in which an observed row has the leverage that a small cell needs."""
        if not self.rows.any():
            return np.zeros(is_observed.shape[1], bool)
        fractions = group_means(is_observed[self.rows].astype(float), self.combination_ids)
        counts, basis = fractions.T * np.bincount(self.combination_ids), self.basis
        grams = (basis.T * counts[:, None]) @ basis + 1e-9 * np.eye(basis.shape[1])
        leverages = (basis @ np.linalg.inv(grams) * basis).sum(axis=2)
        return ((leverages >= MIN_LEVERAGE) & (counts > 0)).any(axis=1)
