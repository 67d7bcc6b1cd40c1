"""Labels, categorical columns and repeated feature names keep their type and identity."""

import anndata
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from support import ROOT

import scca
from scca import InputError, SparseCCA, SparseMCCA
from scca.io.reader.files import read_dataset
from scca.io.reader.roles import as_dataset, outcome_roles
from scca.settings.analysis import Settings

CASES = ROOT / "tests/fixtures/faults_0_2"
X, Y, SHEET = (
    pd.read_csv(CASES / f"signal_{name}.csv", index_col=0, keep_default_na=False)
    for name in ("x", "y", "sheet")
)
LABELS = {
    "integers": SHEET.grade.map({1: 10, 2: 2, 3: -7}),
    "floats": SHEET.grade.astype(float),
    "booleans": SHEET.diagnosis == "Tumour",
    "NA": SHEET.region,
    "null words": SHEET.grade.map({1: "null", 2: "nan", 3: "None"}),
    "case": SHEET.grade.map({1: "aa", 2: "Aa", 3: "AA"}),
    "space": SHEET.grade.map({1: "a", 2: "a ", 3: "b"}),
    "digits": SHEET.grade.map({1: "1", 2: "1.0", 3: "01"}),
    "digits and words": SHEET.grade.map({1: "1", 2: "2", 3: "X"}),
    "ten strings": SHEET.cluster.astype(str),
    "ten categories": SHEET.cluster.astype(pd.CategoricalDtype(range(12, -1, -1))),
}


def read_files(**settings):
    return read_dataset(Settings.parse({"x": CASES / "signal_x.csv"} | settings), ordered=False)


@pytest.mark.parametrize("y", LABELS.values(), ids=LABELS)
def test_labels_keep_their_values_through_fit_save_and_load(y, tmp_path):
    model = SparseMCCA(1, folds=3).fit(X, y)
    model.save(tmp_path / "model.h5")
    loaded, expected = scca.load(tmp_path / "model.h5"), np.unique(np.asarray(y))
    for estimator in (model, loaded):
        assert estimator.classes_.dtype == expected.dtype
        assert list(estimator.classes_) == list(expected)
    np.testing.assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))
    predicted = loaded.predict(X)
    recalls = [np.mean(predicted[np.asarray(y) == label] == label) for label in expected]
    assert loaded.score(X, y) == pytest.approx(np.mean(recalls))
    assert np.mean(recalls) > 1.4 / len(expected)


def test_labels_that_json_cannot_store_are_saved_as_text(tmp_path):
    y = pd.cut(SHEET.cluster, [-1, 4, 9])
    model = SparseMCCA(1, folds=3).fit(X, y)
    assert list(model.classes_) == list(y.cat.categories)
    model.save(tmp_path / "model.h5")
    assert list(scca.load(tmp_path / "model.h5").predict(X)) == list(map(str, model.predict(X)))


def test_evaluate_keeps_the_labels_in_its_model():
    result = scca.evaluate(SparseMCCA(1, folds=3), X, SHEET.grade, baseline=False)
    assert result.model.class_labels == [1, 2, 3]


@pytest.mark.parametrize("missing", [None, np.nan, pd.NA, ""])
def test_only_null_and_empty_labels_are_missing(missing):
    y = SHEET.region.astype(object).where(np.arange(100) >= 4, missing)
    outcome = as_dataset({"x": X, "y": Y}, {"outcome": y}).outcome
    assert outcome.labels == [None] * 4 + list(SHEET.region[4:])
    assert "unknown for 4 samples" in outcome.description


@pytest.mark.parametrize(
    "convert",
    [
        lambda values: values.astype(str),
        lambda values: values.astype("string"),
        lambda values: values.astype("category"),
        lambda values: pd.arrays.ArrowExtensionArray(pa.array(values).dictionary_encode()),
        lambda values: values.to_numpy().astype(str),
    ],
)
def test_string_and_categorical_confounders_are_labels(convert):
    data = as_dataset({"x": X, "y": Y}, {"confounders": convert(SHEET.cluster)})
    np.testing.assert_array_equal(data.terms, pd.get_dummies(SHEET.cluster, drop_first=True))


def test_a_confounder_level_called_na_keeps_its_samples():
    data = as_dataset({"x": X, "y": Y}, {"confounders": SHEET[["region"]]})
    assert data.terms.shape == (100, 2)


def test_groups_are_distinct_as_given():
    groups = np.repeat(["NA", "null", "a", "A", "1", "1.0", "01", "b", "c", "d"], 10)
    data = as_dataset({"x": X, "y": Y}, {"groups": groups})
    assert (len(data.samples), data.group_count) == (100, 10)


