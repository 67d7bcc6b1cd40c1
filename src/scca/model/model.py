"""A fitted model: all that is needed to score new samples."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from scca.arrays import Indices, Matrix, Vector, union
from scca.data.confounders import Confounder
from scca.evaluation.outcome_model import OutcomeModel
from scca.evaluation.predictor import Predictor
from scca.messages.notes import Note
from scca.preparation.recipe import Recipe
from scca.preparation.transforms import COMPOSITIONAL, LEVEL_FEATURE


@dataclass(frozen=True)
class TableModel:
    """One table's features, their preparation, and the weights of those that it keeps.

    `prints` recognise its training rows. `columns` has the features in the order in which Python
    was given them. `predicting` indexes the prepared features that the model's predictor weighs.
    """

    features: list[str]
    recipe: Recipe
    kept_weights: Matrix
    prints: Indices | None = None
    columns: list[str] | None = None
    predicting: Indices | None = None

    @property
    def names(self) -> list[str]:
        """The features, and then the level if it is offered as one."""
        return self.features + [LEVEL_FEATURE] * (self.recipe.transform.level == "feature")

    @property
    def positions(self) -> Indices:
        """Where the prepared features stand among `names`."""
        return self.recipe.positions(len(self.features))

    @property
    def weights(self) -> Matrix:
        """The weights of the standardised features, 0 for those that are not used."""
        return self.spread(self.kept_weights)

    def raw_weights_of(self, names: Sequence[str]) -> Matrix:
        """The named features' weights in their own units, after any transform; 0 if unknown."""
        weights = self.spread(self.recipe.in_raw_units(self.kept_weights))
        where = {name: position for position, name in enumerate(self.features)}
        return np.pad(weights, ((0, 1), (0, 0)))[[where.get(name, -1) for name in names]]

    @property
    def level_weights(self) -> Vector:
        """The weights of each sample's log level, which are 0 unless it is offered as a feature."""
        return self.recipe.in_raw_units(self.kept_weights)[len(self.recipe.kept) :].sum(axis=0)

    @property
    def used(self) -> Indices:
        """The features with a weight."""
        return self.positions[self.kept_weights.any(axis=1)]

    @property
    def weighted(self) -> Indices:
        """The indices of the prepared features that a component or the predictor weighs."""
        indices = np.flatnonzero(self.kept_weights.any(axis=1))
        return indices if self.predicting is None else union(indices, self.predicting)

    @property
    def needed(self) -> Indices:
        """The features that a score or a prediction depends on, with all that divide a row."""
        if len(self.weighted) and self.recipe.transform.name in COMPOSITIONAL:
            return self.recipe.kept
        return self.positions[self.weighted]

    def spread(self, values: Matrix, fill: float = 0.0) -> Matrix:
        """From a row for each prepared feature to a row for each of `names`."""
        spread = np.full((len(self.names), *values.shape[1:]), fill)
        spread[self.positions] = values
        return spread


@dataclass(frozen=True)
class Model:
    """Each table's model by its name. `within` marks one of differences within groups."""

    tables: dict[str, TableModel]
    confounders: list[Confounder]
    within: bool = False
    predictor: OutcomeModel | Predictor | None = None
    # The values that `predictor.classes` had in Python; None if they were read from a file.
    class_labels: list[str | int | float | bool] | None = None

    def __post_init__(self) -> None:
        # New tables are aligned to a `TableModel` alone, which must know all that it needs.
        if isinstance(self.predictor, OutcomeModel):
            pairs = zip(self.tables.items(), self.predictor.tables, strict=True)
            tables = {name: replace(table, predicting=part.used) for (name, table), part in pairs}
            object.__setattr__(self, "tables", tables)

    @property
    def is_pair(self) -> bool:
        """Whether it is of just two tables, with no outcome."""
        return len(self.tables) == 2 and self.predictor is None

    @property
    def n_components(self) -> int:
        """The number of pairs."""
        return next(iter(self.tables.values())).kept_weights.shape[1]

    def describe_rare_classes(self) -> list[Note]:
        """Return a note that names the classes which were too rare to learn, if there are any."""
        predictor = self.predictor
        return predictor.describe_rare_classes() if isinstance(predictor, OutcomeModel) else []
