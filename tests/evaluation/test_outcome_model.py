"""The predictor of the outcome, against scikit-learn's models and known answers."""

import generators
import nulls
import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LassoCV, RidgeCV
from sklearn.model_selection import PredefinedSplit, cross_val_predict

import scca
from scca import SparseMCCA, evaluate
from scca.evaluation import outcome_model
from scca.evaluation.outcome_model import OutcomeModel, fit_score_model


def take_rows(tables, rows):
    return {name: table[rows] for name, table in tables.items()}


def join_tables(tables):
    return np.hstack([*tables.values()])


@pytest.mark.parametrize(
    "generate", [generators.generate_table_specific_predictors, generators.generate_additive_tables]
)
def test_tables_add_up_as_in_the_lasso(generate):
    study = generate(np.random.default_rng(0), 1120)
    train, test = (take_rows(study["X"], rows) for rows in (slice(120), slice(120, None)))
    y, new_y = np.split(study["Y"], [120])
    expected = LassoCV(alphas=20).fit(join_tables(train), y).score(join_tables(test), new_y)
    assert SparseMCCA(1).fit(train, y).score(test, new_y) > expected - 0.03


def test_one_component_does_not_limit_the_number_of_classes():
    rng, labels = np.random.default_rng(0), np.arange(1200) % 10
    x = rng.normal(size=(10, 16))[labels] + rng.normal(size=(1200, 16))
    names = np.array(list("abcdefghij"))[labels]
    expected = LinearDiscriminantAnalysis().fit(x[:200], names[:200]).score(x[200:], names[200:])
    model = SparseMCCA(1).fit({"x": x[:200]}, names[:200])
    assert model.score({"x": x[200:]}, names[200:]) > expected - 0.03


def test_table_that_the_joint_regression_does_not_need_predicts_alone():
    rng = np.random.default_rng(0)
    y = rng.normal(size=700)
    tables = {name: rng.normal(size=(700, 8)) for name in ("exact", "noisy")}
    tables["exact"][:, 0] = y + 0.05 * tables["exact"][:, 0]
    tables["noisy"][:, 0] += y
    tables["exact"][:60] = np.nan
    model = SparseMCCA(1).fit(take_rows(tables, slice(200)), y[:200])
    test = take_rows(tables, slice(200, None))
    assert model.score(test, y[200:]) > 0.97
    assert model.score({"noisy": test["noisy"]}, y[200:]) == pytest.approx(0.5, abs=0.06)


def test_weights_reproduce_the_prediction_and_honour_max_features():
    study = generators.generate_additive_tables(np.random.default_rng(0))
    tables, model = study["X"], SparseMCCA(1, max_features=2)
    weights = evaluate(model, tables, study["Y"], baseline=False).prediction.weights.weight
    assert list(weights.index) == [(name, feature) for name in "abc" for feature in "01"]
    columns = join_tables({name: table[:, :2] for name, table in tables.items()})
    linear = (columns - columns.mean(axis=0)) / columns.std(axis=0) @ weights
    predicted = model.fit(tables, study["Y"]).predict(tables)
    np.testing.assert_allclose(predicted - predicted.mean(), linear, atol=1e-9)
    assert [len(table.predicting) for table in model.model_.tables.values()] == [2, 2, 2]


def test_baseline_is_ridge_on_the_joined_tables():
    study = generators.generate_additive_tables(np.random.default_rng(1))
    result = evaluate(SparseMCCA(1), **study)
    ridge, folds = RidgeCV(np.geomspace(0.1, 1000, 9)), PredefinedSplit(result.folds)
    errors = cross_val_predict(ridge, join_tables(study["X"]), study["Y"], cv=folds) - study["Y"]
    expected = 1 - np.mean(errors**2) / study["Y"].var()
    assert result.prediction.table.value["dense baseline"] == pytest.approx(expected, abs=0.04)


