import numpy as np
import pytest
from scipy.optimize import minimize
from support import canonical_correlations, planted, standardised

from scca.solvers.elimination import eliminate
from scca.solvers.gcca import JointMoments, component


def blocks(seed, count):
    return [standardised(table) for table in planted(seed, p=4, tables=count).tables.values()]


def test_two_blocks_give_the_first_canonical_correlation():
    tables = blocks(0, 2)
    _, value = component(JointMoments.of(tables), 1 - np.eye(2), [0, 0], [np.ones(4)] * 2)
    assert value == pytest.approx(canonical_correlations(*tables)[0])


@pytest.mark.parametrize("seed", range(3))
def test_three_blocks_reach_what_a_general_optimiser_does(seed):
    tables, links = blocks(seed, 3), np.array([[0, 1, 2], [1, 0, 0.5], [2, 0.5, 0]])

    def total(weights):
        return (
            links * np.corrcoef([t @ w for t, w in zip(tables, weights, strict=True)])
        ).sum() / 2

    start = np.random.default_rng(seed).standard_normal(12)
    best = -minimize(lambda flat: -total(np.split(flat, 3)), start).fun
    weights, value = component(JointMoments.of(tables), links, [0, 0, 0], np.split(start, 3))
    assert (total(weights), value) == pytest.approx((best, best), abs=1e-4)


def test_elimination_keeps_the_features_that_the_blocks_share():
    rng = np.random.default_rng(0)
    tables = rng.standard_normal((3, 300, 30))
    tables[:, :, [3, 11, 20]] += rng.standard_normal((300, 1))
    moments = JointMoments.of(list(map(standardised, tables)))
    path = list(eliminate(moments, 1 - np.eye(3), [np.ones(30)] * 3, [[10] * 3, [3] * 3], 0.1, 2.0))
    assert all(len(own) <= 10 for own in path[0][0])
    assert [own.tolist() for own in path[1][0]] == [[3, 11, 20]] * 3
