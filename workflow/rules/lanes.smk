# Each rule fits all lanes in one job, unless spread.smk has jobs fit `shares` of them first.


rule precision:
    """Estimate each lane's precision matrices."""
    input:
        data=rules.prepare.output.data,
        split=rules.split.output.split,
        shares=plan.shares("precision", SHARES),
    output:
        lanes=plan.artifact("precision"),
    log:
        plan.log("precision"),
    threads: resources.LANES
    resources:
        mem_mb=plan.memory_for_lanes,
        runtime=plan.minutes,
    params:
        settings=plan.settings_of("precision"),
    script:
        "../scripts/precision.py"


rule initialize:
    """Find each lane's starts."""
    input:
        data=rules.prepare.output.data,
        split=rules.split.output.split,
        precisions=rules.precision.output.lanes,
        shares=plan.shares("initialize", SHARES),
    output:
        lanes=plan.artifact("initialize"),
    log:
        plan.log("initialize"),
    threads: resources.LANES
    resources:
        mem_mb=plan.memory_for_lanes,
        runtime=plan.minutes,
    params:
        settings=plan.settings_of("initialize"),
    script:
        "../scripts/initialize.py"


rule refine:
    """Refine each lane's starts into candidate models."""
    input:
        data=rules.prepare.output.data,
        split=rules.split.output.split,
        precisions=rules.precision.output.lanes,
        starts=rules.initialize.output.lanes,
        shares=plan.shares("refine", SHARES),
    output:
        lanes=plan.artifact("refine"),
    log:
        plan.log("refine"),
    threads: resources.LANES
    resources:
        mem_mb=plan.memory_for_lanes,
        runtime=plan.minutes,
    params:
        settings=plan.settings_of("refine"),
    script:
        "../scripts/refine.py"
