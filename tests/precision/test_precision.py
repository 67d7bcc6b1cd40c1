import numpy as np
import pytest
from support import standardised

from scca.arrays.prepared import EVERY, Prepared
from scca.precision.choice import CLASSES, estimate_precision
from scca.simulation.covariances import covariance

P = 40


def sample(name, n):
    rng = np.random.default_rng(0)
    sigma = covariance(name, P, rng)
    return standardised(sigma.sample(n, rng)), sigma.times(np.eye(P))


def error(precision, sigma):
    return np.linalg.norm(precision @ sigma - np.eye(P))


def matrix(estimate):
    return estimate.adjust(Prepared.of(np.eye(P))).columns(EVERY)


def estimated(name, x):
    return estimate_precision(Prepared.of(x), name, np.arange(len(x)), seed=0)


@pytest.mark.parametrize("name", CLASSES)
def test_a_class_beats_both_naive_estimates_and_improves_with_n(name):
    errors = []
    for n in (200, 800, 3200):
        x, sigma = sample(name, n)
        errors.append(error(matrix(estimated(name, x)).T, sigma))
        assert errors[-1] < error(np.eye(P), sigma)
        assert errors[-1] < error(np.linalg.inv(x.T @ x / n), sigma)
    assert errors == sorted(errors, reverse=True)


@pytest.mark.parametrize("name", ["graphical", "spiked"])
def test_auto_picks_the_true_class(name):
    assert estimated("auto", sample(name, 600)[0]).name == name


@pytest.mark.parametrize("name", CLASSES)
def test_risk_equals_its_dense_formula(name):
    x, _ = sample(name, 100)
    estimate = estimated(name, x)
    dense = matrix(estimate)
    assert estimate.risk(Prepared.of(x)) == pytest.approx(
        np.sum((x @ dense) ** 2) / 200 - np.trace(dense)
    )
