import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import MultiTaskElasticNet
from support import planted, standardised

from scca.arrays.prepared import Prepared
from scca.solvers.elastic_net import group_elastic_net, group_lasso


def regression(seed, n, p):
    drawn = planted(seed, n=n, p=p, covariance="ar0.8")
    return standardised(drawn.x), standardised(drawn.y @ drawn.truth.y_weights)


@given(st.integers(0, 1000), st.sampled_from([(80, 10), (30, 150)]), st.floats(0.03, 0.6))
def test_group_lasso_meets_its_optimality_conditions(seed, shape, l1):
    x, targets = regression(seed, *shape)
    solution = group_lasso(Prepared.of(x), targets, l1)
    b = solution.coefficients
    gradient, used = x.T @ (targets - x @ b) / len(x), b.any(axis=1)
    assert solution.converged
    assert np.all(np.linalg.norm(gradient[~used], axis=1) <= l1 + 1e-5)
    directions = b[used] / np.linalg.norm(b[used], axis=1, keepdims=True)
    np.testing.assert_allclose(gradient[used], l1 * directions, atol=1e-5)


@pytest.mark.parametrize("start", [None, np.ones((60, 2))])
def test_elastic_net_matches_scikit_learn(start):
    (x, targets), l1, l2 = regression(0, 40, 60), 0.05, 0.2
    theirs = MultiTaskElasticNet(l1 + l2, l1_ratio=l1 / (l1 + l2), tol=1e-12, max_iter=100_000)
    ours = group_elastic_net(x.T @ x / 40, x.T @ targets / 40, l1, l2, start)
    np.testing.assert_allclose(ours.coefficients, theirs.fit(x, targets).coef_.T, atol=1e-5)
    np.testing.assert_allclose(ours.covariance, np.cov((x @ ours.coefficients).T, ddof=0))
