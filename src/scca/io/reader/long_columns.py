"""Read the columns of a file that may hold a long table, as text."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scca.io.reader.cells import TYPED_NUMBER
from scca.io.reader.layout import Layout, estimated_rows, full_rows
from scca.io.reader.numbers import strings
from scca.io.reader.records import JOIN, batch_records
from scca.io.reader.text import readable
from scca.machine.limits import MAX_LONG_ROWS, require_memory

# For a cell's offset and its code, and for their copies while blocks are joined.
BYTES_PER_CELL = 24
FIRST_ROW_COUNT = 300


def read_text_columns(layout: Layout) -> list[pa.LargeStringArray]:
    """Return the columns below the header of a delimited file or a workbook."""
    width = len(layout.header)
    required_bytes = estimated_rows(layout) * (2 * layout.row_length + BYTES_PER_CELL * width)
    require_memory(required_bytes, f"Reading {layout.source.file.name}")
    chunks = [[strings([])] for _ in range(width)]
    for lines in batch_records(full_rows(layout, MAX_LONG_ROWS)):
        cells = pc.split_pattern(strings(lines), JOIN).flatten()
        for index, column_chunks in enumerate(chunks):
            # Only spaces are trimmed, so that typed numbers keep their marker.
            column_chunks.append(pc.utf8_trim(cells.take(np.arange(index, len(cells), width)), " "))
    return list(map(pa.concat_arrays, chunks))


def read_parquet_head(path: Path) -> tuple[list[str], list[list[str]]]:
    """Return the header and the first rows of a Parquet file."""
    from pyarrow import parquet

    with readable(path, pa.ArrowException), parquet.ParquetFile(path) as file:
        batch = next(file.iter_batches(FIRST_ROW_COUNT), None)
        columns = [_format_column(column).to_pylist() for column in batch.columns] if batch else []
        rows = [[cell.strip() for cell in row] for row in zip(*columns, strict=True)]
        # pandas stores an unnamed index under a placeholder.
        header = [
            "" if name.startswith("__index_level_") else name for name in file.schema_arrow.names
        ]
    return header, rows


def read_parquet_columns(path: Path) -> list[pa.LargeStringArray]:
    """Return the columns of a Parquet file."""
    from pyarrow import parquet

    with readable(path, pa.ArrowException):
        metadata = parquet.read_metadata(path)
        cell_count = metadata.num_rows * metadata.num_columns
        require_memory(2 * BYTES_PER_CELL * cell_count, f"Reading {path.name}")
        return [_format_column(column.combine_chunks()) for column in parquet.read_table(path)]


def _format_column(column: pa.Array) -> pa.LargeStringArray:
    if pa.types.is_nested(column.type) or pa.types.is_binary(column.type):
        return strings([""] * len(column))
    cells = column.cast(pa.large_string())
    if pa.types.is_floating(column.type) or pa.types.is_decimal(column.type):
        cells = pc.binary_join_element_wise(cells, *strings([TYPED_NUMBER, ""]))
    return cells.fill_null("")
