"""Build the fitted model from a selection."""

from dataclasses import replace

from scca.evaluation.selection import Selection
from scca.model.model import Model, TableModel
from scca.model.recognition import make_prints
from scca.model.small_cells import suppress_small_cells


def make_model(selection: Selection) -> Model:
    """The all-rows lane's preparation and its chosen candidate."""
    data, whole, tables = selection.data, selection.split.whole, {}
    for table, recipe, weights in zip(
        data.tables, whole.recipes, selection.candidate.weights, strict=False
    ):
        kept_weights = weights.dense(len(recipe.scale))[:, : selection.n_components]
        fitted = TableModel(table.features, recipe, kept_weights)
        used = fitted.used[fitted.used < len(table.features)]
        tables[table.name] = replace(fitted, prints=make_prints(table.observed.values, used))
    predictor = selection.outcome_folds.final_model if data.outcome else None
    return suppress_small_cells(
        Model(tables, data.confounders, whole.within, predictor), data, whole
    )
