"""Choose the model on held-out rows, and test it."""

from scca.pipeline.job import Job, run
from scca.evaluation.scoring import Fitted
from scca.io import artifacts
from scca.io.truth_file import read_truth
from scca.pipeline.lanes import read_steered


def main(job: Job) -> None:
    analysis, _ = read_steered(job)
    selection = analysis.select(artifacts.read(job.input.candidates, "refine", Fitted))
    path = job.located(job.params.settings)["truth"]
    truth = read_truth(path) if path else None
    job.write(job.output.results, analysis.evaluate(selection, truth=truth))


run(main, globals())
