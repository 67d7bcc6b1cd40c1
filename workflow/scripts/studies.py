"""Publish each study's table and figure, and their page."""

from scca.pipeline.job import Job, run
from scca.io import artifacts
from scca.pipeline.folder import publishing
from scca.studies.publish import publish
from scca.studies.records import Trials


def main(job: Job) -> None:
    trials = {
        study: [artifacts.read(path, "trial", Trials) for path in paths]
        for study, paths in job.input.items()
    }
    with publishing(job.output.published, job.params.folder, job.input, job.say) as draft:
        publish(trials, job.params.seed, draft)


run(main, globals())
