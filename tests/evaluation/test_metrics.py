from itertools import permutations

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score, confusion_matrix, r2_score, roc_auc_score

from scca.data.groups import stratified_partition
from scca.data.outcome import Outcome
from scca.evaluation.metrics import confusion, measures
from scca.preparation.outcome import fit_outcome
from scca.results.prediction import Prediction

N = 90
ROWS, NONE = np.arange(N), np.zeros(N, bool)


def classified(seed):
    rng = np.random.default_rng(seed)
    labels = rng.choice(3, N, p=[0.5, 0.3, 0.2])
    probabilities = rng.dirichlet(np.ones(3), N) + 0.3 * np.eye(3)[labels]
    return Outcome("y", "classes", labels * 1.0, NONE, list("abc")), probabilities / 1.3


@pytest.mark.parametrize("seed", range(3))
def test_figures_for_classes_equal_scikit_learns(seed):
    outcome, found = classified(seed)
    error, auc = measures(found, outcome, ROWS)[:, 0]
    assert error == pytest.approx(1 - balanced_accuracy_score(outcome.values, found.argmax(axis=1)))
    assert auc == pytest.approx(roc_auc_score(outcome.values, found, multi_class="ovr"))
    assert (
        confusion(found, outcome) == confusion_matrix(outcome.values, found.argmax(axis=1))
    ).all()
    curve = Prediction(outcome, found, {}, 1.0).roc.loc["b"]
    area = np.trapezoid(curve.sensitivity, curve.false_positive_rate)
    assert area == pytest.approx(roc_auc_score(outcome.values == 1, found[:, 1]), abs=1e-3)


def test_the_intervals_match_the_spread_over_repeats():
    found = np.array([measures(*classified(seed)[::-1], ROWS) for seed in range(300)])
    errors = (found[:, :, 0] - found[:, :, 1]).mean(axis=0) / 1.96
    assert errors == pytest.approx(found[:, :, 0].std(axis=0), rel=0.15)


def test_r_squared_and_the_c_index_equal_their_definitions():
    rng = np.random.default_rng(0)
    times, events, risks = (
        rng.integers(1, 30, N) * 1.0,
        rng.random(N) < 0.6,
        rng.integers(0, 9, N) * 1.0,
    )
    number = measures(risks[:, None], Outcome("y", "number", times, NONE), ROWS)
    assert number[0, 0] == pytest.approx(r2_score(times, risks))
    orders = [
        (risks[i] > risks[j]) + (risks[i] == risks[j]) / 2
        for i, j in permutations(ROWS, 2)
        if events[i] and (times[i] < times[j] or (times[i] == times[j] and not events[j]))
    ]
    found = measures(risks[:, None], Outcome("y", "time", times, events), ROWS)
    assert found[0, 0] == pytest.approx(np.mean(orders))


def test_martingale_residuals_and_survival_curves_equal_those_worked_out_on_paper():
    outcome = Outcome("y", "time", np.array([1.0, 2, 3, 4]), np.array([True, False, True, False]))
    recipe = fit_outcome(outcome, np.empty((4, 0)), None)
    coded = recipe.apply(outcome, np.empty((4, 0)), None) / recipe.turn
    assert coded.ravel() == pytest.approx([3 / 4, -1 / 4, 1 / 4, -3 / 4])
    curve = Prediction(outcome, np.zeros((4, 1)), {}, 1.0).survival.loc["lower risk"]
    assert list(curve.survival) == pytest.approx([1, 3 / 4, 3 / 4, 3 / 8, 3 / 8])


@pytest.mark.parametrize("seed", range(5))
def test_stratified_folds_share_out_each_class_and_keep_groups_whole(seed):
    strata = np.random.default_rng(seed).choice(3, 40, p=[0.6, 0.25, 0.15]).repeat(2)
    folds = stratified_partition(np.arange(80) // 2, strata, 5, seed)
    assert (folds[::2] == folds[1::2]).all()
    assert all(np.ptp(np.bincount(folds[strata == k], minlength=5)) <= 2 for k in range(3))
