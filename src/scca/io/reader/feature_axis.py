"""Decide which names of a grid are its features' names."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from scca.data.names import are_distinct, key, made_distinct, positions
from scca.io.reader.grid import Grid, read_grid
from scca.io.reader.known import FEATURE_ANNOTATION, FEATURE_IDS
from scca.io.reader.labels import are_words, is_id_heading, is_sample_heading
from scca.io.reader.long_table import MAX_COLUMNS
from scca.messages.errors import InputError, quoted
from scca.settings.tables import Source

# The rows that decide what a column holds.
EXAMINED_ROWS = 300


def prefer_text_names(grid: Grid) -> Grid:
    """Name the features in the rows of `grid` by a column of words, if they are only numbered.

    Numbers stay under a heading such as gene_id. Under a heading such as ID, they give way only to
    a column whose heading says that it names features.
    """
    assert grid.id_column is not None
    start = grid.id_row.body_row_count if grid.id_row else 0
    rows, heading = slice(max(start, 0), EXAMINED_ROWS), grid.heading(grid.id_column)
    if key(heading) in FEATURE_IDS or not all(map(str.isdecimal, filter(None, grid.rows[rows]))):
        return grid
    candidates = [
        column
        for column, cells in grid.labels.items()
        if are_words(names := cells[rows].to_pylist())
        and are_distinct(names)
        and key(grid.heading(column)) not in FEATURE_ANNOTATION
    ]
    headed = [column for column in candidates if key(grid.heading(column)) in FEATURE_IDS]
    if not (columns := headed or ([] if is_id_heading(heading) else candidates)):
        return grid
    return replace(grid, rows=grid.names_in(columns[0]), id_column=columns[0])


def read_model_grid(
    source: Source, features: Sequence[str], missing_codes: Sequence[str]
) -> tuple[Source, Grid]:
    """Read `source`, fixed to the axis or the column that has most of a model's `features`."""
    oriented, grid = _locate_features(source, read_grid(source, missing_codes), features)
    if oriented.features_in == "rows" and source.features_in == "auto" and _has_one_sample(grid):
        assert grid.id_column is not None
        source = source.model_copy(update={"feature_column": grid.heading(grid.id_column)})
        return _locate_features(source, read_grid(source, missing_codes), features)
    return oriented, grid


def _has_one_sample(grid: Grid) -> bool:
    """Return whether `grid` is a long table of a single sample, in which no feature repeats."""
    return not grid.is_matrix and any(
        is_sample_heading(heading) and len(np.unique(grid.values[:, index])) == 1
        for index, heading in enumerate(grid.columns[:MAX_COLUMNS])
        if index != grid.id_column
        and not (index in grid.labels and are_distinct(grid.names_in(index)))
    )


def _locate_features(source: Source, grid: Grid, features: Sequence[str]) -> tuple[Source, Grid]:
    model_keys = positions(features).keys()

    def count_features(names: Sequence[str]) -> int:
        return len(model_keys & positions(names).keys())

    axes: dict[int | None, list[str]] = {}
    if grid.rows and source.features_in != "rows":
        axes[None] = grid.columns
    if grid.rows and source.features_in != "columns":
        axes.update((column, grid.names_in(column)) for column in grid.labels)
    if table := grid.long_table:
        counts = {c.index: count_features(c.names) for c in table.columns if not c.is_counter}
        index = max(counts, key=counts.__getitem__)
        wide_count = max(map(count_features, map(made_distinct, axes.values())), default=0)
        sample_columns = [column for column in table.sample_columns if column.index != index]
        if counts[index] >= max(wide_count, 1) and sample_columns:
            update = {
                "feature_column": source.feature_column
                or table.columns[index].heading
                or str(index + 1)
            }
            table = replace(table, source=source.model_copy(update=update))
            table = replace(table, sample_columns=sample_columns)
            return source, replace(grid, rows=[], long_table=table)
    axis_counts = {axis: count_features(names) for axis, names in axes.items()}
    if not any(axis_counts.values()):
        raise InputError(
            f"{grid.name}: it has none of the model's features, such as {quoted(features[:2])}."
            " Are the tables swapped?"
        )
    column = max(axis_counts, key=axis_counts.__getitem__)
    source = source.model_copy(update={"features_in": "columns" if column is None else "rows"})
    if column is not None:
        grid = replace(grid, rows=axes[column], id_column=column)
    return source, replace(grid, long_table=None)
