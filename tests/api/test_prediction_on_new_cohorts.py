"""Predictions under confounders, new sites, shifts, missing features and class priors."""

import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score, confusion_matrix, r2_score
from support import ROOT

import scca
from scca import InputError, SparseCCA, SparseMCCA, evaluate
from scca.cli import main
from scca.settings.analysis import FitSettings

CASES = ROOT / "tests/fixtures/faults_0_2"
CLASS_MEANS = np.kron(np.eye(3, 5), np.full(4, 2.0))


def read_case(prefix):
    paths = sorted(CASES.glob(f"{prefix}_[xy].csv"))
    tables = {path.stem[-1]: pd.read_csv(path, index_col=0) for path in paths}
    return tables, pd.read_csv(CASES / f"{prefix}_sheet.csv", index_col=0)


def draw_classes(labels, shift=0.0, seed=1):
    noise = np.random.default_rng(seed).normal(size=(len(labels), 20))
    return {"x": CLASS_MEANS[labels] + noise + shift}


def make_sites(labels):
    return pd.DataFrame({"site": labels})


@pytest.fixture(scope="module")
def classifier():
    labels = np.arange(90) % 3
    return SparseMCCA(1).fit(draw_classes(labels, seed=0), labels)


@pytest.fixture(scope="module")
def site_classifier():
    labels, is_north = np.arange(90) % 3, np.arange(90) < 45
    tables = draw_classes(labels, np.where(is_north, 1.0, -1.0)[:, None], seed=0)
    return SparseMCCA(1).fit(tables, labels, make_sites(np.where(is_north, "north", "south")))


def test_number_has_one_scale_under_confounders(tmp_path):
    (tables, sheet), (new_tables, new_sheet) = read_case("39"), read_case("39_new")
    model = SparseMCCA(1).fit(tables, sheet.age, sheet[["study"]])
    prediction = evaluate(model, tables, sheet.age, sheet[["study"]], baseline=False).prediction
    score = model.score(new_tables, new_sheet.age, new_sheet[["study"]])
    predicted = model.predict(new_tables, new_sheet[["study"]])
    assert score == pytest.approx(r2_score(new_sheet.age, predicted))
    assert score == pytest.approx(prediction.table.value["all tables"], abs=0.02)
    assert prediction.table.value["all tables"] == pytest.approx(
        r2_score(sheet.age, prediction.held_out)
    )
    study_means = sheet.groupby("study").age.transform("mean")
    expected = r2_score(sheet.age, study_means)
    assert prediction.table.value["confounders alone"] == pytest.approx(expected, abs=0.02)
    model.save(tmp_path / "model.h5")
    options = {"samples": CASES / "39_new_sheet.csv", "outcome": "age"}
    applied = scca.apply(tmp_path / "model.h5", CASES / "39_new_x.csv", **options)
    assert applied.performance.value["r_squared"] == pytest.approx(score)


def test_confounder_that_follows_the_class_does_not_spoil_the_prediction():
    (tables, sheet), (new_tables, new_sheet) = read_case("40"), read_case("40_new")
    model = SparseMCCA(1).fit(tables, sheet.diagnosis, sheet[["study"]])
    assert model.score(new_tables, new_sheet.diagnosis, new_sheet[["study"]]) > 0.98


def test_shifted_cohort_is_named_and_gets_no_confident_wrong_class(tmp_path):
    (tables, sheet), (_, new_sheet) = read_case("41"), read_case("41_new")
    SparseMCCA(2).fit(tables, sheet.subtype).save(tmp_path / "model.h5")
    plain, rescaled = (
        scca.apply(tmp_path / "model.h5", CASES / "41_new_x.csv", rescale=rescale)
        for rescale in (False, True)
    )
    is_wrong = plain.predictions.predicted != new_sheet.subtype
    assert is_wrong.sum() <= 5
    assert plain.predictions.filter(like="probability")[is_wrong].max(axis=None) < 0.9
    assert any("shifted" in note.text and "--rescale" in note.text for note in plain.notes)
    assert (rescaled.predictions.predicted == new_sheet.subtype).sum() >= 57


