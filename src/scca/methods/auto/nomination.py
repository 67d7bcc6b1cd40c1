"""On a large dataset, the few thousand features that each lane of `auto` works on.

The screens and the tables' principal axes nominate first. Each lane then fits subsets to those,
and what their scores leave unexplained nominates the rest.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from scca.arrays import Indices, Matrix, largest, union
from scca.arrays.prepared import EVERY, Prepared
from scca.arrays.stored import spaced
from scca.data.dataset import Dataset
from scca.lanes.axes import TableAxes, refit_unadjusted
from scca.lanes.lane import Lane
from scca.lanes.shared import Nominations, SharedLanes
from scca.lanes.split import Split
from scca.machine.limits import HELD_CELLS
from scca.machine.threads import held, map_lanes
from scca.methods.auto import constants
from scca.methods.auto.features import estimate_rough_precision
from scca.methods.auto.objective import Objective
from scca.methods.auto.pair_search import take_while_improving
from scca.methods.auto.screening import Screen
from scca.methods.auto.subset import build_views, start_pair_searches
from scca.methods.base import Weights
from scca.precision.estimate import Precision
from scca.preparation.outcome import fit_outcome
from scca.solvers.cca import Moments, cca, span

# Some features of one table, and what they are to predict: some features of a block, combined.
Finding = tuple[int, Indices, int, Weights]


@dataclass(frozen=True)
class Nomination:
    """For the lanes `names` of a split, with components of up to `support_size` features."""

    data: Dataset
    split: Split
    names: Sequence[str]
    support_size: int = 0

    def strengths(self, share: slice = EVERY) -> list[Matrix]:
        """`Screen.strengths` of all the lanes. Those of several shares join by their maximum."""
        found = [screen.strengths(share) for screen in self._screens()] if self._wide else []
        return [np.concatenate(own, axis=2) for own in zip(*found, strict=True)]

    def features(self, strengths: Sequence[Matrix]) -> Nominations:
        """Each lane's features, given the `strengths`."""
        if not self._wide:
            return {name: [np.arange(width) for width in self._widths] for name in self.names}
        found: dict[str, Sequence[Indices]] = {}
        for screen in self._screens():
            own = [s[:, :, len(found) : len(found) + len(screen.names)] for s in strengths]
            first = dict(
                zip(screen.names, zip(*self._first(screen, own), strict=True), strict=True)
            )
            found |= zip(screen.names, zip(*self._second(screen, first), strict=True), strict=True)
        return found

    @property
    def screened_axes(self) -> dict[int, TableAxes]:
        """The axes of the tables of which a lane gets only some features, by table index."""
        return {index: self._axes[index] for index in self._wide}

    @cached_property
    def _widths(self) -> list[int]:
        return [len(recipe.scale) for recipe in self.split.whole.recipes]

    @cached_property
    def _wide(self) -> list[int]:
        return [
            k for k, width in enumerate(self._widths) if width > constants.MAX_UNSCREENED_FEATURES
        ]

    @cached_property
    def _blind(self) -> list[Prepared]:
        """The tables of all rows, prepared with no regard to what else is known of a row.

        What is learnt from one of these does not depend on the order of its rows, and so may serve
        all lanes.
        """
        data, whole = refit_unadjusted(self.data, self.split.whole)
        return whole.prepared(data, whole.rows)[0][: len(self._widths)]

    @cached_property
    def _axes(self) -> list[TableAxes]:
        sample_count = len(self.data.samples)
        return [TableAxes.from_table(t, self.split.whole, sample_count) for t in self._blind]

    @cached_property
    def _precisions(self) -> list[Precision | None]:
        whole, tables = self.split.whole, self._blind
        fits = len(whole.rows) * max(self._widths) <= HELD_CELLS and len(tables) > 1
        return [
            estimate_rough_precision(_in_own_order(table), len(table)) if fits else None
            for table in tables
        ]

    @cached_property
    def _all_screens(self) -> list[Screen]:
        return Screen.of(self.data, self.split, self.names, self._precisions)

    def _screens(self) -> Iterator[Screen]:
        """A lone screen keeps its tables for the next pass; several would take too much memory."""
        screens = self._all_screens
        return iter(screens) if len(screens) == 1 else map(replace, screens)

    def _first(self, screen: Screen, strengths: Sequence[Matrix]) -> Iterator[list[Indices]]:
        """For each table, each lane's features by the screens and by the broad factors."""
        count = min(constants.NOMINATING_AXIS_COUNT, len(screen.rows) // 2)
        axes = [
            screen.by_parts(own.scores[screen.rows, :count].astype(float)) for own in self._axes
        ]
        size = max(constants.WORKING_SET_SIZE, self.support_size)
        broad = [self._broad(screen, axes, lane) for lane in range(len(screen.names))]
        for side, (table, precision) in enumerate(zip(screen.plain, self._precisions, strict=True)):
            if side not in self._wide:
                yield [np.arange(table.shape[1]) for _ in screen.names]
                continue
            found = screen.strongest(table, [own[side] for own in broad], size)
            for lane, (plain, adjusted) in enumerate(np.moveaxis(strengths[side], 2, 0)):
                nominated = _top(plain, constants.NOMINATED_PLAIN_COUNT)
                contrasts = _with_neighbours(
                    _top(adjusted, constants.ADJUSTED_SCREEN_SIZE), precision
                )
                found[lane] = union(found[lane], nominated, contrasts)
            yield found

    def _broad(self, screen: Screen, axes: Sequence[Matrix], lane: int) -> list[Matrix]:
        """For each table, the other blocks' scores that its lists could start from."""
        inside = screen.inside[lane]
        axes, targets = [own[inside] for own in axes], [[self._outcome(screen, lane)] for _ in axes]
        for ends in combinations(range(len(axes)), 2):
            own = [axes[k] for k in ends]
            for side, scores in zip(ends[::-1], _find_shared_scores(*own), strict=True):
                targets[side].append(scores)
        return [np.column_stack(own) for own in targets]

    def _outcome(self, screen: Screen, lane: int) -> Matrix:
        rows = screen.rows[screen.inside[lane]]
        if self.data.outcome is None:
            return np.empty((len(rows), 0))
        outcome, terms = self.data.outcome.take(rows), self.data.terms[rows]
        within = self.data.groups[rows] if self.split.whole.within else None
        return fit_outcome(outcome, terms, within).apply(outcome, terms, within)

    def _second(self, screen: Screen, first: Nominations) -> Iterator[list[Indices]]:
        """For each table, each lane's features with those that its subsets nominate."""
        shared = SharedLanes.of(self.data, self.split, first)
        split = shared.joined(self.split)

        def targets_of(lane: int) -> list[tuple[Matrix, Matrix]]:
            name = screen.names[lane]
            found = (
                _findings(shared.lane(self.data, split, name)) if split.lanes[name].usable else []
            )
            blocks = split.lanes[name].prepared(self.data, screen.rows[screen.inside[lane]])[0]
            return [_targets(blocks, side, found) for side in range(len(self._widths))]

        cells = max(training.cells for training in shared.lanes.values())
        targets = map_lanes(targets_of, range(len(screen.names)), cells)
        for side, own in enumerate(zip(*targets, strict=True)):
            found = [[first[name][side] for name in screen.names]]
            if side in self._wide:
                residuals, table = [left for _, left in own], screen.plain[side]
                both = list(map(np.hstack, own))
                found.append(screen.strongest(table, both, constants.NOMINATED_PER_SCORE))
                if precision := self._precisions[side]:
                    contrasts = screen.strongest(
                        screen.adjusted[side], residuals, constants.ADJUSTED_ENTERING_COUNT
                    )
                    found.append([_with_neighbours(some, precision) for some in contrasts])
            yield [union(*parts) for parts in zip(*found, strict=True)]


def _find_shared_scores(first: Matrix, second: Matrix) -> list[Matrix]:
    """Return the canonical scores whose correlation exceeds that of noise, and at least one."""
    widths = [first.shape[1], second.shape[1]]
    pairs = cca(Moments.of(first.astype(float), second.astype(float)), min(widths))
    noise_edge = (np.sqrt(widths).sum() + 1) / np.sqrt(len(first))
    count = max(1, np.count_nonzero(pairs.correlations > noise_edge))
    return [first @ pairs.x[:, :count], second @ pairs.y[:, :count]]


def _findings(lane: Lane) -> list[Finding]:
    """The subset of each pair of blocks, with one more component than its score supports."""
    lane = lane.condensed
    views = build_views(lane, [estimate_rough_precision(table, lane.n) for table in lane.tables])
    findings: list[Finding] = []
    for (i, j), search in start_pair_searches(Objective.from_lane(lane, 1.0), views).items():
        max_rank = min(constants.NOMINATING_RANK, lane.blocks[i].shape[1], lane.blocks[j].shape[1])
        subset = take_while_improving(search, max_rank)[-1]
        first, second = map(Weights, subset.supports, subset.pairs.weights)
        findings += [(i, first.features, j, second), (j, second.features, i, first)]
    return findings


def _targets(blocks: Sequence[Prepared], side: int, found: list[Finding]) -> tuple[Matrix, Matrix]:
    """The scores that a table's subsets predict, and what they leave of them."""
    scores: list[Matrix] = [np.empty((len(blocks[side]), 0))]
    residuals = list(scores)
    for _, support, other, weights in (own for own in found if own[0] == side):
        basis = span(blocks[side].columns(support))
        scores.append(weights.scores(blocks[other]))
        residuals.append(scores[-1] - basis @ (basis.T @ scores[-1]))
    return np.hstack(scores), np.hstack(residuals)


def _top(strengths: Matrix, count: int) -> Indices:
    return largest(strengths, min(count, int(np.count_nonzero(strengths))))


def _with_neighbours(features: Indices, precision: Precision | None) -> Indices:
    """A lane can only see a contrast if it has the features that this one was adjusted for."""
    return features if precision is None else union(features, precision.matrix[:, features].indices)


def _in_own_order(table: Prepared) -> Prepared:
    """In float32, with the rows sorted by their values, so that their order does not matter."""
    some = table.columns(spaced(table.shape[1], 64))
    order = np.argsort(
        some @ np.random.default_rng(0).standard_normal(some.shape[1]), kind="stable"
    )
    return held(table.take(order).mapped(lambda tile: tile.astype(np.float32)))
