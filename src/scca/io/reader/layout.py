"""Find the table within a file: its header, its rows and its decimal mark."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, pairwise

from scca.io.reader.cells import MERGED_CELL, expand_merged_cells
from scca.io.reader.header_rows import HeaderRow, find_header_rows, is_id_row
from scca.io.reader.known import FEATURE_IDS
from scca.io.reader.labels import is_id_heading
from scca.io.reader.numbers import DECIMAL_MARKS, NUMERIC, Spelling
from scca.io.reader.records import (
    COMMENT,
    HEAD_CHARACTERS,
    JOIN,
    MAX_HEAD_CHARACTERS,
    MAX_HEAD_LINES,
    Record,
    fields,
    read_records,
)
from scca.io.reader.text import readable, text_size
from scca.io.reader.workbooks import is_workbook
from scca.machine.limits import MAX_SIDE
from scca.messages.errors import InputError, quoted
from scca.settings.tables import Source

HEAD_RECORDS = 2000
SPELLING_CELLS = 20_000
_DOTTED = re.compile(r"[1-9]\d?\d?\.\d{3}")
Row = list[str]


@dataclass(frozen=True)
class Layout:
    """`header` names every field of a row, and `first_rows` are the start of `body`.

    `annotation` counts the rows and columns that a GCT file declares. `remarks` and `padded_rows`
    fill as the body is read. `workbook_rows` are a workbook's first rows, with their markers.
    """

    source: Source
    how: str
    header: Row
    first_rows: list[Row]
    body: Iterator[Record]
    annotation: tuple[int, int]
    row_length: float
    workbook_rows: list[Row] | None
    header_rows: list[HeaderRow]
    remarks: list[str] = field(default_factory=list)
    padded_rows: list[str] = field(default_factory=list)


def find_layout(source: Source) -> Layout:
    """Look at the first rows, and hand on the rows below the header."""
    with readable(source.file):
        records, how = read_records(source)
        return _analyze_head(source, _read_head(records), records, how)


def _read_head(records: Iterator[Record]) -> list[Record]:
    head, count, characters, total_characters = [], 0, 0, 0
    for record in islice(records, MAX_HEAD_LINES):
        head.append(record)
        total_characters += len(record[1])
        if not record[1].startswith(COMMENT):
            count, characters = count + 1, characters + len(record[1])
        if count == HEAD_RECORDS or (characters > HEAD_CHARACTERS and count > 2):
            break
        if total_characters > MAX_HEAD_CHARACTERS:
            break
    return head


def _analyze_head(
    source: Source, head: list[Record], records: Iterator[Record], how: str
) -> Layout:
    if not head:
        raise InputError(f"{source.file.name}: the file is empty.")
    # The size line of a GCT file is not part of its table.
    is_gct = len(head) > 2 and fields(head[0][1][:9])[0] in ("#1.2", "#1.3")
    declared = [int(f) for f in fields(head[1][1])[2:] if f.isdecimal()] if is_gct else []
    head = head[2:] if is_gct else head
    rows = [fields(text) for _, text in head]
    if (start := _header_position(rows)) is None:
        setting = "worksheet" if is_workbook(source.file) else "separator"
        raise InputError(
            f"{source.file.name}: no header was found, {how}. A table needs a row of names and a "
            f"column of ids. If it has them, set {source.setting(setting)}."
        )
    # A row of numbers, such as weights, may stand above the ids.
    if start + 1 < len(rows) and is_id_row(rows[start + 1]) and _is_data(*_split_head(rows, start)):
        start += 1
    header, below = _split_head(rows, start)
    if _is_data(header, below):
        raise InputError(
            f"{source.file.name}: it has no header: line {head[start][0]} holds values "
            f"({quoted(header[:3])}). Add a row of names or, if these are names, empty its first "
            "cell."
        )
    annotation = (declared[1], declared[0]) if len(declared) == 2 else (0, 0)
    measured = head[start + 1 :] or head
    row_length = sum(len(text) + 1 for _, text in measured) / len(measured)
    body = chain(iter(head[start + 1 :]), records)
    workbook_rows = None
    if is_workbook(source.file):
        workbook_rows = [text.split(JOIN) for _, text in head[start + 1 :]]
    numbered_rows = [(line, row) for (line, _), row in zip(head, rows, strict=True)]
    lines_below = (
        line for line, row in numbered_rows[start + 1 :] if not _is_remark(row, len(rows[start]))
    )
    header_rows = find_header_rows(
        numbered_rows[:start], list(zip(lines_below, below, strict=False)), len(header)
    )
    return Layout(
        source, how, header, below, body, annotation, row_length, workbook_rows, header_rows
    )


def _split_head(rows: list[Row], start: int) -> tuple[Row, list[Row]]:
    """Return the header at index `start`, and the first rows below it, padded to its width."""
    below = [row for row in rows[start + 1 :] if not _is_remark(row, len(rows[start]))]
    header = _aligned(rows[start], below)
    return header, [row + [""] * (len(header) - len(row)) for row in below[:300]]


def estimated_rows(layout: Layout) -> int:
    """Rows of delimited text, from its size and the length of its first rows."""
    return int(text_size(layout.source.file) / layout.row_length)


def full_rows(layout: Layout, max_rows: int = MAX_SIDE) -> Iterator[Record]:
    """The rows below the header, each with as many fields as it has; an error past `max_rows`."""
    width, name = len(layout.header), layout.source.file.name
    too_long = InputError(f"{name}: it has more rows than the limit of {max_rows:,}. Keep fewer.")
    if estimated_rows(layout) > 2 * max_rows:
        raise too_long
    for index, ((line, text), following) in enumerate(pairwise(chain(layout.body, [(0, "")]))):
        if index - len(layout.remarks) >= max_rows or len(layout.remarks) > MAX_SIDE:
            raise too_long
        if MERGED_CELL in text:
            text = JOIN.join(expand_merged_cells(text.split(JOIN)))
        count = text.count(JOIN) + 1
        if count == width and not text.startswith(COMMENT):
            yield line, text
            continue
        row = fields(text)
        # A footnote has several words. One word at the very end is what is left of a row.
        is_stub = count == 1 and not following[0] and " " not in row[0] and row[0][0].isalnum()
        if _is_remark(row, width) and not is_stub:
            layout.remarks.append(row[0][:40])
        elif count < width and _is_trimmed(layout, row, following[1]):
            layout.padded_rows.append(row[0][:40])
            yield line, text + JOIN * (width - count)
        elif count < width or any(row[width:]):
            raise InputError(
                f"{name}: line {line} ({quoted([row[0][:40]])}) has {count} "
                f"fields, and the header has {width}, {layout.how}. Look for a stray separator or "
                f"quote, or a cut-off file, or set {layout.source.setting('separator')}."
            )
        else:
            yield line, JOIN.join(text.split(JOIN)[:width])


def _is_trimmed(layout: Layout, row: Row, next_text: str) -> bool:
    """Return whether the fields that `row` lacks can only be empty ones at its end.

    The last row may be truncated. Between spaces, any field may be the empty one. A row that is
    broken over two lines continues in `next_text`, which then starts with a value.
    """
    if not next_text or layout.how.endswith("spaces"):
        return False
    next_row = fields(next_text)
    starts_with_value = not next_row[0] or bool(NUMERIC.fullmatch(next_row[0]))
    completes_row = len(row) + len(next_row) - len(layout.header) in (0, 1)
    return not (completes_row and starts_with_value and not NUMERIC.fullmatch(row[0]))


def find_spelling(layout: Layout, id_column: int, missing_codes: Sequence[str]) -> Spelling:
    """The decimal mark that is set, or else the one that the first rows show."""
    source, rows = layout.source, layout.first_rows
    if source.decimal != "auto":
        return Spelling(DECIMAL_MARKS[source.decimal], missing_codes)
    if layout.workbook_rows is not None:
        texts = (
            cell for row in layout.workbook_rows for k, cell in enumerate(row) if k != id_column
        )
        return Spelling.of(texts, missing_codes)
    shown = min(len(layout.header), max(SPELLING_CELLS // max(len(rows), 1), 100))
    columns = {k: [row[k] for row in rows] for k in range(shown) if k != id_column}
    spelling = Spelling.of(chain(*columns.values()), missing_codes)
    if spelling.decimal:
        return spelling
    for k, cells in columns.items():
        check_decimal_point(source, layout.header[k], cells)
    return spelling


def check_decimal_point(source: Source, heading: str, cells: Sequence[str]) -> None:
    """Raise InputError if a column has 2.424 beside 681, where no cell shows the decimal mark."""
    dotted = next(filter(_DOTTED.fullmatch, cells), None)
    whole = [int(cell) for cell in cells if cell.isdecimal() and len(cell) < 20]
    if dotted and 0 < max(whole, default=0) < 1000:
        raise InputError(
            f'{source.file.name}: "{dotted}" stands beside "{max(whole)}" in column '
            f"{quoted([heading])}, so its point could mark decimals or thousands. Set "
            f"{source.setting('decimal')} to point, or to comma if these are thousands."
        )


def _is_remark(row: Row, width: int) -> bool:
    """A comment or footnote. A name may start with # or !, but has values beside it."""
    if row[0].startswith(COMMENT):
        return len(row) < width - 1 or not any(map(NUMERIC.fullmatch, row[1:]))
    return len(row) == 1


