"""Clear the cache of what scca can show that it wrote, by the name and by the content."""

import json
import re
import shutil
from contextlib import suppress
from pathlib import Path

import h5py

from scca.io.atomic import is_partial
from scca.messages.errors import InputError
from scca.pipeline import folder
from scca.pipeline.fingerprints import digest

# Paths inside artifacts/: a stage's file, a share of its lanes, and a block of a study.
_ARTIFACT = re.compile(
    r"[a-z]+-([0-9a-f]{16})+\.h5"
    r"|shares/[a-z]+-([0-9a-f]{16})+/\d+-of-\d+\.h5"
    r"|studies/\w+-\w+-\d+-\d+-[0-9a-f]{16}\.h5"
)
_HDF5_SIGNATURE = b"\x89HDF\r\n\x1a\n"


def clean(outdir: Path, everything: bool) -> int:
    """Delete the artifacts that the published results do not rest on. Returns the bytes freed."""
    store = outdir / folder.ARTIFACTS
    markers = [*folder.markers(store), *folder.markers(store / "studies")]
    if not markers and not (store / folder.RUN_LOCK).exists():
        raise InputError(f"{outdir}: this is not an output folder of scca.")
    folder.hold(outdir)
    current = {name for marker in markers if not everything for name in marker.read_text().split()}
    old = [
        path
        for path in store.rglob("*.h5")
        if path.name not in current and _is_artifact(path, store)
    ]
    old += filter(_is_settings, store.glob("settings-*.json"))
    for place in (outdir, outdir / "figures", outdir / "studies"):
        old += filter(is_partial, place.glob("*"))
    old += filter(is_partial, store.rglob("*"))
    freed = sum(map(_delete, old))
    for place in (*store.glob("shares/*-" + "[0-9a-f]" * 16), store / "shares"):
        with suppress(OSError):  # It still holds something of the user's.
            place.rmdir()
    return freed


def _is_artifact(path: Path, store: Path) -> bool:
    if not (_ARTIFACT.fullmatch(path.relative_to(store).as_posix()) and path.is_file()):
        return False
    try:
        with h5py.File(path, "r", locking=False) as file:
            return "scca_version" in file.attrs and file.attrs["kind"] not in ("model", "truth")
    except (OSError, KeyError):  # A corrupt artifact is recognised by its signature.
        with path.open("rb") as raw:
            return _HDF5_SIGNATURE.startswith(raw.read(len(_HDF5_SIGNATURE)))


def _is_settings(path: Path) -> bool:
    try:
        return path.name == f"settings-{digest(json.loads(path.read_bytes()))}.json"
    except (OSError, ValueError):
        return False


def _delete(path: Path) -> int:
    size = sum(part.lstat().st_size for part in (path, *path.rglob("*")) if part.is_file())
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink()
    return size
