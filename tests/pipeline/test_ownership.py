"""scca replaces or deletes only what it can show that it wrote."""

import errno
import fcntl
import json

import pytest
from support import load_plan

from scca import InputError
from scca.cli import main
from scca.io import artifacts
from scca.io.atomic import partial_path, write_text
from scca.pipeline import folder, record
from scca.pipeline.fingerprints import digest

HASH = "0123456789abcdef"
EXAMPLE = {"x": "example/nutrimouse/x.csv", "y": "example/nutrimouse/y.csv"}


def write(place, files):
    for name, text in files.items():
        write_text(place / name, text)


def contents(place):
    paths = (path for path in place.rglob("*") if path.is_file() and path.name[0] != ".")
    return {path.relative_to(place).as_posix(): path.read_text("latin-1") for path in paths}


def publish(place, files):
    said = []
    with record.replacing(place, said.append) as draft:
        write(draft, files)
    return said


@pytest.mark.parametrize(
    "name",
    [
        "results.xlsx",
        "summary.json",
        "figures/scores.svg",
        "figures",
        "model.h5/notes.txt",
        "logs/prepare.log",
        "logs/refine-1-of-2.log",
    ],
)
def test_a_users_file_in_the_way_is_refused_before_any_work(tmp_path, capsys, name):
    write(tmp_path, {name: "mine"})
    assert main(["run", "x.csv", "y.csv", "-o", str(tmp_path)]) == 1
    assert [name.split("/")[0] in line for line in capsys.readouterr().err.splitlines()] == [True]
    with pytest.raises(SystemExit, match=name.split("/")[0]):
        load_plan(EXAMPLE | {"outdir": str(tmp_path)})
    assert contents(tmp_path) == {name: "mine"}


@pytest.mark.parametrize("files", [{"scores.tsv": "mine"}, {"summary.json": '{"n_samples": 3}'}])
def test_apply_refuses_a_users_file_before_it_reads_the_model(tmp_path, capsys, files):
    write(tmp_path, files)
    assert main(["apply", "no_model.h5", "x.csv", "-o", str(tmp_path)]) == 1
    assert "cannot show that it wrote" in capsys.readouterr().err
    assert contents(tmp_path) == files


def test_the_record_says_what_is_withdrawn(tmp_path):
    write(tmp_path, {"weights_mine.tsv": "mine"})
    publish(tmp_path, {"weights_mrna.tsv": "1", "figures/a.svg": "1"})
    assert publish(tmp_path, {"weights_x.tsv": "2"}) == []
    expected = {"weights_mine.tsv": "mine", "weights_x.tsv": "2"}
    assert contents(tmp_path) == expected
    with pytest.raises(InputError, match="weights_mine"):
        publish(tmp_path, {"weights_mine.tsv": "3"})
    assert contents(tmp_path) == expected
    assert record.is_intact(tmp_path)


def test_an_edited_output_is_never_up_to_date_and_never_lost(tmp_path):
    files = {"a.tsv": "a", "figures/b.svg": "b"}
    publish(tmp_path, files)
    for k in (1, 2):
        write(tmp_path, {"figures/b.svg": f"edit {k}"})
        assert not record.is_intact(tmp_path)
        assert f"kept-{k}" in publish(tmp_path, files)[0]
    kept = {"kept-1/figures/b.svg": "edit 1", "kept-2/figures/b.svg": "edit 2"}
    assert contents(tmp_path) == files | kept


def test_a_record_has_no_say_outside_its_folder(tmp_path):
    write(tmp_path, {"mine": "mine", f"out/{record.RECORD}": '{"files": {"../mine": ""}}'})
    publish(tmp_path / "out", {"a": "a"})
    assert contents(tmp_path) == {"mine": "mine", "out/a": "a"}


@pytest.mark.parametrize(
    "evidence",
    [
        {"summary.json": '{"n_components": 1, "versions": {"scca": "0.1.0"}}'},
        {"summary.json": '{"n_samples": 40, "notes": []}'},
        {f"artifacts/report-{HASH}.published": ""},
    ],
)
def test_folders_of_the_first_release_are_taken_over_without_loss(tmp_path, evidence):
    write(tmp_path, evidence | {"scores.tsv": "sample\tx_1\nperhaps edited"})
    folder.require_safe(tmp_path, [], folder.possible_outputs("xy"))
    marker = str(tmp_path / f"artifacts/report-{HASH[::-1]}.published")
    with folder.publishing(marker, tmp_path, [], print) as draft:
        write(draft, {"scores.tsv": "new"})
    found = contents(tmp_path)
    assert (found["scores.tsv"], found["kept-1/scores.tsv"][-6:]) == ("new", "edited")
    assert list(map(str, folder.markers(tmp_path / "artifacts"))) == [marker]


def test_clean_deletes_only_what_scca_wrote(tmp_path):
    store = tmp_path / "artifacts"
    names = f"my-data.h5 split-{HASH}.h5 settings-mine.json shares/a.txt .partial-a a.published"
    write(store, dict.fromkeys(names.split(), "mine") | {f"report-{HASH}.published": ""})
    for name in (f"saved/refine-{HASH}.h5", "my-model.h5"):
        artifacts.write(store / name, "refine", 1, {})
    before = set(tmp_path.rglob("*"))
    for name in (f"refine-{HASH}.h5", f"shares/refine-{HASH}/1-of-2.h5"):
        artifacts.write(store / name, "refine", 1, {})
    write(store, {f"settings-{digest({'a': 1})}.json": json.dumps({"a": 1})})
    (store / f"prepare-{HASH}.h5").write_bytes((store / f"refine-{HASH}.h5").read_bytes()[:200])
    write(partial_path(tmp_path / "results"), {"pairs.tsv": "half"})
    assert main(["clean", str(tmp_path), "--all"]) == 0
    assert set(tmp_path.rglob("*")) == before | {store / folder.RUN_LOCK}


@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_without_locks_a_run_goes_on_and_says_so(tmp_path, monkeypatch, capsys, code):
    def flock(*_):
        raise OSError(code, "no locks")

    monkeypatch.setattr(fcntl, "flock", flock)
    write(tmp_path / "artifacts", {folder.RUN_LOCK: "", ".publish.lock": ""})
    folder.hold(tmp_path)
    with folder.publishing(str(tmp_path / "artifacts/marker"), tmp_path, [], print) as draft:
        write(draft, {"a": "a"})
    assert record.is_intact(tmp_path)
    assert ["no locks" in line for line in capsys.readouterr().err.splitlines()] == [True]
