"""Fit the outcome's regressions in each training fold, and tune them on the held-out folds."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from scca.arrays import Indices, Mask, Matrix, Vector, safe_ratio
from scca.arrays.prepared import EVERY
from scca.arrays.stored import spaced
from scca.data.dataset import Dataset
from scca.data.disclosure import MIN_CELL_SIZE
from scca.data.groups import centre_within
from scca.data.outcome import Outcome
from scca.evaluation.class_prior import resolve_class_prior
from scca.evaluation.outcome_model import OutcomeModel, TableWeights, fit_score_model
from scca.evaluation.outcome_paths import fit_baseline_paths, fit_paths, make_l1_grid
from scca.lanes.split import Split, folds_left_out, lane_name
from scca.lanes.training import TrainingSet
from scca.machine.threads import map_lanes
from scca.preparation.outcome import OutcomeRecipe, fit_outcome
from scca.settings.class_prior import ClassPrior

if TYPE_CHECKING:
    from scca.evaluation.selection import Selection

# The most rows of a fold that tune and calibrate a model.
MAX_VALIDATION_ROWS = 2500


@dataclass(frozen=True)
class Validation:
    """The candidates' predictions on held-out rows, in the outcome's own columns.

    Attributes:
        scores: (table, joint or single, candidate, row, column); 0 where a row lacks the table.
        targets: the outcome, less its training mean and its confounders' effect.
    """

    rows: Indices
    scores: Matrix
    targets: Matrix


@dataclass(frozen=True)
class FoldFit:
    """One training fold's `fit_paths`, and their validation on each fold that it left out."""

    recipe: OutcomeRecipe
    paths: list[Matrix]
    feature_effects: list[Matrix]
    validations: dict[int, Validation]


