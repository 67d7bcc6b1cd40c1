"""What cannot work is refused before any long step, and loses nothing."""

import resource

import pytest
from running import scca, write_tables
from support import load_plan


def write_huge(folder, gigabytes):
    """The start of a table of 100,000 features. The rest takes no disk, and cannot be read."""
    write_tables(folder)
    with (folder / "x.csv").open("w") as file:
        file.write("id," + ",".join(f"g{j}" for j in range(100_000)) + "\n")
        file.writelines(f"s{i}" + ",1" * 100_000 + "\n" for i in range(30))
        file.truncate(int(gigabytes * 10**9))


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (8 * 2**30,) * 2)


@pytest.mark.parametrize("command", ["check", "run"])
def test_tables_that_cannot_fit_under_a_memory_cap_are_not_read(tmp_path, command):
    write_huge(tmp_path, 3)
    run = scca(tmp_path, command, "x.csv", "y.csv", preexec_fn=cap_memory)
    assert ["% of the features" in line for line in run.stderr.splitlines()] == [True]


@pytest.mark.parametrize(
    ("gigabytes", "settings", "message"),
    [
        (500, {}, "past the limit"),
        (0.1, {"method": "colar", "thirds": True}, "at most 2,000 features"),
        (0.1, {"method": "exhaustive", "max_features": 3}, "100,000 \\+ 12 features on 60"),
        (0.1, {"precision": "sparse"}, "at most 3,000 features"),
    ],
)
def test_sizes_are_refused_before_the_files_are_hashed(
    tmp_path, monkeypatch, gigabytes, settings, message
):
    write_huge(tmp_path, gigabytes)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delattr("scca.pipeline.inputs.file_digest")
    with pytest.raises(SystemExit, match=message):
        load_plan({"x": "x.csv", "y": "y.csv", **settings})


def test_a_cluster_is_asked_for_memory_that_this_machine_lacks(tmp_path, monkeypatch):
    write_huge(tmp_path, 0.2)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("scca.machine.limits.available_memory", lambda: 2**30)
    inputs = load_plan({"x": "x.csv", "y": "y.csv"}, local=False).inputs
    assert inputs.cells == pytest.approx(10**8, rel=0.01)
    megabytes = inputs.memory_for_reading(attempt=1)
    assert megabytes > 1200  # Reading text takes 12 bytes a cell.
    assert inputs.memory_for_reading(attempt=2) == 2 * megabytes


def test_a_misspelt_colour_is_refused_before_any_job_starts(tmp_path):
    x, _ = write_tables(tmp_path)
    x.assign(diet="a")[["diet"]].to_csv(tmp_path / "sheet.csv")
    run = scca(tmp_path, "run", "x.csv", "y.csv", "--samples", "sheet.csv", "--colour-by", "deit")
    assert run.stderr == 'scca: error: sheet.csv: no column "deit". It has "diet".\n'
