"""The scikit-learn estimator for two tables."""

from collections.abc import Sequence
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from scca.analysis import Analysis
from scca.api.base import Estimator, in_given_order
from scca.api.searches import is_cross_validated, require_routing
from scca.arrays import Matrix, correlations
from scca.data.dataset import Dataset
from scca.data.table import Table
from scca.io.reader import frames
from scca.io.reader.roles import as_dataset
from scca.messages.errors import InputError
from scca.model.model import Model
from scca.settings.analysis import FitSettings, MethodName, PrecisionName
from scca.settings.tables import Imputation, TableSettings, TransformName

_DEFAULT, _TABLE = FitSettings.model_construct(), TableSettings.model_construct()


class SparseCCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):
    """Sparse canonical correlation analysis of two tables, tuned on held-out rows.

    A scikit-learn transformer. Its arguments are the workflow's settings, with `n_components` for
    `rank` and `random_state` for `seed`.

    Args:
        n_components: The number of pairs; "auto" keeps pairs until one fails its test.
        method: "auto", "colar", "capit", "exhaustive", "pmd" or "classical".
        max_rank: The most pairs that "auto" keeps.
        max_features: The most features that each table may use.
        x_max_features: The same for X alone.
        y_max_features: The same for Y alone.
        features_per_component: The most features that one pair may take from one table;
            "all" gives dense weights, on every usable feature.
        precision: A class of precision matrices, or the two matrices themselves.
        ridge: For "classical": what is added to the diagonal of both correlation matrices.
        refit: For "capit": whether to end with classical CCA on the selected features.
        thirds: For "colar": whether each step gets its own third of the rows.
        node_budget: For "exhaustive": the most nodes that one search may visit.
        x_transform: "auto", "none", "log", "lognorm", "logcpm", "clr" or "rank".
        y_transform: The same for Y.
        x_min_prevalence: Features that are non-zero in a smaller share of the samples are dropped.
        y_min_prevalence: The same for Y.
        x_impute: What fills a gap: "mean", or "floor" for values below detection.
        y_impute: The same for Y.
        keep_extreme: Whether to fit and test on extreme samples too.
        within_groups: Whether to analyse only how each group's rows differ from its own mean.
        folds: The number of cross-validation folds.
        random_state: The seed that assigns the samples to folds.

    Attributes:
        x_weights_: Of shape (features, pairs), in the input's order and units.
        y_weights_: The same for Y.
        level_weights_: For each table, the weights of its log level; 0 unless that is a feature.
        n_components_: The number of pairs, which can be fewer than asked for, or 0.
        converged_: Whether every solver converged; for "exhaustive", whether it is certified.
        notes_: What was left out or done, and what the solvers reported.

    Examples:
        >>> from scca import SparseCCA
        >>> from scca.simulation import Design, simulate
        >>> drawn = simulate(Design(n=300, p=50))
        >>> model = SparseCCA().fit(drawn.x, drawn.y)
        >>> model.x_weights_.shape
        (50, 2)
        >>> x_scores, y_scores = model.transform(drawn.x, drawn.y)
    """

    _needs_every_table = True
    # A model that was adjusted cannot score without its confounders, so they go everywhere.
    __metadata_request__fit: ClassVar = {"confounders": True, "linear": True}
    __metadata_request__transform: ClassVar = {"confounders": True, "groups": False}
    # A routed `Pipeline` fails to score unless its last step has heard of `sample_weight`.
    __metadata_request__score: ClassVar = {
        "confounders": True,
        "groups": False,
        "sample_weight": None,
    }

    def __init__(
        self,
        n_components: int | Literal["auto"] = _DEFAULT.rank,
        *,
        method: MethodName = _DEFAULT.method,
        max_rank: int = _DEFAULT.max_rank,
        max_features: int | None = _DEFAULT.max_features,
        x_max_features: int | None = _TABLE.max_features,
        y_max_features: int | None = _TABLE.max_features,
        features_per_component: int | Literal["all"] | None = _DEFAULT.features_per_component,
        precision: PrecisionName | tuple[Matrix, Matrix] = _DEFAULT.precision,
        ridge: float = _DEFAULT.ridge,
        refit: bool = _DEFAULT.refit,
        thirds: bool = _DEFAULT.thirds,
        node_budget: int = _DEFAULT.node_budget,
        x_transform: TransformName = _TABLE.transform,
        y_transform: TransformName = _TABLE.transform,
        x_min_prevalence: float | None = _TABLE.min_prevalence,
        y_min_prevalence: float | None = _TABLE.min_prevalence,
        x_impute: Imputation = _TABLE.impute,
        y_impute: Imputation = _TABLE.impute,
        keep_extreme: bool = _DEFAULT.keep_extreme,
        within_groups: bool = _DEFAULT.within_groups,
        folds: int = _DEFAULT.folds,
        random_state: int | None = _DEFAULT.seed,
    ) -> None:
        self.n_components = n_components
        self.method = method
        self.max_rank = max_rank
        self.max_features = max_features
        self.x_max_features = x_max_features
        self.y_max_features = y_max_features
        self.features_per_component = features_per_component
        self.precision = precision
        self.ridge = ridge
        self.refit = refit
        self.thirds = thirds
        self.node_budget = node_budget
        self.x_transform = x_transform
        self.y_transform = y_transform
        self.x_min_prevalence = x_min_prevalence
        self.y_min_prevalence = y_min_prevalence
        self.x_impute = x_impute
        self.y_impute = y_impute
        self.keep_extreme = keep_extreme
        self.within_groups = within_groups
        self.folds = folds
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: Any = None,
        confounders: Any = None,
        groups: Any = None,
        *,
        Y: Any = None,
        time: Any = None,
        linear: str | Sequence[str] = (),
    ) -> Self:
        """Fit to two tables. Rows are matched by id if both have ids, and otherwise by position.

        Args:
            X: The first table, samples by features: a DataFrame, an array, a sparse matrix or an
                AnnData.
            y: The second table.
            confounders: Columns to adjust both tables for.
            groups: Each sample's subject or family.
            Y: Another spelling of `y`.
            time: Each sample's number or date, if the samples are a series.
            linear: The confounders that act as straight lines.
        """
        tables = frames.two_tables(X, frames.either(y, Y))
        require_routing(confounders)
        roles = {"confounders": confounders, "groups": groups, "time": time}
        self._fit(as_dataset(tables, roles, linear, self.settings().ordered), tables)
        validate_data(self, frames.for_scikit_learn(tables["x"]), skip_check_array=True)
        return self

    def transform(
        self,
        X: Any,
        y: Any = None,
        confounders: Any = None,
        *,
        Y: Any = None,
        groups: Any = None,
        allow_missing: bool = False,
        rescale: bool = False,
    ) -> Matrix | tuple[Matrix, ...]:
        """The scores of X, or of both tables, with rows in X's order.

        Args:
            X: New samples of the first table.
            y: The same samples of the second.
            confounders: Theirs, if the model was adjusted for any.
            Y: Another spelling of `y`.
            groups: Theirs, if the model was fitted `within_groups`.
            allow_missing: Whether to go on without features that the model needs.
            rescale: Whether to standardise the new tables on their own samples.
        """
        check_is_fitted(self)
        second = frames.either(y, Y)
        given = (
            [frames.checked(X, "X")] if second is None else [*frames.two_tables(X, second).values()]
        )
        by_id = all(map(frames.has_ids, given)) and given[0].index.is_unique
        tables = dict(zip(self.model_.tables, given, strict=False))
        samples = frames.sample_names(given[0], by_id)
        scored = self._scores(tables, samples, by_id, confounders, groups, allow_missing, rescale)
        scores = [table_scores.values for table_scores in scored.values()]
        return scores[0] if second is None else tuple(scores)

    def fit_transform(
        self,
        X: Any,
        y: Any = None,
        confounders: Any = None,
        groups: Any = None,
        *,
        Y: Any = None,
        **metadata: Any,
    ) -> Any:
        """Fit, and return the scores of X alone, as a step of a `Pipeline` must."""
        self.fit(X, frames.either(y, Y), confounders, groups, **metadata)
        return self.transform(X, confounders=confounders, groups=groups)

    def score(
        self, X: Any, y: Any = None, confounders: Any = None, *, Y: Any = None, groups: Any = None
    ) -> float:
        """The mean correlation of the pairs on these samples; 0 if there is no pair."""
        try:
            scores = self.transform(
                X, frames.checked(frames.either(y, Y), "y"), confounders, groups=groups
            )
        except InputError as error:
            if not is_cross_validated():
                raise
            # scikit-learn turns an exception into NaN, and then picks the first candidate. A score
            # that is no number does stop it, and is quoted in its error.
            return error  # type: ignore[return-value]
        scored = ~np.isnan(np.hstack([*scores])).any(axis=1)
        total = correlations(*(values[scored] for values in scores)).sum()
        return float(total / max(self.n_components_, 1))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        tags.target_tags.required = tags.target_tags.multi_output = True
        return tags

    def analysis(self, data: Dataset, tables: dict[str, Any], assessed: bool) -> Analysis:
        """The analysis of `data`, which was made from the user's `tables`."""
        known = []
        if not isinstance(self.precision, str):
            known = list(map(_known, self.precision, tables.values(), data.tables))
        return Analysis.start(data, self.settings(), assessed, known)

    def _as_settings(self, values: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
        if isinstance(self.precision, tuple | list) and len(self.precision) == 2:
            # Any named class stands in for the matrices, so that a method without one refuses them.
            values["precision"] = "auto" if self.method in ("auto", "capit") else "graphical"
        return values | {"names": names or None}

    def _adopt(self, model: Model) -> None:
        super()._adopt(model)
        self.x_weights_, self.y_weights_ = map(in_given_order, model.tables.values())


def _known(precision: Any, given: Any, table: Table) -> Matrix:
    """A precision matrix in the order of the columns that were given, put in the table's order."""
    matrix, columns = check_array(precision, input_name="precision"), frames.column_names(given)
    if matrix.shape != (len(columns), len(columns)):
        raise InputError(
            f"A precision matrix has shape {matrix.shape}, and its table {len(columns)} features."
        )
    order = pd.Index(columns).get_indexer(table.features)
    return matrix[np.ix_(order, order)]
