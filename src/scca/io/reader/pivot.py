"""Turn a long table into a grid with a row for each sample."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from scca.arrays import Mask
from scca.data.names import all_names, key
from scca.io.reader.grid import Grid
from scca.io.reader.layout import SPELLING_CELLS, check_decimal_point
from scca.io.reader.long_table import (
    MIN_UNIQUE_FRACTION,
    LongColumn,
    LongTable,
    count_pairs,
    find_value_columns,
    get_declared_column,
)
from scca.io.reader.numbers import DECIMAL_MARKS, Spelling, strings
from scca.io.reader.table import report_repeated_ids
from scca.machine.limits import require_room
from scca.messages.errors import InputError, counted, quoted
from scca.messages.notes import Note


def pivot_long_table(
    grid: Grid,
    sample_index: int,
    sample_ids: Sequence[str],
    is_matched: Callable[[str], bool],
    missing_codes: Sequence[str],
) -> Grid:
    """Return the wide form of `grid.long_table`, with the sample ids in column 0.

    `sample_ids` has the id of each level of the column `sample_index`. A sample with several values
    for one feature is an error if `is_matched`, and is otherwise left out.
    """
    table = grid.long_table
    assert table is not None
    samples = all_names([sample_ids])
    sample_indices = {key(name): index for index, name in enumerate(samples)}
    sample = table.columns[sample_index]
    sample_codes = np.array([sample_indices[key(name)] for name in sample_ids])[sample.codes]
    sample = replace(sample, codes=sample_codes, levels=strings(samples))
    columns = [sample if column.index == sample_index else column for column in table.columns]
    table = replace(table, columns=columns)
    is_required = np.array([bool(name) and is_matched(name) for name in samples])
    feature = _select_feature_column(table, sample, is_required[sample.codes])
    value = _select_value_column(table, sample, feature)

    # Levels that differ in a marker or in whitespace are one feature.
    level_codes, features = pd.factorize(np.array(feature.names, object))
    feature_codes = level_codes[feature.codes]
    has_ids = np.array(list(map(bool, samples)))[sample.codes] & (features != "")[feature_codes]
    pair_codes = sample.codes.astype(np.int64) * len(features) + feature_codes
    is_repeat = pd.Series(pair_codes).duplicated().to_numpy() & has_ids
    if (conflicts := np.flatnonzero(is_repeat & is_required[sample.codes])).size:
        row = conflicts[0]
        raise InputError(
            f"{grid.name}: duplicate sample ids: {quoted([samples[sample.codes[row]]])} has "
            f"several rows for {quoted([features[feature_codes[row]]])} of column "
            f"{quoted([feature.heading])}. A long table needs one row for each sample and feature. "
            f"Give each its own id, or set {table.source.setting('feature_column')}."
        )
    repeated_codes = np.unique(sample.codes[is_repeat])
    is_used = has_ids & ~np.isin(sample.codes, repeated_codes)
    is_used &= np.isin(feature_codes, feature_codes[is_used & is_required[sample.codes]])
    row_indices, kept_samples = pd.factorize(sample.codes[is_used])
    column_indices, kept_features = pd.factorize(feature_codes[is_used])
    require_room(grid.name, len(kept_samples), len(kept_features))

    level_values, is_text_level = _find_spelling(table, value, missing_codes).parse(value.levels)
    value_codes = value.codes[is_used]
    values = np.full((len(kept_samples), 1 + len(kept_features)), np.nan)
    values[row_indices, 1 + column_indices] = level_values[value_codes]
    is_text = is_text_level[value_codes]
    text_at = np.column_stack([row_indices[is_text], 1 + column_indices[is_text]])

    description = (
        f"a long table with feature names in column {quoted([feature.heading])} and values in "
        f"column {quoted([value.heading])}"
    )
    notes = [
        *grid.notes,
        Note("done", f"{grid.name} was pivoted, as {description}"),
        *_report_unused_rows(grid.name, [samples[code] for code in repeated_codes], ~has_ids),
    ]
    if absent_count := len(kept_samples) * len(kept_features) - len(value_codes):
        text = f"{grid.name} has no row for {counted(absent_count, 'combination')} of sample and "
        notes.append(Note("check", text + "feature. They are read as missing; add any that are 0"))
    return Grid(
        grid.name,
        [samples[code] for code in kept_samples],
        [sample.heading, *features[kept_features]],
        values,
        text_at,
        value.levels.take(value_codes[is_text]),
        id_column=0,
        how=", ".join(filter(None, [grid.how, description])),
        notes=notes,
    )


def _select_feature_column(table: LongTable, sample: LongColumn, rows: Mask) -> LongColumn:
    """Return the declared column, or the only one that best tells apart a sample's `rows`."""
    if declared := get_declared_column(table.source, table.columns, "feature_column"):
        return declared
    value = get_declared_column(table.source, table.columns, "value_column")
    keys = [
        column
        for column in table.columns
        if column is not sample
        and column is not value
        and column.is_repeated
        and not column.is_counter
    ]
    counts = [count_pairs(sample, column, rows) for column in keys]
    # Measurements repeat too, so numbers serve only where no names come close.
    name_counts = [count for column, count in zip(keys, counts, strict=True) if column.is_name]
    has_names = max(name_counts, default=0) >= MIN_UNIQUE_FRACTION * max(counts, default=0)
    ranks = [(has_names and c.is_name, count) for c, count in zip(keys, counts, strict=True)]
    candidates = [column for column, rank in zip(keys, ranks, strict=True) if rank == max(ranks)]
    if not has_names:
        level_count = min(len(column.levels) for column in candidates)
        candidates = [column for column in candidates if len(column.levels) == level_count]
    return _get_only_column(table, candidates, "feature_column", "feature names")


def _select_value_column(table: LongTable, sample: LongColumn, feature: LongColumn) -> LongColumn:
    if declared := get_declared_column(table.source, table.columns, "value_column"):
        return declared
    candidates = find_value_columns(table.columns, sample, feature)
    return _get_only_column(table, candidates, "value_column", "values")


def _get_only_column(
    table: LongTable, candidates: Sequence[LongColumn], setting: str, role: str
) -> LongColumn:
    if len(candidates) == 1:
        return candidates[0]
    source, headings = table.source, [column.heading for column in candidates or table.columns]
    raise InputError(
        f"{source.file.name} has duplicate sample ids, as a long table does, and "
        f"{'several columns' if candidates else 'no column'} could hold its {role}. Set "
        f"{source.setting(setting)} to one of {quoted(headings, 12)}. If it is not long, give each "
        f"row its own id, in {source.setting('id_column')}."
    )


def _find_spelling(table: LongTable, value: LongColumn, missing_codes: Sequence[str]) -> Spelling:
    if table.source.decimal != "auto":
        return Spelling(DECIMAL_MARKS[table.source.decimal], missing_codes)
    cells = value.levels[:SPELLING_CELLS].to_pylist()
    spelling = Spelling.of(cells, missing_codes)
    if not spelling.decimal:
        check_decimal_point(table.source, value.heading, cells)
    return spelling


def _report_unused_rows(name: str, repeated_ids: list[str], lacks_ids: Mask) -> list[Note]:
    notes = []
    if repeated_ids:
        notes.append(report_repeated_ids(name, repeated_ids))
    if len(indices := np.flatnonzero(lacks_ids)):
        rows = [f"row {index + 1}" for index in indices]
        notes.append(Note("left out", f"Rows without a sample id or a feature in {name}", rows))
    return notes
