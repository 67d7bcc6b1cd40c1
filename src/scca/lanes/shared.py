"""The lanes of a large dataset."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from scca.arrays import Indices
from scca.data.dataset import Dataset
from scca.lanes.axes import TableAxes, get_axis_scores
from scca.lanes.lane import Lane
from scca.lanes.pool import Pool
from scca.lanes.split import Split
from scca.lanes.training import TrainingSet
from scca.machine.threads import map_lanes

# For each lane, the prepared features of each table that it works on.
Nominations = Mapping[str, Sequence[Indices]]


@dataclass(frozen=True)
class SharedLanes:
    """The training sets of a large dataset, which share the filters and transforms of all rows.

    Those look at one table, and not at the order of its rows. Means, slopes and scales are each
    lane's own.
    """

    lanes: dict[str, TrainingSet] = field(default_factory=dict)
    pool: Pool | None = None
    axes: dict[int, TableAxes] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        data: Dataset,
        split: Split,
        nominations: Nominations,
        pooled: bool = True,
        axes: Mapping[int, TableAxes] | None = None,
    ) -> "SharedLanes":
        """Prepare each lane's own features. Lanes that may be `pooled` need not have real rows."""
        axis_scores = get_axis_scores(axes := dict(axes or {}))
        pool = Pool.of(data, split, list(nominations.values()), axis_scores) if pooled else None

        def training_set(name: str) -> TrainingSet:
            if pool:
                training = pool.training_set(data, split, name, nominations[name])
            else:
                rows = split.whole.rows[split.inside(name)]
                training = split.whole.only(nominations[name]).refitted(data, rows)[0]
            return training.fit_axis_recipes(data, axis_scores)

        names = list(nominations)
        lanes = dict(zip(names, map_lanes(training_set, names, data.cells, 0), strict=True))
        return cls(lanes, pool, axes)

    def joined(self, split: Split) -> Split:
        """The split, with these lanes."""
        return replace(split, lanes=split.lanes | self.lanes, axes=self.axes)

    def lane(self, data: Dataset, split: Split, name: str, with_axes: bool = False) -> Lane:
        """What a method is given, from a split that has been `joined`."""
        axis_scores = get_axis_scores(self.axes) if with_axes else {}
        axis_counts = {index: scores.shape[1] for index, scores in axis_scores.items()}
        if self.pool:
            lane = self.pool.lane(data, split, name, axis_counts)
        else:
            lane = split.lanes[name].lane(data, axis_scores)
        return replace(lane, axis_counts=axis_counts)
