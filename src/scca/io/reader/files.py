"""Read the files that the settings name."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

from scca.data.advice import advice
from scca.data.dataset import Dataset
from scca.data.metadata import Metadata
from scca.data.names import all_names, key, title
from scca.io.reader.assembly import assemble
from scca.io.reader.feature_axis import prefer_text_names, read_model_grid
from scca.io.reader.grid import Grid, read_grid
from scca.io.reader.matching import Ids, match_sheet, match_tables, readings, respelt
from scca.io.reader.matrices import report_empty_modalities
from scca.io.reader.pivot import pivot_long_table
from scca.io.reader.sheet import Sheet, matched_sheet, read_metadata, sheet_readings
from scca.io.reader.table import RawTable, make_table, require_excluded
from scca.messages.errors import InputError, quoted
from scca.messages.notes import Note
from scca.settings.base import rejoined
from scca.settings.reading import Reading
from scca.settings.tables import Source

Files = tuple[list[RawTable], Sheet | None]


def read_files(settings: Reading) -> Files:
    """The tables and the sample sheet, with their samples under common ids."""
    sources = settings.sources
    grids = [read_grid(source, settings.missing_code) for source in sources]
    return _matched(settings, sources, grids, [()] * len(grids))


def read_new_tables(settings: Reading, known_features: Sequence[Sequence[str]]) -> Files:
    """As `read_files`, where a model's features, for each table, tell which axis holds them."""
    sources, grids = [], []
    for source, features in zip(settings.sources, known_features, strict=False):
        source, grid = read_model_grid(source, features, settings.missing_code)
        sources.append(source)
        grids.append(grid)
    return _matched(settings, sources, grids, known_features)


def read_dataset(settings: Reading, ordered: bool, files: Files | None = None) -> Dataset:
    """The matched tables and sample sheet, with what the user should check."""
    raw, sheet = files or read_files(settings)
    data = assemble(
        dict(zip(settings.tables, raw, strict=True)),
        lambda samples: read_metadata(settings, sheet, samples) if sheet else Metadata(),
        ordered,
        settings.outcome_kind if settings.outcome else None,
    )
    del raw  # They hold a second copy of the numbers.
    return replace(data, notes=[*data.notes, *advice(data, grouped=bool(settings.group))])


def _matched(
    settings: Reading, sources: list[Source], grids: list[Grid], known: Sequence[Sequence[str]]
) -> Files:
    names = [grid.name for grid in grids]
    for k, (source, grid) in enumerate(zip(sources, grids, strict=True)):
        if not grid.rows and not grid.long_table:
            raise InputError(f"{grid.name}: the table is empty: it has a header and no rows.")
        if names.count(grid.name) > 1:
            grids[k] = replace(grid, name=f"{grid.name} ({title(source.name)})")
    if all(grid.is_matrix for grid in grids):  # Their formats say which axis holds the samples.
        sources = [
            s if s.features_in == "rows" else s.model_copy(update={"features_in": "columns"})
            for s in sources
        ]
    pattern = settings.id_pattern
    cells, listed = sheet_readings(settings.sheet, pattern) if settings.samples else (None, [])
    options = [readings(source, grid, pattern) for source, grid in zip(sources, grids, strict=True)]
    try:
        chosen = match_tables(options, listed)
    except InputError as error:
        # The ids may be on another worksheet.
        hints = [
            f" {grid.name} was read from {grid.how}." for grid in grids if "choose" in grid.how
        ]
        raise InputError(f"{error}{''.join(hints)}") from None
    del options
    strays = [
        _strays(grid, ids, [other for other in chosen if other is not ids], pattern)
        for grid, ids in zip(grids, chosen, strict=True)
    ]
    spelled = [(chosen[0], []), *(respelt(ids, chosen[0]) for ids in chosen[1:])]
    chosen = [ids for ids, _ in spelled]
    matchers = [_make_id_matcher(settings, ids, chosen, listed) for ids in chosen]
    for k, (ids, notes) in enumerate(spelled):
        if ids.is_long:
            assert ids.column is not None
            grids[k] = pivot_long_table(
                grids[k], ids.column, ids.names, matchers[k], settings.missing_code
            )
            ids = replace(ids, column=0, names=grids[k].rows)
        grids[k] = _with_ids(grids[k], ids, notes, has_model_features=bool(known[k]))
    exclude = settings.exclude and rejoined(
        settings.exclude, (n for g in grids for n in (*g.rows, *g.columns))
    )
    tables = [
        make_table(
            grid, ids.column is None, _excluded(source, exclude), features, unmatched, is_matched
        )
        for source, grid, ids, features, unmatched, is_matched in zip(
            sources, grids, chosen, known, strays, matchers, strict=False
        )
    ]
    require_excluded(dict(zip(settings.tables, tables, strict=False)), exclude)
    for path in dict.fromkeys(source.file for source in sources if not source.layer):
        tables[0].notes.extend(report_empty_modalities(path))
    if cells is None:
        return tables, None
    samples = replace(chosen[0], names=all_names(table.samples for table in tables))
    categorical = rejoined(settings.categorical, cells.columns)
    sheet, notes = matched_sheet(cells, listed, samples, settings.missing_code, categorical)
    tables[-1].notes.extend(notes)
    return tables, sheet


