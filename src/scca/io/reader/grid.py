"""A table's cells as numbers, before it is known which axis holds the samples."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from scca.arrays import Indices, Mask, Matrix
from scca.arrays.stored import LARGE_CELLS
from scca.data.names import key
from scca.io.reader.binary import is_binary, read_frame, stored_shape
from scca.io.reader.cells import TYPED_NUMBER, cell_text, format_typed_cell
from scca.io.reader.header_rows import HeaderRow
from scca.io.reader.labels import find_column, label_columns
from scca.io.reader.layout import Layout, estimated_rows, find_layout, find_spelling, full_rows
from scca.io.reader.long_columns import read_parquet_columns, read_parquet_head, read_text_columns
from scca.io.reader.long_table import (
    MAX_COLUMNS,
    LongTable,
    detect_long_table,
    is_declared_long,
    may_be_long,
)
from scca.io.reader.matrices import NamedMatrix, is_matrix, read_matrix
from scca.io.reader.numbers import DECIMAL_MARKS, Spelling, strings
from scca.io.reader.records import BLOCK_CHARACTERS, JOIN, Record, batch_records, fields
from scca.io.reader.text import readable
from scca.io.reader.workbooks import WORKBOOK_SUFFIXES
from scca.machine.limits import (
    MAX_SIDE,
    SINGLE_PRECISION_CELLS,
    require_memory,
    require_room,
    require_shape,
)
from scca.machine.threads import in_threads
from scca.messages.errors import InputError
from scca.messages.notes import Note
from scca.messages.progress import progress
from scca.settings.tables import Source

# One thread cuts the file into lines, and cannot keep more than these busy.
MOST_THREADS = 4
# Stands for the column of ids where a matrix has its names apart from its cells.
OWN_NAMES = -1


@dataclass(frozen=True)
class Grid:
    """`values` is NaN where a cell is missing or text. `text_at` has each text's (row, column).

    Of a file, `labels` has the columns that could name the rows, and `id_column` is the one that
    does. `how` tells the separator or the worksheet. A matrix has only numbers, maybe sparse.

    `header_rows` could name the columns too, and `id_row` is the one that does, if any.
    `long_table` is the file's other reading, if it has one.
    """

    name: str
    rows: list[str]
    columns: list[str]
    values: Matrix
    text_at: Indices
    texts: pa.LargeStringArray
    labels: Mapping[int, pa.LargeStringArray] = field(default_factory=dict)
    id_column: int | None = None
    how: str = ""
    notes: Sequence[Note] = ()
    is_matrix: bool = False
    header_rows: Sequence[HeaderRow] = ()
    id_row: HeaderRow | None = None
    long_table: LongTable | None = None

    def transposed(self) -> "Grid":
        """The same cells with the axes swapped."""
        values, text_at = self.values.T, self.text_at[:, ::-1]
        return replace(self, rows=self.columns, columns=self.rows, values=values, text_at=text_at)

    def heading(self, column: int) -> str:
        """That of one of the `labels`."""
        return "index" if column == OWN_NAMES else self.columns[column]

    def names_in(self, column: int) -> list[str]:
        """The rows' names according to one of the `labels`."""
        return self.rows if column == self.id_column else self.labels[column].to_pylist()


def read_grid(source: Source, missing_codes: Sequence[str] = ()) -> Grid:
    """Read any supported file. Its likeliest column names the rows."""
    _check_format_settings(source)
    with readable(source.file):
        if is_matrix(source.file):
            return _read_matrix_grid(source, missing_codes)
        read = _read_binary_grid if is_binary(source.file) else _read_text_grid
        return read(source, missing_codes)


def _read_matrix_grid(source: Source, missing_codes: Sequence[str]) -> Grid:
    grid = matrix_grid(source.file.name, read_matrix(source), missing_codes)
    return replace(grid, labels={OWN_NAMES: strings(grid.rows)}, id_column=OWN_NAMES)