def test_strings_are_parsed_where_a_setting_asks_for_numbers():
    strings = SHEET.cluster.astype(str)
    roles = {"outcome": strings, "time": strings, "confounders": strings.to_frame()}
    data = as_dataset({"x": X}, roles, linear="cluster", outcome_kind="number")
    for values in (data.outcome.values, data.clocks[data.time], data.terms[:, 0]):
        np.testing.assert_array_equal(values, SHEET.cluster)
    with pytest.raises(InputError, match='"outcome_kind" to number'):
        as_dataset({"x": X}, {"outcome": X.iloc[:, 0].astype(str)})


def test_a_numeric_confounder_of_a_model_may_come_as_strings():
    model, confounders = SparseCCA(1, folds=3), SHEET[["cluster"]]
    expected = model.fit(X, Y, confounders).transform(X, Y, confounders)
    np.testing.assert_array_equal(model.transform(X, Y, confounders.astype(str)), expected)


@pytest.mark.parametrize("sheet", ["68_clusters.h5ad", "68_sheet.parquet"])
def test_a_categorical_column_in_a_file_is_classes(sheet):
    table = sheet if sheet.endswith(".h5ad") else "signal_x.csv"
    outcome = read_files(x=CASES / table, samples=CASES / sheet, outcome="cluster").outcome
    assert outcome.labels == list(SHEET.cluster.astype(str))


@pytest.mark.parametrize("suffix", ["parquet", "h5ad"])
def test_typed_files_keep_labels_and_numbers(suffix, tmp_path):
    sheet = SHEET.assign(genotype=LABELS["case"], dose=np.linspace(0, 1, 100, dtype=np.float32))
    sheet.loc["s001", "dose"] = np.float32(-999.9)
    path = tmp_path / f"sheet.{suffix}"
    sheet.to_parquet(path) if suffix == "parquet" else anndata.AnnData(X, sheet).write_h5ad(path)
    for column in ("region", "genotype"):
        assert read_files(samples=path, outcome=column).outcome.labels == list(sheet[column])
    dose = read_files(samples=path, outcome="dose", missing_code="-999.9").outcome
    np.testing.assert_array_equal(dose.values, sheet.dose[1:])


def test_a_text_file_shows_merged_spellings_and_categorical_separates_them(tmp_path):
    SHEET.assign(genotype=SHEET.grade.map({1: "aa", 2: "Aa", 3: "Aa"})).to_csv(tmp_path / "s.csv")
    settings = {"samples": tmp_path / "s.csv", "outcome": "genotype"}
    assert 'other spellings of these are "aa"' in read_files(**settings).outcome.description
    assert read_files(**settings, categorical="genotype").outcome.classes == ["Aa", "aa"]


@pytest.mark.parametrize(
    "y",
    [
        pd.get_dummies(SHEET.diagnosis, dtype=int),
        pd.get_dummies(SHEET.diagnosis),
        pd.get_dummies(SHEET.diagnosis, dtype=float).to_numpy(),
        pd.get_dummies(SHEET.region),
        Y.iloc[:, :2].abs(),
    ],
)
def test_several_outcome_columns_are_not_taken_for_survival(y):
    with pytest.raises(InputError, match="one column of labels"):
        outcome_roles(y, None)


@pytest.mark.filterwarnings("ignore:Variable names")
@pytest.mark.parametrize("as_frame", [False, True])
def test_repeated_feature_names_get_the_figures_of_unique_names(as_frame, tmp_path):
    repeated = anndata.read_h5ad(CASES / "74_repeated_names.h5ad")
    unique = repeated.copy()
    unique.var_names_make_unique()
    given = repeated.to_df() if as_frame else repeated
    model, expected = (SparseCCA(1, folds=3).fit(table, Y) for table in (given, unique))
    model.save(tmp_path / "model.h5")
    for estimator in (model, scca.load(tmp_path / "model.h5")):
        np.testing.assert_allclose(estimator.x_weights_, expected.x_weights_)
        for table in (given, repeated.X):
            np.testing.assert_allclose(estimator.transform(table), expected.transform(unique))
    with pytest.raises(InputError, match='repeats the feature names "DUP"'):
        model.transform(repeated.to_df().iloc[:, ::-1])


@pytest.mark.filterwarnings("ignore:Variable names")
def test_annotate_gives_each_repeated_feature_its_loading():
    data = anndata.read_h5ad(CASES / "74_repeated_names.h5ad")
    scca.evaluate(SparseMCCA(1, folds=3), {"x": data, "y": Y}, baseline=False).annotate(data)
    expected = np.corrcoef(data.X.T, data.obsm["X_scca"].T)[-1, :-1]
    np.testing.assert_allclose(data.varm["scca_loadings"][:, 0], expected, atol=0.02)


def test_confounder_levels_that_differ_in_case_are_distinct():
    genotypes, letters = LABELS["case"], SHEET.grade.map({1: "c", 2: "b", 3: "a"})
    model, expected = (SparseCCA(1, folds=3).fit(X, Y, c) for c in (genotypes, letters))
    np.testing.assert_allclose(
        model.transform(X, Y, genotypes), expected.transform(X, Y, letters), atol=1e-8
    )
