"""From the lanes' candidates to one model: its rank, its candidate and its held-out figures."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from scca.arrays import Indices, Mask, Matrix, Vector
from scca.data.dataset import Dataset
from scca.evaluation import permutation
from scca.evaluation.alignment import Alignment, align, matching, overlap
from scca.evaluation.choice import select_components
from scca.evaluation.heldout import HeldOut
from scca.evaluation.links import (
    average_by_fold_members,
    averaged,
    component_p_value,
    fold_mean,
    joined,
    links,
)
from scca.evaluation.outcome_folds import OutcomeFolds
from scca.evaluation.participation import confirmed, link_tests
from scca.evaluation.scoring import Fitted, Scored, score_lanes
from scca.evaluation.significance import LEVEL, simes
from scca.lanes.axes import expand_axis_weights
from scca.lanes.shared import SharedLanes
from scca.lanes.split import ALL, Split, lane_name
from scca.messages.errors import counted
from scca.methods.base import Candidate, Weights
from scca.settings.analysis import FitSettings


@dataclass(frozen=True)
class Selection:
    """The fitted lanes of one analysis, and what their held-out rows say."""

    data: Dataset
    split: Split
    fitted: Fitted
    settings: FitSettings
    shared: SharedLanes = field(default_factory=SharedLanes)
    _added: dict[int, Scored] = field(default_factory=dict, init=False)
    _held_out: dict[int, list[HeldOut]] = field(default_factory=dict, init=False)
    _chosen: dict[tuple[int, tuple[int, ...]], Indices] = field(default_factory=dict, init=False)

    @cached_property
    def scored(self) -> Scored:
        """Every lane's scores on the folds that it left out."""
        return score_lanes(self.data, self.split, self.fitted)

    def added(self, rank: int) -> Scored:
        """The scores of one rank, each less what its candidate's earlier pairs explain."""
        if rank not in self._added:
            self._added[rank] = {}
            for name, fold, _ in (key for key in self.scored if key[2] == rank):
                candidates = self.fitted[name][rank]
                turns = candidates.additions(np.arange(len(candidates.labels))[:, None])
                self._added[rank][name, fold, rank] = self.scored[name, fold, rank].turned(turns)
        return self._added[rank]

    @cached_property
    def outcome_folds(self) -> OutcomeFolds:
        """The lanes' predictions of the outcome, if there is one."""
        return OutcomeFolds.from_selection(self)

    @property
    def assessable(self) -> bool:
        """Whether the method could be fitted without each fold."""
        return all(self.fitted.get(lane_name(fold)) for fold in range(self.split.count))

    def chosen(self, rank: int, *outer: int) -> Indices:
        """Each pair's candidate in the lane without the `outer` folds, chosen without them too."""
        if (rank, outer) not in self._chosen:
            self._chosen[rank, outer] = self._choose(rank, *outer)
        return self._chosen[rank, outer]

    def _choose(self, rank: int, *outer: int) -> Indices:
        keys = [
            (lane_name(fold, *outer), fold, rank)
            for fold in range(self.split.count)
            if fold not in outer
        ]
        validation = [(self.fitted[k[0]][rank], self.scored[k]) for k in keys if k in self.scored]
        return select_components(self.fitted[lane_name(*outer)][rank], validation)

    def held_out(self, rank: int) -> list[HeldOut]:
        """What each pair adds in each fold, under a model that was tuned and fitted without it."""
        if rank not in self._held_out:
            self._held_out[rank] = []
            for fold in range(self.split.count):
                name, choice = lane_name(fold), self.chosen(rank, fold)
                additions = self.fitted[name][rank].additions(choice)
                self._held_out[rank].append(self.scored[name, fold, rank][choice].turned(additions))
        return self._held_out[rank]

    @cached_property
    def correlations(self) -> Vector:
        """Each final pair's held-out correlation: its mean over the aligned folds."""
        if not self.assessable:
            return np.full(self.rank, np.nan)
        return self.mean_of(self.alignment.folds, HeldOut.correlations)

    def mean_of(self, folds: list[HeldOut], figure: Callable[[HeldOut], Vector]) -> Vector:
        """For each final pair, a figure's mean over the folds and the tables that take part.

        Which tables the final model gives a pair of noise is itself noise that the held-out rows
        helped to make, so a pair that failed its test is judged on each fold's own.
        """
        tables = len(self.data.tables)
        found = averaged(lambda link: fold_mean(folds, link, figure), self.members, tables)
        if len(self.members) > 2 and self.passed < self.rank:
            found[self.passed :] = average_by_fold_members(folds, figure, tables)[self.passed :]
        return found

    @property
    def passed(self) -> int:
        """How many of the final pairs passed their tests, before one failed."""
        return int(np.cumprod(self.p_values <= LEVEL).sum())

    @cached_property
    def p_values(self) -> Vector:
        """One for each final pair."""
        return np.array([self.p_value(pair) for pair in range(1, self.rank + 1)])

    def p_value(self, pair: int) -> float:
        """Fits of different ranks are not nested, so pair k is tested with the rank-k fit."""
        if not self.assessable:
            return np.nan
        whole = self.split.whole
        kept_apart = bool(np.isin(whole.apart, whole.rows).any())
        held_out = component_p_value(self.held_out(pair), by_value=kept_apart)
        if pair > 1 or np.isnan(held_out) or np.isnan(self._whole_tables):
            return held_out
        # The smaller of two p-values is no better resolved than the shuffles allow.
        return max(simes([held_out, self._whole_tables]), 1 / (1 + permutation.SHUFFLES))

    @property
    def rank(self) -> int:
        """The final model's rank. When no pair is kept, it is the rank-1 fit whose test failed."""
        return max(self._wanted, 1)

    @cached_property
    def choice(self) -> Indices:
        """Which of that rank's candidates was chosen for each pair."""
        return self.chosen(self.rank)

    @cached_property
    def candidate(self) -> Candidate:
        """The final model, on the `whole` recipes. Only the tables that take part have features."""
        chosen = self.fitted[ALL][self.rank][self.choice]
        kept = zip(chosen.weights, self.members, strict=True)
        weights = [Weights.nonzero(w.values * own, w.features) for w, own in kept]
        for index in range(len(self.data.tables)):
            weights[index] = self._expand_weights(index, weights[index])
        return replace(chosen, weights=weights)

    @cached_property
    def members(self) -> Mask:
        """Which blocks take part in which final pair, of shape (blocks, pairs)."""
        found = self.fitted[ALL][self.rank][self.choice].members
        return found if len(found) == 2 else confirmed(self.link_p_values, found)

    @cached_property
    def link_p_values(self) -> Matrix:
        """Of shape (blocks, blocks, pairs). They need no lanes beyond those of the final choice."""
        found = self.fitted[ALL][self.rank][self.choice].members
        if not self.assessable:
            return np.full((len(found), *found.shape), np.nan)
        folds = []
        for fold, name in enumerate(map(lane_name, range(self.split.count))):
            match = matching(self.overlap(name, self.choice))
            turns = [own @ match for own in self.fitted[name][self.rank].additions(self.choice)]
            folds.append(self.scored[name, fold, self.rank][self.choice].turned(turns))
        return link_tests(folds, found)

    @cached_property
    def reported(self) -> list[Matrix]:
        """What each final pair adds, on every row."""
        return self._additions(ALL, self.choice, np.arange(len(self.data.samples)))

    def overlap(self, name: str, choice: Indices) -> Matrix:
        """How a lane's pairs relate to the final ones, on the lane's own rows."""
        rows = self.split.lanes[name].rows
        return overlap(self._additions(name, choice, rows), [own[rows] for own in self.reported])

    @cached_property
    def alignment(self) -> Alignment:
        """The held-out scores of the final pairs."""
        folds = range(self.split.count)
        overlaps = [self.overlap(lane_name(fold), self.chosen(self.rank, fold)) for fold in folds]
        return align(self.held_out(self.rank), overlaps, self.reported, self.passed)

    @property
    def n_components(self) -> int:
        """How many of its pairs are kept."""
        return min(self._wanted, self.candidate.pairs)

    @property
    def unconverged(self) -> list[str]:
        """The lanes in which a solver of the chosen candidate stopped early."""
        fitted = {name: ranks[self.rank] for name, ranks in self.fitted.items() if ranks}
        return [name for name, own in fitted.items() if not all(own.converged[self.choice])]

    @property
    def remarks(self) -> list[str]:
        """What the user should know of the fit."""
        remarks = [self.candidate.note] if self.candidate.note else []
        asked, kept = self.settings.rank, self.n_components
        if lanes := self.unconverged:
            whose = "the final fit among them" if ALL in lanes else "but did in the final fit"
            remarks.append(f"A solver did not converge in {counted(len(lanes), 'lane')}, {whose}.")
        if asked != "auto" and kept < asked:
            remarks.append(f"{counted(asked, 'pair')} asked for, but only {kept} could be found.")
        if asked == "auto" and kept == self.settings.max_rank:
            remarks.append(f'The search stopped at "max_rank", {kept}; there may be more pairs.')
        if asked == "auto" and not self.assessable:
            remarks.append("The folds are too small for this method, so the pairs are untested.")
        return remarks

    def get_support_masks(self, name: str) -> list[Mask]:
        """Return which of each table's prepared features a lane's selected components use."""
        masks, chosen = [], self.fitted[name][self.rank][self.choice]
        for index, recipe in enumerate(self.split.lanes[name].recipes):
            weights, feature_count = chosen.weights[index], self.data.widths[index]
            is_feature = weights.features < len(recipe.scale)
            mask = np.zeros((feature_count + 1, self.rank), bool)
            positions = recipe.positions(feature_count)[weights.features[is_feature]]
            mask[positions] = weights.values[is_feature] != 0
            mask |= weights.values[~is_feature].any(axis=0)  # An axis stands for all features.
            masks.append(mask[self.split.whole.recipes[index].positions(feature_count)])
        return masks

    def _expand_weights(self, table_index: int, weights: Weights) -> Weights:
        """Convert weights of the all-rows lane's features and axes to those of the whole table."""
        features = self.split.lanes[ALL].recipes[table_index].prepared_features
        is_feature = weights.features < len(features)
        if is_feature.all():
            return replace(weights, features=features[weights.features])
        axes = self.split.axes[table_index]
        values = weights.dense(len(features) + axes.scores.shape[1])
        expanded = expand_axis_weights(
            self.data, self.split.whole, table_index, axes, values[len(features) :]
        )
        expanded[features] += values[: len(features)]
        return Weights.nonzero(expanded)

    def _additions(self, name: str, choice: Indices, rows: Indices) -> list[Matrix]:
        candidates = self.fitted[name][self.rank]
        scores = candidates[choice].scores(self.split.prepare_rows(self.data, name, rows)[0])
        return list(map(np.matmul, scores, candidates.additions(choice)))

    @cached_property
    def _wanted(self) -> int:
        top = max(self.fitted[ALL])
        if self.settings.rank != "auto" or not self.assessable:
            return top
        return next((k for k in range(top) if not self.p_value(k + 1) <= LEVEL), top)

    @cached_property
    def _whole_tables(self) -> float:
        """The permutation test's p-value; NaN for a study that does not need it or is a series."""
        pairs = links(range(len(self.data.tables)))
        return joined(
            permutation.compute_permutation_p_value(self.data, self.split, p) for p in pairs
        )
