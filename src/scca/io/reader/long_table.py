"""Recognise a long table, which has a row for each combination of sample and feature."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from scca.arrays import Indices, Mask
from scca.data.names import key
from scca.io.reader.known import FEATURE_IDS, LONG_FEATURE_HEADINGS
from scca.io.reader.labels import (
    are_row_numbers,
    are_words,
    count_rows,
    is_counter_heading,
    is_id_heading,
    is_sample_heading,
    named_column,
)
from scca.io.reader.numbers import MISSING
from scca.machine.limits import MIN_SAMPLES
from scca.messages.errors import InputError
from scca.settings.tables import Source

# Bounds on a file that is examined although no setting says that it is long.
MAX_COLUMNS, MAX_NUMERIC_COLUMNS = 60, 16
# The cells of a column that decide its type.
EXAMINED_CELLS = 1000
# The fraction of the rows that two keys must tell apart. Control samples repeat on each plate.
MIN_UNIQUE_FRACTION = 0.75
# The fraction of the combinations of two keys that a complete design has.
MIN_DENSITY = 0.9


@dataclass(frozen=True)
class LongColumn:
    """A column's cells, as `codes` into its distinct `levels`."""

    index: int
    heading: str
    codes: Indices
    levels: pa.LargeStringArray

    @cached_property
    def names(self) -> list[str]:
        """The levels, stripped."""
        return [name.strip() for name in self.levels.to_pylist()]

    @cached_property
    def examined_levels(self) -> list[str]:
        """The first levels that are not missing."""
        names = (name.strip() for name in self.levels[:EXAMINED_CELLS].to_pylist())
        return [name for name in names if name.lower() not in MISSING]

    @cached_property
    def is_text(self) -> bool:
        """Whether most levels are words."""
        return are_words(self.examined_levels)

    @property
    def is_integer(self) -> bool:
        """Whether every level is a whole number."""
        return all(key(level).isdecimal() for level in self.examined_levels)

    @property
    def is_name(self) -> bool:
        """Whether it has words, or numbers that its heading calls ids."""
        is_headed = is_id_heading(self.heading) or key(self.heading) in FEATURE_IDS
        return self.is_text or (is_headed and self.is_integer)

    @property
    def is_repeated(self) -> bool:
        """Whether a level has two rows or more, on average."""
        return 2 * len(self.levels) <= len(self.codes)

    @property
    def is_mostly_single(self) -> bool:
        """Whether most levels have one row, as a wide table's ids do among many controls."""
        return bool(len(self.levels) >= MIN_SAMPLES and np.median(np.bincount(self.codes)) == 1)

    @property
    def is_counter(self) -> bool:
        """Whether it numbers the rows."""
        # The last level may belong to a total.
        numbers = list(map(key, self.examined_levels[:-1] or self.examined_levels))
        if self.is_repeated and not is_counter_heading(self.heading):
            return False
        return bool(numbers) and (count_rows(numbers) or are_row_numbers(self.heading, numbers))


@dataclass(frozen=True)
class LongTable:
    """A file's `columns`, and those that could hold the samples, the likeliest first.

    The file may also be a wide table with its ids under `wide_id_headings`, or in its header if
    `may_have_header_ids`.
    """

    source: Source
    columns: list[LongColumn]
    sample_columns: list[LongColumn]
    wide_id_headings: Sequence[str] = ()
    may_have_header_ids: bool = False


def is_declared_long(source: Source) -> bool:
    """Return whether a setting says that `source` is a long table."""
    return source.feature_column is not None or source.value_column is not None


def may_be_long(source: Source, header: Sequence[str], rows: Sequence[Sequence[str]]) -> bool:
    """Return whether the first `rows` make it worth reading the file as a long table."""
    if is_declared_long(source):
        return True
    if source.features_in == "rows" or not 3 <= len(header) <= MAX_COLUMNS:
        return False
    columns = [list(filter(None, cells)) for cells in zip(*rows, strict=False)]
    is_text = np.array(list(map(are_words, columns)), bool)
    is_repeated = np.array([0 < 2 * len(set(cells)) <= len(cells) for cells in columns], bool)
    is_headed = np.array(list(map(is_id_heading, header[: len(columns)])), bool)
    numeric_count = sum(map(bool, columns)) - is_text.sum()
    if numeric_count > MAX_NUMERIC_COLUMNS or 2 * len(set(map(tuple, rows))) <= len(rows):
        return False
    # Measurements repeat too, so among many of them only words are evidence of a key.
    has_text_key = (is_text & is_repeated).any() or is_text.sum() > 1
    key_count = np.count_nonzero(is_text | is_repeated | is_headed)
    return bool(key_count > 1 and (has_text_key or numeric_count <= 4))


