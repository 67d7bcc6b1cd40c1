"""Run one block of replicates of one method in one study."""

from scca.pipeline.job import Job, run
from scca.settings.studies import TrialSettings
from scca.studies.trial import run_trials


def main(job: Job) -> None:
    replicates = range(int(job.wildcards.first), int(job.wildcards.last) + 1)
    job.write(job.output.trials, run_trials(TrialSettings.parse(job.params.settings), replicates))


run(main, globals())
