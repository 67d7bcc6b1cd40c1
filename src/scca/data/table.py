"""One table, and what a single pass tells of each of its samples."""

from dataclasses import dataclass, fields, replace

import numpy as np

from scca.arrays import Indices, Mask, Matrix, Vector, column_blocks, smallest_positive
from scca.arrays.stored import Values, some_rows
from scca.machine.threads import in_threads


@dataclass(frozen=True)
class Summary:
    """For each sample: its numbers of gaps, zeros and positive values; the sum and the smallest of
    those; and its lowest and highest value.
    """

    gaps: Indices
    zeros: Indices
    positives: Indices
    total: Vector
    smallest: Vector
    lowest: Vector
    highest: Vector

    @classmethod
    def of(cls, values: Values) -> "Summary":
        """From one pass."""
        blocks = column_blocks(values.shape, least=16)
        parts = in_threads(
            lambda block: cls._of_tile(values[:, block]), blocks, len(values) * values.shape[1]
        )
        found = next(parts)
        for part in parts:
            found = cls(
                found.gaps + part.gaps,
                found.zeros + part.zeros,
                found.positives + part.positives,
                found.total + part.total,
                np.minimum(found.smallest, part.smallest),
                np.fmin(found.lowest, part.lowest),
                np.fmax(found.highest, part.highest),
            )
        return found

    @classmethod
    def _of_tile(cls, tile: Matrix) -> "Summary":
        return cls(
            gaps=np.isnan(tile).sum(axis=1, dtype=np.int32),
            zeros=(tile == 0).sum(axis=1, dtype=np.int32),
            positives=(tile > 0).sum(axis=1, dtype=np.int32),
            total=np.fmax(tile, 0).sum(axis=1),
            smallest=smallest_positive(tile, axis=1),
            lowest=np.fmin.reduce(tile, axis=1, initial=np.nan),
            highest=np.fmax.reduce(tile, axis=1, initial=np.nan),
        )

    @property
    def is_all_zero(self) -> Mask:
        """Which samples have values, all of which are 0."""
        return (self.highest == 0) & (self.lowest == 0)

    def take(self, rows: Indices) -> "Summary":
        """That of some samples."""
        return Summary(*(getattr(self, part.name)[rows] for part in fields(self)))


@dataclass(frozen=True)
class Table:
    """Raw values, samples by features, with NaN where missing. They are never written to."""

    name: str
    features: list[str]
    values: Values
    summary: Summary

    @classmethod
    def of(cls, name: str, features: list[str], values: Values) -> "Table":
        """With the summary that the values give."""
        return cls(name, features, values, Summary.of(values))

    @property
    def present(self) -> Mask:
        """Which samples have any value in it."""
        return self.summary.gaps < len(self.features)

    @property
    def observed(self) -> "Table":
        """Only the samples that have it."""
        return self.take(np.flatnonzero(self.present))

    @property
    def has_negatives(self) -> bool:
        """Whether any value is below 0."""
        return bool((self.summary.lowest < 0).any())

    def take(self, rows: Indices) -> "Table":
        """Some samples; −1 gives one that lacks the table."""
        if np.array_equal(rows, np.arange(len(self.values))):
            return self
        summary = self.summary.take(rows)
        if (rows < 0).any():
            empty = Summary.of(np.full((1, len(self.features)), np.nan))
            for part in fields(summary):
                getattr(summary, part.name)[rows < 0] = getattr(empty, part.name)
        return replace(self, values=some_rows(self.values, rows), summary=summary)