@dataclass(frozen=True)
class OutcomeFolds:
    """The predictors of one analysis. A training fold is fitted when it is first needed.

    If `is_baseline`, the only candidates are ridge regressions on the joined tables.
    """

    data: Dataset
    split: Split
    caps: Sequence[int | None]
    class_prior: ClassPrior
    is_baseline: bool = False
    _fits: dict[str, FoldFit] = field(default_factory=dict, init=False)

    @classmethod
    def from_selection(cls, selection: "Selection") -> "OutcomeFolds":
        """Use the data, the folds and the settings of `selection`."""
        settings = selection.settings
        return cls(selection.data, selection.split, settings.caps, settings.class_prior)

    @cached_property
    def usable(self) -> Mask:
        """Which samples' outcome may train which table, of shape (tables, samples).

        A class of under `MIN_CELL_SIZE` samples in a table may not: the weights would be its mean.
        """
        outcome = self._given_outcome
        usable = self.data.present[:-1] & outcome.known
        if outcome.kind == "classes":
            labels, fitted_rows = np.nan_to_num(outcome.values).astype(int), self.split.whole.rows
            for rows in usable:
                counts = np.bincount(labels[fitted_rows], rows[fitted_rows], len(outcome.classes))
                rows &= counts[labels] >= MIN_CELL_SIZE
        return usable

    @cached_property
    def final_model(self) -> OutcomeModel:
        """The predictor of all samples."""
        return self.fit_model()

    def fit_model(self, *outer_folds: int) -> OutcomeModel:
        """Fit, tune and calibrate the predictor without `outer_folds`."""
        name = lane_name(*outer_folds)
        inner = {
            fold: lane_name(fold, *outer_folds)
            for fold in range(self.split.count)
            if fold not in outer_folds
        }
        self._fit_folds([name, *inner.values()])
        fit, turn = self._fits[name], self._fits[name].recipe.turn
        parts = [self._fits[inner[fold]].validations[fold] for fold in inner]
        rows = np.concatenate([part.rows for part in parts])
        coded = np.vstack([part.targets for part in parts]) @ turn
        candidates = np.concatenate([part.scores for part in parts], axis=3) @ turn

        joint_index, joint_factor = _choose_candidate(candidates[:, 0].sum(axis=0), coded)
        tables, scores = [], []
        for index, (path, table_scores) in enumerate(zip(fit.paths, candidates, strict=True)):
            single_index, single_factor = _choose_candidate(table_scores[1], coded)
            weights, chosen_scores = (
                np.hstack(
                    [joint_factor * values[0, joint_index], single_factor * values[1, single_index]]
                )
                for values in (path, table_scores)
            )
            features = self.split.lanes[name].recipes[index].prepared_features
            tables.append(TableWeights(features, weights, fit.feature_effects[index]))
            scores.append(np.where(self.usable[index, rows, None], chosen_scores, np.nan))
        model = self._build_model(name, tables, scores, coded).calibrate_restoration(len(rows))
        if model.kind != "classes" or not coded.size:
            return model
        restored = self._restore_scores(model, scores, rows)
        return model.calibrate_confidence(restored, self._outcome.values[rows].astype(int))

    def score_fold(self, model: OutcomeModel, fold: int) -> tuple[Matrix, Matrix]:
        """Return the scores of `fold` under `fit_model(fold)`: restored, and fully adjusted."""
        rows = self.split.held_out(fold)
        blocks = self.split.lanes[lane_name(fold)].prepared(self.data, rows)[0]
        scores = [
            np.where(table.present[rows, None], block.times(weights.weights), np.nan)
            for table, block, weights in zip(self.data.tables, blocks, model.tables, strict=False)
        ]
        return self._restore_scores(model, scores, rows), np.hstack(scores) - model.intercepts

    def code_fold(self, fold: int) -> Matrix:
        """Return the coded outcome of `fold`, less its confounders' effect in training."""
        return self._code_outcome(self._fits[lane_name(fold)].recipe, self.split.held_out(fold))

    def get_terms(self, rows: Indices) -> Matrix:
        """Return the confounders' terms of `rows`, as the recipes see them."""
        terms, groups = self.data.terms[rows], self._get_groups(rows)
        return terms if groups is None else centre_within(terms, groups)

    @property
    def _given_outcome(self) -> Outcome:
        assert self.data.outcome, "there is an outcome"
        return self.data.outcome

    @cached_property
    def _outcome(self) -> Outcome:
        """The outcome, unknown for the samples that may train no table."""
        outcome, known = self._given_outcome, self.usable.any(axis=0)
        return replace(
            outcome, values=np.where(known, outcome.values, np.nan), events=outcome.events & known
        )

    def _get_groups(self, rows: Indices) -> Indices | None:
        return self.data.groups[rows] if self.split.whole.within else None

    def _code_outcome(self, recipe: OutcomeRecipe, rows: Indices) -> Matrix:
        return recipe.apply(self._outcome.take(rows), self.data.terms[rows], self._get_groups(rows))

    def _restore_scores(
        self, model: OutcomeModel, scores: Sequence[Matrix], rows: Indices
    ) -> Matrix:
        terms = self.get_terms(rows)
        return np.hstack([model.restore_scores(k, part, terms) for k, part in enumerate(scores)])

    def _fit_folds(self, names: Sequence[str]) -> None:
        if pending := [name for name in names if name not in self._fits]:
            cells = max(self.split.lanes[name].cells for name in pending)
            self._fits.update(zip(pending, map_lanes(self._fit_fold, pending, cells), strict=True))

    def _fit_fold(self, name: str) -> FoldFit:
        lane = self.split.lanes[name]
        recipe = fit_outcome(
            self._outcome.take(lane.rows), self.data.terms[lane.rows], self._get_groups(lane.rows)
        )
        known = self._outcome.known[lane.rows]
        coded, present = (
            self._code_outcome(recipe, lane.rows)[known],
            self.usable[:, lane.rows[known]],
        )
        tables = self._read_tables(lane, lane.rows, known)
        for table, rows in zip(tables, present, strict=True):
            if rows.any() and not (rows.all() and known.all()):
                table[rows] -= table[rows].mean(axis=0)
        if self.is_baseline:
            paths = fit_baseline_paths(tables, coded)
        else:
            l1 = make_l1_grid(self._given_outcome.known.sum())
            paths = fit_paths(tables, present, coded, l1, self.caps)
        feature_effects = [
            _regress_features(table, coded, rows)
            for table, rows in zip(tables, present, strict=True)
        ]
        validations = {
            fold: self._validate_paths(lane, recipe, paths, fold) for fold in folds_left_out(name)
        }
        return FoldFit(recipe, paths, feature_effects, validations)

    def _read_tables(self, lane: TrainingSet, rows: Indices, selected: Mask) -> list[Matrix]:
        """Prepare `rows`, and return the `selected` ones, with 0 where a table is not usable."""
        tables = []
        for block, usable in zip(lane.prepared(self.data, rows)[0], self.usable, strict=False):
            values = np.asarray(block.columns(EVERY), float)
            tables.append(values if selected.all() else values[selected])
            tables[-1][~usable[rows[selected]]] = 0
        return tables

    def _validate_paths(
        self, lane: TrainingSet, recipe: OutcomeRecipe, paths: Sequence[Matrix], fold: int
    ) -> Validation:
        rows = self.split.held_out(fold)
        if not lane.within:
            rows = rows[self._outcome.known[rows]]
            # Sorting first gives a rare class its share of the subsample.
            rows = rows[np.argsort(self._outcome.values[rows], kind="stable")]
            rows = rows[spaced(len(rows), MAX_VALIDATION_ROWS)]
        known = self._outcome.known[rows]
        # Each training fold whitens the outcome in its own way, so the folds are compared undone.
        inverse = np.linalg.pinv(recipe.turn)
        tables = self._read_tables(lane, rows, known)
        scores = np.array([table @ path for table, path in zip(tables, paths, strict=True)])
        targets = self._code_outcome(recipe, rows)[known]
        return Validation(rows[known], scores @ inverse, targets @ inverse)

    def _build_model(
        self, name: str, tables: list[TableWeights], scores: Sequence[Matrix], coded: Matrix
    ) -> OutcomeModel:
        recipe, rows = self._fits[name].recipe, self.split.lanes[name].rows
        outcome, turn = self._outcome.take(rows), recipe.turn
        values, terms = outcome.values[outcome.known], self.get_terms(rows)[outcome.known]
        slopes = recipe.slopes @ turn
        term_mean = terms.sum(axis=0) / max(len(terms), 1)
        explained = (terms - term_mean) @ slopes
        prior: Vector = np.empty(0)
        codes, centre, scale = np.empty((0, turn.shape[1])), 0.0, 0.0
        if outcome.kind == "classes":
            counts = np.bincount(values.astype(int), minlength=len(outcome.classes))
            codes = (np.eye(len(counts)) - counts / max(len(values), 1)) @ turn
            codes[counts == 0] = np.nan
            given = self._given_outcome.take(rows)
            counts = np.bincount(given.values[given.known].astype(int), minlength=len(counts))
            prior = resolve_class_prior(self.class_prior, outcome.classes, counts)
        elif outcome.kind == "number":
            centre, scale = values.sum() / max(len(values), 1), np.linalg.pinv(turn).sum()
        else:
            scale = np.sign(turn).sum()
        return OutcomeModel(
            outcome.name,
            outcome.kind,
            outcome.classes,
            tables,
            *fit_score_model(scores, coded),
            codes=codes,
            covariance=np.eye(turn.shape[1]) + explained.T @ explained / max(len(terms), 1),
            confounder_intercepts=-term_mean @ slopes,
            confounder_slopes=slopes,
            centre=float(centre),
            scale=float(scale),
            prior=prior,
        )


def _choose_candidate(predictions: Matrix, coded: Matrix) -> tuple[int, float]:
    """Return the candidate of least squared error after a rescaling, and its factor (≥ 0)."""
    products = (predictions * coded).sum(axis=(1, 2)).clip(0)
    factors = safe_ratio(products, (predictions**2).sum(axis=(1, 2)))
    best = int((factors * products).argmax())
    return best, float(factors[best])


def _regress_features(table: Matrix, coded: Matrix, rows: Mask) -> Matrix:
    """Return the slopes on `coded` of a table that is centred on `rows`, and 0 elsewhere."""
    centred = coded[rows] - coded[rows].sum(axis=0) / max(rows.sum(), 1)
    return np.linalg.pinv(centred.T @ centred, 1e-8, hermitian=True) @ (coded.T @ table)
