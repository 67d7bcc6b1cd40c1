"""Turn cells of text into numbers, in the spellings that people use."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scca.arrays import Mask, Vector
from scca.io.reader.cells import TYPED_NUMBER

MISSING = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", ".", "-")
DECIMAL_MARKS = {"point": ".", "comma": ","}
NUMERIC = re.compile(r"[-+−]?[\d.,]*\d([eE][-+]?\d+)?")
_PLAIN = r"^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$"


def _is_decimal(mark: str, other: str) -> re.Pattern[str]:
    """Numbers in which `mark` cannot be a thousands separator, or `other` must be one."""
    m, o = re.escape(mark), re.escape(other)
    forms = (
        rf"\d*{m}(\d\d?|\d{{4,}})|(0|\d{{4,}}){m}\d+|\d+({o}\d{{3}})+{m}\d+|\d+({o}\d{{3}}){{2,}}"
    )
    return re.compile(rf"[-+−]?({forms}|\d{m}\d+(?=[eE]))([eE][-+]?\d+)?%?")


_POINT, _COMMA = _is_decimal(".", ","), _is_decimal(",", ".")


@dataclass(frozen=True)
class Spelling:
    """A file's decimal mark, "" if nothing shows it, and its own codes for a missing value."""

    decimal: str
    missing_codes: Sequence[str] = ()

    @classmethod
    def of(cls, cells: Iterable[str], missing_codes: Sequence[str]) -> "Spelling":
        """Go by the cells that can only be read one way. 1,234 alone settles nothing."""
        marked = [
            cell.strip()
            for cell in cells
            if ("." in cell or "," in cell) and not cell.endswith(TYPED_NUMBER)
        ]
        points, commas = (sum(bool(p.fullmatch(cell)) for cell in marked) for p in (_POINT, _COMMA))
        return cls("," if commas > points else "." if points else "", missing_codes)

    def parse(self, cells: pa.LargeStringArray, skip: Mask | None = None) -> tuple[Vector, Mask]:
        """The values, NaN where missing, and which cells are text instead. `skip` is left NaN."""
        values, text = np.full(len(cells), np.nan), np.zeros(len(cells), bool)
        pending = np.ones(len(cells), bool) if skip is None else ~skip
        if self.decimal != "," and len(cells):
            with suppress(pa.ArrowInvalid):  # One odd cell sends the whole block the careful way.
                values, pending = _plain_numbers(cells, pending)
        if len(rest := np.flatnonzero(pending)):
            values[rest], text[rest] = self._parse_any(cells.take(rest))
        self.blank_codes(values)
        return values, text

    @property
    def numeric_codes(self) -> list[float]:
        """The codes for a missing value that are numbers."""
        codes = (code.strip().lower().replace("−", "-") for code in self.missing_codes)
        return [float(code) for code in codes if re.match(rf"{_PLAIN}|^[-+]?inf$", code)]

    def blank_codes(self, values: Vector) -> None:
        """Set numeric codes for a missing value, such as -999, to NaN, in the dtype of `values`."""
        with np.errstate(over="ignore"):
            for code in self.numeric_codes:
                values[values == code] = np.nan

    def _parse_any(self, cells: pa.LargeStringArray) -> tuple[Vector, Mask]:
        is_typed = pc.ends_with(cells, TYPED_NUMBER)
        # NFKC would turn the superscript of 10⁵ into a digit.
        has_superscript = pc.match_substring_regex(cells, r"\p{No}")
        cells = pc.if_else(has_superscript, cells, pc.utf8_normalize(cells, "NFKC"))
        cells = pc.utf8_lower(pc.utf8_trim_whitespace(cells))
        codes = pa.array([*MISSING, *(code.lower() for code in self.missing_codes)], cells.type)
        missing = pc.is_in(cells, codes)
        cells = pc.utf8_rtrim(pc.replace_substring(cells, "−", "-"), "% ")
        marks = {".": "[, '’]", ",": "[. '’]", "": "[ '’]"}[self.decimal]
        decimal = re.escape(self.decimal or ".")
        grouped = pc.match_substring_regex(
            cells, rf"^[-+]?[1-9]\d?\d?({marks}\d{{3}})+({decimal}\d*)?$"
        )
        grouped = pc.and_not(grouped, is_typed)
        if pc.any(grouped).as_py():
            cells = pc.if_else(grouped, pc.replace_substring_regex(cells, marks, ""), cells)
        if self.decimal == ",":
            cells = pc.replace_substring(cells, ",", ".")
        numbers = pc.if_else(pc.match_substring_regex(cells, _PLAIN), cells, None)
        values = numbers.cast(pa.float64()).to_numpy(zero_copy_only=False)
        text = ~np.isfinite(values) & ~missing.to_numpy(zero_copy_only=False)
        return np.where(text, np.nan, values), text


def _plain_numbers(cells: pa.LargeStringArray, wanted: Mask) -> tuple[Vector, Mask]:
    """Cast, without copying them, the wanted cells that end in a digit. Also marks those left."""
    _, offsets, characters = cells.buffers()
    bounds = np.frombuffer(offsets, np.int64)[cells.offset :][: len(cells) + 1]
    if bounds[-1] == bounds[0]:
        return np.full(len(cells), np.nan), np.zeros(len(cells), bool)
    filled = wanted & (bounds[1:] > bounds[:-1])
    plain = filled & (np.frombuffer(characters, np.uint8)[bounds[1:] - 1] - np.uint8(48) < 10)
    buffers = [
        pa.py_buffer(np.packbits(plain, bitorder="little")),
        pa.py_buffer(bounds),
        characters,
    ]
    numbers = pa.Array.from_buffers(cells.type, len(cells), buffers).cast(pa.float64())
    values = numbers.to_numpy(zero_copy_only=False, writable=True)
    return values, filled & ~np.isfinite(values)


def is_ambiguous(cells: pa.LargeStringArray) -> Mask:
    """Which cells of text are numbers that could be read two ways: 1,234, (1.5), 1.5- or 10⁵."""
    forms = r"[-+]?\d{1,3},\d{3}|\([\d.,]*\d\)|[\d.,]*\d-|[-+−]?[\d.,x×· ]*\d[⁺⁻]?\p{No}+"
    return pc.match_substring_regex(cells, rf"^\s*({forms})\s*$").to_numpy(False)


def strings(cells: Iterable[str]) -> pa.LargeStringArray:
    """Cells in the form that `Spelling.parse` takes."""
    return pa.array(cells, pa.large_string())
