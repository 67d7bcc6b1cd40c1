"""Assign the samples to folds, and fit each lane's preparation on its own rows."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from scca.arrays import Indices, Mask, Matrix
from scca.arrays.prepared import Prepared
from scca.data.dataset import Dataset
from scca.data.groups import partition, renumbered, stratified_partition
from scca.data.names import title
from scca.data.outcome import require_learnable
from scca.lanes import series
from scca.lanes.axes import TableAxes, get_axis_scores
from scca.lanes.training import TrainingSet, fit_training_set
from scca.machine.threads import map_lanes
from scca.messages.errors import InputError, counted
from scca.preparation.shape import choose_transforms
from scca.preparation.transforms import LOGARITHMIC
from scca.settings.analysis import FitSettings

ALL = "all"
FEWEST_FOLDS = 3
ROWS_A_FOLD, GROUPS_A_FOLD = 6, 4


@dataclass(frozen=True)
class Split:
    """Each row's fold and independent unit, and the lanes' training sets by name.

    `whole` is the training set of all rows, with every feature. A large dataset has no `lanes` yet;
    with them it gets the `axes` of its screened tables, by table index.
    If the rows are a series, `clock` names the column that orders it, and the units are its steps.
    """

    folds: Indices
    units: Indices
    clock: str | None
    whole: TrainingSet
    lanes: dict[str, TrainingSet]
    axes: dict[int, TableAxes] = field(default_factory=dict)

    @property
    def count(self) -> int:
        """The number of folds."""
        return int(self.folds.max()) + 1

    @cached_property
    def parts(self) -> Indices:
        """For each of the `whole` rows, a number that rows share if the same lanes have them."""
        patterns = np.array([self.inside(lane_name(fold)) for fold in range(self.count)])
        return renumbered(2 ** np.arange(self.count) @ patterns)

    def left_out(self, name: str) -> Mask:
        """The samples of a lane's folds and, in a series, those that still echo them."""
        left_out = np.isin(self.folds, folds_left_out(name))
        return (
            left_out | series.just_after(self.units, left_out, self.count)
            if self.clock
            else left_out
        )

    def inside(self, name: str) -> Mask:
        """Which of the `whole` rows a lane of a large dataset has."""
        return ~self.left_out(name)[self.whole.rows]

    def prepare_rows(
        self, data: Dataset, name: str, rows: Indices
    ) -> tuple[list[Prepared], Matrix]:
        """Return `TrainingSet.prepared` of a lane, with every column that its candidates weight."""
        return self.lanes[name].prepared(data, rows, get_axis_scores(self.axes))

    def held_out(self, fold: int) -> Indices:
        """A fold's rows, less the extreme ones, which would decide its correlation alone."""
        return self.whole.rows[self.folds[self.whole.rows] == fold]


def lane_name(*left_out: int) -> str:
    """The name of the lane that trains without these folds."""
    return "+".join(map(str, sorted(left_out))) or ALL


def folds_left_out(name: str) -> list[int]:
    """The inverse of `lane_name`."""
    return [] if name == ALL else [int(fold) for fold in name.split("+")]


def lane_names(folds: int, depth: int) -> list[str]:
    """The lanes that leave out at most `depth` folds."""
    return [lane_name(*c) for size in range(depth + 1) for c in combinations(range(folds), size)]


def make_split(data: Dataset, settings: FitSettings, depth: int = 2) -> Split:
    """Make the folds, and prepare the lanes that leave out at most `depth` of them."""
    _require_splittable(data, settings)
    asked = [settings.tables[table.name].transform for table in data.tables]
    transforms = choose_transforms([table.observed for table in data.tables], asked)
    whole = fit_training_set(data, np.arange(len(data.samples)), transforms, settings)
    for table, recipe in zip(data.tables, whole.recipes, strict=True):
        if not recipe.scale.any():
            raise InputError(
                f"No feature of {title(table.name)} is usable: each is near-constant, mostly "
                "missing, too rare or wholly explained by the confounders."
            )
    clock, steps = _series(data, whole)
    units = data.groups if steps is None else steps
    room = min(len(units) // ROWS_A_FOLD, len(np.unique(units)) // GROUPS_A_FOLD)
    count = max(FEWEST_FOLDS, min(settings.folds, room))
    if data.outcome:
        require_learnable(data.outcome, data.groups, count)
        _require_unexplained(data.outcome.name, whole)
    if steps is not None:
        folds = series.consecutive_folds(steps, count)
    elif data.outcome:
        folds = stratified_partition(units, data.outcome.strata, count, settings.seed)
    else:
        folds = partition(units, count, settings.seed)

    split = Split(folds, units, clock, whole, {})
    if data.is_large:
        return split

    def training_set(name: str) -> TrainingSet:
        return fit_training_set(data, np.flatnonzero(~split.left_out(name)), transforms, settings)

    names = [name for name in lane_names(count, depth) if name != ALL]
    lanes = dict(zip(names, map_lanes(training_set, names, data.cells), strict=True))
    return replace(split, lanes={ALL: whole} | lanes)


def _series(data: Dataset, whole: TrainingSet) -> tuple[str | None, Indices | None]:
    """The declared time, or else a confounder along which all tables are serially correlated."""
    name = data.time
    if name is None and data.clocks:
        tables = [
            series.inspected(table)
            for table in whole.prepared(data, whole.rows)[0][: len(data.tables)]
        ]
        serial = (k for k, c in data.clocks.items() if series.are_serial(tables, c[whole.rows]))
        name = next(serial, None)
    if name is None or whole.within:
        return None, None
    if (steps := series.steps(data.clocks[name], data.groups)) is None:
        return None, None
    if steps.max() + 1 < FEWEST_FOLDS:
        raise InputError(
            f'"{name}" has only {counted(steps.max() + 1, "time")}, too few for a series. Visits '
            'belong in "confounders", and subjects in "group".'
        )
    return name, steps


def _require_unexplained(name: str, whole: TrainingSet) -> None:
    if not whole.usable:
        cause = "is the same within each group" if whole.within else "follows from the confounders"
        raise InputError(f'The outcome "{name}" {cause}, so nothing of it is left to predict.')


def _require_splittable(data: Dataset, settings: FitSettings) -> None:
    if data.group_count < FEWEST_FOLDS:
        raise InputError(
            f"The samples form only {counted(data.group_count, 'group')}, and {FEWEST_FOLDS} folds "
            'need as many. "group" is for subjects or families; a batch belongs in "confounders".'
        )
    if settings.within_groups and (np.bincount(data.groups) > 1).sum() < FEWEST_FOLDS:
        raise InputError(
            f'"within_groups" needs at least {FEWEST_FOLDS} groups of several samples. Set "group" '
            "to the column of subjects."
        )
    for table in data.tables:
        transform = settings.tables[table.name].transform
        if transform in LOGARITHMIC and table.has_negatives:
            raise InputError(
                f'{table.name}_transform is "{transform}", but {title(table.name)} has negative '
                'values, which have no logarithm. If it is logged already, use "none".'
            )
