"""What is to be predicted: classes, a number, or a censored time."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Literal

import numpy as np

from scca.arrays import Indices, Mask, Vector, ranks
from scca.data.metadata import Column, Metadata
from scca.data.names import match_labels, name_order
from scca.data.survival import check_statuses_kept, decode_events, describe_coding, merge_times
from scca.messages.errors import InputError, counted, quoted

Kind = Literal["classes", "number", "time"]
# Whole numbers with at most so many values, each seen often enough on average, are classes.
MOST_CODES, SAMPLES_A_CODE = 6, 5
MOST_CLASSES = 50
# A number is balanced over the folds in this many ranges.
RANGES = 5


@dataclass(frozen=True)
class Outcome:
    """`values` has each sample's class (counted from 0), number or time; NaN if it is unknown.

    `events` marks the times that are not censored. `coding` has a clause for each decision that
    was made in reading the labels.
    """

    name: str
    kind: Kind
    values: Vector
    events: Mask
    classes: list[str] = field(default_factory=list)
    event_name: str | None = None
    censoring_time_name: str | None = None
    coding: list[str] = field(default_factory=list)

    @property
    def columns(self) -> list[str]:
        """The columns of the sample sheet that it is from."""
        return [name for name in (self.name, self.event_name, self.censoring_time_name) if name]

    @property
    def known(self) -> Mask:
        """Which samples have one."""
        return ~np.isnan(self.values)

    @property
    def labels(self) -> list[str | None]:
        """Each sample's class by its name."""
        return [None if np.isnan(k) else self.classes[int(k)] for k in self.values]

    @property
    def strata(self) -> Indices:
        """What each fold should have its share of; 0 where the outcome is unknown."""
        strata, known = np.zeros(len(self.values), np.int64), self.values[self.known]
        if self.kind == "classes":
            strata[self.known] = 1 + known
        else:
            shares = (ranks(known[:, None])[:, 0] - 1) / len(known)
            strata[self.known] = (
                1 + (RANGES * shares).astype(int) + RANGES * self.events[self.known]
            )
        return strata

    @property
    def description(self) -> str:
        """How it was understood, in words."""
        known = self.values[self.known]
        if self.kind == "time":
            text = (
                f"a time, with {counted(int(self.events.sum()), 'event')} in {len(known):,} samples"
            )
        elif self.kind == "number":
            text = f"a number, from {known.min():g} to {known.max():g}"
        else:
            sizes = np.bincount(known.astype(int), minlength=len(self.classes))
            text = f"{len(self.classes)} classes: " + ", ".join(
                f"{name} ({size:,})" for name, size in zip(self.classes, sizes, strict=True)
            )
        if unknown_count := len(self.values) - len(known):
            text += f"; it is unknown for {counted(unknown_count, 'sample')}"
        return "; ".join([text, *self.coding])

    def take(self, rows: Indices) -> "Outcome":
        """Some of its samples."""
        return replace(self, values=self.values[rows], events=self.events[rows])


def read_outcome(metadata: Metadata, kind: str = "auto", classes: Sequence[str] = ()) -> Outcome:
    """Parse `metadata.outcome`. `kind` may be "auto"; `classes` are those of a fitted model."""
    column, event = metadata.outcome, metadata.event
    assert column, "metadata has an outcome column"
    if column.missing.all():
        raise InputError(f'The outcome "{column.name}" is empty for every sample.')
    if event:
        if kind not in ("auto", "time"):
            raise InputError(f'The outcome "{column.name}" is of kind {kind}. Leave out "event".')
        return _read_survival(column, event, metadata)
    if kind == "time":
        raise InputError(f'The outcome "{column.name}" is a time. Give its "event" too.')
    if kind == "classes" or (kind == "auto" and _holds_classes(column)):
        return _read_classes(column, list(classes) or _classes(column))
    if column.numbers is None:
        raise InputError(f'The outcome "{column.name}" must hold numbers, and it holds text.')
    return Outcome(column.name, "number", column.numbers, np.zeros(len(column.labels), bool))