@pytest.mark.parametrize("labels", [np.arange(60) % 3, np.ones(60, int)], ids=["mixed", "single"])
@pytest.mark.parametrize("shift", [1.0, -2.0, np.resize([2.0, 2, 2, -1, 0, -2, 1], 20)])
def test_other_shifts_get_no_confident_wrong_class(classifier, labels, shift):
    with pytest.warns(UserWarning, match="shifted"):
        probabilities = classifier.predict_proba(draw_classes(labels, shift))
    is_wrong = probabilities.argmax(axis=1) != labels
    assert (probabilities[is_wrong] > 0.9).sum() <= 1
    assert is_wrong.mean() < 0.25


@pytest.mark.parametrize("labels", [np.zeros(60, int), np.resize([2] * 9 + [0], 200)])
def test_other_class_frequencies_are_not_a_shift(classifier, labels):
    tables = draw_classes(labels)
    with warnings.catch_warnings(action="error"):
        together, alone = (classifier.predict_proba(t) for t in (tables, {"x": tables["x"][:1]}))
    assert np.mean(together.argmax(axis=1) == labels) > 0.95
    np.testing.assert_allclose(alone, together[:1])


def test_unseen_site_is_centred_on_its_own_samples(tmp_path):
    tables, sheet = read_case("64")
    model = SparseCCA(1).fit(tables["x"], tables["y"], sheet[["site"]])
    model.save(tmp_path / "model.h5")
    paths = CASES / "64_new_x.csv", CASES / "64_new_y.csv"
    applied = scca.apply(tmp_path / "model.h5", *paths, samples=CASES / "64_new_sheet.csv")
    new_x = read_case("64_new")[0]["x"]
    np.testing.assert_allclose(applied.scores[["x_1"]], (new_x - new_x.mean()) @ model.x_weights_)
    assert applied.pairs.p_value[1] < 1e-4
    assert applied.notes[0].names == ["site west"]


def test_unseen_sites_are_adjusted_separately_beside_a_known_one(site_classifier):
    labels, rng = np.arange(90) % 3, np.random.default_rng(2)
    shifts = np.repeat([np.ones(20), *rng.normal(0, 2, (2, 20))], 30, axis=0)
    sites = make_sites(np.repeat(["north", "east", "west"], 30))
    with pytest.warns(UserWarning, match="own samples"):
        assert site_classifier.score(draw_classes(labels, shifts), labels, sites) > 0.93


def test_unseen_site_of_one_class_keeps_its_class(site_classifier):
    labels = np.full(30, 2)
    with pytest.warns(UserWarning, match="own samples"):
        predicted = site_classifier.predict(draw_classes(labels, 1.5), make_sites(["west"] * 30))
    assert np.mean(predicted == 2) > 0.9


def test_unseen_site_of_few_samples_gets_the_average_effect(site_classifier):
    tables = draw_classes(np.arange(3))
    known = [site_classifier.transform(tables, make_sites([s] * 3)) for s in ("north", "south")]
    with pytest.warns(UserWarning, match="average effect"):
        unseen = site_classifier.transform(tables, make_sites(["west"] * 3))
    np.testing.assert_allclose(unseen["x"], (known[0]["x"] + known[1]["x"]) / 2)


def test_unseen_batch_number_is_not_extrapolated():
    rng, batch = np.random.default_rng(0), pd.DataFrame({"batch": np.arange(90) % 3 + 1})
    x, y = rng.normal(size=(2, 90, 6)) + rng.normal(size=(90, 1)) + batch.to_numpy()
    model = SparseCCA(1).fit(x, y, batch)
    with pytest.warns(UserWarning, match="batch 9"):
        scores = model.transform(x[::3], confounders=pd.DataFrame({"batch": [9] * 30}))
    np.testing.assert_allclose(scores, (x[::3] - x[::3].mean(axis=0)) @ model.x_weights_)


