"""Each sample's prediction by the model that was fitted and tuned without its fold."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from scca.arrays import Matrix
from scca.data.outcome import Outcome
from scca.evaluation.class_prior import remove_prior
from scca.evaluation.heldout import HeldOut, unit_rows
from scca.evaluation.links import link_p_value
from scca.evaluation.metrics import centre_outcome
from scca.evaluation.outcome_folds import OutcomeFolds
from scca.evaluation.outcome_model import OutcomeModel
from scca.lanes.split import lane_name


@dataclass(frozen=True)
class HeldOutPredictions:
    """For each fold, its model and the two results of `OutcomeFolds.score_fold`.

    A prediction has a row for each sample of the study, which is NaN if it was not scored.
    """

    folds: OutcomeFolds
    models: list[OutcomeModel]
    restored: list[Matrix]
    adjusted: list[Matrix]

    @classmethod
    def from_folds(cls, folds: OutcomeFolds) -> "HeldOutPredictions":
        """Fit the model of each outer fold, and score the fold with it."""
        models = list(map(folds.fit_model, range(folds.split.count)))
        restored, adjusted = zip(*map(folds.score_fold, models, range(len(models))), strict=True)
        return cls(folds, models, list(restored), list(adjusted))

    def predict(self) -> Matrix:
        """Predict from all tables, under the analysis's class prior."""
        return self._collect(lambda fold, model: model.predict(self.restored[fold]))

    def predict_balanced(self, table_index: int | None = None) -> Matrix:
        """Predict from one table or from all, under a uniform class prior."""

        def predict_fold(fold: int, model: OutcomeModel) -> Matrix:
            scores = self.restored[fold]
            if table_index is not None:
                columns, scores = model.get_columns(table_index), np.full_like(scores, np.nan)
                scores[:, columns] = self.restored[fold][:, columns]
            predictions = model.predict(scores)
            return remove_prior(predictions, model.prior) if model.classes else predictions

        return self._collect(predict_fold, table_index)

    def predict_from_confounders(self) -> Matrix:
        """Predict from the confounders alone, under a uniform class prior."""
        get_terms, get_rows = self.folds.get_terms, self.folds.split.held_out
        return self._collect(
            lambda fold, model: model.predict_from_confounders(get_terms(get_rows(fold)))
        )

    def get_outcome(self) -> Outcome:
        """Return the outcome on the scale of the predictions."""
        data, split = self.folds.data, self.folds.split
        assert data.outcome, "there is an outcome"
        if not split.whole.within:
            return data.outcome
        centres = np.array([model.centre for model in self.models])
        return centre_outcome(data.outcome, data.groups, centres[split.folds])

    def compute_p_value(self) -> float:
        """Test the predictions against the outcome, with the confounders removed from both."""
        return link_p_value([self._pair_with_outcome(k) for k in range(len(self.models))], (0, 1))

    def _pair_with_outcome(self, fold: int) -> HeldOut:
        """Return the best known contrast of the outcome, as predicted and as observed."""
        data, split, model = self.folds.data, self.folds.split, self.models[fold]
        lane, rows = split.lanes[lane_name(fold)], split.held_out(fold)
        information = model.find_slopes(np.ones(len(data.tables), bool))[1]
        contrast = np.linalg.eigh(information)[1][:, -1:].sum(axis=1, keepdims=True)
        coded = model.estimate_codes(self.adjusted[fold]), self.folds.code_fold(fold)
        is_tested = self.folds.usable[:, rows].any(axis=0)
        return HeldOut(
            scores=[values @ contrast for values in coded],
            rows=rows,
            covariates=lane.prepared(data, rows)[1],
            groups=split.units[rows],
            training=unit_rows(lane.covariates, split.units[lane.rows], lane.within),
            series=split.clock is not None,
            within=lane.within,
            present=np.array([is_tested, is_tested]),
        )

    def _collect(
        self, predict_fold: Callable[[int, OutcomeModel], Matrix], table_index: int | None = None
    ) -> Matrix:
        data, split = self.folds.data, self.folds.split
        predictions = np.full((len(data.samples), len(self.models[0].classes) or 1), np.nan)
        for fold, model in enumerate(self.models):
            predictions[split.held_out(fold)] = predict_fold(fold, model)
        present = data.present[:-1]
        predictions[~(present.any(axis=0) if table_index is None else present[table_index])] = (
            np.nan
        )
        return predictions
