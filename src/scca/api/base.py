"""What the estimators share: their settings, their fit, and the scoring of new tables."""

import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from scca.analysis import Analysis
from scca.arrays import Matrix
from scca.data.dataset import Dataset
from scca.data.names import key, made_distinct, positions, title
from scca.io.model_file import write_model
from scca.io.reader import frames
from scca.io.reader.alignment import aligned
from scca.io.reader.roles import as_metadata, as_sheet, get_column_roles
from scca.messages.errors import InputError
from scca.model.model import Model, TableModel
from scca.model.scoring import Scores, on_samples, score
from scca.results.final_model import make_model
from scca.results.preparation_notes import preparation_notes
from scca.settings.analysis import FitSettings

# The estimators follow scikit-learn's names for these two settings.
SETTING_OF = {"n_components": "rank", "random_state": "seed"}


class Estimator(BaseEstimator):
    """A scikit-learn estimator whose arguments are `FitSettings`."""

    n_components: Any
    _needs_every_table = False

    def save(self, path: str | Path) -> None:
        """Write a model.h5 that `scca.load` and `scca apply` can use."""
        check_is_fitted(self)
        settings = self.settings(*self.model_.tables).flat() | self._get_outcome_settings()
        write_model(path, self.model_, settings)

    def settings(self, *names: str) -> FitSettings:
        """The arguments, checked, as the workflow's settings for tables of these names."""
        values = {SETTING_OF.get(name, name): value for name, value in self.get_params().items()}
        if values["seed"] is None:
            del values["seed"]
        values = {k: v.item() if isinstance(v, np.generic) else v for k, v in values.items()}
        return FitSettings.parse(self._as_settings(values, names))

    def analysis(self, data: Dataset, tables: dict[str, Any], assessed: bool) -> Analysis:
        """The analysis of `data`, which was made from the user's `tables`."""
        return Analysis.start(data, self.settings(*tables), assessed)

    def _as_settings(self, values: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
        raise NotImplementedError

    def _get_outcome_settings(self) -> dict[str, Any]:
        """Return the arguments that are stored with a model and are not `FitSettings`."""
        return {}

    def _adopt(self, model: Model) -> None:
        self.model_ = model
        self.level_weights_ = {name: table.level_weights for name, table in model.tables.items()}
        self.n_components_ = self._n_features_out = model.n_components

    def _fit(self, data: Dataset, tables: dict[str, Any]) -> None:
        selection = self.analysis(data, tables, assessed=self.n_components == "auto").fit()
        model = make_model(selection)
        in_order = {
            name: replace(fitted, columns=frames.column_names(tables[name]))
            for name, fitted in model.tables.items()
        }
        self._adopt(replace(model, tables=in_order))
        self.converged_ = not selection.unconverged
        notes = [*data.notes, *preparation_notes(data, selection.split, selection.settings)]
        notes += model.describe_rare_classes()
        self.notes_ = [*map(str, notes), *selection.remarks]
        surprises = [str(note) for note in data.notes if note.kind == "left out"]
        if not self.converged_ or self.n_components not in ("auto", self.n_components_):
            surprises.append(" ".join(selection.remarks))
        for message in surprises:
            warnings.warn(message, stacklevel=3)

    def _scores(
        self,
        tables: dict[str, Any],
        samples: list[str],
        by_id: bool,
        confounders: Any,
        groups: Any,
        allow_missing: bool,
        rescale: bool,
    ) -> dict[str, Scores]:
        """Each table's scores for the `samples`; NaN for those that it lacks."""
        model, scores = self.model_, {}
        roles, given = {"confounders": confounders, "groups": groups}, [*tables.values()]
        adjusting = [] if confounders is None else [c.name for c in model.confounders]
        column_roles = replace(get_column_roles(roles, given), fitted_confounders=adjusting)
        metadata = as_metadata(as_sheet(roles, samples, by_id, given), samples, column_roles)
        for name, value in tables.items():
            fitted = model.tables[name]
            frames.check_repeated_names(title(name), value, made_distinct(fitted.columns or []))
            named = frames.with_columns(title(name), value, _columns(fitted, value))
            raw = frames.as_table(title(name), named, None if by_id else samples)
            where = positions(raw.samples)
            rows = np.array([where.get(key(sample), -1) for sample in samples])
            if self._needs_every_table and (rows < 0).any():
                raise InputError(f"{raw.name} has no numbers for some samples of X.")
            has = np.flatnonzero(rows >= 0)
            table, notes = aligned(fitted, raw, rows[has], allow_missing)
            scored = score(
                model, name, table, [samples[k] for k in has], metadata.take(has), rescale
            )
            for note in notes + scored.notes:
                warnings.warn(str(note), stacklevel=3)
            scores[name] = on_samples(scored, has, len(samples))
        return scores


def in_given_order(fitted: TableModel) -> Matrix:
    """A table's weights, in the order and the units in which Python was given its features."""
    # Files of format 2 can repeat a name in `columns`.
    return fitted.raw_weights_of(made_distinct(fitted.columns or fitted.features))


def _columns(fitted: TableModel, table: Any) -> list[str]:
    """The features that the columns of a table without names stand for."""
    numbered = fitted.features == [str(k) for k in range(len(fitted.features))]
    if not (fitted.columns or numbered or frames.has_names(table)):
        raise InputError(
            "This model does not know the order of its tables' columns. Give it DataFrames."
        )
    return fitted.columns or fitted.features