def _read_text_grid(source: Source, missing_codes: Sequence[str]) -> Grid:
    layout = find_layout(source)
    row_count, header = estimated_rows(layout), layout.header

    def read_wide() -> Grid:
        require_room(source.file.name, row_count, len(header))
        return text_grid(layout, full_rows(layout), missing_codes, row_count)

    def read_long() -> LongTable | None:
        return detect_long_table(source, header, read_text_columns(find_layout(source)))

    if not may_be_long(source, header, layout.first_rows):
        return read_wide()
    return replace(_read_both_forms(source, row_count, read_wide, read_long), how=layout.how)


def _read_binary_grid(source: Source, missing_codes: Sequence[str]) -> Grid:
    read_wide = partial(_binary_grid, source, missing_codes)
    row_count, column_count = stored_shape(source.file)
    is_narrow = column_count <= MAX_COLUMNS or is_declared_long(source)
    if source.file.suffix.lower() == ".biom" or not is_narrow:
        return read_wide()
    header, first_rows = read_parquet_head(source.file)

    def read_long() -> LongTable | None:
        return detect_long_table(source, header, read_parquet_columns(source.file))

    if not may_be_long(source, header, first_rows):
        return read_wide()
    return _read_both_forms(source, row_count, read_wide, read_long)


def _read_both_forms(
    source: Source,
    row_count: int,
    read_wide: Callable[[], Grid],
    read_long: Callable[[], LongTable | None],
) -> Grid:
    """Return the grid of a file that may be long. It has no rows if the file can only be long."""
    if (table := read_long()) is None:
        return read_wide()
    if row_count <= MAX_SIDE and (table.wide_id_headings or table.may_have_header_ids):
        return replace(read_wide(), long_table=table)
    header = [column.heading for column in table.columns]
    cells = np.empty((0, len(header))), np.empty((0, 2), np.int64), strings([])
    labels = {column.index: column.levels for column in table.columns if column.is_repeated}
    return Grid(source.file.name, [], header, *cells, labels, long_table=table)


def _check_format_settings(source: Source) -> None:
    """Raise InputError for a setting that selects data and does not apply to the file's format."""
    suffix, has_matrix = source.file.suffix.lower(), is_matrix(source.file)
    requirements = {
        "modality": ("modalities", has_matrix and suffix != ".h5ad"),
        "layer": ("layers", suffix in (".h5ad", ".h5mu")),
        "worksheet": ("worksheets", suffix in WORKBOOK_SUFFIXES),
        "id_column": ("id columns to choose from", not has_matrix),
        "feature_column": ("long table", not has_matrix),
        "value_column": ("long table", not has_matrix),
    }
    for setting, (subject, is_supported) in requirements.items():
        if getattr(source, setting) is not None and not is_supported:
            raise InputError(
                f"{source.file.name} has no {subject}. Remove {source.setting(setting)}."
            )