def require_learnable(outcome: Outcome, groups: Indices, folds: int) -> None:
    """Refuse an outcome that is constant, or of which some fold could not have a share."""
    name, known = f'The outcome "{outcome.name}"', outcome.known
    if len(np.unique(outcome.values[known])) < 2:
        raise InputError(f"{name} is the same for every sample, so there is nothing to predict.")
    parts = {"values": known}
    if outcome.kind == "classes":
        parts = {f"class {quoted([c])}": outcome.values == k for k, c in enumerate(outcome.classes)}
    elif outcome.kind == "time":
        parts = {"events": outcome.events}
    unit = "sample" if len(np.unique(groups)) == len(groups) else "group"
    for part, rows in parts.items():
        if (count := len(np.unique(groups[rows]))) < folds:
            cure = "Merge it with another class, or blank it" if outcome.classes else "Add samples"
            fewer = f', or set "folds" to {count}' if count >= 3 else ""
            raise InputError(
                f"{name} has {part} in only {counted(count, unit)}, too few for {folds} folds. "
                f"{cure}{fewer}.{_suggest_number(outcome.classes)}"
            )


def _holds_classes(column: Column) -> bool:
    if column.numbers is None:
        return True
    known = column.numbers[~column.missing]
    values = np.unique(known)
    few = len(values) <= min(MOST_CODES, len(known) // SAMPLES_A_CODE)
    return len(values) <= 2 or (few and bool((values == values.round()).all()))


def _classes(column: Column) -> list[str]:
    """Labels with the same key are one class, spelt as its first sample has it."""
    known = list(compress(zip(column.keys, column.labels, strict=True), ~column.missing))
    spellings = list(dict(reversed(known)).values())
    if len(spellings) > MOST_CLASSES:
        raise InputError(
            f'The outcome "{column.name}" has {len(spellings):,} classes, and at most '
            f"{MOST_CLASSES} can be predicted. Is it a column of ids?{_suggest_number(spellings)}"
        )
    return [spellings[k] for k in name_order(spellings)]


def _suggest_number(classes: list[str]) -> str:
    """Return a hint if more classes than `MOST_CODES` are numbers that were stored as text."""
    numeric_count = sum(label.lstrip("-").replace(".", "", 1).isdigit() for label in classes)
    hint = ' If its values are numbers, set "outcome_kind" to number.'
    return hint if numeric_count > MOST_CODES else ""


def _read_classes(column: Column, classes: list[str]) -> Outcome:
    indices = match_labels(column.labels, classes)
    if unknown := sorted(set(compress(column.labels, (indices < 0) & ~column.missing))):
        raise InputError(
            f'The outcome "{column.name}" has classes that the model never saw: {quoted(unknown)}.'
        )
    values = np.where(column.missing, np.nan, indices)
    known = set(compress(column.labels, ~column.missing))
    coding = []
    if respelt := sorted(known - set(classes)):
        coding.append(
            f"other spellings of these are {quoted(respelt)}, which "
            '"categorical" would make separate classes'
        )
    no_events = np.zeros(len(values), bool)
    return Outcome(column.name, "classes", values, no_events, classes, coding=coding)


def _read_survival(time: Column, event: Column, metadata: Metadata) -> Outcome:
    is_event = decode_events(event, metadata.event_value)
    times = merge_times(time, metadata.censoring_time, ~is_event & ~event.missing)
    check_statuses_kept(time.name, event, times, is_event)
    times[event.missing] = np.nan
    return Outcome(
        time.name,
        "time",
        times,
        is_event & ~np.isnan(times),
        event_name=event.name,
        censoring_time_name=metadata.censoring_time.name if metadata.censoring_time else None,
        coding=[describe_coding(event, is_event)],
    )
