"""Refine each lane's starts into candidate models."""

from scca.pipeline.job import Job, run
from scca.evaluation.scoring import Fitted
from scca.io import artifacts
from scca.pipeline.lanes import LaneStarts, gathered, read_steered


def main(job: Job) -> None:
    analysis, precisions = read_steered(job)
    starts = artifacts.read(job.input.starts, "initialize", LaneStarts)
    job.write(job.output.lanes, gathered(job, Fitted) or analysis.refine(precisions, starts))


run(main, globals())
