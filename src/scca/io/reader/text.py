"""A file's lines, whatever its compression and encoding."""

import bz2
import csv
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

import ftfy
import pyarrow as pa
import python_calamine

from scca.io.reader.known import UNREAD_FORMATS
from scca.machine.limits import MAX_SIDE
from scca.messages.errors import InputError, quoted

SAMPLE_BYTES = 2**20
# A number with all its digits takes 25 characters.
MAX_LINE_CHARACTERS = 32 * MAX_SIDE
# How far the sample is extended in search of a character boundary.
MAX_SAMPLE_BYTES = SAMPLE_BYTES + 2**10
_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")
_UNREADABLE = (
    OSError,
    EOFError,
    csv.Error,
    lzma.LZMAError,
    zlib.error,
    zipfile.BadZipFile,
    python_calamine.CalamineError,
)


def _only_member(raw: IO[bytes]) -> IO[bytes]:
    archive = zipfile.ZipFile(raw)
    names = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]
    if len(names) != 1:
        raise zipfile.BadZipFile(f"it holds {quoted(names) or 'nothing'}. Unpack the one table")
    return archive.open(names[0])


_UNPACK: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": gzip.open,
    ".bgz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda raw: pa.CompressedInputStream(raw, "zstd"),
    ".zip": _only_member,
}


@contextmanager
def readable(path: Path, *errors: type[Exception]) -> Iterator[None]:
    """Turn a library's complaint about a file into one line."""
    unreadable: tuple[type[Exception], ...] = (*_UNREADABLE, *errors)
    try:
        yield
    except InputError:
        raise
    except MemoryError:
        raise InputError(
            f"{path.name}: reading it ran out of memory. Use more memory, or a smaller table."
        ) from None
    except UnicodeError:
        raise InputError(
            f"{path.name}: this is not text in one encoding. Save it as UTF-8."
        ) from None
    except unreadable as error:
        reason = getattr(error, "strerror", None) or " ".join(str(error).split())
        raise InputError(f"{path}: cannot be read: {reason}.") from None


def read_lines(path: Path) -> Iterator[str]:
    """Stream a file as text, in the encoding of its start."""
    with _unpacked(path) as (file, _):
        start = file.read(SAMPLE_BYTES)
        # The start must not end inside a character, of UTF-8 or of UTF-16.
        while not start[-1:].isascii() and len(start) < MAX_SAMPLE_BYTES and (more := file.read(2)):
            start += more
    text, encoding = ftfy.guess_bytes(start)
    _require_text(path, text)
    del start, text
    with (
        _unpacked(path) as (file, _),
        io.TextIOWrapper(file, encoding, "surrogateescape") as stream,
    ):
        for number, line in enumerate(iter(partial(stream.readline, MAX_LINE_CHARACTERS), ""), 1):
            if len(line) > MAX_SIDE:
                _check_line_length(path, number, line)
            if not line.isascii() and _UNDECODED_BYTE.search(line):
                raise InputError(
                    f"{path.name}: line {number:,} is not in the encoding of the file's start "
                    f"({encoding}). Save the file as UTF-8."
                )
            yield line.removeprefix("\ufeff") if number == 1 else line


def _check_line_length(path: Path, number: int, line: str) -> None:
    """Raise InputError if `line` is longer, or has more fields, than the widest table's."""
    if len(line) >= MAX_LINE_CHARACTERS or max(map(line.count, "\t,;|")) > 2 * MAX_SIDE:
        raise InputError(
            f"{path.name}: line {number:,} is past the limit of {MAX_LINE_CHARACTERS:,} characters "
            f"and {MAX_SIDE:,} fields. Save the table with a line break after each row."
        )


def text_size(path: Path) -> float:
    """The bytes of a file once unpacked, going by how its start unpacks."""
    size = path.stat().st_size
    if path.suffix.lower() not in _UNPACK:
        return size
    with readable(path), _unpacked(path) as (file, raw):
        start = len(file.read(4 * SAMPLE_BYTES))
        return start if start < 4 * SAMPLE_BYTES else size * start / raw.tell()


@contextmanager
def _unpacked(path: Path) -> Iterator[tuple[Any, IO[bytes]]]:
    with path.open("rb") as raw:
        unpack = _UNPACK.get(path.suffix.lower())
        yield (unpack(raw) if unpack else raw), raw


def _require_text(path: Path, start: str) -> None:
    suffix = (path.with_suffix("") if path.suffix.lower() in _UNPACK else path).suffix.lower()
    if start.startswith("%%MatrixMarket"):
        suffix = ".mtx"
    elif "\n^TABLE_BEGIN" in start:
        suffix = ".adat"
    # Tables of text are also saved as .mat and .dta.
    if suffix in UNREAD_FORMATS and (suffix not in (".mat", ".dta") or "\0" in start):
        kind, cure = UNREAD_FORMATS[suffix]
        raise InputError(f"{path.name}: this is {kind}, which scca does not read. {cure}.")
    if "\0" in start:
        raise InputError(
            f"{path.name}: this is not text. Give a workbook or a compressed file its own ending, "
            "such as .xlsx or .gz, or save the table as CSV in UTF-8."
        )
