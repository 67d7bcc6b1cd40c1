"""A lane's rows, and the preparation that is fitted on them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from scca.arrays import Indices, Mask, Matrix
from scca.arrays.prepared import Prepared
from scca.arrays.stored import Stored
from scca.data.dataset import Dataset
from scca.data.groups import centre_within, contrast_rows, contrasts
from scca.data.table import Table
from scca.lanes.lane import Lane
from scca.preparation.outcome import OutcomeRecipe, fit_outcome
from scca.preparation.recipe import Recipe, Rows, unfitted_recipe
from scca.preparation.transforms import Transform
from scca.settings.analysis import FitSettings

# One extreme row can mask a lesser one, which a second look finds.
LOOKS_FOR_EXTREMES = 2


@dataclass(frozen=True)
class TrainingSet:
    """A lane's rows, less the extreme ones, and each table's recipe.

    Attributes:
        covariates: all that any table was adjusted for, on these rows.
        apart: the rows that are extreme in every table, whether they were kept or not.
        within: whether rows are taken less their groups' means.
        measures: for each table, `Recipe.measure` of all samples.
        axis_recipes: by table index, what centres and adjusts a screened table's axis scores.
    """

    rows: Indices
    recipes: list[Recipe]
    covariates: Matrix
    apart: Indices
    within: bool
    measures: list[Matrix] = field(default_factory=list)
    outcome: OutcomeRecipe | None = None
    axis_recipes: dict[int, Recipe] = field(default_factory=dict)

    @property
    def usable(self) -> bool:
        """Whether every table has a varying feature in these rows, and the outcome varies."""
        varies = self.outcome is None or self.outcome.turn.size > 0
        return varies and all(recipe.scale.any() for recipe in self.recipes)

    @property
    def cells(self) -> int:
        """The size of its prepared tables."""
        return len(self.rows) * sum(len(recipe.scale) for recipe in self.recipes)

    def prepared(
        self, data: Dataset, rows: Indices, axis_scores: Mapping[int, Matrix] | None = None
    ) -> tuple[list[Prepared], Matrix]:
        """Any rows of the blocks, prepared, and all that any table was adjusted for.

        A table whose index is in `axis_scores` has those as further columns.
        """
        blocks, levels = [], []
        for side, (recipe, table) in enumerate(zip(self.recipes, data.tables, strict=True)):
            prepared, own = recipe.apply(self._rows(data, side, rows))
            if axis_scores and side in axis_scores:
                axis_rows = self._select_axis_rows(data, side, rows, axis_scores[side])
                prepared = prepared.append_columns(self.axis_recipes[side].apply(axis_rows)[0])
            blocks.append(prepared.zero_outside(table.present[rows]))
            levels.append(own)
        if self.outcome:
            blocks.append(Prepared.of(self.coded_outcome(data, rows)))
        return blocks, self._covariates(data, rows, levels)

    def coded_outcome(self, data: Dataset, rows: Indices) -> Matrix:
        """Any rows of the outcome, prepared."""
        assert self.outcome and data.outcome, "there is an outcome"
        return self.outcome.apply(
            data.outcome.take(rows), data.terms[rows], self._groups(data, rows)
        )

    def lane(self, data: Dataset, axis_scores: Mapping[int, Matrix] | None = None) -> Lane:
        """What a method is given. Centred rows mirror each other, so it gets their contrasts."""
        blocks, groups = self.prepared(data, self.rows, axis_scores)[0], data.groups[self.rows]
        present = data.present[:, self.rows]
        blocks = [b.scaled(own.mean() ** -0.5) for b, own in zip(blocks, present, strict=True)]
        if self.within:
            rest, centred = contrast_rows(groups), groups
            factor = np.sqrt(len(rest) / len(groups))
            blocks = [
                b.mapped(lambda t: factor * contrasts(t, centred)[0], len(rest)) for b in blocks
            ]
            groups, present = groups[rest], present[:, rest]
        tables = [table.held() for table in blocks[: len(self.recipes)]]
        outcome = blocks[-1].held() if self.outcome else None
        return Lane(tables, groups, outcome=outcome, present=[] if present.all() else [*present])

    def fit_axis_recipes(self, data: Dataset, axis_scores: Mapping[int, Matrix]) -> "TrainingSet":
        """Return a copy that centres and adjusts `axis_scores` on its rows, without scaling."""
        recipes = {}
        for index, scores in axis_scores.items():
            rows = self.rows[_having(data.tables[index], self.rows)]
            recipe = Recipe.unfitted(np.arange(scores.shape[1]), Transform("none"))
            recipe = recipe.refitted(self._select_axis_rows(data, index, rows, scores))[0]
            recipes[index] = replace(recipe, scale=np.ones(scores.shape[1]))
        return replace(self, axis_recipes=recipes)

    def only(self, features: Sequence[Indices]) -> "TrainingSet":
        """With some of each table's prepared features."""
        return replace(self, recipes=list(map(Recipe.only, self.recipes, features)))

    def refitted(self, data: Dataset, rows: Indices) -> tuple["TrainingSet", Mask]:
        """With the means, slopes and scales of other rows; and which are extreme in which table."""
        recipes, levels, extremes = [], [], np.zeros((len(self.recipes), len(rows)), bool)
        for side, (recipe, table) in enumerate(zip(self.recipes, data.tables, strict=True)):
            has = _having(table, rows)
            fitted, own, extremes[side, has] = recipe.refitted(self._rows(data, side, rows[has]))
            recipes.append(fitted)
            # A sample that lacks the table has a typical level.
            levels.append(np.zeros((len(rows), own.shape[1])))
            levels[-1][has] = own
        covariates, outcome = self._covariates(data, rows, levels), None
        if data.outcome:
            outcome = fit_outcome(
                data.outcome.take(rows), data.terms[rows], self._groups(data, rows)
            )
        return replace(
            self, rows=rows, recipes=recipes, covariates=covariates, outcome=outcome
        ), extremes

    def _rows(self, data: Dataset, side: int, rows: Indices) -> Rows:
        within, measures = self._groups(data, rows), self.measures[side][:, rows]
        return Rows(data.tables[side].values, rows, data.terms[rows], within, measures)

    def _select_axis_rows(self, data: Dataset, index: int, rows: Indices, scores: Matrix) -> Rows:
        levels = self.recipes[index].transform.covariates(self.measures[index][1, rows])
        terms = np.hstack([data.terms[rows], levels])
        return Rows(Stored.of(scores), rows, terms, self._groups(data, rows))

    def _groups(self, data: Dataset, rows: Indices) -> Indices | None:
        return data.groups[rows] if self.within else None

    def _covariates(self, data: Dataset, rows: Indices, levels: Sequence[Matrix]) -> Matrix:
        terms = data.terms[rows]
        return np.hstack(
            [centre_within(terms, data.groups[rows]) if self.within else terms, *levels]
        )


