"""Further rows of a header, any of which may hold the sample ids."""

from collections.abc import Sequence
from dataclasses import dataclass

from scca.io.reader.labels import are_mostly_unique, are_words, count_rows, is_id_heading

# How many rows above and below the main header are examined, and how many cells of each.
MAX_HEADER_ROWS = 20
MAX_EXAMINED_CELLS = 200


@dataclass(frozen=True)
class HeaderRow:
    """`body_row_count` rows below the main header are header too, if `cells` are the ids."""

    location: str
    cells: list[str]
    body_row_count: int = 0


def find_header_rows(
    above: Sequence[tuple[int, list[str]]], below: Sequence[tuple[int, list[str]]], width: int
) -> list[HeaderRow]:
    """Return those of the numbered rows around the main header that could hold sample ids."""
    rows = [
        HeaderRow(f"the header's line {line}", cells)
        for line, cells in above[-MAX_HEADER_ROWS:]
        if len(cells) == width
    ]
    rows += [
        HeaderRow(f"the header's line {line}", cells, position)
        for position, (line, cells) in enumerate(below[:MAX_HEADER_ROWS], 1)
    ]
    return [row for row in rows if is_id_row(row.cells)]


def is_id_row(row: Sequence[str]) -> bool:
    """Return whether `row` has unique names, or unique integers that it does not call a feature."""
    cells = list(filter(None, row[1 :: 1 + len(row) // MAX_EXAMINED_CELLS]))
    if not are_mostly_unique(cells):
        return False
    if are_words(cells):
        return True
    if 2 * sum(map(str.isdecimal, cells)) <= len(cells):
        return False
    return any(map(is_id_heading, row[:MAX_EXAMINED_CELLS])) or not (row[0] or count_rows(cells))
