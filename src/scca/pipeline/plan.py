"""Where each stage's artifact lives.

A fingerprint chains the inputs' content, the numerical code and each stage's settings through the
stages, and stands in every artifact's name. So no stale file can pass for a current one.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from scca.pipeline import folder
from scca.pipeline.fingerprints import HOME, PRESENTATION, code_digest, digest, file_digest
from scca.pipeline.resources import Inputs
from scca.settings.analysis import Settings, names_a_file
from scca.settings.reading import Reading
from scca.settings.tables import Source, own_settings, path_keys

STUDY_KEYS = ("studies", "study_size")
_READING = [name for name in Reading.model_fields if name != "tables"]
# What each stage adds to the settings of the stages before it. {} stands for each table's name,
# and {path} for the key of its file.
STAGES = {
    "prepare": (
        "{path}",
        "names",
        *(f"{{}}_{s}" for s in own_settings(Source)),
        *_READING,
        "ordered",
    ),
    "split": (
        *("{}_transform", "{}_min_prevalence", "{}_impute"),
        *("keep_extreme", "within_groups", "folds", "seed"),
    ),
    "precision": ("method", "precision", "screened_support_size"),
    "initialize": ("top_rank", "thirds", "outcome_weight"),
    "refine": (
        "max_features",
        "{}_max_features",
        "features_per_component",
        "ridge",
        "refit",
        "node_budget",
    ),
    "evaluate": ("rank", "max_rank", "class_prior", "truth"),
    "report": ("colour_by", "labels"),
}


@dataclass(frozen=True)
class Plan:
    """The files of one analysis."""

    settings: Settings
    survey: Callable[[Settings], Inputs]
    # What stands in the artifacts' names for the inputs' content, where that is not known yet.
    wildcard: ClassVar[str] = ""

    @cached_property
    def inputs(self) -> Inputs:
        """What is known of the input files."""
        return self.survey(self.settings)

    def files(self, *stages: str) -> dict[str, str]:
        """The files that some stages read, less any that Snakemake would take for a pattern."""
        own = self._values(name for stage in stages or STAGES for name in STAGES[stage])
        return {k: path for k, path in own.items() if names_a_file(k) and path and "{" not in path}

    def digests_read(self, wildcards: Any) -> dict[str, str]:
        """The hashes of the files that `prepare` reads."""
        names = {path.name for path in self.settings.paths}
        return {path: own for path, own in self.inputs.digests.items() if Path(path).name in names}

    def memory_for_reading(self, wildcards: Any, attempt: int) -> int:
        """A resource, which Snakemake asks for only once the inputs are there."""
        return self.inputs.memory_for_reading(attempt)

    def memory_for_lanes(self, wildcards: Any, input: Any, threads: int, attempt: int) -> int:
        """Another."""
        return self.inputs.memory_for_lanes(input.size_mb, threads, attempt)

    def minutes(self, wildcards: Any, attempt: int) -> int:
        """Another."""
        return self.inputs.minutes(attempt)

    @property
    def outputs(self) -> list[str]:
        """The files that every run publishes."""
        return [str(self.settings.outdir / name) for name in folder.outputs(self.settings.tables)]

    @cached_property
    def published(self) -> str:
        """The file whose presence says that the outputs are this analysis's."""
        return folder.current_marker(self._marker, self.settings.outdir)

    @property
    def target(self) -> Any:
        """What a run is to make."""
        return self.published

    @property
    def publishing_log(self) -> str:
        """The log of `report`."""
        return self.log("report")

    @property
    def artifacts(self) -> list[str]:
        """What the outputs rest on."""
        return [self.artifact(stage) for stage in STAGES if stage != "report"]

    def artifact(self, stage: str) -> str:
        """A stage's HDF5 file."""
        return self._path(f"{self._name(stage)}.h5")

    def share(self, stage: str, share: object, shares: object) -> str:
        """The file of one job's share of a stage's lanes."""
        return self._path(f"shares/{self._name(stage)}/{share}-of-{shares}.h5")

    def shares(self, stage: str, count: int) -> list[str]:
        """All of a stage's shares; none if one job fits every lane."""
        return [self.share(stage, k, count) for k in range(1, count + 1)] if count > 1 else []

    def list_cached_files(self, share_count: int) -> list[str]:
        """List the paths of all artifacts, and of the shares that a stopped run can leave."""
        share_paths = [path for stage in STAGES for path in self.shares(stage, share_count)]
        return [*self.artifacts, *share_paths]

    def log(self, name: str) -> str:
        """A job's log."""
        return str(
            self.settings.outdir / folder.LOGS / f"{name}{self.wildcard and '-'}{self.wildcard}.log"
        )

    def settings_of(self, stage: str) -> dict[str, Any]:
        """All that a stage may depend on. Its job is given nothing else to compute with."""
        stages = list(STAGES)[: list(STAGES).index(stage) + 1]
        return self._values(name for earlier in stages for name in STAGES[earlier])

    def _values(self, names: Iterable[str]) -> dict[str, Any]:
        values = self.settings.flat()
        tables = list(self.settings.tables)
        keys = list(zip(tables, path_keys(tables), strict=True))
        spelt = [name.format(table, path=key) for name in names for table, key in keys]
        return {k: values[k] if k in values else getattr(self.settings, k) for k in spelt}

    @property
    def _marker(self) -> str:
        return self._path(f"{self._name('report')}{folder.PUBLISHED}")

    def _name(self, stage: str) -> str:
        return f"{stage}-{self._fingerprints[stage]}{self.wildcard}"

    def _content(self, path: str) -> str:
        return self.inputs.digests[path]

    def _path(self, name: str) -> str:
        return str(self.settings.outdir / folder.ARTIFACTS / name)

    @cached_property
    def _fingerprints(self) -> dict[str, str]:
        chain, fingerprints = code_digest(), {}
        for stage, names in STAGES.items():
            own = self._values(names)
            # A file counts by its name, which the report shows, and its content; not by its folder.
            files = {name: path for name, path in own.items() if names_a_file(name) and path}
            own |= {name: [Path(v).name, self._content(v)] for name, v in files.items()}
            code = [file_digest(HOME / "workflow" / "scripts" / f"{stage}.py")]
            if stage in PRESENTATION:
                code.append(code_digest(stage))
            chain = fingerprints[stage] = digest([chain, own, code])
        return fingerprints


def analysis_settings(config: Mapping[str, Any]) -> Settings:
    """Check Snakemake's config, less the studies' part of it."""
    return Settings.parse({key: value for key, value in config.items() if key not in STUDY_KEYS})
