"""What users stored with a release opens in every later one. Keep the fixtures as they are."""

import json
import shutil

import h5py
import numpy as np
import pandas as pd
import pytest
from support import ROOT, planted

import scca
from scca.io.model_file import read_model, write_model
from scca.io.truth_file import read_truth, write_truth
from scca.simulation import losses

RELEASE = ROOT / "tests/fixtures/release_0_1_0"
SCORES = pd.read_csv(RELEASE / "scores.csv", index_col=[0, 1])
FORMAT_2 = ROOT / "tests/fixtures/release_0_2_0"
FORMAT_2_MODELS = [
    "rank",
    "products",
    "within",
    "classes",
    "classes_adjusted",
    "number",
    "survival",
]
# The first rows of that release's new_*.csv files.
TRAINING_IDS = ["s116", "s117", "s118", "s119"]


def scores(model):
    x, y, sheet = (RELEASE / f"new_{name}.csv" for name in ("x", "y", "samples"))
    return scca.apply(model, x, y, samples=sheet).scores


@pytest.mark.parametrize("name", SCORES.index.unique("model"))
def test_a_model_of_0_1_0_gives_its_scores_also_once_it_is_saved_again(name, tmp_path):
    write_model(tmp_path / "model.h5", *read_model(RELEASE / f"{name}.h5"))
    for path in (RELEASE / f"{name}.h5", tmp_path / "model.h5"):
        pd.testing.assert_frame_equal(scores(path), SCORES.loc[name], atol=1e-12)


def test_a_truth_of_0_1_0_gives_its_losses():
    stored = json.loads((RELEASE / "losses.json").read_text())
    found = losses(read_truth(RELEASE / "truth.h5"), *map(np.array, stored["weights"]))
    assert found == pytest.approx(stored["losses"])


def test_a_truth_is_read_back(tmp_path):
    truth = planted(covariance="dense", residual=(0.3,)).truth
    write_truth(tmp_path / "truth.h5", truth, {})
    samples = (
        t.sample(5, np.random.default_rng(0)) for t in (truth, read_truth(tmp_path / "truth.h5"))
    )
    np.testing.assert_array_equal(*samples)


def test_a_model_of_0_1_0_is_loaded_in_python_and_wants_named_columns():
    model, x = scca.load(RELEASE / "clr.h5"), pd.read_csv(RELEASE / "new_x.csv", index_col=0)
    assert (model.n_components, model.x_transform) == (2, "clr")
    np.testing.assert_allclose(model.transform(x), SCORES.loc["clr"].filter(like="x"))
    with pytest.raises(scca.InputError, match="order of its tables' columns"):
        model.transform(x.to_numpy())


def test_the_manuals_recipe_recomputes_a_score(tmp_path):
    drawn, age = planted(), np.linspace(20, 60, 100)
    fitted = scca.SparseCCA(1).fit(drawn.x + age[:, None], drawn.y, age, linear="0")
    fitted.save(tmp_path / "model.h5")
    with h5py.File(tmp_path / "model.h5") as file:
        mean, sd, slopes = (
            file["content/x/recipe"][name][()] for name in ("mean", "scale", "slopes")
        )
        weights = file["content/x/kept_weights"][()]
    values = drawn.x + age[:, None] - age[:, None] @ slopes.T
    expected = fitted.transform(drawn.x + age[:, None], confounders=age)
    np.testing.assert_allclose((values - mean) / sd @ weights.T, expected)


def apply_to_format_2_samples(model_path):
    model, _ = read_model(model_path)
    paths = [FORMAT_2 / f"new_{name}.csv" for name in model.tables]
    options = {"group": "subject"} if model.within else {}
    return scca.apply(model_path, *paths, samples=FORMAT_2 / "new_samples.csv", **options)


def get_recognised_ids(application):
    return [
        name for note in application.notes if "training data" in note.text for name in note.names
    ]


@pytest.mark.parametrize("name", FORMAT_2_MODELS)
def test_format_2_model_scores_and_predicts_as_in_its_release(name, tmp_path):
    expected = pd.read_csv(FORMAT_2 / f"{name}_expected.csv", index_col=0)
    write_model(tmp_path / "model.h5", *read_model(FORMAT_2 / f"{name}.h5"))
    for path in (FORMAT_2 / f"{name}.h5", tmp_path / "model.h5"):
        application = apply_to_format_2_samples(path)
        actual = pd.concat([application.scores, application.predictions], axis=1)
        pd.testing.assert_frame_equal(actual, expected, check_like=True, rtol=0, atol=1e-10)


@pytest.mark.parametrize("name", ["rank", "survival"])
def test_format_2_model_recognises_its_training_rows(name):
    assert get_recognised_ids(apply_to_format_2_samples(FORMAT_2 / f"{name}.h5")) == TRAINING_IDS


def test_format_2_truth_gives_the_losses_of_its_release():
    expected = json.loads((FORMAT_2 / "losses.json").read_text())
    actual = losses(read_truth(FORMAT_2 / "truth.h5"), *map(np.array, expected["weights"]))
    assert actual == pytest.approx(expected["losses"])


@pytest.mark.parametrize("has_outcome", [False, True])
@pytest.mark.parametrize("name", ["predictor", "class_labels", "within_groups", "content", "y.1"])
def test_model_is_saved_and_loaded_under_any_table_name(name, has_outcome, tmp_path):
    drawn = planted(n=40, p=6)
    tables = {name: drawn.x, "other": drawn.y}
    model = scca.SparseMCCA(1, folds=3).fit(tables, drawn.x[:, 0] if has_outcome else None)
    model.save(tmp_path / "model.h5")
    loaded, _ = read_model(tmp_path / "model.h5")
    assert (loaded.predictor is not None, loaded.within) == (has_outcome, False)
    assert list(loaded.tables) == [name, "other"]
    np.testing.assert_array_equal(loaded.tables[name].weights, model.model_.tables[name].weights)
    assert scca.load(tmp_path / "model.h5").n_components_ == 1


@pytest.mark.parametrize("name", ["predictor", "class_labels"])
def test_format_2_model_with_a_table_named_like_a_member_is_read(name, tmp_path):
    path = shutil.copy(FORMAT_2 / "rank.h5", tmp_path)
    with h5py.File(path, "r+") as file:
        file.move("content/x", f"content/{name}")
        file["content/names"][0] = name
    model, _ = read_model(path)
    assert (list(model.tables), model.predictor, model.class_labels) == ([name, "y"], None, None)


def test_format_2_min_prevalence_of_zero_loads_as_the_default():
    assert scca.load(FORMAT_2 / "rank.h5").x_min_prevalence is None
