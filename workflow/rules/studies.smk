rule trial:
    """Run one block of replicates of one method in one study."""
    input:
        force_corrupt_artifacts(workflow, studies.trial_pattern),
    output:
        trials=studies.trial_pattern,
    log:
        studies.log("studies/{study}-{method}-{first}-{last}-{fingerprint}"),
    wildcard_constraints:
        study=r"\w+",
        method=r"\w+",
    threads: 1
    resources:
        mem_mb=resources.trial_memory,
        runtime=resources.trial_minutes,
    params:
        settings=lambda wildcards: studies.trial_settings(wildcards.study, wildcards.method),
    script:
        "../scripts/trial.py"


rule studies:
    """Publish each study's table and figure, and their page."""
    input:
        **studies.trials,
    output:
        published=studies.published,
    log:
        studies.log("studies"),
    threads: 1
    resources:
        mem_mb=resources.trial_memory,
        runtime=resources.trial_minutes,
    params:
        folder=studies.folder,
        seed=studies.settings.seed,
    script:
        "../scripts/studies.py"


rule studies_files:
    """Let the published files be targets. A rule that runs nothing deletes nothing."""
    input:
        rules.studies.output.published,
    output:
        studies.outputs,
    localrule: True
