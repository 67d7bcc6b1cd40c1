"""Publish the tables, the model, the figures and the page."""

from pathlib import Path

from scca.pipeline.job import Job, run
from scca.io import artifacts
from scca.io.reader.sheet import read_labels
from scca.pipeline import folder
from scca.report.publish import publish
from scca.report.view import View
from scca.report.wording import finding, prediction
from scca.results.results import Results


def main(job: Job) -> None:
    results = artifacts.read(job.input.results, "evaluate", Results)
    settings = job.located(job.params.settings)
    labels = read_labels(Path(settings["labels"])) if settings["labels"] else {}
    view = View.of(results, settings["colour_by"], labels)
    if marker := job.output.get("published"):
        destination = folder.publishing(marker, job.params.outdir, job.params.artifacts, job.say)
    else:
        destination = folder.declared(job.output.files, job.output.figures)
    with destination as draft:
        publish(view, settings, draft)
    predicted = [prediction(results.prediction)] if results.prediction else []
    caveats = [str(note) for note in results.notes if note.kind == "check"]
    for line in [*results.remarks, finding(results), *predicted, *caveats]:
        job.say(line)


run(main, globals())
