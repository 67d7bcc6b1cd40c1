"""What the plan needs to know of the user's files."""

import json
import os
from dataclasses import asdict, replace
from pathlib import Path

from scca.pipeline import folder
from scca.pipeline.containers import holds_tables
from scca.pipeline.fingerprints import digest, file_digest
from scca.pipeline.resources import Inputs
from scca.settings.analysis import Settings

# Smaller tables are read about as soon as the modules that would look at them are loaded.
FEW_CELLS = 10_000_000


def survey(settings: Settings, local: bool) -> Inputs:
    """Check and hash the files. `local` says whether the jobs will share this machine's memory."""
    paths = settings.files.values()
    folder.require_safe(
        settings.outdir, paths, folder.possible_outputs(settings.tables, settings.outcome)
    )
    inputs = Inputs(sum(_most_cells(source.file) for source in settings.sources))
    # A compressed file can hold a thousand times its size, so a cluster's requests need the shapes.
    if inputs.cells > FEW_CELLS or not local or any(map(_is_matrix_format, paths)):
        from scca.pipeline.preflight import check_tables

        # Where the large jobs may be done already, those that remain refuse for themselves.
        begun = any((settings.outdir / folder.ARTIFACTS).glob("prepare-*.h5"))
        inputs = check_tables(settings, in_this_memory=local and not begun)
    if settings.samples and settings.colour_by:
        from scca.io.reader.sheet import require_column

        require_column(settings.sheet, settings.colour_by)
    if settings.labels:
        from scca.io.reader.sheet import read_labels

        read_labels(settings.labels)
    inputs = replace(inputs, digests={str(path): file_digest(path) for path in sorted(set(paths))})
    os.environ[_variable(settings)] = json.dumps(asdict(inputs))
    return inputs


def handed_on(settings: Settings) -> Inputs | None:
    """The main process's survey, for a cluster job, which reads the Snakefile again.

    It spares every job a pass over the files, and lets a run end if they change once read.
    """
    values = json.loads(os.environ.get(_variable(settings), "{}"))
    return Inputs(**values) if values else None


def _variable(settings: Settings) -> str:
    """One workflow may load several analyses as modules."""
    return f"SCCA_INPUTS_{digest(sorted(map(str, settings.files.values())))}"


def _is_matrix_format(path: Path) -> bool:
    """Return whether `path` is a directory or an HDF5 table, whose size bounds no shape."""
    return holds_tables(path) or path.suffix.lower() == ".h5ad"


def _most_cells(path: Path) -> int:
    """Text takes two bytes for a cell, and compression seldom saves more than nine tenths."""
    size = path.stat().st_size if path.exists() else 0
    return size // 2 if path.suffix.lower() in (".csv", ".tsv", ".txt") else 5 * size
