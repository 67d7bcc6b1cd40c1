import io
import json

import h5py
import numpy as np
import pandas as pd
import pytest
from support import ROOT, counts, named, nutrimouse, planted

import scca
from scca.cli import main

X, Y = (np.exp(table) for table in named(planted(n=260)))
SHEET = pd.DataFrame({"age": np.linspace(20, 60, 260), "site": ["a", "b"] * 130}, X.index)
NEW = X.index[200:]


@pytest.fixture(scope="module")
def fitted():
    return scca.SparseCCA(2, x_transform="log").fit(X[:200], np.log(Y[:200]), SHEET, linear="age")


@pytest.fixture
def apply(fitted, tmp_path):
    def apply(x, y=None, sheet=SHEET, model=fitted, **options):
        model.save(tmp_path / "model.h5")
        tables = {"x": x, "y": y, "samples": sheet}
        for name, table in tables.items():
            if table is not None:
                table.to_csv(tmp_path / f"{name}.csv")
                options[name] = tmp_path / f"{name}.csv"
        return scca.apply(tmp_path / "model.h5", **options)

    return apply


def test_new_samples_are_scored_by_name_and_tested(apply, fitted):
    found = apply(X.loc[NEW].assign(extra=1).T[::-1], np.log(Y.loc[NEW]))
    design = np.column_stack([np.ones(260), SHEET.age, SHEET.site == "b"])
    residuals = np.log(X) - design @ np.linalg.lstsq(design[:200], np.log(X[:200]))[0]
    np.testing.assert_allclose(found.scores[["x_1", "x_2"]], residuals[200:] @ fitted.x_weights_)
    assert list(found.pairs.correlation) == pytest.approx([0.9, 0.8], abs=0.12)
    assert found.pairs.p_value.max() < 1e-6


def test_one_sample_gets_the_score_that_it_has_among_many(apply):
    alone = apply(X.loc[["s205"]], np.log(Y.loc[["s205"]]))
    assert alone.scores.x_1["s205"] == pytest.approx(apply(X.loc[NEW]).scores.x_1["s205"])
    assert alone.pairs.p_value.isna().all()


def test_only_needed_features_must_be_there(apply, fitted):
    used = X.columns[fitted.x_weights_.any(axis=1)]
    pd.testing.assert_frame_equal(apply(X[used]).scores, apply(X).scores)
    with pytest.raises(scca.InputError, match=f'"{used[0]}"'):
        apply(X[used[1:]])
    assert "% of each pair's absolute weight" in str(
        apply(X.loc[NEW, used[1:]], allow_missing=True).notes[-1]
    )


def test_confounders_must_be_given_as_in_the_fit(apply):
    with pytest.raises(scca.InputError, match="sample sheet"):
        apply(X, sheet=None)
    assert "never saw" in str(apply(X, sheet=SHEET.assign(site="c")).notes[0])


@pytest.mark.parametrize(
    "change", [lambda t: 2 ** (t + 6), lambda t: t / 1000], ids=["not logged", "unit"]
)
def test_another_scale_is_refused_unless_rescaling_is_asked_for(apply, change):
    changed = change(np.log(Y.loc[NEW]))
    with pytest.raises(scca.InputError, match="different scale"):
        apply(X.loc[NEW], changed)
    assert apply(X.loc[NEW], changed, rescale=True).pairs.correlation[1] > 0.7


def test_a_model_of_counts_refuses_logged_values(apply):
    x, y = (pd.DataFrame(table).add_prefix("g").add_prefix("s", axis=0) for table in counts(0))
    with pytest.raises(scca.InputError, match="different scale"):
        apply(np.log1p(x), sheet=None, model=scca.SparseCCA(1).fit(x, y))


def test_the_command_prints_or_writes_and_never_overwrites_an_analysis(apply, tmp_path, capsys):
    expected = apply(X.loc[NEW], np.log(Y.loc[NEW]))
    command = ["apply", *(str(tmp_path / name) for name in ("model.h5", "x.csv", "y.csv"))]
    command += ["--samples", str(tmp_path / "samples.csv")]
    assert main(command) == 0
    printed = pd.read_csv(io.StringIO(capsys.readouterr().out), sep="\t", index_col=0)
    pd.testing.assert_frame_equal(printed, expected.scores)
    assert main([*command, "-o", str(tmp_path / "new")]) == 0
    assert json.loads((tmp_path / "new/summary.json").read_text())["p_value"] == list(
        expected.pairs.p_value
    )
    assert main([*command, "-o", str(tmp_path)]) == 1


def test_a_model_holds_no_sample_id_and_no_pickle(fitted, tmp_path):
    x, y = nutrimouse()
    scca.SparseCCA(1).fit(x, y, groups=x.index).save(tmp_path / "model.h5")
    assert b"mouse" not in (tmp_path / "model.h5").read_bytes()
    with h5py.File(tmp_path / "model.h5") as file:
        names = []
        file.visit(names.append)
        datasets = [file[name] for name in names if isinstance(file[name], h5py.Dataset)]
        assert all(d.dtype.kind in "fi" or h5py.check_string_dtype(d.dtype) for d in datasets)


def test_a_format_1_model_still_opens():
    """Keep this file as it is: users' models must open in every later release."""
    data = ROOT / "example/nutrimouse"
    found = scca.apply(
        ROOT / "tests/fixtures/model_format_1.h5",
        data / "x.csv",
        data / "y.csv",
        samples=data / "samples.csv",
    )
    stored = pd.read_csv(ROOT / "tests/fixtures/model_format_1_scores.tsv", sep="\t", index_col=0)
    pd.testing.assert_frame_equal(found.scores, stored)


def test_a_newer_or_foreign_file_is_refused(fitted, tmp_path):
    fitted.save(tmp_path / "model.h5")
    with h5py.File(tmp_path / "model.h5", "r+") as file:
        file.attrs["format_version"] = 99
    with pytest.raises(scca.InputError, match="Upgrade"):
        scca.apply(tmp_path / "model.h5", "x.csv")
    with pytest.raises(scca.InputError, match="not a whole HDF5"):
        scca.apply(ROOT / "README.md", "x.csv")
