"""Run the bundled workflow, and show its progress in a few lines."""

import json
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from scca.io.atomic import write_text
from scca.machine.limits import usable_cores
from scca.messages.errors import ERROR, SAYS
from scca.pipeline import folder
from scca.pipeline.fingerprints import HOME, digest
from scca.pipeline.plan import STAGES
from scca.pipeline.supervision import StopSignalError, run_snakemake
from scca.settings.analysis import Settings

_STARTED = re.compile(r"(?:local)?rule (\w+):$")
_DRY_RUN = re.compile(r"--dry-?run|-[a-zA-Z]*n[a-zA-Z]*")
TAIL_LINES = 30


def launch(settings: Settings, cores: int, profile: str | None, extra: Sequence[str]) -> int:
    """Run Snakemake inside the output folder, so that runs on different folders share nothing."""
    outdir = settings.outdir.absolute()
    paths = {name: path.absolute() for name, path in settings.files.items()}
    folder.require_safe(
        settings.outdir, paths.values(), folder.possible_outputs(settings.tables, settings.outcome)
    )
    folder.require_own_logs(settings.outdir, STAGES)
    # A lone table must not be joined by the example's second.
    values = {"y": None} | settings.flat() | {name: str(path) for name, path in paths.items()}
    if not any(map(_DRY_RUN.fullmatch, extra)) or "{" in str(outdir):
        return _run_in(outdir, values | {"outdir": "."}, cores, profile, extra)
    with TemporaryDirectory() as elsewhere:  # Snakemake writes its own records even then.
        return _run_in(Path(elsewhere), values | {"outdir": str(outdir)}, cores, profile, extra)


def _run_in(
    outdir: Path, values: dict[str, Any], cores: int, profile: str | None, extra: Sequence[str]
) -> int:
    values = values | {"tables": None}
    config = outdir / folder.ARTIFACTS / f"settings-{digest(values)}.json"
    write_text(config, json.dumps(values, indent=2))
    arguments = [*extra, "--snakefile", str(HOME / "Snakefile")]
    arguments += ["--directory", str(outdir), "--configfile", str(config)]
    arguments += ["--workflow-profile", str(HOME / "profiles" / "default")]
    if profile:
        bundled = HOME / "profiles" / profile
        arguments += ["--profile", str(bundled) if bundled.is_dir() else profile]
    if cores or not profile:
        arguments += ["--cores", str(cores or usable_cores())]
    if not (profile or extra):  # Snakemake ends only once this span has passed, by default 1 s.
        arguments += ["--max-jobs-per-timespan", "100/0s"]
    return _follow(arguments, quiet=not extra)


def _follow(arguments: list[str], quiet: bool) -> int:
    """Pass on each job's start and scca's own lines; or all, if Snakemake was given options."""
    shown: set[str] = set()
    lines: list[str] = []

    def show_line(line: str) -> None:
        lines.append(line)
        if quiet and (started := _STARTED.match(line)) and started[1] != "all":
            line = f"{SAYS}Running {started[1].removesuffix('_share')}."
        elif quiet and line.startswith("Nothing to be done"):
            line = f"{SAYS}The results are up to date."
        if not quiet or (line.startswith(SAYS) and line not in shown):
            shown.add(line)
            print(line, file=sys.stderr, flush=True)

    try:
        exit_status = run_snakemake(arguments, show_line)
    except StopSignalError as error:
        print(f"{ERROR}{error} The same command resumes it.", file=sys.stderr)
        return error.exit_status
    if exit_status and quiet and not any(line.startswith(ERROR) for line in shown):
        print(*lines[-TAIL_LINES:], sep="\n", file=sys.stderr)
        print(f"{ERROR}The workflow stopped. The same command resumes it.", file=sys.stderr)
    return 1 if exit_status else 0
