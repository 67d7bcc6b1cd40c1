"""No stale result."""

import json
import os
import re
import shutil

import pytest
from running import STAGES, planned, scca, snakemake, table, write_tables
from support import load_plan

from scca.pipeline import fingerprints

pytestmark = pytest.mark.slow

CONFIG = {"x": "x.csv", "y": "y.csv", "rank": 2, "folds": 3}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    write_tables(folder)
    run = snakemake(folder, **CONFIG)
    assert run.returncode == 0, run.stderr
    return folder


@pytest.fixture
def folder(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "copy")


def test_touching_files_or_deleting_snakemakes_records_reruns_nothing(folder):
    (folder / "x.csv").touch()
    assert planned(folder, **CONFIG) == []
    shutil.rmtree(folder / ".snakemake")
    assert planned(folder, **CONFIG) == []


@pytest.mark.parametrize(
    ("change", "first"),
    [
        ({"seed": 1}, "split"),
        ({"method": "pmd"}, "precision"),
        ({"rank": 1}, "initialize"),
        ({"max_features": 2}, "refine"),
    ],
)
def test_a_setting_reruns_just_the_stages_that_it_affects(folder, change, first):
    shutil.rmtree(folder / ".snakemake")
    assert planned(folder, **CONFIG | change) == STAGES[STAGES.index(first) :]


def test_an_input_replaced_by_an_older_file_reruns_everything(folder):
    write_tables(folder, covariance="ar0.3")
    for name in ("x.csv", "y.csv"):
        os.utime(folder / name, (0, 0))
    assert planned(folder, **CONFIG) == STAGES


def test_a_stage_can_be_asked_for_or_rerun_by_name(folder):
    assert planned(folder, "refine", **CONFIG | {"max_features": 2}) == ["refine"]
    assert planned(folder, "-R", "refine", **CONFIG) == STAGES[4:]


@pytest.mark.parametrize(
    ("module", "reruns"), [("solvers/admm.py", True), ("report/figures.py", False)]
)
def test_a_change_of_code_reruns_what_it_can_affect(tmp_path, monkeypatch, module, reruns):
    package = shutil.copytree(
        fingerprints.PACKAGE, tmp_path / "scca", ignore=shutil.ignore_patterns("__pycache__")
    )
    monkeypatch.setattr(fingerprints, "PACKAGE", package)

    def paths():
        plan = load_plan({"x": "example/nutrimouse/x.csv", "y": "example/nutrimouse/y.csv"})
        return [*plan.artifacts, plan.published]

    before = paths()
    (package / module).write_text("changed = True")
    assert [a != b for a, b in zip(before, paths(), strict=True)] == [reruns] * 6 + [True]


def test_outputs_follow_the_settings_there_and_back_and_old_artifacts_can_be_cleared(folder):
    results = folder / "results"
    before = (results / "weights_x.tsv").read_text()
    assert snakemake(folder, **CONFIG | {"max_features": 1}).returncode == 0
    assert json.loads((results / "summary.json").read_text())["n_components"] == 1
    assert table(results / "weights_x.tsv").any(axis=1).sum() == 1

    assert planned(folder, **CONFIG) == ["report"]
    assert snakemake(folder, **CONFIG).returncode == 0
    assert (results / "weights_x.tsv").read_text() == before

    assert len(list(results.glob("artifacts/*.h5"))) == 8
    assert scca(folder, "clean", "results").returncode == 0
    assert len(list(results.glob("artifacts/*.h5"))) == 6
    assert planned(folder, **CONFIG) == []


def test_spreading_the_lanes_over_jobs_changes_nothing(folder):
    files = [folder / "results" / name for name in ("weights_x.tsv", "pairs.tsv", "features_y.tsv")]
    before = [path.read_text() for path in files]
    run = snakemake(folder, "-R", "precision", **CONFIG | {"lane_jobs": 2})
    assert run.returncode == 0, run.stderr
    assert run.stderr.count("rule refine_share:") == 2
    assert [path.read_text() for path in files] == before


def test_a_cluster_job_keeps_to_the_inputs_that_its_run_started_with(tmp_path, monkeypatch):
    write_tables(tmp_path)
    monkeypatch.chdir(tmp_path)
    submitted = load_plan(dict(CONFIG)).artifacts
    write_tables(tmp_path, covariance="ar0.3")
    assert load_plan(dict(CONFIG), in_job=True).artifacts == submitted
    assert not set(load_plan(dict(CONFIG)).artifacts) & set(submitted)


def test_a_damaged_or_deleted_output_is_published_again_and_an_edit_is_kept(folder):
    results = folder / "results"
    before = (results / "pairs.tsv").read_text()
    (results / "figures/scores.svg").unlink()
    assert planned(folder, **CONFIG) == ["report"]
    (results / "pairs.tsv").write_text("my notes")
    (results / "report.html").unlink()
    run = snakemake(folder, "results/report.html", **CONFIG)
    assert run.returncode == 0, run.stderr
    assert (results / "figures/scores.svg").exists()
    assert (results / "pairs.tsv").read_text() == before
    assert (results / "kept-1/pairs.tsv").read_text() == "my notes"


def test_run_rebuilds_corrupt_artifacts(folder):
    results = folder / "results"
    expected_weights = (results / "weights_x.tsv").read_text()
    refine_path, evaluate_path = (next(results.glob(f"artifacts/{s}-*.h5")) for s in STAGES[4:6])
    original_status = refine_path.stat()
    with refine_path.open("r+b") as file:
        file.seek(original_status.st_size // 2)
        file.write(b"overwritten")
    os.utime(refine_path, ns=(original_status.st_atime_ns, original_status.st_mtime_ns))
    os.truncate(evaluate_path, 1000)
    run = snakemake(folder, **CONFIG)
    assert run.returncode == 0, run.stderr
    assert re.findall(r"^localrule (\w+):", run.stderr, re.M) == [*STAGES[4:], "all"]
    assert (results / "weights_x.tsv").read_text() == expected_weights


def test_the_studies_refuse_a_users_file_before_any_job(tmp_path):
    (tmp_path / "results/studies").mkdir(parents=True)
    (tmp_path / "results/studies/index.html").write_text("mine")
    run = snakemake(tmp_path, "studies", study_size="tiny")
    assert run.returncode == 1
    assert "cannot show that it wrote" in run.stderr.splitlines()[-1]
    assert [path.name for path in (tmp_path / "results").rglob("*.*")] == ["index.html"]
