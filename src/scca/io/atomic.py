"""Write files so that no partial one can pass for a whole one."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from scca.messages.errors import InputError


def partial_path(path: Path) -> Path:
    """A new temporary name beside `path`."""
    return path.with_name(f".partial-{uuid4().hex}-{path.name}")


def is_partial(path: Path) -> bool:
    """Whether `partial_path` gave this name."""
    return bool(re.match(r"\.partial-[0-9a-f]{32}-", path.name))


@contextmanager
def whole_file(path: str | Path) -> Iterator[Path]:
    """Give a temporary path beside `path`, and move it there once it is written and on disk."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = partial_path(path)
    try:
        yield partial
        with partial.open("r+b") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: str | Path, text: str) -> None:
    """Write a whole UTF-8 file or none."""
    with whole_file(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="")


def require_absent(paths: Iterable[Path]) -> None:
    """Refuse to replace files that could be the user's own."""
    for path in paths:
        if os.path.lexists(path):
            raise InputError(f"{path}: this exists already. Delete it, or choose another folder.")
