"""How well the outcome is predicted on held-out samples."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from scca.arrays import Indices, Matrix, safe_ratio
from scca.data.outcome import Outcome
from scca.evaluation.held_out_predictions import HeldOutPredictions
from scca.evaluation.metrics import MEASURES, confusion, include_chance, measures
from scca.evaluation.outcome_model import OutcomeModel
from scca.evaluation.prediction_baseline import predict_baseline
from scca.evaluation.selection import Selection
from scca.evaluation.significance import LEVEL
from scca.preparation.transforms import LEVEL_FEATURE

# No table can have these names, which hold a space.
TOGETHER, CONFOUNDERS, BASELINE = "all tables", "confounders alone", "dense baseline"


@dataclass(frozen=True)
class Prediction:
    """Each sample's prediction by the model that was fitted without it, and their test.

    Attributes:
        outcome: what was to be predicted; under `within_groups`, a number is centred in its group.
        held_out: each class's probability, or in one column the number or the risk.
        figures: for each source of predictions, a row (value, low, high) for each measure.
        balanced: for classes, `held_out` under a uniform prior, which all figures use.
        features, feature_weights: the content of `weights`, by table.
    """

    outcome: Outcome
    held_out: Matrix
    figures: dict[str, Matrix]
    p_value: float
    balanced: Matrix | None = None
    features: dict[str, list[str]] = field(default_factory=dict)
    feature_weights: dict[str, Matrix] = field(default_factory=dict)

    @property
    def weights(self) -> pd.DataFrame:
        """The final predictor's non-zero weights, for a sample that has all tables.

        A weight is the effect of one standard deviation of the prepared feature: on the number, on
        the risk, or on the log-odds of the class that names its column.
        """
        labels = [(table, name) for table, names in self.features.items() for name in names]
        columns = self.outcome.classes or ["weight"]
        values = np.vstack([np.empty((0, len(columns))), *self.feature_weights.values()])
        index = pd.MultiIndex.from_tuples(labels, names=["table", "feature"])
        return pd.DataFrame(values, index, columns)

    @property
    def table(self) -> pd.DataFrame:
        """Each measure with its 95% interval: for each source of predictions."""
        rows = [
            (source, measure, *values)
            for source, own in self.figures.items()
            for measure, values in zip(MEASURES[self.outcome.kind], own, strict=True)
        ]
        columns = ["tables", "measure", "value", "interval_low", "interval_high"]
        return pd.DataFrame(rows, columns=columns).set_index("tables")

    @property
    def confusion(self) -> pd.DataFrame:
        """How many samples of each class (rows) were taken for each class (columns)."""
        classes = self.outcome.classes
        counts = confusion(self._probabilities, self.outcome) if classes else None
        return pd.DataFrame(counts, pd.Index(classes, name="observed"), classes)

    @property
    def roc(self) -> pd.DataFrame:
        """For each class against the rest, the corners of its curve as the threshold falls."""
        rows, parts = self._scored, []
        for k, name in enumerate(self.outcome.classes):
            inside = self.outcome.values[rows] == k
            negated, level = np.unique(-self._probabilities[rows, k].round(4), return_inverse=True)
            hits, misses = (
                np.append(0, np.bincount(level, own).cumsum()) for own in (inside, ~inside)
            )
            curve = {
                "threshold": np.append(np.nan, -negated),
                "false_positive_rate": safe_ratio(misses, misses[-1]),
                "sensitivity": safe_ratio(hits, hits[-1]),
            }
            parts.append(pd.DataFrame(curve, pd.Index([name] * len(hits), name="class")))
        return pd.concat(parts)

    @property
    def survival(self) -> pd.DataFrame:
        """The Kaplan–Meier curves of the samples below and above the median held-out risk."""
        rows, parts = self._scored, []
        higher = (
            self.held_out[rows, 0] > np.median(self.held_out[rows, 0]) if len(rows) else rows > 0
        )
        for name, own in (("lower risk", rows[~higher]), ("higher risk", rows[higher])):
            times, step = np.unique(np.append(0, self.outcome.values[own]), return_inverse=True)
            ending = np.bincount(step[1:], minlength=len(times))
            events = np.bincount(step[1:], self.outcome.events[own], len(times)).astype(int)
            at_risk = len(own) - ending.cumsum() + ending
            curve = {
                "time": times,
                "at_risk": at_risk,
                "events": events,
                "censored": ending - events,
            }
            curve["survival"] = np.cumprod(1 - safe_ratio(events, at_risk))
            parts.append(pd.DataFrame(curve, pd.Index([name] * len(times), name="group")))
        return pd.concat(parts)

    @property
    def _probabilities(self) -> Matrix:
        return self.held_out if self.balanced is None else self.balanced

    @property
    def _scored(self) -> Indices:
        return np.flatnonzero(self.outcome.known & ~np.isnan(self.held_out).any(axis=1))


def assess_prediction(selection: Selection, baseline: bool) -> Prediction:
    """Measure and test the predictions of the nested folds."""
    data, split, folds = selection.data, selection.split, selection.outcome_folds
    assert data.outcome, "there is an outcome"
    features, weights = _collect_weights(selection, folds.final_model)
    if not selection.assessable:
        nothing = np.full((len(data.samples), len(data.outcome.classes) or 1), np.nan)
        figures = {TOGETHER: measures(nothing, data.outcome, split.units)}
        return Prediction(data.outcome, nothing, figures, np.nan, None, features, weights)
    held_out = HeldOutPredictions.from_folds(folds)
    sources = {TOGETHER: held_out.predict_balanced()}
    for index, table in enumerate(data.tables if len(data.tables) > 1 else []):
        sources[table.name] = held_out.predict_balanced(index)
    if data.terms.size:
        unscored = np.isnan(sources[TOGETHER])
        sources[CONFOUNDERS] = np.where(unscored, np.nan, held_out.predict_from_confounders())
    if baseline:
        sources[BASELINE] = predict_baseline(data, split)
    outcome = held_out.get_outcome()
    figures = {
        name: measures(values, outcome, split.units, overlap=2) for name, values in sources.items()
    }
    p_value = held_out.compute_p_value()
    if p_value > LEVEL:  # The test allows for series and confounders, and the interval does not.
        figures[TOGETHER] = include_chance(figures[TOGETHER], outcome)
    balanced = sources[TOGETHER] if outcome.classes else None
    return Prediction(outcome, held_out.predict(), figures, p_value, balanced, features, weights)


def prediction_table(
    samples: list[str], classes: list[str], kind: str, values: Matrix
) -> pd.DataFrame:
    """`predicted` and each class's `probability_…`; or `predicted`, or `risk`."""
    index = pd.Index(samples, name="sample")
    if not classes:
        return pd.DataFrame({"risk" if kind == "time" else "predicted": values[:, 0]}, index)
    likeliest = [None if np.isnan(row).any() else classes[row.argmax()] for row in values]
    shares = {f"probability_{name}": own for name, own in zip(classes, values.T, strict=True)}
    return pd.DataFrame({"predicted": likeliest, **shares}, index)


def _collect_weights(
    selection: Selection, model: OutcomeModel
) -> tuple[dict[str, list[str]], dict[str, Matrix]]:
    """Return, for each table, the names and the weights of the features that have one."""
    features, weights = {}, {}
    for table, recipe, part, values in zip(
        selection.data.tables,
        selection.split.whole.recipes,
        model.tables,
        model.compute_weights(),
        strict=True,
    ):
        is_used, names = values.any(axis=1), [*table.features, LEVEL_FEATURE]
        positions = recipe.positions(len(table.features))[part.features[is_used]]
        if len(positions):
            features[table.name], weights[table.name] = (
                [names[k] for k in positions],
                values[is_used],
            )
    return features, weights
