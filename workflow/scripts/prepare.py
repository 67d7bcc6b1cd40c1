"""Read the tables and match their samples."""

from concurrent.futures import ThreadPoolExecutor

from scca.pipeline.job import Job, run
from scca.io.reader.files import read_dataset, read_files
from scca.pipeline.fingerprints import require_unchanged
from scca.settings.reading import Reading


def main(job: Job) -> None:
    values = job.located(job.params.settings)
    ordered = values.pop("ordered")
    files = read_files(settings := Reading.parse(values))
    with ThreadPoolExecutor() as pool:
        unchanged = pool.submit(require_unchanged, job.params.digests)
        data = read_dataset(settings, ordered, files)
        unchanged.result()
    job.write(job.output.data, data)
    for note in data.notes:
        job.say(str(note))


run(main, globals())