def test_rare_class_leaves_no_trace_in_the_predictor():
    labels = np.repeat(["a", "b", "rare"], [30, 30, 4])
    x = np.random.default_rng(0).normal(size=(64, 8)) + 2.0 * (labels == "a")[:, None]
    x[labels == "rare", 7] += 4
    model = SparseMCCA(1, folds=3).fit({"x": x}, labels)
    with pytest.warns(UserWarning, match='keep their prior: "rare"'):
        probabilities = model.predict_proba({"x": x})
    np.testing.assert_allclose(probabilities[:, 2], 4 / 64)
    assert model.model_.predictor.code_count == 1
    assert (model.classes_[probabilities.argmax(axis=1)] == labels)[:60].all()


def test_only_one_common_class_gives_the_prior(tmp_path):
    labels = np.repeat(["common", "rare"], [36, 4])
    tables = {"x": np.random.default_rng(0).normal(size=(40, 5))}
    SparseMCCA(1, folds=3).fit(tables, labels).save(tmp_path / "model.h5")
    with pytest.warns(UserWarning, match="keep their prior"):
        probabilities = scca.load(tmp_path / "model.h5").predict_proba(tables)
    np.testing.assert_allclose(probabilities, np.tile([0.9, 0.1], (40, 1)))
    assert not evaluate(SparseMCCA(1, folds=3), tables, labels).prediction.p_value <= 0.05


def test_within_groups_predicts_the_differences_within_a_group():
    rng, groups = np.random.default_rng(0), np.arange(120) // 3
    change = rng.normal(size=120)
    x = rng.normal(size=(120, 6)) + change[:, None] + 3 * rng.normal(size=(40, 6))[groups]
    y, model = change + 5 * rng.normal(size=40)[groups], SparseMCCA(1, within_groups=True)
    prediction = evaluate(model, {"x": x}, y, groups=groups, baseline=False).prediction
    assert prediction.table.value["all tables"] == pytest.approx(6 / 7, abs=0.07)


def test_score_model_inverts_to_linear_discriminant_analysis(monkeypatch):
    monkeypatch.setattr(outcome_model, "NOISE_FLOOR", 1e-12)
    rng, labels = np.random.default_rng(0), np.resize([0, 0, 1, 2], 80)
    codes = rng.normal(size=(3, 2))
    scores = codes[labels] @ rng.normal(size=(2, 2)) + rng.normal(size=(80, 2))
    doubled = np.hstack([scores, scores])
    intercepts, effects, noise = fit_score_model([doubled], codes[labels])
    unused = dict.fromkeys(
        ("covariance", "confounder_intercepts", "confounder_slopes", "centre", "scale")
    )
    prior = np.array([0.5, 0.25, 0.25])
    model = OutcomeModel(
        "y", "classes", list("abc"), [], intercepts, effects, noise, codes, prior=prior, **unused
    )
    expected = LinearDiscriminantAnalysis(solver="lsqr").fit(scores, labels).predict_proba(scores)
    np.testing.assert_allclose(model.predict(doubled - intercepts), expected, atol=1e-8)


@pytest.mark.slow
def test_tables_of_noise_get_no_credit_for_a_confounder():
    errors = []
    for seed in range(4):
        study = nulls.outcome_of_a_confounder(np.random.default_rng(seed))
        table = evaluate(SparseMCCA(1), **study, baseline=False).prediction.table
        errors.append(table[table.measure == "balanced_error"].value)
    means = sum(errors) / len(errors)
    assert means["all tables"] > 0.43
    assert means["confounders alone"] < 0.25


def test_interval_includes_chance_if_the_test_fails():
    study = generators.generate_series_outcome(np.random.default_rng(9))
    prediction = evaluate(SparseMCCA(1), **study, baseline=False).prediction
    assert prediction.table.value["all tables"] > 0.2
    assert prediction.p_value > 0.05
    assert prediction.table.interval_low["all tables"] == 0
