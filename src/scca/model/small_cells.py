"""Remove from a fitted model what its adjustment says of fewer than five samples.

The analysis adjusts for every level, however rare. Only the model that is kept omits them.
"""

from dataclasses import dataclass, replace

import numpy as np

from scca.arrays import Indices, Matrix, Vector, safe_ratio
from scca.data.confounders import Confounder, count_terms, decode_terms, encode
from scca.data.dataset import Dataset
from scca.data.groups import centre_within
from scca.data.rare_levels import recode_confounder
from scca.evaluation.outcome_model import OutcomeModel
from scca.lanes.training import TrainingSet
from scca.model.model import Model
from scca.preparation.protected_recipe import ProtectedFit, refit_features
from scca.preparation.recipe import Recipe, Rows
from scca.preparation.regression import Regression

# A small cell's effect is taken from the products before any main effect changes.
PRODUCT_PENALTY = 1e3


@dataclass(frozen=True)
class TermMapping:
    """The confounders that a model stores, and the terms in which their effects are refitted.

    Attributes:
        terms: Of all samples. At the stored levels, they are `offsets` + stored terms @ `slopes`.
        penalties: One for each of `terms`, for `ProtectedFit`.
        is_identity: Whether the analysis's own terms are both refitted and stored.
    """

    confounders: list[Confounder]
    terms: Matrix
    penalties: Vector
    offsets: Vector
    slopes: Matrix
    is_identity: bool

    @classmethod
    def from_dataset(cls, data: Dataset, training: TrainingSet) -> "TermMapping":
        """Recode the confounders of `data` without the levels that are rare in `training`."""
        columns, row_count = decode_terms(data.confounders, data.terms), len(data.samples)
        recodings = [
            recode_confounder(confounder, column, training.rows)
            for confounder, column in zip(data.confounders, columns, strict=True)
        ]
        fitted, stored = [r.fitted for r in recodings], [r.stored for r in recodings]
        terms, term_counts = encode(fitted, columns, row_count), count_terms(fitted)
        penalties = np.repeat(np.tile([1, PRODUCT_PENALTY], len(fitted)), term_counts.ravel())
        offsets: Vector = np.zeros(terms.shape[1])
        slopes: Matrix = np.eye(terms.shape[1])
        is_identity = np.array_equal(count_terms(stored), count_terms(data.confounders))
        if not is_identity:
            replaced = [recoding.column for recoding in recodings]
            regression = Regression.on(encode(stored, replaced, row_count))
            offsets, slopes = regression.fit(encode(fitted, replaced, row_count))
        # Terms that are centred within groups have no offset.
        return cls(stored, terms, penalties, offsets * (not training.within), slopes, is_identity)

    def convert_fit(self, fit: Matrix) -> tuple[Vector, Matrix]:
        """Return the intercepts and slopes of a `ProtectedFit`, for the stored terms."""
        term_slopes, other_slopes = np.split(fit[1:-1], [len(self.offsets)])
        slopes = np.vstack([self.slopes @ term_slopes, other_slopes])
        return fit[0] + self.offsets @ term_slopes, slopes


def suppress_small_cells(model: Model, data: Dataset, training: TrainingSet) -> Model:
    """Return `model`, which was fitted on `training`, without the effects of small cells.

    The scores of other samples stay the same, unless a number has outliers or is pooled.
    """
    mapping, predictor = TermMapping.from_dataset(data, training), model.predictor
    tables = {
        name: replace(table, recipe=_protect_recipe(model, index, data, training, mapping))
        for index, (name, table) in enumerate(model.tables.items())
    }
    if isinstance(predictor, OutcomeModel) and data.terms.size:
        rows = data.having([len(data.tables)], training.rows)
        original, terms = (
            _take_terms(t, rows, data, training) for t in (data.terms, mapping.terms)
        )
        solver = ProtectedFit.from_covariates(terms, mapping.penalties).solver
        intercepts, slopes = mapping.convert_fit(solver @ predictor.explain_codes(original))
        predictor = replace(predictor, confounder_intercepts=intercepts, confounder_slopes=slopes)
    return replace(model, tables=tables, confounders=mapping.confounders, predictor=predictor)


def _protect_recipe(
    model: Model, table_index: int, data: Dataset, training: TrainingSet, mapping: TermMapping
) -> Recipe:
    table, rows = data.tables[table_index], data.having([table_index], training.rows)
    recipe = model.tables[table.name].recipe
    if not len(recipe.slopes):
        return recipe
    groups = data.groups[rows] if training.within else None
    measures = training.measures[table_index][:, rows]
    features, original = recipe.transform_rows(
        Rows(table.values, rows, data.terms[rows], groups, measures)
    )
    terms = _take_terms(mapping.terms, rows, data, training)
    covariates = np.hstack([terms, original[:, data.terms.shape[1] :]])
    needs_pass = (
        not mapping.is_identity
        or table.summary.gaps[rows].any()
        or ProtectedFit.from_covariates(covariates, mapping.penalties).is_in_cell.any()
    )
    if not needs_pass:
        return recipe
    fit, has_cells = refit_features(recipe, features, original, covariates, mapping.penalties)
    if mapping.is_identity and not has_cells:
        return recipe
    intercepts, slopes = mapping.convert_fit(fit)
    # The masks lose their part along the weights, so that they change no score.
    masks, weights = safe_ratio(fit[-1], recipe.scale), _collect_weights(model, table_index)
    masks -= weights @ np.linalg.lstsq(weights, masks)[0]
    return replace(recipe, mean=intercepts + masks * recipe.scale, slopes=slopes)


def _collect_weights(model: Model, table_index: int) -> Matrix:
    """Return a table's weights in the components and in the predictor, side by side."""
    weights = list(model.tables.values())[table_index].kept_weights
    if not isinstance(model.predictor, OutcomeModel):
        return weights
    part = model.predictor.tables[table_index]
    predictor_weights = np.zeros((len(weights), part.weights.shape[1]))
    predictor_weights[part.features] = part.weights
    return np.hstack([weights, predictor_weights])


def _take_terms(terms: Matrix, rows: Indices, data: Dataset, training: TrainingSet) -> Matrix:
    return centre_within(terms[rows], data.groups[rows]) if training.within else terms[rows]
