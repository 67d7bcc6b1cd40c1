import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from support import planted, standardised

from scca.arrays.prepared import Prepared
from scca.solvers.forward import sparse_regressions
from scca.solvers.stepwise import stepwise


def log_determinant(x, targets, support):
    block = x[:, sorted(support)]
    residuals = targets - block @ np.linalg.lstsq(block, targets)[0]
    return np.linalg.slogdet(residuals.T @ residuals)[1]


@given(st.integers(0, 1000), st.sets(st.integers(0, 14), max_size=10), st.floats(1, 15))
def test_no_single_step_improves_the_support(seed, start, penalty):
    n, drawn = 60, planted(seed, n=60, p=15, covariance="ar0.8")
    x = standardised(drawn.x)
    targets = np.linalg.qr(standardised(drawn.y @ drawn.truth.y_weights))[0] * np.sqrt(n)
    found = set(stepwise(x.T @ x / n, x.T @ targets / n, np.array(list(start)), penalty, n, 15))

    def ratio(larger, j):
        gain = log_determinant(x, targets, larger - {j}) - log_determinant(x, targets, larger)
        return (n - len(larger) - 1) * gain

    assert all(ratio(found | {j}, j) <= penalty + 1e-4 for j in set(range(15)) - found)
    assert len(found) == 2 or all(ratio(found, j) >= penalty - 1e-4 for j in found)


def test_regressions_find_a_chains_neighbours_and_are_least_squares():
    x = standardised(planted(n=3000, p=8, covariance="ar0.8", shuffle=False).x)
    pools = np.array([np.delete(np.arange(8), j) for j in range(8)])
    regressors, coefficients, left = sparse_regressions(Prepared.of(x), 3000, pools, 20, 4)
    for j in range(1, 7):
        assert set(regressors[j]) == {j - 1, j + 1, -1}
        expected = np.linalg.lstsq(x[:, regressors[j, :2]], x[:, j])[0]
        np.testing.assert_allclose(coefficients[j, :2], expected)
        assert np.isclose(left[j], np.var(x[:, j] - x[:, regressors[j, :2]] @ expected))
