"""A CRC-32 trailer that shows whether a file is still as it was written.

The checksum covers the file's name and content. HDF5 ignores the bytes after the end of its data.
"""

import os
import zlib
from pathlib import Path
from typing import BinaryIO

TRAILER_BYTES = 4
_BLOCK_BYTES = 2**20


def append_checksum(path: Path, final_name: str) -> None:
    """Append the trailer to `path`, which is then to be renamed to `final_name`."""
    with path.open("r+b") as file:
        file.write(_compute_trailer(file, final_name, path.stat().st_size))


def has_valid_checksum(path: Path) -> bool:
    """Return whether `path` is readable and matches its trailer."""
    try:
        with path.open("rb") as file:
            content_bytes = os.fstat(file.fileno()).st_size - TRAILER_BYTES
            return _compute_trailer(file, path.name, content_bytes) == file.read()
    except OSError:
        return False


def _compute_trailer(file: BinaryIO, name: str, content_bytes: int) -> bytes:
    checksum = zlib.crc32(os.fsencode(name))
    for offset in range(0, content_bytes, _BLOCK_BYTES):
        checksum = zlib.crc32(file.read(min(_BLOCK_BYTES, content_bytes - offset)), checksum)
    return checksum.to_bytes(TRAILER_BYTES)
