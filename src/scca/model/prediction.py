"""Predict the outcome of new samples with a fitted model."""

from collections.abc import Mapping

import numpy as np

from scca.arrays import Indices, Matrix
from scca.data.outcome import Outcome
from scca.evaluation.class_prior import remove_prior
from scca.evaluation.metrics import centre_outcome, measures
from scca.evaluation.outcome_model import OutcomeModel
from scca.evaluation.predictor import Predictor
from scca.messages.errors import InputError
from scca.model.model import Model
from scca.model.scoring import Scores


def predict_outcome(model: Model, scores: Mapping[str, Scores]) -> Matrix:
    """Return each class's probability, or one column with the number or the risk.

    A sample that has none of the tables gets NaN.
    """
    if (predictor := model.predictor) is None:
        raise InputError("The model was fitted without an outcome, so it predicts nothing.")
    if isinstance(predictor, Predictor):
        return _predict_from_components(model, predictor, scores)
    row_count = len(next(iter(scores.values())).values)
    joined = np.full((row_count, len(predictor.intercepts)), np.nan)
    reliability = np.full(row_count, np.nan)
    for index, name in enumerate(model.tables):
        if (given := scores.get(name)) and given.reliability is not None:
            joined[:, predictor.get_columns(index)] = given.outcome_scores
            reliability = np.fmin(reliability, given.reliability)
    predictions = predictor.predict(joined, np.nan_to_num(reliability))
    return np.where(np.isnan(reliability)[:, None], np.nan, predictions)


def measure_predictions(
    model: Model, predictions: Matrix, outcome: Outcome, groups: Indices
) -> Matrix:
    """Return a row (value, low, high) for each metric of `model`'s `predictions`.

    As on held-out samples, classes are judged under a uniform prior, and a model of differences
    within `groups` is judged on those differences.
    """
    if isinstance(predictor := model.predictor, OutcomeModel) and predictor.classes:
        predictions = remove_prior(predictions, predictor.prior)
    if predictor and model.within and len(np.unique(groups)) < len(groups):
        outcome = centre_outcome(outcome, groups, predictor.centre)
    return measures(predictions, outcome, groups)


def _predict_from_components(
    model: Model, predictor: Predictor, scores: Mapping[str, Scores]
) -> Matrix:
    given = np.array([table_scores.values for table_scores in scores.values()])
    predictions = predictor.predict(
        [scores[name].values if name in scores else given[0] * np.nan for name in model.tables]
    )
    if model.n_components:
        predictions[np.isnan(given).all(axis=(0, 2))] = np.nan
    return predictions
