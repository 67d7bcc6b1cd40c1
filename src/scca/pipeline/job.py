"""What every stage script shares: its log, its settings, its artifact and its errors."""

import sys
import time
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import scca.pipeline.startup  # noqa: F401
from scca.io import artifacts
from scca.messages.errors import ERROR, SAYS, explain
from scca.messages.progress import report_progress
from scca.settings.analysis import FitSettings, names_a_file


class Job:
    """Snakemake's view of one job."""

    def __init__(self, snakemake: Any, script: str) -> None:
        self.input, self.output, self.params = snakemake.input, snakemake.output, snakemake.params
        self.wildcards, self.config = snakemake.wildcards, snakemake.config
        # A module's rules can be renamed, and their scripts cannot.
        self.stage = Path(script).name.split(".")[-2]
        self.log = Path(snakemake.log[0])

    @property
    def settings(self) -> FitSettings:
        """The settings in this stage's fingerprint; reading any other is an error."""
        values = dict(self.params.settings)
        if "top_rank" in values:  # The stages before `evaluate` need not know how it came about.
            values.setdefault("rank", values["top_rank"])
        if "screened_support_size" in values:
            values.setdefault("features_per_component", values["screened_support_size"] or None)
        return FitSettings.only(values)

    def located(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """Settings with the paths at which this job has its input files, which may be copies."""
        return {
            name: self.input.get(name, value) if names_a_file(name) else value
            for name, value in settings.items()
        }

    def write(self, path: str, content: object) -> None:
        """Write the stage's artifact."""
        artifacts.write(path, self.stage, content, self.params.settings)

    def say(self, line: str, prefix: str = SAYS) -> None:
        """Tell the user, on the terminal and in the log."""
        print(prefix + line, file=sys.stderr, flush=True)
        self.record(prefix + line)

    def record(self, text: str) -> None:
        """Add to the log, if the disk has room for it."""
        with suppress(OSError), self.log.open("a", encoding="utf-8") as log:
            print(text, file=log)


def run(main: Callable[[Job], None], namespace: Mapping[str, Any]) -> None:
    """Run a script's `main` on the `snakemake` object that Snakemake put among its globals."""
    job, start = Job(namespace["snakemake"], namespace["__file__"]), time.perf_counter()
    job.log.unlink(missing_ok=True)
    report_progress(job.say)
    try:
        main(job)
    except Exception as error:
        if (cause := explain(error)) is None:
            job.record(traceback.format_exc())
            cause = f"{job.stage} failed with {error!r}. The traceback is in {job.log.resolve()}."
        job.say(cause, ERROR)
        sys.exit(1)
    job.record(f"{job.stage} took {time.perf_counter() - start:.1f} s.")
