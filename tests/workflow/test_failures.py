"""No lost result."""

import os
import resource
import signal
import subprocess

import numpy as np
import pytest
from running import SCCA, scca, table, write_tables

from scca import SparseCCA
from scca.io.atomic import whole_file

pytestmark = pytest.mark.slow

RUN = ["run", "x.csv", "y.csv", "--rank", "1", "--folds", "3", "--cores", "1", "-o"]


def assert_right_weights(results, x, y, **settings):
    expected = (
        SparseCCA(1, folds=3, **settings).fit(x, y).x_weights_ * x.std(ddof=0).to_numpy()[:, None]
    )
    np.testing.assert_allclose(table(results / "weights_x.tsv"), expected, atol=1e-9)


def start(folder, *arguments):
    command = [SCCA, *arguments]
    return subprocess.Popen(
        command, cwd=folder, stderr=subprocess.PIPE, text=True, start_new_session=True
    )


def wait_for(process, text):
    assert any(text in line for line in process.stderr)


def test_a_full_disk_and_a_kill_lose_no_finished_stage(tmp_path):
    (x, y), out = write_tables(tmp_path, n=30, p=250), """it's a "run" {1}"""
    # Past this limit a write fails part of the way through, as it does on a full disk.
    limit = (172_000, 172_000)
    full = scca(
        tmp_path, *RUN, out, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit)
    )
    assert full.returncode == 1
    assert full.stderr.splitlines()[-1] == "scca: error: File too large."
    stored = {path.name.split("-")[0] for path in (tmp_path / out).rglob("*.h5")}
    assert stored == {"prepare"}

    with start(tmp_path, *RUN, out) as process:
        wait_for(process, "Running evaluate")
        os.killpg(process.pid, signal.SIGKILL)
    assert not (tmp_path / out / "summary.json").exists()

    resumed = scca(tmp_path, *RUN, out)
    assert resumed.returncode == 0, resumed.stderr
    assert resumed.stderr.splitlines()[0] == "scca: Running evaluate."
    assert_right_weights(tmp_path / out, x, y)


def test_a_second_run_on_one_folder_waits_and_one_on_another_does_not(tmp_path):
    x, y = write_tables(tmp_path)
    with start(tmp_path, *RUN, "out") as first:
        wait_for(first, "Running prepare")
        os.killpg(first.pid, signal.SIGSTOP)
        elsewhere = scca(tmp_path, *RUN, "other", "--until", "prepare", timeout=100)
        with start(tmp_path, *RUN, "out", "--max-features", "1") as second:
            wait_for(second, "Waiting for another run")
            os.killpg(first.pid, signal.SIGCONT)
            first.communicate(), second.communicate()
    assert (elsewhere.returncode, first.returncode, second.returncode) == (0, 0, 0)
    assert_right_weights(tmp_path / "out", x, y, max_features=1)


def test_a_failed_job_shows_its_cause_in_one_line(tmp_path):
    x, _ = write_tables(tmp_path)
    x.rename({"s1": "s0"}).to_csv(tmp_path / "{it's} {1} x.csv")
    run = scca(tmp_path, "run", "{it's} {1} x.csv", "y.csv")
    assert run.returncode == 1
    assert len(run.stderr.splitlines()) == 2
    assert """{it's} {1} x.csv: duplicate sample ids: "s0\"""" in run.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "scores.tsv", "y.csv", "-o", "."], "would overwrite this input"),
        (["run", "x.csv", "y.csv", "-o", "x.csv"], "a file is in the way"),
        (["run", "x.csv", "y.csv", "--max-feature", "3"], 'Did you mean "max_features"?'),
        (["simulate", "-o", "."], "exists already"),
        (["example", "."], "exists already"),
        (["clean", "."], "not an output folder"),
    ],
)
def test_mistakes_get_one_line_and_change_no_file(tmp_path, arguments, message):
    write_tables(tmp_path)[0].to_csv(tmp_path / "scores.tsv", sep="\t")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    run = scca(tmp_path, *arguments)
    assert run.returncode == 1
    assert [message in line for line in run.stderr.splitlines()] == [True]
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_an_interrupted_write_leaves_the_old_file(tmp_path):
    (tmp_path / "file").write_text("old")
    with pytest.raises(KeyboardInterrupt), whole_file(tmp_path / "file") as partial:
        partial.write_text("ne")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
