"""What a file's first rows and its size tell, before it is read."""

from scca.io.reader.binary import is_binary, stored_shape
from scca.io.reader.grid import Grid, text_grid
from scca.io.reader.layout import estimated_rows, find_layout, full_rows
from scca.io.reader.long_columns import read_parquet_head
from scca.io.reader.long_table import MAX_COLUMNS, may_be_long
from scca.io.reader.matrices import is_matrix, matrix_size
from scca.io.reader.records import BLOCK_CHARACTERS
from scca.machine.limits import require_shape
from scca.settings.tables import Source


def preview(source: Source) -> tuple[Grid | None, tuple[int, int]]:
    """The first rows of a text file, and the whole table's shape, which for long text is a guess.

    A table past the limits on size is refused. A file that may be long has no first rows here,
    as they do not show its samples.
    """
    if is_matrix(source.file):
        (rows, columns), count = matrix_size(source)
        require_shape(source.file.name, rows, columns, is_sparse=count < rows * columns)
        return None, (rows, columns)
    if is_binary(source.file):
        shape = stored_shape(source.file)
        is_narrow_parquet = source.file.suffix.lower() != ".biom" and shape[1] <= MAX_COLUMNS
        if not (is_narrow_parquet and may_be_long(source, *read_parquet_head(source.file))):
            require_shape(source.file.name, *shape)
        return None, shape
    layout = find_layout(source)
    if may_be_long(source, layout.header, layout.first_rows):
        return None, (estimated_rows(layout), len(layout.header) - 1)
    records, characters, count = [], 0, 0
    for record in full_rows(layout):
        records.append(record)
        characters += len(record[1])
        if characters > BLOCK_CHARACTERS and layout.workbook_rows is None:
            count = estimated_rows(layout)
            break
    shape = max(count, len(records)), len(layout.header) - 1
    require_shape(source.file.name, *shape)
    return text_grid(layout, iter(records), ()), shape
