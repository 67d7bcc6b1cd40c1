"""The cells of a workbook, as text."""

import subprocess
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineSheet
from xlsxwriter.utility import xl_rowcol_to_cell

from scca.io.reader import worksheets
from scca.io.reader.cells import MERGED_CELL, format_typed_cell
from scca.io.reader.text import readable
from scca.machine.limits import available_memory, require_memory
from scca.messages.errors import InputError, quoted
from scca.settings.tables import Source

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
# The first bytes of a zip archive and of a compound file.
_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# A stored cell takes several bytes, so a used range with more cells than this is nearly empty.
MAX_CELLS_PER_BYTE = 4
ALWAYS_ACCEPTED_CELLS = 2**18
# For calamine's cell, its entry in the list that it is built from, and the Python object.
BYTES_PER_CELL = 100
INTERPRETER_BYTES = 2**27
_STRAY_CELL_HINT = "Delete any stray cell beyond the table (Ctrl+End selects it), or save as CSV."


def is_workbook(path: Path) -> bool:
    """Return whether `path` is a workbook. Many tools write delimited text as .xls."""
    if path.suffix.lower() not in WORKBOOK_SUFFIXES:
        return False
    with readable(path), path.open("rb") as file:
        return file.read(4) in _SIGNATURES


def read_workbook(source: Source) -> tuple[Iterator[tuple[int, list[str]]], str]:
    """Return the numbered rows of the worksheet of `source`, and a description of that choice."""
    sheet, names = _load_bounded_worksheet(source)
    cells: list[list[Any]] = sheet.to_python(preserve_errors=True)
    if source.file.suffix.lower() != ".ods":
        _fill_merged_cells(cells, sheet)
    description = f"worksheet {quoted([sheet.name])}"
    if others := [name for name in names if name != sheet.name]:
        description += f" ({source.setting('worksheet')} could choose {quoted(others)})"
    rows = (list(map(format_typed_cell, row)) for row in cells)
    return enumerate(rows, start=1 + (sheet.start or (0, 0))[0]), description


def _load_bounded_worksheet(source: Source) -> tuple[CalamineSheet, list[str]]:
    """Load the worksheet, unless its used range is out of proportion to the file's contents."""
    path, requested = source.file, source.worksheet or ""
    max_cells = max(ALWAYS_ACCEPTED_CELLS, MAX_CELLS_PER_BYTE * _get_uncompressed_size(path))
    limit_bytes = min(INTERPRETER_BYTES + BYTES_PER_CELL * max_cells, available_memory())
    command = [sys.executable, "-P", worksheets.__file__, str(path), requested, str(limit_bytes)]
    # Any failure but a signal is an exception, which loading it here raises again.
    if subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).returncode < 0:
        raise InputError(
            f"{path.name}: its range of used cells does not fit in {limit_bytes / 2**20:,.0f} MiB "
            f"of memory. {_STRAY_CELL_HINT}"
        )
    try:
        sheet, names = worksheets.load_worksheet(path, requested)
    except CalamineError as error:
        if "limit exceeded" not in str(error):
            raise
        raise InputError(f"{path.name}: {error}. {_STRAY_CELL_HINT}") from None
    if sheet is None:
        raise InputError(
            f"{path.name}: set {source.setting('worksheet')} to one of its worksheets: "
            f"{quoted(names, 12)}."
        )
    if sheet.end and sheet.height * sheet.width > max_cells:
        raise InputError(
            f"{path.name}: worksheet {quoted([sheet.name])} extends to cell "
            f"{xl_rowcol_to_cell(*sheet.end)}, and is nearly empty. {_STRAY_CELL_HINT}"
        )
    required_bytes = BYTES_PER_CELL * sheet.height * sheet.width
    require_memory(required_bytes, f"Reading {path.name}", _STRAY_CELL_HINT)
    return sheet, names


def _get_uncompressed_size(path: Path) -> int:
    if not zipfile.is_zipfile(path):
        return path.stat().st_size
    with zipfile.ZipFile(path) as archive:
        return sum(member.file_size for member in archive.infolist())


def _fill_merged_cells(cells: list[list[Any]], sheet: CalamineSheet) -> None:
    """Repeat each merged value down its first column, and mark the cells to the right of it."""
    row_offset, column_offset = sheet.start or (0, 0)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges:
        top, left = top - row_offset, left - column_offset
        if not (0 <= top < sheet.height and 0 <= left < sheet.width):
            continue
        value = cells[top][left]
        is_title = cells[top].count("") >= sheet.width - 1
        if value == "" or is_title:
            continue
        stop = min(right - column_offset + 1, sheet.width)
        for row in cells[top : bottom - row_offset + 1]:
            row[left:stop] = [value, *[MERGED_CELL] * (stop - left - 1)]
