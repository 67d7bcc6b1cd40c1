# Sparse CCA. config/config.yaml lists the settings.

from scca.pipeline import resources
from scca.pipeline.container_plan import ContainerPlan
from scca.pipeline.deferred import StoredPlan
from scca.pipeline.integrity import force_corrupt_artifacts
from scca.pipeline.loading import HOME, is_reporting, load_plans, on_start


configfile: HOME / "config/config.yaml"
configfile: HOME / "config/studies.yaml"


plan, studies = load_plans(config, workflow, checkpoints)


scattergather:
    lanes=1,


SHARES = plan.settings.lane_jobs or len(scatter.lanes("{scatteritem}"))


rule all:
    input:
        plan.target,
        # Only files that a target needs go into `snakemake --report`.
        plan.outputs if is_reporting() else [],


include: "workflow/rules/data.smk"
include: "workflow/rules/lanes.smk"
include: "workflow/rules/spread.smk"
include: "workflow/rules/results.smk"
include: "workflow/rules/studies.smk"


onstart:
    on_start(plan, studies, workflow)
