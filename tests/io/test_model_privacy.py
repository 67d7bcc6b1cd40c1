"""model.h5 holds no sample's value, and no statistic of fewer than five samples."""

import shutil

import h5py
import numpy as np
import pandas as pd
import pytest
from support import ROOT

import scca
from scca.io.model_file import read_model

pytestmark = pytest.mark.filterwarnings("ignore:Levels that the model")

ROW_COUNT = 80
ROWS, SAMPLE_IDS = np.arange(ROW_COUNT), [f"s{index}" for index in range(ROW_COUNT)]
FORMAT_2 = ROOT / "tests/fixtures/release_0_2_0"


def draw_tables(seed=0):
    rng = np.random.default_rng(seed)
    factor = rng.standard_normal((ROW_COUNT, 1))
    tables = rng.standard_normal((2, ROW_COUNT, 6)) + 2 * factor * (np.arange(6) < 3)
    return [pd.DataFrame(table, SAMPLE_IDS).add_prefix("f") for table in tables]


def make_sheet(**columns):
    return pd.DataFrame(columns, SAMPLE_IDS)


def make_estimator(**settings):
    return scca.SparseCCA(1, method="classical", **settings)


def read_members(path):
    """Return every dataset and attribute of an HDF5 file, by its path."""
    members = {}

    def collect(name, node):
        members.update({f"{name}@{key}": value for key, value in node.attrs.items()})
        if isinstance(node, h5py.Dataset):
            members[name] = node[()]

    with h5py.File(path) as file:
        file.visititems(collect)
    return members


def read_numbers(path):
    numbers = []
    for value in read_members(path).values():
        if isinstance(value, np.ndarray) and value.dtype.kind == "f":
            numbers += value.ravel().tolist()
        elif isinstance(value, str) and value[-1].isdigit():
            numbers.append(float(value))
    return np.array(numbers)


@pytest.mark.parametrize("impute", ["mean", "floor"])
@pytest.mark.parametrize("transform", ["none", "log", "lognorm", "logcpm", "clr", "rank"])
def test_model_file_has_no_value_total_or_confounder_of_a_sample(transform, impute, tmp_path):
    x, y = (table[:79] for table in draw_tables())
    x, age = np.exp(x / 2), np.random.default_rng(1).uniform(20, 80, 79)
    x.iloc[:3, 0], x.iloc[5:7, 1] = 0, np.nan
    make_estimator(x_transform=transform, x_impute=impute).fit(x, y, age).save(tmp_path / "m.h5")
    values = np.concatenate([x.to_numpy().ravel(), x.sum(axis=1), age])
    secrets = np.outer([1, 1 / 2, 1 / 4], values[values > 0]).ravel()
    assert not np.isclose(read_numbers(tmp_path / "m.h5")[:, None], secrets, 1e-9, 0).any()


AGE = np.random.default_rng(2).uniform(20, 80, ROW_COUNT)
# In each sheet, the first three samples form a small cell.
SHEETS = {
    "level": make_sheet(site=np.where(ROWS < 3, "secret", np.array(["a", "z"])[ROWS % 2]), age=AGE),
    "reference level": make_sheet(
        site=np.where(ROWS < 3, "a secret", np.array(["b", "c"])[ROWS % 2])
    ),
    "one of two levels": make_sheet(site=np.where(ROWS < 3, "secret", "b")),
    "numbered batch": make_sheet(batch=np.where(ROWS < 3, 1234.5, 1000 * (ROWS % 3))),
    "binary number": make_sheet(smoker=(ROWS < 3).astype(int), age=AGE),
    "interaction": make_sheet(
        sex=np.where(ROWS < 40, "f", "m"), arm=np.where((ROWS < 3) | (ROWS >= 60), "a", "b")
    ),
    "nearly nested": make_sheet(
        site=np.where(ROWS < 40, "a", "b"), batch=np.where((ROWS >= 3) & (ROWS < 40), "p", "q")
    ),
}


@pytest.mark.parametrize("name", SHEETS)
def test_model_file_does_not_depend_on_a_small_cells_mean(name, tmp_path):
    (x, y), sheet, is_in_cell = draw_tables(), SHEETS[name], ROWS < 3
    for index, shift in enumerate([0, 2]):
        model = make_estimator().fit(x.add(shift * is_in_cell, axis=0), y, sheet)
        model.save(tmp_path / f"{index}.h5")
    first, second = (read_numbers(tmp_path / f"{index}.h5") for index in range(2))
    np.testing.assert_allclose(first, second, atol=1e-8)
    assert b"secret" not in (tmp_path / "0.h5").read_bytes() and 1234.5 not in first


@pytest.mark.parametrize("name", SHEETS)
def test_other_samples_keep_their_least_squares_scores_after_loading(name, tmp_path):
    (x, y), sheet = draw_tables(), SHEETS[name]
    result = scca.evaluate(make_estimator(), x, y, confounders=sheet, baseline=False)
    model = make_estimator().fit(x, y, sheet)
    model.save(tmp_path / "model.h5")
    scores = scca.load(tmp_path / "model.h5").transform(x, confounders=sheet)
    np.testing.assert_array_equal(scores, model.transform(x, confounders=sheet))
    np.testing.assert_allclose(scores[3:, 0], result.scores.x_1[3:], atol=1e-7)