def detect_long_table(
    source: Source, header: Sequence[str], cells: Sequence[pa.LargeStringArray]
) -> LongTable | None:
    """Return the long table that the columns `cells` hold, or None if they hold none."""
    encoded = enumerate(map(pc.dictionary_encode, cells))
    columns = [LongColumn(k, header[k], c.indices.to_numpy(), c.dictionary) for k, c in encoded]
    pair_counts = _count_key_pairs(source, columns)
    if not pair_counts:
        if is_declared_long(source):
            raise InputError(
                f"{source.file.name}: no two columns identify the samples and the features of a "
                f"long table. Set {source.setting('id_column')} and "
                f"{source.setting('feature_column')}."
            )
        return None
    best_count = max(pair_counts.values())
    pairs = [
        (columns[first], columns[second])
        for (first, second), count in pair_counts.items()
        if count >= MIN_UNIQUE_FRACTION * best_count
    ]
    sample_columns = _find_sample_columns(source, columns, pairs)
    if is_declared_long(source):
        return LongTable(source, columns, sample_columns)

    first, second = (columns[k] for k in max(pair_counts, key=pair_counts.__getitem__))
    return _compare_with_wide_table(LongTable(source, columns, sample_columns), first, second)


def _compare_with_wide_table(
    table: LongTable, first: LongColumn, second: LongColumn
) -> LongTable | None:
    """Return `table` with its rival wide readings, or None if it is wide.

    `first` and `second` are its best keys. Where a column could name the rows of a wide table,
    they have to be more convincing.
    """
    pair_count = count_pairs(first, second)
    value_count = len(find_value_columns(table.columns, first, second))
    is_unique = pair_count >= MIN_UNIQUE_FRACTION * len(first.codes)
    is_dense = pair_count >= MIN_DENSITY * len(first.levels) * len(second.levels)
    row_ids = [
        column
        for column in table.columns
        if (column.is_text or column.is_integer)
        and (not column.is_repeated or (value_count > 1 and column.is_mostly_single))
    ]
    row_names = [column for column in row_ids if column.is_name and not column.is_counter]
    if row_names and not (is_dense and value_count == 1):
        return None
    if not value_count or (row_ids and not (is_unique and (is_dense or value_count == 1))):
        return None
    wide_ids = row_ids if value_count > 1 else row_names
    return replace(
        table,
        wide_id_headings=[
            column.heading
            for column in wide_ids
            if not (column.heading and is_counter_heading(column.heading))
        ],
        may_have_header_ids=value_count >= MIN_SAMPLES or not is_unique,
    )


def count_pairs(first: LongColumn, second: LongColumn, rows: Mask | slice = slice(None)) -> int:
    """Return the number of distinct combinations of two columns in `rows`."""
    pair_codes = first.codes[rows].astype(np.int64) * len(second.levels) + second.codes[rows]
    return len(pd.unique(pair_codes))


def find_value_columns(
    columns: Sequence[LongColumn], sample: LongColumn, feature: LongColumn
) -> list[LongColumn]:
    """Return the numeric columns that describe neither the `sample` nor the `feature` alone."""

    def has_values(column: LongColumn) -> bool:
        if column.is_name or column.is_counter or not column.examined_levels:
            return False
        # With a single level, a key would make every column depend on the other key alone.
        keys = [
            key_column
            for key_column in (sample, feature)
            if len(key_column.levels) < len(key_column.codes)
        ]
        return all(count_pairs(other, column) > len(other.levels) for other in keys)

    return [c for c in columns if c is not sample and c is not feature and has_values(c)]


def get_declared_column(
    source: Source, columns: Sequence[LongColumn], setting: str
) -> LongColumn | None:
    """Return the column that `setting` of `source` names, or None if it is not set."""
    if getattr(source, setting) is None:
        return None
    return columns[named_column(source, [column.heading for column in columns], setting)]


def _count_key_pairs(source: Source, columns: list[LongColumn]) -> dict[tuple[int, int], int]:
    """Count the combinations of each two columns that could be the sample and the feature."""
    sample, feature, value = (
        get_declared_column(source, columns, f"{role}_column")
        for role in ("id", "feature", "value")
    )
    declared = {column.index for column in (sample, feature) if column}
    keys = [
        column
        for column in columns
        if column.index in declared
        or (column.is_repeated and column is not value and not column.is_counter)
    ]
    counts = {}
    for first, second in combinations(keys, 2):
        if not declared <= {first.index, second.index}:
            continue
        count, sizes = count_pairs(first, second), (len(first.levels), len(second.levels))
        are_names = all(column.is_name or column.index in declared for column in (first, second))
        is_crossed = count > max(sizes) or (is_declared_long(source) and count == len(first.codes))
        if len(declared) == 2 or (
            is_crossed and (are_names or count >= MIN_DENSITY * np.prod(sizes))
        ):
            counts[first.index, second.index] = count
    return counts


def _find_sample_columns(
    source: Source, columns: list[LongColumn], pairs: list[tuple[LongColumn, LongColumn]]
) -> list[LongColumn]:
    """Return the keys of `pairs`, but not those that the settings or headings call features."""
    if sample := get_declared_column(source, columns, "id_column"):
        return [sample]
    feature = get_declared_column(source, columns, "feature_column")

    def rank_as_sample(column: LongColumn) -> int:
        if column is feature:
            return -2
        is_feature_heading = key(column.heading) in FEATURE_IDS | LONG_FEATURE_HEADINGS
        return is_sample_heading(column.heading) - is_feature_heading

    candidates = {
        column.index: column
        for pair in pairs
        for column, other in (pair, pair[::-1])
        if rank_as_sample(column) >= rank_as_sample(other)
    }
    return sorted(candidates.values(), key=lambda c: (-rank_as_sample(c), not c.is_name, c.index))