def _filled_width(row: Row) -> int:
    return next((k for k in range(len(row), 0, -1) if row[k - 1]), 0)


def _indent(row: Row) -> int:
    return next((k for k, cell in enumerate(row) if cell), 0)


def _header_position(rows: list[Row]) -> int | None:
    """The first row with a name over most columns. Titles and the names of groups have gaps."""
    plain = [row for row in rows if not row[0].startswith(COMMENT)]
    # The widest quarter of the cells is the table, however many short lines precede it.
    widths = sorted(map(_filled_width, plain))
    left, width = sum(widths) / 4, 0
    while widths and left > 0:
        width = widths.pop()
        left -= width
    if len(plain) > 3:  # A single row that is too wide is a fault, or prose.
        width = min(width, sorted(map(_filled_width, plain))[-2])
    if width < 2:
        return None
    margin = min(map(_indent, plain))
    hashed: list[int] = []
    for position, row in enumerate(rows):
        names = [cell for cell in row[len(row) >= width :] if cell]
        if row[0].startswith("!") or len(names) < 0.75 * (width - 1 - margin):
            # BIOM and QIIME start the header with #, and their first row may have gaps.
            if hashed and not row[0].startswith(COMMENT) and len(row) == len(rows[hashed[0]]):
                break
            continue
        below = rows[position + 1 : position + 50]
        if row[0].startswith("#"):
            hashed += [position] if len(row) <= max(map(len, plain)) + 1 else []
        elif hashed and not _heads(row, below, [rows[k][0] for k in hashed]):
            break
        elif _indent(row) <= margin + 1 and not _names_groups(names, below):
            return position
    return min(hashed, key=lambda k: rows[k][0].startswith("# "), default=None)