def test_feature_observed_in_few_samples_of_a_level_does_not_store_their_mean(tmp_path):
    (x, y), sheet = draw_tables(), make_sheet(site=np.where(ROWS < 20, "a", "b"))
    x.iloc[2:20, 0] = np.nan
    for index, shift in enumerate([0, 2]):
        x.iloc[:2, 0] += shift
        make_estimator().fit(x, y, sheet).save(tmp_path / f"{index}.h5")
    np.testing.assert_allclose(*(read_numbers(tmp_path / f"{k}.h5") for k in range(2)), atol=1e-6)


def test_single_sample_is_not_the_known_total_less_the_stored_levels(tmp_path):
    x, y = (table - table.mean() for table in draw_tables())
    sheet = make_sheet(site=np.where(ROWS < 1, "c", np.where(ROWS < 40, "a", "b")))
    make_estimator().fit(x, y, sheet).save(tmp_path / "model.h5")
    members = read_members(tmp_path / "model.h5")
    means, slopes = members["content/x/recipe/mean"], members["content/x/recipe/slopes"]
    assert np.abs(-(79 * means + 40 * slopes[:, 0]) - x.iloc[0]).mean() > 0.5


def test_number_whose_values_are_all_rare_is_still_adjusted_for():
    (x, y), age = draw_tables(), 20.0 + ROWS // 4
    effect = ((age - 30) / 5) ** 2
    model = make_estimator().fit(x.add(3 * effect, axis=0), y, make_sheet(age=age))
    scores = model.transform(x.add(3 * effect, axis=0), confounders=make_sheet(age=age))
    assert len(model.model_.confounders[0].knots) == 10
    assert abs(np.corrcoef(scores[:, 0], effect)[0, 1]) < 0.1


def test_levels_that_are_all_rare_leave_the_overall_means():
    (x, y), sheet = draw_tables(), make_sheet(batch=[f"b{row // 4}" for row in ROWS])
    model = make_estimator().fit(x, y, sheet)
    assert model.model_.confounders[0].levels == []
    np.testing.assert_allclose(model.model_.tables["x"].recipe.mean, x.mean(), atol=1e-9)
    assert np.isfinite(model.transform(x, confounders=sheet)).all()


def test_level_of_one_pair_is_not_stored_in_a_model_within_groups():
    (x, y), sheet = draw_tables(), make_sheet(visit=np.where(ROWS < 1, 9, ROWS % 2).astype(str))
    sheet.visit = "v" + sheet.visit
    recipes = [
        make_estimator(within_groups=True)
        .fit(x.add(shift * (ROWS < 1), axis=0), y, sheet, ROWS // 2)
        .model_.tables["x"]
        .recipe
        for shift in (0, 2)
    ]
    expected = x[3::2].mean() - x[2::2].mean()
    for recipe in recipes:
        np.testing.assert_allclose(recipe.slopes, [expected], atol=1e-9)


def test_predictor_does_not_store_the_outcome_of_a_small_cell(tmp_path):
    (x, y), sheet = draw_tables(), SHEETS["binary number"]
    model = scca.SparseMCCA(1, folds=3).fit({"x": x}, y.f0 + 5 * (ROWS < 3), sheet)
    model.save(tmp_path / "model.h5")
    new_sheet = sheet.assign(smoker=1 - sheet.smoker)
    loaded = scca.load(tmp_path / "model.h5")
    np.testing.assert_allclose(loaded.predict({"x": x}, sheet), model.predict({"x": x}, new_sheet))
    assert model.score({"x": x[3:]}, y.f0[3:], sheet[3:]) > 0.4


def test_feature_that_four_samples_of_a_small_study_have_is_not_stored():
    x, y = (table[:20].copy() for table in draw_tables())
    x.iloc[4:, 0], x.iloc[5:, 1] = 0, 0
    assert list(make_estimator().fit(x, y).model_.tables["x"].recipe.kept) == [1, 2, 3, 4, 5]


def test_apply_recognises_training_rows_only_beside_their_own_recognition_file(tmp_path):
    x, y = draw_tables()
    x.to_csv(tmp_path / "x.csv")
    scca.evaluate(make_estimator(), x, y, baseline=False).save(tmp_path / "results")
    make_estimator().fit(x, y).save(tmp_path / "results/other.h5")
    shutil.copy(tmp_path / "results/model.h5", tmp_path / "shared.h5")

    def count_recognised(name):
        notes = scca.apply(tmp_path / name, tmp_path / "x.csv").notes
        return sum(len(note.names) for note in notes if "training data" in note.text)

    assert count_recognised("results/model.h5") == ROW_COUNT
    assert count_recognised("shared.h5") == count_recognised("results/other.h5") == 0
    assert not any("prints" in name for name in read_members(tmp_path / "shared.h5"))


def test_format_2_model_loses_its_prints_when_saved_again(tmp_path):
    scca.load(FORMAT_2 / "number.h5").save(tmp_path / "model.h5")
    assert [path.name for path in tmp_path.iterdir()] == ["model.h5"]
    assert read_model(tmp_path / "model.h5")[0].tables["x"].prints is None
