"""What a method is, and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from scca.arrays import Indices, Mask, Matrix, union
from scca.arrays.prepared import Prepared
from scca.lanes.lane import Lane
from scca.machine.limits import LANE_BYTES
from scca.precision.estimate import Precision
from scca.settings.analysis import FitSettings

# An estimate for each table, by the name of the rows that it is to be applied to.
Precisions = dict[str, list[Precision]]
ALL_ROWS = "all rows"


@dataclass(frozen=True)
class Weights:
    """Row-sparse weights: `values` has one row for each of `features`, one column for each pair."""

    features: Indices
    values: Matrix

    @classmethod
    def nonzero(cls, values: Matrix, features: Indices | None = None) -> "Weights":
        """Keep the non-zero rows of `values`, which belong to `features` or to the whole table."""
        used = np.flatnonzero(values.any(axis=1))
        return cls(used if features is None else features[used], values[used])

    @classmethod
    def none(cls, pairs: int) -> "Weights":
        """No feature at all."""
        return cls(np.arange(0), np.zeros((0, pairs)))

    @classmethod
    def join_columns(cls, parts: Sequence["Weights"]) -> "Weights":
        """Join `parts` of one column each, on the features that any of them uses."""
        features = union(np.arange(0), *(part.features for part in parts))
        values = np.zeros((len(features), len(parts)))
        for column, part in enumerate(parts):
            values[np.searchsorted(features, part.features), column] = part.values[:, 0]
        return cls(features, values)

    def scores(self, table: Prepared) -> Matrix:
        """table @ weights."""
        if len(self.features) == table.shape[1]:  # Then a copy of the columns is of no use.
            return table.times(self.values)
        return table.columns(self.features) @ self.values

    def dense(self, size: int) -> Matrix:
        """The weights with a row for each of `size` features."""
        weights = np.zeros((size, self.values.shape[1]))
        weights[self.features] = self.values
        return weights


@dataclass(frozen=True)
class Candidate:
    """A model, or the start of one. Its key, (rank, label), means the same in every lane.

    `weights` has an entry for each block. `ridge` is the shrinkage that a refit of it should use,
    and `note` is for the user. Components with `own_lists` are not mixed or reordered afterwards.
    Among the candidates that are `is_mixable`, each component may come from a different one.
    """

    rank: int
    label: str
    weights: list[Weights]
    converged: bool = True
    ridge: float = 0.0
    note: str = ""
    own_lists: bool = False
    is_mixable: bool = False

    @classmethod
    def leading(cls, rank: int, label: str, dense: Sequence[Matrix], **details: Any) -> "Candidate":
        """From the first `rank` columns of weights that have a row for every feature."""
        return cls(rank, label, [Weights.nonzero(values[:, :rank]) for values in dense], **details)

    @property
    def pairs(self) -> int:
        """How many pairs it found, which can be fewer than its rank."""
        return int(self.members.any(axis=0).sum())

    @property
    def members(self) -> Mask:
        """Which blocks take part in which pair, of shape (blocks, pairs)."""
        return np.array([weights.values.any(axis=0) for weights in self.weights])

    def scores(self, tables: Sequence[Prepared]) -> list[Matrix]:
        """Each table's scores."""
        return list(map(Weights.scores, self.weights, tables))


def _no_precisions(lane: Lane, settings: FitSettings) -> Precisions:
    return {}


def _nothing(*_: object) -> list:
    return []


@dataclass(frozen=True)
class Method:
    """Three stages on one lane, of which a method may skip the first two.

    Attributes:
        precision: (lane, settings) to precisions.
        initialize: (lane, settings, ranks, precisions) to starts of each rank.
        refine: (lane, settings, ranks, precisions, starts) to candidates of each rank.
        check: refuses n samples of tables of these widths, if it must, before any work is done.
        tuned: whether it gives several candidates of a rank.
        lane_bytes: the most memory that a lane takes for each cell of the tables.
    """

    refine: Callable[[Lane, FitSettings, range, Precisions, list[Candidate]], list[Candidate]]
    initialize: Callable[[Lane, FitSettings, range, Precisions], list[Candidate]] = _nothing
    precision: Callable[[Lane, FitSettings], Precisions] = _no_precisions
    check: Callable[[int, Sequence[int], FitSettings], object] = _nothing
    tuned: bool = True
    lane_bytes: int = LANE_BYTES
