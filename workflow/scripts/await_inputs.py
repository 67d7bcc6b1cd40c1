"""Mark that the inputs are there; on a storage provider, check and hash them too."""

import json
from dataclasses import asdict
from pathlib import Path

from scca.pipeline.job import Job, run
from scca.io.atomic import write_text
from scca.pipeline.inputs import survey
from scca.pipeline.plan import analysis_settings


def main(job: Job) -> None:
    inputs = {}
    if job.params.hashes:
        settings = analysis_settings(job.located(analysis_settings(job.config).flat()))
        inputs = asdict(survey(settings, local=False))
    write_text(Path(job.output.gate), json.dumps(inputs))


run(main, globals())
