"""Which features are real, and whether a figure describes the pair beside it."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.signal import lfilter
from support import noise, planted

from scca import SparseCCA, evaluate
from scca.arrays.prepared import Prepared
from scca.evaluation.alignment import align
from scca.evaluation.discoveries import feature_tests, q_values, stretches
from scca.evaluation.heldout import HeldOut
from scca.report import wording
from scca.solvers.cca import gram_schmidt


def test_q_values_are_benjamini_hochbergs_for_pairs_that_passed():
    p = np.random.default_rng(0).random((50, 3)) ** 4
    q = q_values(p, np.array([1e-300, 0.2, 0.001]))
    np.testing.assert_allclose(q[:, 0], stats.false_discovery_control(p[:, 0]))
    assert (q[:, 1:] == 1).all()


@pytest.mark.parametrize("kind", ["plain", "groups", "series", "confounder"])
def test_unrelated_features_pass_at_no_more_than_the_level(kind):
    rng, groups, covariates = np.random.default_rng(0), np.arange(200), np.ones((200, 1))
    values = rng.standard_normal((200, 2001))
    if kind == "groups":
        groups = groups // 5
        values += 2 * rng.standard_normal((40, 2001))[groups]
    if kind == "series":
        values, groups = lfilter([1], [1, -0.7], values, axis=0), stretches(groups)
    if kind == "confounder":
        covariates = np.column_stack([covariates, rng.standard_normal(200)])
        values += 2 * covariates[:, 1:]
    _, p = feature_tests(Prepared.of(values[:, 1:]), values[:, :1], covariates, groups)
    assert 0.02 < np.mean(p <= 0.05) < 0.07


def test_a_feature_without_a_weight_is_discovered_and_named_as_a_stand_in():
    (x, y), rng = noise(0, 150, 20), np.random.default_rng(1)
    factor = rng.standard_normal((150, 1))
    x[:, :3] += 4 * factor
    y[:, :1] += 4 * factor
    result = evaluate(SparseCCA(1, features_per_component=1), x, y, baseline=False)
    module, signature = {"0", "1", "2"}, result.signature("x", 1)
    assert set(result.discoveries("x", 1).index) == module
    assert {*signature.index, *signature.stand_ins.iloc[0]} == module
    assert result.signature("y", 1).frequency.to_dict() == {"0": 1}


def test_the_candidates_table_has_the_chosen_lists():
    drawn = planted()
    result = evaluate(SparseCCA(2), drawn.x, drawn.y, baseline=False)
    chosen = result.candidates.query("chosen == 1")
    assert list(chosen.x_features) == [len(result.signature("x", pair)) for pair in (1, 2)]
    np.testing.assert_allclose(chosen.heldout_correlation, result.heldout_correlation, atol=0.05)

    joint = replace(result, together=np.array([0, 0]))
    assert "Pairs 1 and 2 are identified only together" in wording.reproducibility(joint, 2)
    assert "together" not in wording.reproducibility(result, 2)


def turned_folds(turn, passed):
    rng, rows = np.random.default_rng(0), np.arange(2000)
    x, own = rng.standard_normal((2, 2000, 2))
    strengths = np.array([0.9, 0.4])
    reported = [x, strengths * x + np.sqrt(1 - strengths**2) * own]
    fold = HeldOut([s @ turn for s in reported], rows, x[:, :0], rows, x[:0, :0])
    return align([fold], [turn.T], reported, passed)


def test_folds_that_exchange_pairs_are_put_in_the_reported_order():
    aligned = turned_folds(np.array([[0.0, -1], [1, 0]]), passed=2)
    np.testing.assert_allclose(aligned.folds[0].correlations(), [0.9, 0.4], atol=0.04)
    np.testing.assert_allclose(aligned.reproducibility, 1)
    assert list(aligned.together) == [0, 1]


def test_pairs_that_the_folds_mix_are_identified_only_together():
    aligned = turned_folds(np.array([[1.0, -1], [1, 1]]) / np.sqrt(2), passed=2)
    np.testing.assert_allclose(aligned.reproducibility, np.sqrt(0.5), atol=0.03)
    assert list(aligned.together) == [0, 0]


def test_pairs_that_failed_their_test_keep_the_folds_own_order():
    aligned = turned_folds(np.array([[0.0, -1], [1, 0]]), passed=0)
    np.testing.assert_allclose(aligned.folds[0].correlations(), [0.4, 0.9], atol=0.04)


def test_what_scores_add_is_their_qr_factor_and_a_repeat_adds_nothing():
    scores = noise(0, 30, 3)[0]
    added = scores @ gram_schmidt(scores.T @ scores)
    np.testing.assert_allclose(np.abs(added), np.abs(np.linalg.qr(scores)[0]), atol=1e-10)
    repeated = scores[:, [0, 0, 1]]
    assert list(gram_schmidt(repeated.T @ repeated).any(axis=0)) == [True, False, True]