def _make_id_matcher(
    settings: Reading, ids: Ids, table_ids: list[Ids], sheet_candidates: list[Ids]
) -> Callable[[str], bool]:
    """Return a predicate: whether another file has an id of `ids`. Without one, every id matches.

    The sheet counts only where it can make a sample of a single table usable.
    """
    other_tables = [other for other in table_ids if other is not ids]
    has_sheet = bool(sheet_candidates) and settings.samples != ids.source.file
    uses_sheet = has_sheet and bool(settings.outcome or not other_tables)

    @cache
    def get_other_keys() -> set[str]:
        keys = {name for other in other_tables for name in other.where}
        if uses_sheet:
            samples = replace(ids, names=all_names(other.names for other in table_ids))
            keys.update(respelt(match_sheet(samples, sheet_candidates), samples)[0].where)
        return keys

    return lambda sample: not (other_tables or uses_sheet) or key(sample) in get_other_keys()


def _excluded(source: Source, exclude: Sequence[str]) -> list[str]:
    """`protein:CD4` is CD4 in the table called protein, and in no other."""
    return [*exclude, *(name.removeprefix(f"{source.name}:") for name in exclude)]


def _with_ids(grid: Grid, ids: Ids, notes: list[Note], has_model_features: bool) -> Grid:
    """Put the ids in their place, and say how the file was read."""
    grid = replace(grid, id_row=ids.header_row, long_table=None)
    if ids.column is None and not has_model_features:
        grid = prefer_text_names(grid)
    column = grid.id_column if ids.column is None else ids.column
    assert column is not None
    heading = quoted([grid.heading(column)]) if grid.heading(column) else column + 1
    if "choose" in grid.how:
        notes = [*notes, Note("done", f"{grid.name} was read from {grid.how}")]
    how = [grid.how, f"sample ids in {ids.place}"]
    if ids.column is None:
        how.append(f"feature names in column {heading}")
        columns = [new or old for new, old in zip(ids.names, grid.columns, strict=True)]
        grid = replace(grid, columns=columns)
    else:
        grid = replace(grid, rows=ids.names, id_column=column)
    return replace(grid, how=", ".join(filter(None, how)), notes=[*grid.notes, *notes])


def _strays(grid: Grid, ids: Ids, others: list[Ids], pattern: str | None) -> set[str]:
    """Where a pattern picks some of a header, as one of several measures, the rest of it."""
    if not pattern or ids.column is not None:
        return set()
    header = ids.header_row.cells if ids.header_row else grid.columns
    unfit = {name for name in header if not re.search(pattern, name)}
    if unfit == set(header):
        return set()
    return {name for name in unfit if not any(key(name) in other.where for other in others)}
