"""The rows of a delimited file or a workbook, as text."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice, pairwise, takewhile
from statistics import median_high

from scca.io.reader.cells import cell_text as cell_text
from scca.io.reader.numbers import NUMERIC
from scca.io.reader.text import MAX_LINE_CHARACTERS, read_lines, readable
from scca.io.reader.workbooks import is_workbook, read_workbook
from scca.machine.limits import MAX_SIDE
from scca.messages.errors import InputError
from scca.settings.tables import Source

# Joins a record's fields. One string a row lets Arrow split millions of cells at once.
JOIN = "\x1f"
# A row that is not blank: the line that it stands on, and its joined fields.
Record = tuple[int, str]
SEPARATORS = {"tab": "\t", "semicolon": ";", "comma": ",", "bar": "|", "space": " "}
COMMENT = ("#", "!")
HEAD_CHARACTERS = 2**20
BLOCK_CHARACTERS = 2**22
# Bounds on the start of a file in which the table's first rows are sought, comments included.
MAX_HEAD_LINES = 100_000
MAX_HEAD_CHARACTERS = 2 * MAX_LINE_CHARACTERS
_BLANK = re.compile(r"[\s\x1f]*")
_QUOTED = re.compile(r'"[^"]*"')
# Files of several sections, as GEO's and the Metabolomics Workbench's, mark their table.
_MARKER = r"\S*_(table|data)_({})[\s,;]*"
_BEGIN, _END = (re.compile(_MARKER.format(word), re.I) for word in ("begin|start", "end"))

# A quoted list of identifiers can be longer than the parser's default allows.
csv.field_size_limit(MAX_LINE_CHARACTERS)


def read_records(source: Source) -> tuple[Iterator[Record], str]:
    """Stream a file's rows, and say which separator or worksheet gave them."""
    with readable(source.file):
        if is_workbook(source.file):
            rows, how = read_workbook(source)
            records: Iterator[Record] = ((line, JOIN.join(row)) for line, row in rows)
        elif source.worksheet:
            raise InputError(
                f"{source.file.name} is no workbook. Remove {source.setting('worksheet')}."
            )
        else:
            records, how = _delimited(source)
    return _skip_blank_records(source, records), how


def _skip_blank_records(source: Source, records: Iterator[Record]) -> Iterator[Record]:
    previous_line = 0
    with readable(source.file):
        for line, text in records:
            if not _BLANK.fullmatch(text):
                previous_line = line
                yield line, text
            elif line - previous_line > MAX_SIDE:
                raise InputError(
                    f"{source.file.name}: over {MAX_SIDE:,} blank lines follow line "
                    f"{previous_line:,}. Remove them."
                )


def batch_records(records: Iterator[Record]) -> Iterator[list[str]]:
    """Yield the texts of `records` in lists of about `BLOCK_CHARACTERS` characters."""
    block, size = [], 0
    for _, text in records:
        block.append(text)
        size += len(text)
        if size > BLOCK_CHARACTERS:
            yield block
            block, size = [], 0
    if block:
        yield block


def fields(text: str) -> list[str]:
    """A record's cells, without surrounding space."""
    return [field.strip() for field in text.split(JOIN)]


def _delimited(source: Source) -> tuple[Iterator[Record], str]:
    lines: Iterator[Record] = enumerate(read_lines(source.file), start=1)
    head = _head(lines)
    if begin := next((k for k, (_, line) in enumerate(head, 1) if _is(_BEGIN, line)), 0):
        lines = takewhile(lambda line: not _is(_END, line[1]), chain(head[begin:], lines))
        head = _head(lines)
    rows = [line for _, line in head if line.strip() and not line.startswith(COMMENT)]
    name = _separator(rows[-50:]) if source.separator == "auto" else source.separator
    whole = [row for row in rows if row.count('"') % 2 == 0][-50:]
    usual = median_high([_QUOTED.sub("", row).count(SEPARATORS[name]) for row in whole] or [0])
    return _split(chain(iter(head), lines), SEPARATORS[name], usual), f"separated by {name}s"


def _is(marker: re.Pattern[str], line: str) -> bool:
    return bool(marker.fullmatch(line[:80]))


def _head(lines: Iterator[Record]) -> list[Record]:
    """The first lines, with enough that are no comments."""
    head, rows, characters, total_characters = [], 0, 0, 0
    for number, line in islice(lines, MAX_HEAD_LINES):
        head.append((number, line))
        total_characters += len(line)
        if not line.startswith(COMMENT):
            rows, characters = rows + 1, characters + len(line)
        if (rows > 3 and characters > HEAD_CHARACTERS) or total_characters > MAX_HEAD_CHARACTERS:
            break
    return head


def _separator(rows: list[str]) -> str:
    """The one that gives most of the text the same number of cells."""
    rows = [_QUOTED.sub("0", row) for row in rows]

    def rectangle(name: str) -> int:
        mark, sizes = SEPARATORS[name], Counter[int]()
        for row in rows:
            sizes[len(row.split()) - 1 if mark == " " and mark in row else row.count(mark)] += len(
                row
            )
        return max((size for marks, size in sizes.items() if marks), default=0)

    def numbers(name: str) -> int:
        cells = (cell for row in rows for cell in row[:2000].split(SEPARATORS[name]))
        return sum(bool(NUMERIC.fullmatch(cell.strip())) for cell in cells)

    sizes = {name: rectangle(name) for name in SEPARATORS}
    fitting = [name for name, size in sizes.items() if 2 * size > max(sizes.values())]
    # Cells hold spaces often and tabs never. Decimal commas make a rectangle too, but no numbers.
    if "tab" in fitting:
        return "tab"
    marks = [name for name in fitting if name != "space"]
    return max(marks, key=lambda name: (numbers(name), sizes[name]), default="space")


def _split(lines: Iterator[Record], separator: str, usual: int) -> Iterator[Record]:
    pairs = pairwise(chain(lines, [(0, "")]))
    for (number, line), (_, following) in pairs:
        if separator == " " and '"' not in line:
            yield number, JOIN.join(line.split())
        elif '"' in line and not _has_stray_quote(line, following, separator, usual):
            # A quoted cell may go on over further lines, which the parser then takes.
            rest = chain([line.strip(" \n") + "\n"], (text for (_, text), _ in pairs))
            parser = csv.reader(rest, delimiter=separator, skipinitialspace=True)
            yield number, JOIN.join(next(parser, []))
        else:
            yield number, line.rstrip("\n").replace(separator, JOIN)


def _has_stray_quote(line: str, following: str, separator: str, usual: int) -> bool:
    """A quote that is left open is part of a name, if the line has the `usual` separators."""
    if line.count('"') % 2 == 0:
        return False
    cells = next(csv.reader([line.strip() + "\n"], delimiter=separator, skipinitialspace=True))
    if not cells[-1].endswith("\n"):  # As in 5", the quote opens no cell.
        return False
    marks = line.count(separator)
    if marks < usual:
        return line.startswith(COMMENT)
    # Only a row's last cell can go on over further lines and leave the first one whole.
    is_last = marks > usual or separator not in line.rpartition('"')[2]
    return not is_last or not following or following.count(separator) >= usual
