"""The one driver of the stages, for the estimator, the workflow's scripts and the studies."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import TYPE_CHECKING, Self, TypeVar

import numpy as np
from scipy import sparse

from scca.arrays import Matrix
from scca.data.dataset import Dataset
from scca.evaluation.class_prior import check_class_prior
from scca.evaluation.scoring import Fitted
from scca.evaluation.selection import Selection
from scca.lanes.lane import Lane
from scca.lanes.shared import SharedLanes
from scca.lanes.split import Split, lane_names, make_split
from scca.machine.limits import require_memory, working_memory
from scca.machine.threads import map_lanes
from scca.methods.auto.nomination import Nomination
from scca.methods.base import Candidate, Method, Precisions
from scca.methods.finishing import Candidates, finish
from scca.methods.registry import METHODS
from scca.precision.estimate import Precision
from scca.preparation.recipe import Recipe
from scca.settings.analysis import FitSettings

if TYPE_CHECKING:
    from scca.results.results import Results
    from scca.simulation.population import Population

Result = TypeVar("Result")


def require_feasible(data: Dataset, settings: FitSettings) -> None:
    """Refuse, before any work, what the method or the memory cannot do."""
    method, n = METHODS[settings.method], len(data.samples)
    settings.require_blocks(data.outcome is not None)
    check_class_prior(settings.class_prior, data.outcome)
    method.check(n, data.widths, settings)
    lane_bytes = 0 if data.is_large and settings.nominates else method.lane_bytes
    task = f"Fitting {n:,} samples of {' + '.join(f'{p:,}' for p in data.widths)} features"
    require_memory(working_memory(data.cells, lane_bytes), task)


@dataclass(frozen=True)
class Steering:
    """What the precision stage gives: each lane's estimates and, on a large dataset, the lanes.

    A job that screens only a share of the tiles gives their `strengths` instead.
    """

    precisions: dict[str, Precisions] = field(default_factory=dict)
    shared: SharedLanes = field(default_factory=SharedLanes)
    strengths: list[Matrix] = field(default_factory=list)


@dataclass(frozen=True)
class Analysis:
    """A dataset and its split, on which each stage can be run alone.

    Attributes:
        assessed: whether held-out figures are wanted, which takes more lanes and every rank.
        known: the precision matrices of the raw tables, if the user gave them.
        share: which of the lanes to run; of the shared screens, which of the tiles.
    """

    data: Dataset
    split: Split
    settings: FitSettings
    assessed: bool = True
    known: Sequence[Matrix] = ()
    share: slice = field(default_factory=lambda: slice(None))
    shared: SharedLanes = field(default_factory=SharedLanes)

    @classmethod
    def start(
        cls,
        data: Dataset,
        settings: FitSettings,
        assessed: bool = True,
        known: Sequence[Matrix] = (),
    ) -> Self:
        """Check that the analysis can be done, and split the data."""
        require_feasible(data, settings)
        split = make_split(data, settings, METHODS[settings.method].tuned + assessed)
        return cls(data, split, settings, assessed, known)

    def precision(self, shares: Sequence[Steering] = ()) -> Steering:
        """Each lane's precision estimates, or what is left to do once other jobs did `shares`."""
        if self._nominates and self.share != slice(None):
            return Steering(strengths=self._nomination.strengths(self.share))
        if shares and not self._nominates:
            lanes = {name: own for share in shares for name, own in share.shared.lanes.items()}
            precisions = {name: own for share in shares for name, own in share.precisions.items()}
            return Steering(precisions, SharedLanes(lanes))
        analysis = self.with_lanes(self._shared_lanes(shares))
        estimates = analysis._map(lambda name, lane: self._method.precision(lane, self.settings))
        return Steering(estimates, analysis.shared)

    def with_lanes(self, shared: SharedLanes) -> Self:
        """Ready for the stages after `precision`."""
        return replace(self, split=shared.joined(self.split), shared=shared)

    def initialize(self, precisions: Mapping[str, Precisions]) -> dict[str, list[Candidate]]:
        """Each lane's starts. They do not depend on the caps on features, so those can change."""
        ranks, initialize = self._ranks(), self._method.initialize
        return self._map(
            lambda name, lane: initialize(lane, self.settings, ranks, precisions[name])
        )

    def refine(
        self, precisions: Mapping[str, Precisions], starts: Mapping[str, list[Candidate]]
    ) -> Fitted:
        """Each lane's finished candidates."""
        return self._map(
            lambda name, lane: self._refined(lane, precisions[name], starts[name]), with_axes=True
        )

    def fit(self) -> Selection:
        """The three stages above, preparing each lane once; and the choice among their results."""
        ranks, analysis = self._ranks(*self.settings.caps), self.with_lanes(self._shared_lanes())

        def stages(name: str, lane: Lane) -> dict[int, Candidates]:
            precisions = self._method.precision(lane, self.settings)
            starts = self._method.initialize(lane, self.settings, ranks, precisions)
            lane = analysis._lane(name, with_axes=True) if analysis.shared.axes else lane
            return self._refined(lane, precisions, starts)

        return analysis.select(analysis._map(stages))

    def select(self, fitted: Fitted) -> Selection:
        """The choice among the lanes' candidates."""
        return Selection(self.data, self.split, fitted, self.settings, self.shared)

    def evaluate(
        self, selection: Selection, baseline: bool = True, truth: "Population | None" = None
    ) -> "Results":
        """The results of an assessed selection, with their caveats first among the notes."""
        # The jobs of the earlier stages do not need pandas, which these load.
        from scca.results.caveats import caveats, samples_apart
        from scca.results.conclusion import make_results

        results = make_results(selection, baseline, truth)
        notes = [*caveats(selection, results), *results.notes]
        if len(self.split.whole.apart):
            changes = {"keep_extreme": not self.settings.keep_extreme, "rank": 1}
            other = Analysis.start(
                self.data, self.settings.model_copy(update=changes), True, self.known
            )
            notes.insert(0, samples_apart(selection, other.fit()))
        return replace(results, notes=notes)

    @property
    def _method(self) -> Method:
        return METHODS[self.settings.method]

    @property
    def _names(self) -> list[str]:
        """A lane leaves out one fold to choose a candidate, and one more to assess it."""
        return lane_names(self.split.count, self._method.tuned + self.assessed)

    @property
    def _nominates(self) -> bool:
        return self.data.is_large and self.settings.nominates and not self.known

    @property
    def _nomination(self) -> Nomination:
        return Nomination(self.data, self.split, self._names, self.settings.screened_support_size)

    def _shared_lanes(self, shares: Sequence[Steering] = ()) -> SharedLanes:
        if not self.data.is_large:
            return SharedLanes()
        if not self._nominates:
            every = [np.arange(len(recipe.scale)) for recipe in self.split.whole.recipes]
            return SharedLanes.of(
                self.data, self.split, dict.fromkeys(self._names[self.share], every), pooled=False
            )
        nomination = self._nomination
        by_table = zip(*(share.strengths for share in shares), strict=True)
        strengths = (
            [reduce(np.maximum, own) for own in by_table] if shares else nomination.strengths()
        )
        features, axes = nomination.features(strengths), nomination.screened_axes
        del nomination  # It holds the screens' copies of the tables.
        return SharedLanes.of(self.data, self.split, features, axes=axes)

    def _ranks(self, *caps: int | None) -> range:
        """Up to the most pairs that are both wanted and possible."""
        # With more blocks, a narrow table need not take part in every pair.
        width = (min if self.data.is_pair else max)(self.data.widths)
        possible = width, len(self.data.samples) - 1, *filter(None, caps)
        top = min(self.settings.top_rank, *possible)
        return range(1 if self.assessed else top, top + 1)

    def _refined(
        self, lane: Lane, precisions: Precisions, starts: list[Candidate]
    ) -> dict[int, Candidates]:
        ranks = self._ranks(*self.settings.caps)
        starts = [start for start in starts if start.rank <= max(ranks)]
        candidates = self._method.refine(lane, self.settings, ranks, precisions, starts)
        max_size = self.settings.features_per_component
        return finish(lane, candidates, self.settings.caps, None if max_size == "all" else max_size)

    def _map(
        self, stage: Callable[[str, Lane], Result], with_axes: bool = False
    ) -> dict[str, Result]:
        """Lanes in which a table has no varying feature are left out of the result."""
        usable = [name for name in self._names[self.share] if self.split.lanes[name].usable]
        cells = max((self.split.lanes[name].cells for name in usable), default=0)
        size = cells, 0 if self.shared.pool else self._method.lane_bytes
        results = map_lanes(lambda name: stage(name, self._lane(name, with_axes)), usable, *size)
        return dict(zip(usable, results, strict=True))

    def _lane(self, name: str, with_axes: bool) -> Lane:
        training = self.split.lanes[name]
        known = list(map(_standardised, self.known, training.recipes))
        return replace(self.shared.lane(self.data, self.split, name, with_axes), known=known)


def _standardised(precision: Matrix, recipe: Recipe) -> Precision:
    matrix, count = np.eye(len(recipe.scale)), len(recipe.kept)
    scale = recipe.scale[:count]
    matrix[:count, :count] = precision[np.ix_(recipe.kept, recipe.kept)] * np.outer(scale, scale)
    return Precision("known", sparse.csc_array(matrix))
