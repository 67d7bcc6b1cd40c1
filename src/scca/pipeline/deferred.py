"""Plans for inputs that cannot be seen when the Snakefile is read.

A checkpoint waits for them. Their content's hash then fills a wildcard in every artifact's name, so
the cache keeps its guarantee.
"""

import json
import os
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from scca.messages.errors import one_line_exit
from scca.pipeline import folder
from scca.pipeline.fingerprints import digest
from scca.pipeline.plan import Plan
from scca.pipeline.resources import Inputs
from scca.settings.analysis import Settings

_RUN = "SCCA_RUN"


@dataclass(frozen=True)
class DeferredPlan(Plan):
    """For a module, whose inputs other rules may make."""

    checkpoints: Any
    wildcard = "{inputs}"

    @property
    def gate(self) -> str:
        """The checkpoint's output."""
        return self._path(f"inputs-{self._fingerprints['report']}.json")

    @property
    def target(self) -> Callable[[Any], str]:
        """A function that gives it once the inputs are there."""
        return lambda _: folder.current_marker(self._filled(self._marker), self.settings.outdir)

    @property
    def published(self) -> str:
        """The pattern of the report's marker."""
        return self._marker.replace(folder.PUBLISHED, f"{{again,(-\\d+)?}}{folder.PUBLISHED}")

    @property
    def publishing_log(self) -> str:
        """Snakemake wants a job's wildcards in its log's name."""
        return self.log("report").replace(".log", "{again}.log")

    @property
    def final_settings(self) -> Settings:
        """The settings once the inputs exist."""
        return self.settings

    @cached_property
    def inputs(self) -> Inputs:
        """They are hashed on each run, as Snakemake would miss a file replaced by an older one."""
        self.checkpoints.await_inputs.get()
        with one_line_exit():
            return self.survey(self.final_settings)

    def _filled(self, path: str) -> str:
        return path.format(inputs=digest(sorted(self.inputs.digests.items())))

    def _content(self, path: str) -> str:
        return path


@dataclass(frozen=True)
class StoredPlan(DeferredPlan):
    """For a storage provider. Only jobs see its files, and they write only what they declare."""

    @property
    def gate(self) -> str:
        """New on each run, so that the inputs are always hashed and the results published."""
        return self._path(f"inputs-{os.environ.setdefault(_RUN, uuid.uuid4().hex[:16])}.json")

    @property
    def target(self) -> list[str]:  # type: ignore[override]
        """The results themselves."""
        return self.outputs

    @property
    def evaluated(self) -> Callable[[Any], str]:
        """A function that gives the artifact of `evaluate`."""
        return lambda _: self._filled(self.artifact("evaluate"))

    @property
    def outputs(self) -> list[str]:
        """Every table that there can be. Those that do not apply are left empty."""
        names = folder.possible_outputs(self.settings.tables, self.settings.outcome)
        return [
            str(self.settings.outdir / name) for name in names if not name.startswith("figures/")
        ]

    @cached_property
    def inputs(self) -> Inputs:
        """As the checkpoint found them."""
        with self.checkpoints.await_inputs.get().output[0].open() as file:
            return Inputs(**json.load(file))
