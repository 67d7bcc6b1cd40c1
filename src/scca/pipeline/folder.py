"""The output folder: who may write in it, and when what is published there is up to date."""

import re
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from os.path import lexists
from pathlib import Path

from scca.io.atomic import write_text
from scca.messages.errors import SAYS, InputError
from scca.pipeline import locks, record
from scca.pipeline.unrecorded import is_log

ARTIFACTS, LOGS = "artifacts", "logs"
PUBLISHED = ".published"
RUN_LOCK = ".run.lock"
# Which of these a run publishes depends on what it finds.
FIGURES = (
    "correlations",
    "scores",
    "sparsity",
    "samples",
    "clusters",
    "weights",
    "circle",
    "heat_map",
    "network",
)
OUTCOME_FIGURES = ("roc", "confusion", "predictions", "survival")
OUTCOME_SHEETS = (
    "prediction",
    "heldout_predictions",
    "predictor_weights",
    "confusion",
    "roc",
    "survival",
)
_MARKER = re.compile(rf"(report-)?([0-9a-f]{{16}})+(-\d+)?\{PUBLISHED}")


def outputs(tables: Iterable[str]) -> list[str]:
    """The files that every analysis of tables with these names publishes."""
    own = [f"{kind}_{name}" for name in tables for kind in ("weights", "features")]
    shared = "scores", "pairs", "heldout_scores", "associations", "candidates", "network"
    sheets = [f"{name}.tsv" for name in (*own, *shared)]
    return [*sheets, "results.xlsx", "model.h5", "recognition.h5", "report.html", "summary.json"]


def possible_outputs(tables: Collection[str], outcome: object = None) -> list[str]:
    """Whatever it may publish, which must be free before any work starts."""
    sheets, figures = ["clusters"], [*FIGURES]
    if outcome or len(tables) > 2:
        sheets.append("agreement")
    if outcome:
        sheets, figures = [*sheets, *OUTCOME_SHEETS], [*figures, *OUTCOME_FIGURES]
    return [
        *outputs(tables),
        *(f"{name}.tsv" for name in sheets),
        *(f"figures/{name}.svg" for name in figures),
    ]


def require_safe(outdir: Path, inputs: Iterable[Path], written: Iterable[str]) -> None:
    """Refuse an output folder in which an input, or any file of the user's, would be lost."""
    record.require_folder(outdir)
    names = dict.fromkeys([*written, *record.recorded(outdir)])
    outputs = {(outdir / name).resolve() for name in names}
    for path in inputs:
        if path.resolve() in outputs or (outdir / ARTIFACTS).resolve() in path.resolve().parents:
            raise InputError(
                f"{path}: the results would overwrite this input. Choose another folder."
            )
    record.require_own(outdir, names)


def require_own_logs(outdir: Path, stages: Iterable[str]) -> None:
    """Refuse a folder with a file of the user's where Snakemake would clear a stage's log."""
    for name in (ARTIFACTS, LOGS):
        record.require_folder(outdir / name)
    pattern = re.compile(rf"({'|'.join(stages)})(-\d+-of-\d+)?(-[0-9a-f]{{16}}(-\d+)?)?\.log")
    require_logs(path for path in outdir.glob(f"{LOGS}/*") if pattern.fullmatch(path.name))


def require_logs(paths: Iterable[Path]) -> None:
    """Refuse any of these files that is not one of scca's logs."""
    for path in paths:
        if lexists(path) and not is_log(path):
            raise record.not_ours(path)


def hold(outdir: Path) -> None:
    """Lock the folder until this process ends, in whatever way, waiting for any other run first."""
    if not locks.hold(outdir / ARTIFACTS / RUN_LOCK):
        text = "This file system has no locks, so start only one run at a time in this folder."
        print(SAYS + text, file=sys.stderr, flush=True)


def markers(store: Path) -> list[Path]:
    """The files that say which artifacts the published results rest on."""
    return [path for path in store.glob(f"*{PUBLISHED}") if _MARKER.fullmatch(path.name)]


def current_marker(marker: str, folder: Path) -> str:
    """The marker to ask Snakemake for: a new one if a published file is damaged or gone.

    Nothing is written here, as a dry run must change nothing.
    """
    path = Path(marker)
    for found in (own for own in markers(path.parent) if own.name.startswith(path.stem)):
        if record.is_intact(folder):
            return str(found)
        times = int(found.stem.removeprefix(path.stem).removeprefix("-") or 0)
        return str(path.with_stem(f"{path.stem}-{times + 1}"))
    return marker


@contextmanager
def declared(files: Sequence[str], figures: str) -> Iterator[Path]:
    """Give the folder of a job's own outputs; then make those that were not written, empty."""
    yield Path(figures).parent
    for path in files:
        Path(path).touch()


@contextmanager
def publishing(
    marker: str, folder: Path, artifacts: Iterable[str], say: Callable[[str], None]
) -> Iterator[Path]:
    """Give a folder to write the outputs in; then publish them, and record what they rest on."""
    store = Path(marker).parent
    # A killed run can leave its last job running, which the run's own lock no longer covers.
    with locks.locked(store / ".publish.lock"):
        with record.replacing(folder, say) as draft:
            yield draft
            # A folder of 0.1.0 may be known by its marker alone.
            record.adopt(folder)
            for path in markers(store):
                path.unlink(missing_ok=True)
        write_text(marker, "\n".join(Path(artifact).name for artifact in artifacts))
