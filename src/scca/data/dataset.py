"""Tables on the same samples, with what is known of those samples."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from scca.arrays import Indices, Mask, Matrix, Vector
from scca.arrays.stored import LARGE_CELLS
from scca.data.confounders import Confounder
from scca.data.metadata import Column
from scca.data.outcome import Outcome
from scca.data.table import Table
from scca.messages.notes import Note


@dataclass(frozen=True)
class Dataset:
    """What an analysis starts from.

    Attributes:
        groups: each row's subject or family, numbered from 0.
        terms: the `confounders` as columns of numbers.
        clocks: the columns along which the rows could be a series.
        time: the one of those that the user declared.
        columns: the whole sample sheet, to relate the scores to.
        notes: what was left out on the way here, and what the user should check.
    """

    samples: list[str]
    tables: list[Table]
    groups: Indices
    terms: Matrix
    confounders: list[Confounder] = field(default_factory=list)
    clocks: dict[str, Vector] = field(default_factory=dict)
    time: str | None = None
    columns: list[Column] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    outcome: Outcome | None = None

    @classmethod
    def of(cls, **tables: Matrix) -> "Dataset":
        """From matrices of independent samples, with everything named by its position."""
        named = [
            Table.of(name, [str(k) for k in range(values.shape[1])], np.asfortranarray(values))
            for name, values in tables.items()
        ]
        n = len(named[0].values)
        return cls([str(k) for k in range(n)], named, np.arange(n), np.empty((n, 0)))

    @property
    def is_pair(self) -> bool:
        """Whether it is just two tables, with no outcome."""
        return len(self.tables) == 2 and self.outcome is None

    @property
    def block_names(self) -> list[str]:
        """The names of the blocks, which can take part in a component: tables, then the outcome."""
        return [block.name for block in (*self.tables, self.outcome) if block]

    @property
    def present(self) -> Mask:
        """Which samples have which block, of shape (blocks, samples)."""
        known = [self.outcome.known] if self.outcome else []
        return np.array([*(table.present for table in self.tables), *known])

    def having(self, blocks: Sequence[int], rows: Indices) -> Indices:
        """Those of the `rows` that have all of some blocks."""
        return rows[self.present[[*blocks]][:, rows].all(axis=0)]

    @property
    def widths(self) -> list[int]:
        """Each table's number of features."""
        return [len(table.features) for table in self.tables]

    @property
    def cells(self) -> int:
        """The size of all tables."""
        return len(self.samples) * sum(self.widths)

    @property
    def is_large(self) -> bool:
        """Whether the lanes must share their passes over the tables."""
        return self.cells >= LARGE_CELLS

    @property
    def group_count(self) -> int:
        """The number of independent units."""
        return len(np.unique(self.groups))
