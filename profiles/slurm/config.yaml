executor: slurm
jobs: 32
# One job for each of the 16 lanes, unless lane_jobs is set.
set-scatter: [lanes=16]
# The most CPUs that a job asks for.
max-threads: 2
# Each retry doubles the memory and the time.
retries: 2
latency-wait: 60
# squeue works with or without Slurm's accounting database.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 5
seconds-between-status-checks: 5
