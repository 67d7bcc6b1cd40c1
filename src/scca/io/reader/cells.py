"""Typed cells as text.

The two markers are control characters that count as whitespace, so stripping a cell removes them.
"""

from contextlib import suppress
from datetime import datetime, time
from decimal import Decimal

import numpy as np
from python_calamine import CellError

# Follows a number that was stored as a number, to which the file's decimal mark does not apply.
TYPED_NUMBER = "\x1e"
# Stands for a cell that is merged with the cell to its left.
MERGED_CELL = "\x1d"
_FRACTIONAL_TYPES = (float, Decimal, np.floating)


def cell_text(value: object) -> str:
    """A typed cell as it would be written: 7, not 7.0, and dates in ISO form."""
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else str(value)
    if isinstance(value, datetime):
        return value.isoformat().removesuffix(f"T{time()}")
    return value.value if isinstance(value, CellError) else str(value)


def format_typed_cell(value: object) -> str:
    """Return `cell_text`, followed by `TYPED_NUMBER` if `value` is a number with a fraction."""
    text = cell_text(value)
    is_fraction = isinstance(value, _FRACTIONAL_TYPES) and "." in text
    return text + TYPED_NUMBER if is_fraction else text


def parse_typed_cell(cell: str) -> str | float:
    """Invert `format_typed_cell`: return the number if `cell` is marked, else the stripped text."""
    if cell.endswith(TYPED_NUMBER):
        with suppress(ValueError):
            return float(cell.strip())
    return cell.strip()


def expand_merged_cells(row: list[str]) -> list[str]:
    """Replace each `MERGED_CELL` of `row` with the value to its left."""
    expanded = row[:1]
    for cell in row[1:]:
        expanded.append(expanded[-1] if cell == MERGED_CELL else cell)
    return expanded
