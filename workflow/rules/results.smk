# What `snakemake --report` takes in.
SHOWN = ("report.html", "pairs.tsv", "results.xlsx")


rule evaluate:
    """Choose the model on held-out rows, and test it."""
    input:
        **{name: ancient(path) for name, path in plan.files("evaluate").items()},
        data=rules.prepare.output.data,
        split=rules.split.output.split,
        precisions=rules.precision.output.lanes,
        candidates=rules.refine.output.lanes,
    output:
        results=plan.artifact("evaluate"),
    log:
        plan.log("evaluate"),
    threads: resources.LANES
    resources:
        mem_mb=plan.memory_for_lanes,
        runtime=plan.minutes,
    params:
        settings=plan.settings_of("evaluate"),
    script:
        "../scripts/evaluate.py"


if isinstance(plan, StoredPlan):

    rule report:
        """Write the tables, the model, the figures and the page to the storage provider."""
        input:
            **plan.files("report"),
            gate=plan.gate,
            results=plan.evaluated,
        output:
            files=plan.outputs,
            figures=directory(plan.settings.outdir / "figures"),
        log:
            plan.settings.outdir / "logs/report.log",
        resources:
            mem_mb=plan.memory_for_lanes,
            runtime=plan.minutes,
        params:
            settings=plan.settings_of("report"),
        script:
            "../scripts/report.py"

else:

    rule report:
        """Publish the tables, the model, the figures and the page."""

        # Snakemake deletes a job's outputs unseen, so files that a user may edit are not among them.
        input:
            **{name: ancient(path) for name, path in plan.files("report").items()},
            results=rules.evaluate.output.results,
        output:
            published=plan.published,
        log:
            plan.publishing_log,
        resources:
            mem_mb=plan.memory_for_lanes,
            runtime=plan.minutes,
        params:
            settings=plan.settings_of("report"),
            outdir=plan.settings.outdir,
            artifacts=plan.artifacts,
        script:
            "../scripts/report.py"

    rule report_files:
        """Let the published files be targets. A rule that runs nothing deletes nothing."""
        input:
            plan.target,
        output:
            [
                report(path, category="scca") if path.endswith(SHOWN) else path
                for path in plan.outputs
            ],
        localrule: True


if isinstance(plan, ContainerPlan):

    rule table_files:
        """Let each table's files be targets before the tables' names are known."""
        input:
            plan.get_table_target,
        output:
            plan.settings.outdir / "weights_{table}.tsv",
            plan.settings.outdir / "features_{table}.tsv",
        wildcard_constraints:
            table=r"[\w.-]+",
        localrule: True