def fit_training_set(
    data: Dataset, rows: Indices, transforms: Sequence[Transform], settings: FitSettings
) -> TrainingSet:
    """Fit every table's recipe, again each time that extreme rows are left out."""
    apart, every = rows[:0], np.arange(len(data.samples))
    for look in range(LOOKS_FOR_EXTREMES + 1):
        recipes = [
            unfitted_recipe(
                table.values, rows[_having(table, rows)], own, settings.tables[table.name]
            )
            for table, own in zip(data.tables, transforms, strict=True)
        ]
        measures = [
            r.measure(table.values, every) for r, table in zip(recipes, data.tables, strict=True)
        ]
        unfitted = TrainingSet(
            rows, recipes, data.terms[rows], apart, settings.within_groups, measures
        )
        fitted, extremes = unfitted.refitted(data, rows)
        if look == LOOKS_FOR_EXTREMES or not extremes.any():
            break
        apart = np.union1d(apart, rows[extremes.all(axis=0)])
        if settings.keep_extreme:
            break
        rows = rows[~extremes.any(axis=0)]
    return replace(fitted, apart=apart)


def _having(table: Table, rows: Indices) -> Mask:
    """Which rows have the table. If none does all count, so that no feature is kept."""
    has = table.present[rows]
    return has if has.any() else ~has