def text_grid(
    layout: Layout, records: Iterator[Record], missing_codes: Sequence[str], expected: int = 0
) -> Grid:
    """Parse rows of a delimited file or a workbook, of which about so many are `expected`."""
    name, header, width = layout.source.file.name, layout.header, len(layout.header)
    declared_rows, declared_columns = layout.annotation
    declared = header[1 : 1 + declared_columns]
    declared += [fields(text)[0] for _, text in islice(records, declared_rows)]
    source = layout.source
    header_rows = [
        replace(row, body_row_count=row.body_row_count - declared_rows)
        for row in layout.header_rows
    ]
    id_row = None
    if (requested := source.id_column) is not None and find_column(header, requested) is None:
        id_row = next((row for row in header_rows if key(requested) in map(key, row.cells)), None)
        source = source.model_copy(update={"id_column": None}) if id_row else source
    labels = label_columns(source, header, layout.first_rows[declared_rows:])
    unread = np.zeros(width, bool)
    unread[1 : 1 + declared_columns] = True
    # Columns that were not read stay, nameless and empty, which spares a copy of the others.
    columns = ["" if skip else heading for heading, skip in zip(header, unread, strict=True)]
    unread[labels[0]] = True
    parse = partial(_parse, find_spelling(layout, labels[0], missing_codes), unread, labels)
    layout.first_rows.clear()  # Those of a wide table are large.

    blocks, text_at, count = [parse([])], [np.empty((0, 2), np.int64)], 0
    values = np.empty(
        (expected, width), np.float32 if expected * width > SINGLE_PRECISION_CELLS else float
    )
    parsed = in_threads(parse, batch_records(records), expected * width, MOST_THREADS)
    total = 1 + int(expected * layout.row_length) // BLOCK_CHARACTERS
    for block in progress(parsed, total, f"Reading {name}"):
        text_at.append(block.text_at + np.array([count, 0]))
        start, count = count, count + len(block.values)
        require_shape(name, count, width)
        if count > len(values):  # In place, so that the numbers are never there twice.
            values.resize((count + count // 8, width), refcheck=False)
        values[start:count] = block.values
        blocks.append(replace(block, values=values[:0].copy()))
    values.resize((count, width), refcheck=False)
    found = {k: pa.concat_arrays([block.labels[k] for block in blocks]) for k in labels}
    cells = values, np.concatenate(text_at), pa.concat_arrays([block.texts for block in blocks])
    del blocks
    notes = [
        Note("left out", f"Annotation in {name}", declared),
        Note("left out", f"Comments below the header of {name}", layout.remarks),
        Note("check", f"Short rows in {name} were padded with missing values", layout.padded_rows),
    ]
    rows, notes = found[labels[0]].to_pylist(), [note for note in notes if note.names]
    return Grid(
        name,
        rows,
        columns,
        *cells,
        found,
        labels[0],
        layout.how,
        notes,
        header_rows=header_rows,
        id_row=id_row,
    )


def _binary_grid(source: Source, missing_codes: Sequence[str]) -> Grid:
    frame = read_frame(source.file)
    header_rows = [
        HeaderRow(
            f"the header's level {level + 1}",
            list(map(cell_text, frame.columns.get_level_values(level))),
        )
        for level in range(frame.columns.nlevels if frame.columns.nlevels > 1 else 0)
    ]
    header = [cell_text(heading).strip() for heading in frame.columns]
    first_rows = [list(map(cell_text, row)) for row in frame.iloc[:20].to_numpy(object)]
    found = {
        k: strings(["" if pd.isna(cell) else cell_text(cell).strip() for cell in frame.iloc[:, k]])
        for k in label_columns(source, header, first_rows)
    }
    first = next(iter(found))
    grid = frame_grid(source.file.name, frame, missing_codes, DECIMAL_MARKS.get(source.decimal))
    return replace(
        grid, rows=found[first].to_pylist(), labels=found, id_column=first, header_rows=header_rows
    )


def matrix_grid(name: str, matrix: NamedMatrix, missing_codes: Sequence[str] = ()) -> Grid:
    """Take numbers as they are, with no copy of a dense array unless it has codes to blank."""
    values = sparse.csc_array(matrix.values) if sparse.issparse(matrix.values) else matrix.values
    if (spelling := Spelling("", missing_codes)).numeric_codes:
        values = values.astype(np.result_type(values.dtype, np.float32))
        if sparse.issparse(values) and 0 in spelling.numeric_codes:
            # The zeros are not stored. The dense table takes a mask too.
            required_bytes = (values.dtype.itemsize + 1) * values.shape[0] * values.shape[1]
            require_memory(required_bytes, f'Reading {name} with 0 as "missing_code"')
            values = values.toarray()
        spelling.blank_codes(values.data if sparse.issparse(values) else values)
    numbers = values.data if sparse.issparse(values) else values
    ends = [own.reduce(numbers, axis=None) for own in (np.fmin, np.fmax) if numbers.size]
    if np.isinf(ends).any():
        raise InputError(
            f"{name}: it has values that are not finite. Set them to NaN if they are missing."
        )
    rows, columns = (
        [cell_text(label).strip() for label in axis] for axis in (matrix.index, matrix.columns)
    )
    return Grid(
        name, rows, columns, values, np.empty((0, 2), np.int64), strings([]), is_matrix=True
    )


def frame_grid(
    name: str, frame: pd.DataFrame, missing_codes: Sequence[str] = (), decimal: str | None = None
) -> Grid:
    """Take a DataFrame's cells, parsing the columns that are not numeric as a file's would be."""
    numeric = np.array([dtype.kind in "fiub" for dtype in frame.dtypes], bool)
    if codes := Spelling("", missing_codes).numeric_codes:
        frame = _mask_single_precision_codes(frame, codes)
    if numeric.all() and frame.size >= LARGE_CELLS:
        return matrix_grid(
            name, NamedMatrix(_numbers(frame), frame.index, frame.columns), missing_codes
        )
    cells = frame.loc[:, ~numeric].astype(object).map(format_typed_cell, na_action="ignore")
    flat = cells.where(cells.notna(), "").to_numpy(object).ravel()
    spelling = Spelling(decimal or Spelling.of(flat[:20_000], ()).decimal, missing_codes)
    parsed, text = (array.reshape(cells.shape) for array in spelling.parse(strings(flat)))
    values = np.empty(frame.shape, order="F")
    values[:, numeric] = frame.loc[:, numeric].to_numpy(float, na_value=np.nan)
    values[:, ~numeric] = parsed
    spelling.blank_codes(values)
    infinite, text_at = np.argwhere(np.isinf(values)), np.argwhere(text)
    text_at[:, 1] = np.flatnonzero(~numeric)[text_at[:, 1]]
    texts = strings([*flat[text.ravel()], *map(str, values[*infinite.T])])
    values[*infinite.T] = np.nan
    rows, columns = ([cell_text(label).strip() for label in axis] for axis in frame.axes)
    return Grid(name, rows, columns, values, np.vstack([text_at, infinite]), texts)


def _mask_single_precision_codes(frame: pd.DataFrame, codes: list[float]) -> pd.DataFrame:
    """Set `codes` to NaN in the float32 columns, where -999.9 is not the float64 -999.9."""
    is_single = np.array([str(dtype).lower() == "float32" for dtype in frame.dtypes], bool)
    mask = np.zeros(frame.shape, bool)
    with np.errstate(over="ignore"):
        values = frame.loc[:, is_single].to_numpy(np.float32, na_value=np.nan)
        mask[:, is_single] = np.isin(values, np.array(codes, np.float32))
    return frame.mask(mask) if mask.any() else frame


def _numbers(frame: pd.DataFrame) -> Any:
    """A view of a frame's numbers, if they are all of one type."""
    first, *others = set(frame.dtypes)
    if not others and isinstance(first, pd.SparseDtype) and first.fill_value == 0:
        return frame.sparse.to_coo()
    return (
        frame.to_numpy()
        if not others and isinstance(first, np.dtype)
        else frame.to_numpy(float, na_value=np.nan)
    )


def _parse(spelling: Spelling, unread: Mask, labels: list[int], lines: list[str]) -> Grid:
    width = len(unread)
    if spelling.decimal != ",":  # Without their marker, typed numbers take the fast cast.
        lines = [line.replace(TYPED_NUMBER, "") for line in lines]
    cells = pc.split_pattern(strings(lines), JOIN).flatten()
    numbers, text = spelling.parse(cells, skip=np.tile(unread, len(lines)))
    ids = {k: pc.utf8_trim_whitespace(cells.take(np.arange(k, len(cells), width))) for k in labels}
    found = np.flatnonzero(text)
    text_cells = np.column_stack(np.divmod(found, width)), cells.take(found)
    return Grid("", [], [], numbers.reshape(len(lines), width), *text_cells, ids)