def test_component_that_lacks_most_of_its_weight_is_not_tested(tmp_path, capsys):
    rng, samples = np.random.default_rng(0), [f"s{k}" for k in range(200)]
    signal = np.repeat(rng.normal(size=(200, 2)) * [2, 1.2], 4, axis=1)
    x, y = (pd.DataFrame(signal + rng.normal(size=(200, 8)), samples).add_prefix(k) for k in "gm")
    SparseCCA(2).fit(x[:120], y[:120]).save(tmp_path / "model.h5")
    x.iloc[120:, 3:].to_csv(tmp_path / "x.csv")
    y[120:].to_csv(tmp_path / "y.csv")
    paths = [str(tmp_path / name) for name in ("model.h5", "x.csv", "y.csv")]
    pairs = scca.apply(*paths, allow_missing=True).pairs
    assert np.isnan(pairs.p_value[1]) and pairs.missing_weight[1] > 0.5
    assert pairs.p_value[2] < 1e-4
    assert main(["apply", *paths, "--allow-missing"]) == 0
    messages = capsys.readouterr().err
    assert "are not tested" in messages and "Pair 1" not in messages and "Pair 2" in messages


def test_predictor_that_lacks_its_features_falls_back_on_the_prior(classifier):
    table = draw_classes(np.arange(30) % 3)["x"]
    table[:, :12] = np.nan
    with pytest.warns(UserWarning, match="the predictor loses"):
        assert classifier.predict_proba({"x": table}, allow_missing=True).max() < 0.5


def test_noise_predicts_the_commonest_class_without_a_component(tmp_path):
    tables, sheet = read_case("70")
    model = SparseMCCA().fit(tables, sheet.diagnosis)
    assert (model.n_components_, set(model.predict(tables))) == (0, {"control"})
    model.save(tmp_path / "model.h5")
    predictions = scca.apply(tmp_path / "model.h5", CASES / "70_x.csv").predictions
    assert predictions.probability_case.mean() == pytest.approx(0.1, abs=0.03)


def test_class_prior_follows_bayes_rule_and_leaves_the_metrics_balanced():
    labels = np.resize(["case"] + ["control"] * 4, 100)
    tables = {
        "x": np.random.default_rng(0).normal(size=(100, 6)) + 0.6 * (labels == "case")[:, None]
    }
    uniform = SparseMCCA(1, class_prior="uniform").fit(tables, labels)
    for prior, shares in (
        ("training", [0.2, 0.8]),
        ({"Control": 0.99, "case": 0.01}, [0.01, 0.99]),
    ):
        model = SparseMCCA(1, class_prior=prior).fit(tables, labels)
        expected = uniform.predict_proba(tables) * shares
        expected /= expected.sum(axis=1, keepdims=True)
        np.testing.assert_allclose(model.predict_proba(tables), expected)
        accuracy = balanced_accuracy_score(labels, uniform.predict(tables))
        assert model.score(tables, labels) == pytest.approx(accuracy)
    flat, skewed = (evaluate(m, tables, labels, baseline=False) for m in (uniform, model))
    pd.testing.assert_frame_equal(skewed.prediction.table, flat.prediction.table)
    counts = confusion_matrix(labels, flat.heldout_predictions.predicted)
    np.testing.assert_array_equal(skewed.prediction.confusion, counts)
    assert skewed.heldout_predictions.probability_case.mean() < 0.1


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("case=0.1,control=0.9", {"case": 0.1, "control": 0.9}),
        ("{'case': 0.1, 'control': .9}", {"case": 0.1, "control": 0.9}),
        ("0:LIVING=0.75, T3,N1=2.5e-1", {"0:LIVING": 0.75, "T3,N1": 0.25}),
        ({0: "0.5", 1: 0.5}, {"0": 0.5, "1": 0.5}),
    ],
)
def test_class_prior_is_parsed_from_text(text, expected):
    assert FitSettings.parse({"class_prior": text}).class_prior == expected


@pytest.mark.parametrize(
    "value", ["flat", "a=0.5,b", "a=0.5,b=0.6", "a=0,b=1", "a=.5,a=.5", [0.5, 0.5], {"a": np.nan}]
)
def test_malformed_class_prior_is_refused(value):
    with pytest.raises(InputError, match='"class_prior" cannot be'):
        FitSettings.parse({"class_prior": value})


@pytest.mark.parametrize(
    ("outcome", "message"), [(np.arange(30) % 3, "one share for each"), (np.arange(30), "classes")]
)
def test_class_prior_must_suit_the_outcome(outcome, message):
    with pytest.raises(InputError, match=message):
        SparseMCCA(1, class_prior={0: 0.5, 1: 0.5}).fit(draw_classes(np.arange(30) % 3), outcome)
