# A target cannot have wildcards, so each stage keeps its plain rule, which gathers these shares.
# They are temporary, so that forcing that rule fits them again.
if SHARES > 1:
    for stage in ("precision", "initialize", "refine"):
        inputs = dict(getattr(rules, stage).input.items())
        inputs.pop("shares")

        rule:
            name:
                f"{stage}_share"
            input:
                **inputs,
            output:
                lanes=temp(plan.share(stage, "{share}", "{shares}")),
            log:
                plan.log(f"{stage}-{{share}}-of-{{shares}}"),
            threads: 1
            resources:
                mem_mb=plan.memory_for_lanes,
                runtime=plan.minutes,
            params:
                settings=plan.settings_of(stage),
                script=stage,
            script:
                "../scripts/{params.script}.py"
