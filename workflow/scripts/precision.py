"""Estimate each lane's precision matrices; on a large dataset, screen it for all lanes first."""

from scca.pipeline.job import Job, run
from scca.analysis import Steering
from scca.pipeline.lanes import read_analysis, read_shares


def main(job: Job) -> None:
    job.write(job.output.lanes, read_analysis(job).precision(read_shares(job, Steering)))


run(main, globals())
