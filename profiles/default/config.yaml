# What made an artifact is in its path, so Snakemake's own records of code and settings would only
# rerun jobs for nothing.
rerun-triggers: [mtime]
# Snakemake's lock outlives a killed run. scca locks the output folder in a way that does not.
nolock: true
rerun-incomplete: true
show-failed-logs: true
# Loading the default scheduler's solver takes longer than most jobs.
scheduler: greedy
