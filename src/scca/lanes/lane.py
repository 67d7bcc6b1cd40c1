"""What a method is given: one lane's prepared tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from scca.arrays import Indices, Mask
from scca.arrays.prepared import Prepared
from scca.precision.estimate import Precision
from scca.solvers.cca import Moments
from scca.solvers.condensed import condense


@dataclass
class Lane:
    """Standardised training rows and their groups.

    Attributes:
        known: each table's precision, if the user knows it.
        present: for each of the `blocks`, the rows that it has; empty if all have all. The others
            are 0, and a column's mean square over all rows is still 1.
        axis_counts: by table index, how many of its last columns are not features but the unscaled
            scores of its `TableAxes`.
    """

    tables: Sequence[Prepared]
    groups: Indices
    known: Sequence[Precision] = ()
    outcome: Prepared | None = None
    present: Sequence[Mask] = ()
    axis_counts: Mapping[int, int] = field(default_factory=dict)
    _condensed: "Lane | None" = field(default=None, init=False)

    @property
    def n(self) -> int:
        """The number of samples."""
        return len(self.groups)

    @property
    def widths(self) -> list[int]:
        """Each table's number of features."""
        return [table.shape[1] for table in self.tables]

    @property
    def feature_counts(self) -> list[int]:
        """Each block's number of columns that are not axes."""
        return [b.shape[1] - self.axis_counts.get(k, 0) for k, b in enumerate(self.blocks)]

    @property
    def searched(self) -> list[int]:
        """The number of features from which each table's were picked."""
        return [table.out_of for table in self.tables]

    @property
    def blocks(self) -> list[Prepared]:
        """All that can take part in a component: the tables, and then the outcome."""
        return [*self.tables, *([] if self.outcome is None else [self.outcome])]

    @property
    def is_pair(self) -> bool:
        """Whether it is just two tables."""
        return len(self.tables) == 2 and self.outcome is None

    @property
    def condensed(self) -> "Lane":
        """The lane for every step that needs only covariances.

        Its rows may be far fewer than `n`, and then are not samples that could be left out.
        """
        if self.present:
            return self
        # Before Python 3.12, `cached_property` would make all lanes' threads share one lock.
        if self._condensed is None:
            blocks, count = condense(self.blocks), len(self.tables)
            self._condensed = replace(
                self, tables=blocks[:count], outcome=next(iter(blocks[count:]), None)
            )
        return self._condensed

    def count(self, rows: Mask) -> int:
        """The samples that some rows stand for."""
        return self.n if rows.all() else int(rows.sum())

    def has(self, block: int) -> Mask:
        """The rows that a block has."""
        return self.present[block] if self.present else np.ones(len(self.tables[0]), bool)

    def among(self, blocks: Sequence[int], rows: Mask) -> "Lane":
        """Some blocks as tables, on rows that they all have."""
        chosen = [self.blocks[k] for k in blocks]
        if rows.all():
            return Lane(chosen, self.groups)
        tables = [
            block.centred(rows).scaled(np.sqrt(self.has(k).mean())).held()
            for k, block in zip(blocks, chosen, strict=True)
        ]
        return Lane(tables, self.groups[rows])

    def part(self, chosen: Mask) -> "Lane":
        """Some of the samples, centred anew."""
        return Lane([table.centred(chosen).held() for table in self.tables], self.groups[chosen])

    def moments(self, features: Sequence[Indices]) -> Moments:
        """The covariances of some features of each table."""
        (x, y), (rows, columns) = self.tables, features
        return Moments(
            x.covariances(rows, x, rows),
            y.covariances(columns, y, columns),
            x.covariances(rows, y, columns),
        )
