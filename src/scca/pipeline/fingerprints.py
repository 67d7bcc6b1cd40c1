"""Hashes of settings, of files and of scca's own code."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path

from scca.messages.errors import InputError

PACKAGE = Path(__file__).parents[1]
# A wheel carries the workflow inside the package; a checkout has it at its root.
HOME = PACKAGE / "bundle" if (PACKAGE / "bundle").exists() else PACKAGE.parents[1]
# Code that cannot change a number of an analysis.
PRESENTATION = ("report", "cli", "studies")


def digest(value: object) -> str:
    """A short hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def file_digest(path: str | Path) -> str:
    """A hash of a file's content, or of that of the files in a folder."""
    if Path(path).is_dir():
        return digest({own.name: file_digest(own) for own in Path(path).iterdir() if own.is_file()})
    try:
        with Path(path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None


def code_digest(*parts: str) -> str:
    """A hash of some presentation packages, or with none named, of all the other code."""

    def wanted(path: Path) -> bool:
        part = path.relative_to(PACKAGE).parts[0]
        return part in parts if parts else part not in (*PRESENTATION, "bundle")

    files = sorted(
        path for pattern in ("*.py", "*.html", "*.js") for path in PACKAGE.rglob(pattern)
    )
    return digest([file_digest(path) for path in files if wanted(path)])


def require_unchanged(digests: Mapping[str, str]) -> None:
    """Refuse to file what was read under the fingerprint of something else."""
    for path, expected in digests.items():
        if file_digest(path) != expected:
            raise InputError(f"{path}: the file changed while it was being read. Run again.")
