"""Association, prediction and agreement beyond the outcome are each tested by themselves."""

import json

import generators
import numpy as np
import pytest
from scipy import stats

from scca import InputError, SparseCCA, SparseMCCA, evaluate
from scca.arrays.prepared import Prepared
from scca.evaluation.discoveries import Composition, feature_tests
from scca.report.formats import as_json
from scca.report.page import page
from scca.report.tables import summary as summarise_results
from scca.report.view import View


def evaluate_with_outcome(study, rank=1):
    return evaluate(SparseMCCA(rank, folds=3, max_rank=2), **study, baseline=False)


def test_tables_that_only_predict_outcome_are_not_associated():
    study = generators.generate_additive_tables(np.random.default_rng(0))
    result = evaluate_with_outcome(study)
    assert (result.finding, result.outcome_finding) == ("no association", "predicted")
    html = page(View.of(result, None, {}), result.settings, {})
    summary = json.loads(as_json(summarise_results(result, result.settings)))
    assert (summary["finding"], summary["outcome"]["finding"]) == ("no association", "predicted")
    assert summary["association_p_value"] > 0.05 >= summary["outcome"]["p_value"]
    for text in (html, repr(result)):
        assert "No association was found between the tables" in text
        assert "The outcome is predicted" in text
        assert "are associated" not in text
    assert "Which features predict it?" in html


def test_table_specific_predictors_are_discoveries():
    study = generators.generate_table_specific_predictors(np.random.default_rng(1))
    result = evaluate_with_outcome(study)
    assert (result.finding, result.outcome_finding) == ("association", "predicted")
    outcome_scores = stats.norm.ppf(stats.rankdata(study["Y"]) / 121)
    for name, table in study["X"].items():
        discoveries = result.discoveries(name, "outcome")
        assert discoveries.index[0] == "10"
        assert discoveries.outcome_correlation["10"] == pytest.approx(
            stats.pearsonr(table[:, 10], outcome_scores).statistic
        )
        assert result.features(name).q_value_outcome["10"] < 1e-4


def test_outcome_discoveries_name_their_class_and_allow_for_confounders():
    rng, classes = np.random.default_rng(0), np.arange(120) % 3
    age, table = classes + rng.normal(size=120), rng.normal(size=(120, 10))
    table[:, 0] += 2 * (classes == 1)
    table[:, 1] += 3 * age
    study = {"X": {"a": table}, "Y": np.array(list("pqr"))[classes], "confounders": age}
    discoveries = evaluate_with_outcome(study).discoveries("a", "outcome")
    assert discoveries.outcome_class.to_dict() == {"0": "q"}


def test_outcome_discoveries_need_an_outcome():
    x, y = np.random.default_rng(0).normal(size=(2, 40, 3))
    with pytest.raises(InputError, match="with an outcome"):
        evaluate(SparseCCA(1, method="classical"), x, y).discoveries("x", "outcome")


@pytest.mark.parametrize("kind", ["number", "censored", "step", "shared noise"])
def test_agreement_beyond_outcome_needs_more_than_a_nonlinear_outcome(kind):
    rng = np.random.default_rng(0)
    factor, shared_noise = rng.normal(size=(2, 300))
    driver = factor + 0.6 * shared_noise * (kind == "shared noise")
    driver = 3.0 * (factor > 0.3) if kind == "step" else driver
    study = {
        "X": {name: generators.draw_table(rng, driver, feature_count=8) for name in "ab"},
        "Y": np.exp(factor),
    }
    if kind == "censored":
        censoring_times = rng.exponential(1.5, 300)
        study |= {"event": study["Y"] <= censoring_times, "Y": np.fmin(study["Y"], censoring_times)}
    link = evaluate_with_outcome(study).agreement.iloc[0]
    assert link.p_value < 1e-4
    assert (link.p_value_beyond_outcome <= 0.05) == (kind == "shared noise")


@pytest.mark.parametrize("transform", ["auto", "logcpm", "clr"])
def test_shares_that_fall_as_others_rise_are_not_discoveries(transform):
    study = generators.generate_compositional_counts(np.random.default_rng(2))
    result = evaluate(SparseCCA(1, x_transform=transform, folds=3), **study, baseline=False)
    assert set(result.discoveries("x", 1).index) - {"overall level"} == set("01234")


@pytest.mark.parametrize("group_size", [1, 4])
def test_composition_test_equals_plain_test_of_features_less_median_slope(group_size):
    rng, groups = np.random.default_rng(0), np.arange(80) // group_size
    scores = stats.norm.ppf((rng.permutation(80)[:, None] + 1) / 81)
    noise, design = rng.normal(size=(80, 9)), np.column_stack([np.ones(80), scores])
    noise -= design @ np.linalg.lstsq(design, noise)[0]
    effects = np.array([0.9, 0.4, 0, 0, 0, 0, 0, 0, 0])
    composition = Composition(np.ones(9), np.ones(9), np.zeros(80), np.ones(9))
    arguments = scores, np.ones((80, 1)), groups
    corrected = feature_tests(
        Prepared.of(noise + scores * (effects - 0.5)), *arguments, composition
    )
    expected = feature_tests(Prepared.of(noise + scores * effects), *arguments)
    np.testing.assert_allclose(corrected, expected, atol=1e-9)
