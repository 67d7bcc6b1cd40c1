"""Where the simulation studies' artifacts live."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from scca.messages.errors import InputError, one_line_exit, quoted
from scca.pipeline import folder, record
from scca.pipeline.fingerprints import PACKAGE, code_digest, digest, file_digest
from scca.settings.studies import STUDIES, Size, Studies, TrialSettings


@dataclass(frozen=True)
class StudyPlan:
    """A block's name has its replicates and its own fingerprint, so new ones leave it alone."""

    settings: Studies
    size: Size
    outdir: Path

    @property
    def trial_pattern(self) -> str:
        """A block's artifact, with Snakemake's wildcards."""
        return str(self._store / "{study}-{method}-{first}-{last}-{fingerprint}.h5")

    @cached_property
    def trials(self) -> dict[str, list[str]]:
        """Every block's artifact, by study."""
        code = [code_digest(), file_digest(PACKAGE / "studies" / "trial.py")]
        count, block = self.size.replicates, self.size.block
        ranges = [f"{first}-{min(first + block, count) - 1}" for first in range(0, count, block)]
        trials: dict[str, list[str]] = {study: [] for study in STUDIES}
        for study, paths in trials.items():
            for method in getattr(self.settings, study).all_methods:
                mark = digest([code, self.trial_settings(study, method)])
                paths += [str(self._store / f"{study}-{method}-{r}-{mark}.h5") for r in ranges]
        return trials

    @property
    def outputs(self) -> list[str]:
        """The published files."""
        names = [f"{study}.{suffix}" for study in STUDIES for suffix in ("tsv", "svg")]
        return [str(self.folder / name) for name in (*names, "slopes.tsv", "index.html")]

    @property
    def folder(self) -> Path:
        """Where they are."""
        return self.outdir / "studies"

    @cached_property
    def published(self) -> str:
        """The file whose presence says that the outputs are these studies'."""
        names = [Path(path).name for paths in self.trials.values() for path in paths]
        name = f"{digest([names, code_digest('studies', 'report')])}{folder.PUBLISHED}"
        return folder.current_marker(str(self._store / name), self.folder)

    def log(self, name: str) -> str:
        """A job's log."""
        return str(self.outdir / folder.LOGS / f"{name}.log")

    def require_safe(self, jobs: Iterable[Any]) -> None:
        """Exit with one line if any of the studies' jobs among these would lose a user's file."""
        own = [job for job in jobs if job.rule.name in ("trial", "studies")]
        with one_line_exit():
            if own:
                record.require_own(self.folder, (Path(path).name for path in self.outputs))
            folder.require_logs(Path(log) for job in own for log in job.log)

    def trial_settings(self, study: str, method: str) -> dict[str, Any]:
        """What a block's job is given."""
        estimator = self.settings.methods[method]
        points = getattr(self.settings, study).points(method, self.size.points)
        for point in points:
            estimator.fit_settings(point.design)
        settings = TrialSettings(
            method=method, estimator=estimator, points=points, seed=self.settings.seed
        )
        return settings.model_dump(mode="json")

    @property
    def _store(self) -> Path:
        return self.outdir / folder.ARTIFACTS / "studies"


def load_study_plan(config: Mapping[str, Any], outdir: Path) -> StudyPlan:
    """Check the studies' settings before any job starts, or exit with one line."""
    with one_line_exit():
        settings = Studies.parse(config["studies"])
        if (size := settings.sizes.get(str(config["study_size"]))) is None:
            raise InputError(f'Setting "study_size" must be one of {quoted(settings.sizes)}.')
        plan = StudyPlan(settings, size, outdir)
        plan.trials  # noqa: B018  (this checks every design)
    return plan
