"""Assign the samples to folds and fit each lane's preparation."""

from scca.pipeline.job import Job, run
from scca.lanes.split import make_split
from scca.pipeline.lanes import read_data


def main(job: Job) -> None:
    job.write(job.output.split, make_split(read_data(job), job.settings))


run(main, globals())