def _heads(row: Row, below: list[Row], comments: list[str]) -> bool:
    """Whether a row is the header, rather than one of the `comments` above it."""

    def is_usual(cells: Row, others: list[Row]) -> bool:
        return any(
            NUMERIC.fullmatch(cell) or any(other[k : k + 1] == [cell] for other in others)
            for k, cell in enumerate(cells[:200])
            if cell
        )

    if is_usual(row, below) or (is_id_heading(comments[0]) and not any(map(is_id_heading, row))):
        return False
    # Against a lone "#Name", it takes rows below that are like each other, as this one is not.
    is_contested = len(comments) == 1 and comments[0][1:2].isalpha()
    return not is_contested or any(is_usual(r, below[k + 1 :]) for k, r in enumerate(below))


def _names_groups(names: Row, below: list[Row]) -> bool:
    """Whether names repeat above a row that gives each column a name or a number of its own."""
    if not below or len(set(names)) > 0.5 * len(names):
        return False
    for row in below[:5]:
        own = list(filter(None, row[1:]))
        numbers = list(filter(NUMERIC.fullmatch, own))
        if 2 * len(numbers) > len(own):
            return _ascend(numbers) and all(map(str.isdecimal, numbers))
        if len(set(own)) >= 0.9 * max(len(names), len(row) - 1):
            return True
    return False


def _ascend(numbers: Row) -> bool:
    return all(a < b for a, b in pairwise(map(_value, numbers)))


def _value(number: str) -> float:
    plain = number.replace("−", "-").replace(",", ".")
    return float(plain.replace(".", "", plain.count(".") - 1))


def _aligned(header: Row, below: list[Row]) -> Row:
    """R leaves out the corner cell, and BIOM names a last column that no row has."""
    width = Counter(map(len, below)).most_common(1)[0][0] if below else len(header)
    if width == len(header) + 1 and any(row[-1] for row in below if len(row) == width):
        return ["", *header]
    if width == len(header) - 1 and (header[0].startswith("#") or not header[-1]):
        return header[:-1]
    return header


def _is_data(header: Row, below: list[Row]) -> bool:
    """Numbers can be names, as ids and wavelengths are, but then they are unlike their columns."""
    names = header[1:200]
    numbers = {k: cell for k, cell in enumerate(names, 1) if NUMERIC.fullmatch(cell)}
    if not header[0] or not below or 2 * len(numbers) <= len(names):
        return False
    if is_id_heading(header[0]) or header[0].lower() in FEATURE_IDS:
        return False
    shape, *shapes = (re.sub(r"\d+", "0", row[0]) for row in [header, *below[:3]])
    if "0" in shape and set(shapes) == {shape}:
        return True
    cells = list(numbers.values())
    are_ids = all(map(str.isdecimal, cells)) and len(set(cells)) == len(cells)
    if are_ids or _ascend(cells) or _ascend(cells[::-1]):
        return False
    columns = {k: [_value(r[k]) for r in below if NUMERIC.fullmatch(r[k])] for k in numbers}
    within = sum(min(c) <= _value(numbers[k]) <= max(c) for k, c in columns.items() if c)
    return within > 0.75 * len(numbers)
