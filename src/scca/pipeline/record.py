"""The record of what scca published in a folder, which alone says what it may replace.

A file that the record does not name is the user's, and is never touched. One that it names, but
whose content has changed, may be damaged or may be edited. Nothing can tell which, so it is moved
aside and never deleted.
"""

import json
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from os.path import lexists
from pathlib import Path

from scca.io.atomic import partial_path, write_text
from scca.messages.errors import InputError, quoted
from scca.pipeline.fingerprints import file_digest
from scca.pipeline.unrecorded import unrecorded_names

RECORD = ".scca-files.json"
# It is withdrawn first and comes back last, so that it stands only beside a whole set.
SUMMARY = "summary.json"


def recorded(folder: Path) -> dict[str, str]:
    """The hash of each published file, by its path in the folder; "" where it is not known."""
    try:
        files = json.loads((folder / RECORD).read_bytes())["files"]
        return {name: value for name, value in files.items() if _is_inside(Path(name))}
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return dict.fromkeys(unrecorded_names(folder), "")


def is_intact(folder: Path) -> bool:
    """Whether all that was published is there, as it was written."""
    files = recorded(folder)
    return bool(files) and all(_digest(folder / name) == files[name] for name in files)


def require_own(folder: Path, names: Iterable[str]) -> None:
    """Refuse to publish under a name that one of the user's files has."""
    own = recorded(folder)
    for name in names:
        require_folder((folder / name).parent)
        if lexists(folder / name) and name not in own:
            raise not_ours(folder / name)


def require_folder(folder: Path) -> None:
    """Refuse a path that cannot become a folder."""
    for path in (folder, *folder.parents):
        if lexists(path) and not path.is_dir():
            raise InputError(f"{path}: a file is in the way. Choose another output folder.")


def not_ours(path: Path) -> InputError:
    """The refusal to replace a file."""
    return InputError(
        f"{path}: scca cannot show that it wrote this, so it will not overwrite it. "
        "Move it, or choose another output folder."
    )


def adopt(folder: Path) -> None:
    """Give a folder its record, before any other evidence of what scca wrote there goes."""
    _record(folder, recorded(folder))


@contextmanager
def replacing(folder: Path, say: Callable[[str], None]) -> Iterator[Path]:
    """Give an empty folder to write in. What it then holds replaces what was published before."""
    draft = partial_path(folder / "results")
    draft.mkdir(parents=True)
    try:
        yield draft
        paths = sorted(filter(Path.is_file, draft.rglob("*")))
        new = {path.relative_to(draft).as_posix(): file_digest(path) for path in paths}
        require_own(folder, new)
        adopt(folder)
        _withdraw(folder, new, say)
        _record(folder, new)
        for name in sorted(new, key=lambda name: name == SUMMARY):
            _move(draft / name, folder / name)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _withdraw(folder: Path, new: dict[str, str], say: Callable[[str], None]) -> None:
    old, moved = recorded(folder), []
    kept = next(path for k in count(1) if not lexists(path := folder / f"kept-{k}"))
    for name in sorted(old, key=lambda name: name != SUMMARY):
        if not lexists(path := folder / name):
            continue
        if (found := _digest(path)) and found in (old[name], new.get(name)):
            path.unlink()
        else:
            _move(path, kept / name)
            moved.append(name)
    if moved:
        say(f"Files that may have been edited were moved to {kept.absolute()}: {quoted(moved)}.")


def _record(folder: Path, files: dict[str, str]) -> None:
    write_text(folder / RECORD, json.dumps({"files": files}, indent=2) + "\n")


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(source, target)


def _digest(path: Path) -> str | None:
    return file_digest(path) if path.is_file() else None


def _is_inside(name: Path) -> bool:
    return bool(name.parts) and not name.is_absolute() and ".." not in name.parts
