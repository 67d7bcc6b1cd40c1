"""Find each lane's starts."""

from scca.pipeline.job import Job, run
from scca.pipeline.lanes import LaneStarts, gathered, read_steered


def main(job: Job) -> None:
    analysis, precisions = read_steered(job)
    job.write(job.output.lanes, gathered(job, LaneStarts) or analysis.initialize(precisions))


run(main, globals())
