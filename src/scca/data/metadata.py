"""The columns of the sample sheet, and the part that each plays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

import numpy as np

from scca.arrays import Indices, Mask, Vector
from scca.data.names import key
from scca.messages.errors import InputError, quoted

FEWEST_STEPS = 20


@dataclass(frozen=True)
class Column:
    """A column of the sheet: its labels, "" where missing, and its numbers if it is numeric.

    If `is_exact`, labels that differ only in case or surrounding space are different labels.
    """

    name: str
    labels: list[str]
    numbers: Vector | None
    is_exact: bool = False

    @property
    def missing(self) -> Mask:
        """Which samples have no value."""
        if self.numbers is not None:
            return np.isnan(self.numbers)
        return np.array([not label for label in self.labels], bool)

    @property
    def keys(self) -> list[str]:
        """Each sample's label in the form in which equal labels are the same string."""
        return self.labels if self.is_exact else [key(label) for label in self.labels]

    @property
    def codes(self) -> Indices:
        """Each sample's label as a number from 0, in an order that ignores case."""
        keys = self.keys
        levels = sorted(set(keys), key=lambda level: (key(level), level))
        indices = {level: index for index, level in enumerate(levels)}
        return np.array([indices[level] for level in keys], np.int64)

    def take(self, rows: Indices) -> "Column":
        """Some of its rows."""
        numbers = None if self.numbers is None else self.numbers[rows]
        return replace(self, labels=[self.labels[row] for row in rows], numbers=numbers)


@dataclass(frozen=True)
class Metadata:
    """The sheet's `columns` for some samples. `linear` names confounders that get no curve."""

    columns: Sequence[Column] = ()
    confounders: Sequence[Column] = ()
    group: Column | None = None
    time: Column | None = None
    linear: Sequence[str] = ()
    outcome: Column | None = None
    event: Column | None = None
    event_value: str | None = None
    censoring_time: Column | None = None

    @property
    def needed(self) -> list[Column]:
        """The columns without which a sample cannot be analysed."""
        return [column for column in (*self.confounders, self.group, self.time) if column]

    @property
    def clocks(self) -> dict[str, Vector]:
        """The declared time as numbers, or else the confounders that could order a series."""
        if self.time:
            return {self.time.name: _as_times(self.time)}
        return {
            column.name: column.numbers
            for column in self.confounders
            if column.numbers is not None and len(np.unique(column.numbers)) >= FEWEST_STEPS
        }

    def take(self, rows: Indices) -> "Metadata":
        """The same for some of the samples."""
        return replace(
            self,
            columns=[column.take(rows) for column in self.columns],
            confounders=[column.take(rows) for column in self.confounders],
            group=self.group and self.group.take(rows),
            time=self.time and self.time.take(rows),
            outcome=self.outcome and self.outcome.take(rows),
            event=self.event and self.event.take(rows),
            censoring_time=self.censoring_time and self.censoring_time.take(rows),
        )


def _as_times(column: Column) -> Vector:
    if column.numbers is not None:
        return column.numbers

    def seconds(label: str) -> float:
        try:
            moment = datetime.fromisoformat(label)
        except ValueError:
            raise InputError(
                f'The time "{column.name}" must hold numbers, or dates like 2024-03-31, and not '
                f"{quoted([label])}."
            ) from None
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()

    return np.array([seconds(label) for label in column.labels])
