import numpy as np
import pytest
from sklearn.linear_model import MultiTaskElasticNet, Ridge

from scca.solvers.regression_path import compress_rows, solve_elastic_net_path, solve_ridge_path


@pytest.mark.parametrize("shape", [(40, 60), (80, 12)], ids=["wide", "tall"])
def test_paths_equal_scikit_learn(shape):
    rng = np.random.default_rng(0)
    x = rng.normal(size=shape) + 0.5 * rng.normal(size=(shape[0], 1))
    x[:, -1] = x[:, 0]
    targets = x[:, :3] @ rng.normal(size=(3, 2)) + rng.normal(size=(shape[0], 2))
    l1, l2 = np.array([0.8, 0.2, 0.05]), np.array([1.0, 0.4, 0.2])
    compressed = compress_rows(x, targets)
    sparse, dense = (
        solve_elastic_net_path(*compressed, l1, l2, 1e-9),
        solve_ridge_path(*compressed, l2),
    )
    for k, total in enumerate(l1 + l2):
        net = MultiTaskElasticNet(total, l1_ratio=l1[k] / total, fit_intercept=False, tol=1e-12)
        np.testing.assert_allclose(sparse[k], net.fit(x, targets).coef_.T, atol=1e-5)
        ridge = Ridge(l2[k] * len(x), fit_intercept=False)
        np.testing.assert_allclose(dense[k], ridge.fit(x, targets).coef_.T, atol=1e-6)
