if plan.wildcard:

    wildcard_constraints:
        inputs="[0-9a-f]{16}",

    checkpoint await_inputs:
        """Wait for inputs that other rules make, or that a storage provider holds."""
        input:
            **plan.files(),
        output:
            gate=plan.gate,
        log:
            f"{plan.gate}.log",
        localrule: True
        params:
            hashes=isinstance(plan, StoredPlan),
        script:
            "../scripts/await_inputs.py"


rule prepare:
    """Read the tables and match their samples."""

    # The inputs' content is in the artifact's fingerprint, so their dates do not matter.
    # Every other stage depends on this one, so it verifies the artifacts of all.
    input:
        force_corrupt_artifacts(workflow, *plan.list_cached_files(SHARES)),
        **{name: ancient(path) for name, path in plan.files("prepare").items()},
    output:
        data=plan.artifact("prepare"),
    log:
        plan.log("prepare"),
    threads: 4
    resources:
        mem_mb=plan.memory_for_reading,
        runtime=plan.minutes,
    params:
        settings=plan.settings_of("prepare"),
        digests=plan.digests_read,
    script:
        "../scripts/prepare.py"


rule split:
    """Assign the samples to folds and fit each lane's preparation."""
    input:
        data=rules.prepare.output.data,
    output:
        split=plan.artifact("split"),
    log:
        plan.log("split"),
    threads: resources.LANES
    resources:
        mem_mb=plan.memory_for_lanes,
        runtime=plan.minutes,
    params:
        settings=plan.settings_of("split"),
    script:
        "../scripts/split.py"
