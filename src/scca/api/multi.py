"""The estimator for any number of tables, with or without an outcome."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from sklearn.utils import ClassifierTags, RegressorTags, Tags
from sklearn.utils.metadata_routing import UNUSED
from sklearn.utils.validation import check_is_fitted

from scca.api.base import Estimator, in_given_order
from scca.api.searches import require_routing
from scca.arrays import Matrix, correlations
from scca.data.dataset import Dataset
from scca.data.outcome import read_outcome
from scca.evaluation.links import links
from scca.io.reader import frames
from scca.io.reader.records import cell_text
from scca.io.reader.roles import (
    as_dataset,
    as_metadata,
    as_sheet,
    get_class_labels,
    get_column_roles,
    outcome_roles,
)
from scca.messages.errors import InputError, quoted
from scca.model.model import Model
from scca.model.prediction import measure_predictions, predict_outcome
from scca.model.scoring import Scores
from scca.settings.analysis import FitSettings, MethodName, PrecisionName

_DEFAULT = FitSettings.model_construct()


class SparseMCCA(Estimator):
    """Sparse components that several tables share, and that may predict an outcome.

    Two tables without an outcome give just what `SparseCCA` gives. To scikit-learn it is a
    classifier, unless `outcome_kind`, `event_value` or the fitted outcome says otherwise.

    Args:
        n_components: The number of components; "auto" keeps them until one fails its test.
        method: The estimator. All but "auto" take exactly two tables and no outcome.
        max_rank: The most components that "auto" keeps.
        max_features: The most features that each table may use.
        features_per_component: The most features that one component may take from one table;
            "all" gives dense weights, on every usable feature.
        outcome_weight: What the outcome counts for, beside 1 for the other tables together.
        outcome_kind: "classes" or "number". "auto" takes strings, categoricals, and up to six
            whole numbers, for classes.
        event_value: The value of `event` that means that the event happened, such as 2 in R's
            coding. Every other known value is censored.
        class_prior: The prior of `predict_proba`: "training" (the class frequencies), "uniform",
            or a share for each class, as `{"case": 0.01, "control": 0.99}`.
        tables: The settings of single tables by name, as `{"mirna": {"transform": "logcpm"}}`.
        precision: The class of the precision estimates that steer the search.
        keep_extreme: Whether to fit and test on extreme samples too.
        within_groups: Whether to analyse only how each group's rows differ from its own mean.
        folds: The number of cross-validation folds.
        random_state: The seed that assigns the samples to folds.

    Attributes:
        weights_: For each table, (features, components) in the input's order and units. A column
            is 0 if the table takes no part in that component.
        level_weights_: For each table, the weights of its log level; 0 unless that is a feature.
        classes_: The labels of `y` in the order of `np.unique`, which `predict_proba` follows.
        n_components_: The number of components, which can be fewer than asked for, or 0.
        notes_: What was left out or done.

    Examples:
        >>> from scca import SparseMCCA
        >>> from scca.simulation import Design, simulate
        >>> drawn = simulate(Design(n=150, p=20, tables=3, outcome="classes"))
        >>> model = SparseMCCA(2).fit(drawn.tables, drawn.outcome)
        >>> model.weights_["z"].shape
        (20, 2)
        >>> model.predict_proba({"x": drawn.x[:5]}).shape
        (5, 3)
    """

    classes_: Any
    # With metadata routing, these reach every method that needs them.
    __metadata_request__fit: ClassVar = {
        "tables": UNUSED,
        "confounders": True,
        "linear": True,
        "event": True,
    }
    __metadata_request__transform: ClassVar = {"tables": UNUSED, "confounders": True}
    __metadata_request__predict: ClassVar = {"tables": UNUSED, "confounders": True}
    __metadata_request__predict_proba: ClassVar = {"tables": UNUSED, "confounders": True}
    # A routed `Pipeline` fails to score unless its last step declares `sample_weight`.
    __metadata_request__score: ClassVar = {
        "tables": UNUSED,
        "confounders": True,
        "event": True,
        "sample_weight": None,
    }

    def __init__(
        self,
        n_components: int | Literal["auto"] = _DEFAULT.rank,
        *,
        method: MethodName = _DEFAULT.method,
        max_rank: int = _DEFAULT.max_rank,
        max_features: int | None = _DEFAULT.max_features,
        features_per_component: int | Literal["all"] | None = _DEFAULT.features_per_component,
        outcome_weight: float | Literal["auto"] = _DEFAULT.outcome_weight,
        outcome_kind: Literal["auto", "classes", "number"] = "auto",
        event_value: str | float | bool | None = None,
        class_prior: Any = _DEFAULT.class_prior,
        tables: Mapping[str, Mapping[str, Any]] | None = None,
        precision: PrecisionName = _DEFAULT.precision,
        keep_extreme: bool = _DEFAULT.keep_extreme,
        within_groups: bool = _DEFAULT.within_groups,
        folds: int = _DEFAULT.folds,
        random_state: int | None = _DEFAULT.seed,
    ) -> None:
        self.n_components = n_components
        self.method = method
        self.max_rank = max_rank
        self.max_features = max_features
        self.features_per_component = features_per_component
        self.outcome_weight = outcome_weight
        self.outcome_kind = outcome_kind
        self.event_value = event_value
        self.class_prior = class_prior
        self.tables = tables
        self.precision = precision
        self.keep_extreme = keep_extreme
        self.within_groups = within_groups
        self.folds = folds
        self.random_state = random_state

    def fit(
        self,
        tables: Any,
        y: Any = None,
        confounders: Any = None,
        groups: Any = None,
        *,
        event: Any = None,
        time: Any = None,
        linear: str | Sequence[str] = (),
    ) -> Self:
        """Fit to the tables. Rows are matched by id if all have ids, and otherwise by position.

        Args:
            tables: One table, or tables by name. A sample lacks a table if it has no row there, or
                an empty one.
            y: The outcome: a class, a number or a time for each sample; missing if unknown.
            confounders: Columns to adjust the tables and the outcome for.
            groups: Each sample's subject or family.
            event: Makes `y` a time: 1, or `event_value`, where it ended in the event.
            time: Each sample's number or date, if the samples are a series.
            linear: The confounders that act as straight lines.
        """
        given = frames.named_tables(tables)
        require_routing(confounders)
        roles = {"confounders": confounders, "groups": groups, "time": time}
        self._fit(self.dataset(given, roles | outcome_roles(y, event), linear), given)
        self.model_ = attach_class_labels(self.model_, y)
        if predictor := self.model_.predictor:
            self._set_classes(get_class_labels(predictor.classes, y))
        return self

    def transform(
        self,
        tables: Any,
        confounders: Any = None,
        *,
        groups: Any = None,
        allow_missing: bool = False,
        rescale: bool = False,
    ) -> dict[str, Matrix]:
        """The scores of any of the model's tables, by name.

        The rows are the first table's samples, and then those that only later tables have. A
        table's scores are NaN for the samples that it lacks.
        """
        scored = self._score_tables(tables, confounders, groups, allow_missing, rescale)
        return {name: table_scores.values for name, table_scores in scored.items()}

    def _score_tables(
        self,
        tables: Any,
        confounders: Any,
        groups: Any = None,
        allow_missing: bool = False,
        rescale: bool = False,
    ) -> dict[str, Scores]:
        check_is_fitted(self)
        given = frames.named_tables(tables, list(self.model_.tables))
        if unknown := given.keys() - self.model_.tables.keys():
            raise InputError(
                f"The model has {quoted(self.model_.tables)}, and not {quoted(unknown)}."
            )
        samples, by_id = frames.all_samples([*given.values()])
        return self._scores(given, samples, by_id, confounders, groups, allow_missing, rescale)

    def predict(self, tables: Any, confounders: Any = None, **options: Any) -> Any:
        """For the rows of `transform`: the likeliest class, the number, or the risk."""
        values = self._predictions(tables, confounders, **options)
        return self.classes_[values.argmax(axis=1)] if hasattr(self, "classes_") else values[:, 0]

    def predict_proba(self, tables: Any, confounders: Any = None, **options: Any) -> Matrix:
        """The probability of each of `classes_`.

        The prior is the classes' training frequencies, unless `class_prior` says otherwise.
        """
        check_is_fitted(self)
        if not hasattr(self, "classes_"):
            raise InputError(
                "Only a model that was fitted to classes gives probabilities. If the numbers in y "
                'are labels, set outcome_kind="classes".'
            )
        return self._predictions(tables, confounders, **options)

    def score(
        self,
        tables: Any,
        y: Any = None,
        confounders: Any = None,
        *,
        event: Any = None,
        **options: Any,
    ) -> float:
        """The balanced accuracy, R² or C-index; without `y`, the tables' mean correlation.

        The accuracy is balanced under any `class_prior`.
        """
        if y is None:
            return _mean_correlation([*self.transform(tables, confounders, **options).values()])
        scored = self._score_tables(tables, confounders, **options)
        given = [*frames.named_tables(tables, list(self.model_.tables)).values()]
        samples, by_id = frames.all_samples(given)
        values, predictor = predict_outcome(self.model_, scored), self.model_.predictor
        assert predictor
        roles = outcome_roles(y, event) | {"groups": options.get("groups")}
        column_roles = get_column_roles(roles, given, predictor.kind, self.event_value)
        metadata = as_metadata(as_sheet(roles, samples, by_id, given), samples, column_roles)
        outcome = read_outcome(metadata, predictor.kind, predictor.classes)
        groups = metadata.group.codes if metadata.group else np.arange(len(samples))
        value = measure_predictions(self.model_, values, outcome, groups)[0, 0]
        return float(1 - value if predictor.classes else value)

    def dataset(
        self, tables: dict[str, Any], roles: dict[str, Any], linear: str | Sequence[str]
    ) -> Dataset:
        """The user's tables, matched with what is known of their samples."""
        if self.outcome_kind not in ("auto", "classes", "number"):
            raise InputError('"outcome_kind" should be "auto", "classes" or "number".')
        ordered = self.settings(*tables).ordered
        return as_dataset(tables, roles, linear, ordered, self.outcome_kind, self.event_value)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        # scikit-learn asks before the fit whether to stratify, and does so only if y is discrete.
        kind: str | None = self.outcome_kind if self.event_value is None else "time"
        if hasattr(self, "model_"):
            kind = self.model_.predictor.kind if self.model_.predictor else None
        if kind in ("auto", "classes"):
            tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        elif kind == "number":
            tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
        return tags

    def _as_settings(self, values: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
        own = values.pop("tables") or {}
        if unknown := own.keys() - set(names):
            raise InputError(f'"tables" has settings for {quoted(unknown)}, which was not given.')
        del values["outcome_kind"], values["event_value"]
        if isinstance(prior := values["class_prior"], Mapping | pd.Series):
            values["class_prior"] = {cell_text(label): share for label, share in prior.items()}
        return values | {"tables": {name: own.get(name, {}) for name in names}}

    def _get_outcome_settings(self) -> dict[str, Any]:
        value = self.event_value
        event_value = value.item() if isinstance(value, np.generic) else value
        return {"outcome_kind": self.outcome_kind, "event_value": event_value}

    def _adopt(self, model: Model) -> None:
        super()._adopt(model)
        self.weights_ = {name: in_given_order(fitted) for name, fitted in model.tables.items()}
        self.n_features_in_ = sum(map(len, self.weights_.values()))
        classes = model.predictor.classes if model.predictor else []
        self._set_classes(model.class_labels or classes)

    def _set_classes(self, labels: Sequence[Any], sort: bool = True) -> None:
        """Set `classes_` from `labels`, which are in the predictor's order; unset it if empty."""
        self._class_order = list(range(len(labels)))
        if sort:  # Numbers and strings do not compare, so numbers come first.
            self._class_order.sort(key=lambda k: (isinstance(labels[k], str), labels[k]))
        if labels:
            self.classes_ = pd.Index(labels, tupleize_cols=False).to_numpy()[self._class_order]
        elif hasattr(self, "classes_"):
            del self.classes_

    def _predictions(self, tables: Any, confounders: Any, **options: Any) -> Matrix:
        scored = self._score_tables(tables, confounders, **options)
        values = predict_outcome(self.model_, scored)
        if np.isnan(values).any():
            raise InputError("Some samples have no values in any table, and cannot be predicted.")
        return values[:, self._class_order] if hasattr(self, "classes_") else values


def attach_class_labels(model: Model, y: Any) -> Model:
    """Return `model` with the values that its classes have in `y`, if JSON can store them."""
    labels = get_class_labels(model.predictor.classes, y) if model.predictor else []
    if labels and all(isinstance(label, str | int | float) for label in labels):
        return replace(model, class_labels=labels)
    return model


def _mean_correlation(scores: list[Matrix]) -> float:
    """Over the components, and each two tables that take part."""
    found = []
    for first, second in links(range(len(scores))):
        rows = ~np.isnan(scores[first] + scores[second]).any(axis=1)
        a, b = scores[first][rows], scores[second][rows]
        found += [*correlations(a, b)[a.any(axis=0) & b.any(axis=0)]] if rows.any() else []
    return float(np.mean(found)) if found else 0.0
