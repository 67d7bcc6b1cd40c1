"""Load a worksheet with calamine.

calamine allocates the whole rectangle of used cells, and aborts the process if it cannot. So this
module is first run as a script, in a child process with a memory limit. It imports nothing of
scca's, to start quickly.
"""

import io
import sys
import unicodedata
import zipfile
from itertools import chain
from pathlib import Path

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum


def load_worksheet(path: Path, requested: str) -> tuple[CalamineSheet | None, list[str]]:
    """Return the `requested` worksheet, or for "" the first visible table; and all their names."""
    # calamine trusts a path's extension, and some tools write xlsx content as .xls.
    is_misnamed = path.suffix.lower() == ".xls" and zipfile.is_zipfile(path)
    workbook = CalamineWorkbook.from_object(io.BytesIO(path.read_bytes()) if is_misnamed else path)
    sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    candidates = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    if requested:
        candidates = [name for name in names if _normalize(name) == _normalize(requested)]
    if not candidates:
        return None, names
    has_merges = path.suffix.lower() != ".ods"
    loaded = (workbook.get_sheet_by_name(name, load_merged_cells=has_merges) for name in candidates)
    first = next(loaded)
    # A cover sheet has a single column.
    return next((sheet for sheet in chain([first], loaded) if sheet.width > 1), first), names


def _normalize(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip()).casefold()


def _load_with_memory_limit(path: str, requested: str, limit_bytes: str) -> None:
    import resource

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_AS, (int(limit_bytes), int(limit_bytes)))
    load_worksheet(Path(path), requested)


if __name__ == "__main__":
    _load_with_memory_limit(*sys.argv[1:])
