"""Test each feature of a table against the components' held-out scores and against the outcome."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scca.arrays import Indices, Mask, Matrix, Vector, benjamini_hochberg, safe_ratio
from scca.arrays.prepared import Prepared
from scca.arrays.stored import cells, spaced
from scca.data.groups import group_means, renumbered
from scca.evaluation.discoveries import Composition, feature_tests, q_values, stretches
from scca.evaluation.selection import Selection
from scca.lanes.series import lagged
from scca.machine.limits import MIN_SAMPLES
from scca.machine.threads import map_tiles
from scca.preparation.transforms import COMPOSITIONAL

# The most rows from which the features' prevalences are estimated.
MAX_PREVALENCE_ROWS = 1000


@dataclass(frozen=True)
class OutcomeTests:
    """Each prepared feature's correlation with the outcome, and its two-sided p-value.

    For classes, the correlation is with membership of the class `class_indices`.
    """

    correlations: Vector
    p_values: Vector
    class_indices: Indices


@dataclass(frozen=True)
class FeatureTester:
    """Tests the features of `table`, which is table `table_index` prepared on all samples."""

    selection: Selection
    table_index: int
    table: Prepared
    covariates: Matrix

    def test_components(self, held_out: Matrix) -> tuple[Matrix, Matrix]:
        """Return correlations and q-values, given the blocks' `held_out` scores of kept components.

        A component that follows the outcome has two scores to move with: the mean of its other
        tables', and the outcome's. A feature's two p-values are joined by Simes's rule.
        """
        selection, component_count = self.selection, held_out.shape[2]
        data, split, members = selection.data, selection.split, selection.members
        # Each fold's scores have their own lane's centre.
        covariates = np.hstack([self.covariates, np.eye(split.count)[split.folds]])
        partners = find_partners(selection, self.table_index)
        scores = average_partner_scores(held_out, partners, data.present)
        has_partner = data.present[partners.any(axis=1)].sum(axis=0) > 0
        correlations, p_values = self._test_scores(scores, covariates, has_partner)
        if data.outcome and (has_both := members[-1, :component_count] & ~partners[-1]).any():
            outcome_correlations, outcome_p_values = self._test_scores(
                held_out[-1] * members[-1, :component_count], covariates, data.outcome.known
            )
            is_stronger = has_both & (outcome_p_values < p_values)
            correlations = np.where(is_stronger, outcome_correlations, correlations)
            both = p_values, outcome_p_values
            joint_p_values = np.fmin(2 * np.fmin(*both), np.fmax(*both))
            p_values = np.where(has_both, joint_p_values, p_values)
        q = q_values(p_values, selection.p_values[:component_count])
        return correlations, np.where(np.isnan(p_values), np.nan, q)

    def test_outcome(self) -> OutcomeTests:
        """Test each feature alone against the outcome, or against each class and the rest."""
        data, split = self.selection.data, self.selection.split
        outcome, covariates = data.outcome, self.covariates
        assert outcome, "data has an outcome"
        # Of two classes, the first adds nothing to the second.
        first_class = int(len(outcome.classes) == 2)
        targets = self._code_outcome()[:, first_class:]
        if split.clock:  # Two unrelated series drift together, but their innovations do not.
            past = lagged(group_means(targets, split.units))[renumbered(split.units)]
            covariates = np.hstack([covariates, np.eye(split.count)[split.folds], past])
        elif not split.whole.within:
            covariates = np.column_stack([covariates, np.ones(len(covariates))])
        correlations, p_values = self._test_scores(targets, covariates, outcome.known, False)
        strongest = np.abs(correlations).argmax(axis=1)
        return OutcomeTests(
            correlations=correlations[np.arange(len(strongest)), strongest],
            # The smallest of a feature's q-values over the classes is Simes's p-value.
            p_values=benjamini_hochberg(p_values.T).min(axis=0),
            class_indices=first_class + strongest,
        )

    def _code_outcome(self) -> Matrix:
        """Return the outcome's number, martingale residual or class indicators; 0 if unknown."""
        data, whole = self.selection.data, self.selection.split.whole
        assert whole.outcome, "data has an outcome"
        return whole.coded_outcome(data, np.arange(len(data.samples))) @ np.linalg.pinv(
            whole.outcome.turn
        )

    def _test_scores(
        self, scores: Matrix, covariates: Matrix, has_score: Mask, sequential: bool = True
    ) -> tuple[Matrix, Matrix]:
        split = self.selection.split
        rows = self.selection.data.having([self.table_index], split.whole.rows)
        rows = rows[has_score[rows]]
        if not self.selection.assessable or not scores.shape[1] or len(rows) < MIN_SAMPLES // 2:
            untested = np.full((self.table.shape[1], scores.shape[1]), np.nan)
            return untested, untested
        return feature_tests(
            self.table if len(rows) == len(self.table) else self.table.take(rows),
            scores[rows],
            covariates[rows],
            stretches(split.units[rows]) if split.clock else split.units[rows],
            self._describe_composition(rows),
            sequential,
        )

    def _describe_composition(self, rows: Indices) -> Composition | None:
        whole = self.selection.split.whole
        recipe = whole.recipes[self.table_index]
        if recipe.transform.name not in COMPOSITIONAL:
            return None
        # logcpm divides before it adds the pseudocount, so all its zeros are equal.
        divisors = whole.measures[self.table_index][0, rows]
        zero_offsets = (
            np.zeros(len(rows)) if recipe.transform.name == "logcpm" else -np.log(divisors)
        )
        inverse_scales = safe_ratio(1.0, recipe.scale)
        prevalences = self._prevalences
        return Composition(prevalences * inverse_scales, inverse_scales, zero_offsets, prevalences)

    @cached_property
    def _prevalences(self) -> Vector:
        """Each prepared feature's fraction of positive values; 0 for the level."""
        data, whole = self.selection.data, self.selection.split.whole
        values, recipe = data.tables[self.table_index].values, whole.recipes[self.table_index]
        rows = data.having([self.table_index], whole.rows)
        rows = rows[spaced(len(rows), MAX_PREVALENCE_ROWS)]
        raw = Prepared((len(rows), len(recipe.kept)), lambda k: cells(values, rows, recipe.kept[k]))
        prevalences = np.concatenate([*map_tiles(raw, lambda _, tile: (tile > 0).mean(axis=0))])
        return np.pad(prevalences, (0, len(recipe.scale) - len(recipe.kept)))


def find_partners(selection: Selection, table_index: int) -> Mask:
    """For each component, mark the other tables that take part; failing any, the outcome."""
    others = selection.members[:, : selection.n_components].copy()
    others[table_index], table_count = False, len(selection.data.tables)
    others[table_count:] &= ~others[:table_count].any(axis=0)
    return others


def average_partner_scores(scores: Matrix, partners: Mask, present: Mask) -> Matrix:
    """Average `scores` over the `partners` that a sample has; 0 if it has none."""
    return safe_ratio(np.einsum("kni,ki->ni", scores, partners), present.T @ partners.astype(float))
