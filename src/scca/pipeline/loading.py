"""What the Snakefile does before any job starts: alone, as a module, or on a storage provider."""

import sys
from pathlib import Path
from typing import Any

import yaml

from scca.messages.errors import InputError, one_line_exit
from scca.pipeline import folder
from scca.pipeline.configfiles import restore_text
from scca.pipeline.container_plan import ContainerPlan, has_single_path
from scca.pipeline.containers import unpacked
from scca.pipeline.deferred import DeferredPlan, StoredPlan
from scca.pipeline.fingerprints import HOME
from scca.pipeline.inputs import handed_on, survey
from scca.pipeline.plan import STAGES, Plan, analysis_settings
from scca.pipeline.resources import Inputs
from scca.pipeline.study_plan import StudyPlan, load_study_plan
from scca.settings.analysis import Settings, names_a_file
from scca.settings.tables import PAIR

__all__ = ["HOME", "is_reporting", "load_plans", "on_start"]
EXAMPLE = "example/nutrimouse"


def load_plans(config: dict[str, Any], workflow: Any, checkpoints: Any) -> tuple[Plan, StudyPlan]:
    """Check the settings, and the inputs if they can be seen yet; or exit with one line."""
    is_module = Path(workflow.basedir).resolve() != HOME.resolve()
    with one_line_exit():
        if not is_module:
            _add_the_example(
                config, restore_text(config, HOME / "config/config.yaml", workflow.config_settings)
            )
        plan = _create_plan(config, workflow, checkpoints, is_module)
        outdir = plan.settings.outdir
        if "{" in str(outdir):
            raise InputError(
                f"{outdir}: Snakemake takes braces for wildcards. "
                "Use `scca run`, or another outdir."
            )
        if workflow.is_main_process:
            folder.require_own_logs(outdir, STAGES)
        if not plan.wildcard:
            plan.inputs  # noqa: B018  (this checks the files)
        defaults = yaml.safe_load((HOME / "config/studies.yaml").read_bytes()) if is_module else {}
    return plan, load_study_plan(defaults | config, outdir)


def is_reporting() -> bool:
    """Whether Snakemake is making its own report, which its workflow object does not tell."""
    return any(word.startswith("--report") for word in sys.argv)


def on_start(plan: Plan, studies: StudyPlan, workflow: Any) -> None:
    """Protect the user's files from the jobs that are about to run, and from a second run."""
    if not isinstance(plan, StoredPlan):
        studies.require_safe(workflow.dag.needrun_jobs())
        folder.hold(plan.settings.outdir)


def _create_plan(config: dict[str, Any], workflow: Any, checkpoints: Any, is_module: bool) -> Plan:
    in_job = not workflow.is_main_process
    # Only an executor that sends jobs elsewhere keeps a limit on their number.
    local = workflow.resource_settings.nodes is None and not in_job

    def survey_inputs(settings: Settings) -> Inputs:
        return (handed_on(settings) if in_job else None) or survey(settings, local)

    uses_storage = workflow.storage_settings.default_storage_provider
    if is_module and not uses_storage and has_single_path(config):
        return ContainerPlan.from_config(config, survey_inputs, checkpoints)
    config.update(unpacked(config))
    settings = analysis_settings(config)
    if uses_storage:
        return StoredPlan(settings, survey_inputs, checkpoints)
    if is_module:
        return DeferredPlan(settings, survey_inputs, checkpoints)
    return Plan(settings, survey_inputs)


def _add_the_example(config: dict[str, Any], given: set[str]) -> None:
    """Its names and sheet must not stay on once `x` and `y` are the user's own."""
    if not given & set(PAIR) and all(config.get(role) == f"{EXAMPLE}/{role}.csv" for role in PAIR):
        config.setdefault("samples", f"{EXAMPLE}/samples.csv")
        config.setdefault("names", ["genes", "lipids"])
    for name in filter(names_a_file, config):
        # The example is found from any working directory.
        if str(config[name]).startswith("example/") and not Path(config[name]).exists():
            config[name] = str(HOME / config[name])
