"""The dense baseline of the prediction: ridge regression on the joined tables."""

from dataclasses import replace
from functools import reduce

import numpy as np

from scca.arrays import Matrix
from scca.arrays.prepared import EVERY, Prepared
from scca.data.dataset import Dataset
from scca.data.table import Table
from scca.evaluation.held_out_predictions import HeldOutPredictions
from scca.evaluation.outcome_folds import OutcomeFolds
from scca.lanes.split import Split
from scca.lanes.training import TrainingSet
from scca.machine.threads import PRODUCT_WIDTH, map_tiles
from scca.preparation.recipe import Recipe
from scca.preparation.transforms import Transform
from scca.solvers.cca import spectrum

# If both the samples and a table's features exceed this, a ridge on all features would outweigh
# the analysis, and the baseline uses each training fold's screened features.
MAX_RANK = 2000


def predict_baseline(data: Dataset, split: Split) -> Matrix:
    """Return held-out predictions under a uniform class prior, tuned on the nested folds."""
    is_screened = any(
        recipe.nominated is not None for lane in split.lanes.values() for recipe in lane.recipes
    )
    if is_screened and min(len(data.samples), max(data.widths)) <= MAX_RANK:
        data, split = _compress_features(data, split)
    folds = OutcomeFolds(data, split, [None] * len(data.tables), "uniform", is_baseline=True)
    return HeldOutPredictions.from_folds(folds).predict_balanced()


def _compress_features(data: Dataset, split: Split) -> tuple[Dataset, Split]:
    """Replace each table by one with the same inner products of rows, which fix a ridge's fit.

    Each training fold still centres and adjusts them, but the features keep the scales of all rows.
    """
    whole, rows = split.whole, np.arange(len(data.samples))
    blocks = whole.prepared(data, rows)[0]
    tables, recipes = [], []
    for table, block in zip(data.tables, blocks, strict=False):
        values = np.where(table.present[:, None], _factorize_rows(block), np.nan)
        tables.append(Table.of(table.name, [""] * values.shape[1], np.asfortranarray(values)))
        recipes.append(Recipe.unfitted(np.arange(values.shape[1]), Transform("none")))
    data = replace(data, tables=tables)
    measures = [r.measure(table.values, rows) for r, table in zip(recipes, tables, strict=True)]
    unfitted = replace(whole, recipes=recipes, measures=measures)

    def refit_unscaled(lane: TrainingSet) -> TrainingSet:
        lane = unfitted.refitted(data, lane.rows)[0]
        return replace(lane, recipes=[replace(r, scale=1.0 * (r.scale > 0)) for r in lane.recipes])

    lanes = {name: refit_unscaled(lane) for name, lane in split.lanes.items()}
    return data, replace(split, lanes=lanes)


def _factorize_rows(table: Prepared) -> Matrix:
    """Return a matrix with the table's inner products of rows, and no more columns than rows."""
    if len(table) >= table.shape[1]:
        return table.columns(EVERY)
    products = map_tiles(table, lambda _, tile: tile @ tile.T, 32 * PRODUCT_WIDTH)
    values, vectors = spectrum(reduce(np.add, products))
    return vectors * np.sqrt(values)
