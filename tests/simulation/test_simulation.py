import tracemalloc

import numpy as np
import pytest
from scipy.linalg import sqrtm, toeplitz
from support import canonical_correlations, planted

from scca.simulation import Design, losses, oracle, simulate
from scca.simulation.covariances import FAMILIES, covariance


def dense(name, p):
    return covariance(name, p, np.random.default_rng(0)).times(np.eye(p))


def test_covariances_equal_their_formulas():
    np.testing.assert_allclose(dense("ar0.8", 9), toeplitz(0.8 ** np.arange(9)))
    np.testing.assert_allclose(dense("blocks", 20), np.kron(np.eye(2), 0.6 + 0.4 * np.eye(10)))
    inverse = np.linalg.inv(toeplitz(np.pad([1, 0.5, 0.4], (0, 697))))
    scale = np.sqrt(inverse.diagonal())
    np.testing.assert_allclose(
        dense("sparse_inverse", 700), inverse / np.outer(scale, scale), atol=1e-9
    )


@pytest.mark.parametrize("name", [*FAMILIES, "ar0.3"])
def test_samples_have_the_stated_joint_covariance(name):
    drawn = planted(n=60_000, covariance=name, residual=(0.4,))
    truth = drawn.truth
    sx, sy = (sigma.times(np.eye(12)) for sigma in truth.covariances)
    sxy = sx @ (truth.directions[0] * [0.9, 0.8, 0.4]) @ truth.directions[1].T @ sy
    np.testing.assert_allclose(sx.diagonal(), 1)
    np.testing.assert_allclose(
        np.cov(drawn.x.T, drawn.y.T), np.block([[sx, sxy], [sxy.T, sy]]), atol=0.03
    )
    np.testing.assert_allclose(
        canonical_correlations(drawn.x, drawn.y)[:3], [0.9, 0.8, 0.4], atol=0.02
    )
    assert truth.x_weights.any(axis=1).sum() == 3


@pytest.mark.parametrize(
    "name", ["ar0.8", "sparse_inverse", "dense", "blocks", "bandable", "sparse"]
)
def test_100_000_features_need_no_square_matrix(name):
    tracemalloc.start()
    drawn = simulate(Design(n=10, p=100_000, covariance=name))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 500e6
    assert drawn.y.var() == pytest.approx(1, abs=0.3)


def test_losses_equal_their_dense_formulas():
    drawn = planted(covariance="ar0.8")
    truth, (a, b) = drawn.truth, oracle(drawn.truth, drawn.x, drawn.y)
    a[np.flatnonzero(~a.any(axis=1))[0]] = 0.2
    sides = zip((a, b), truth.weights, truth.covariances, strict=True)
    expected = dict.fromkeys(("angle", "projector", "prediction"), 0)
    for found, true, sigma in sides:
        first, root = found[:, 0], sqrtm(sigma.times(np.eye(12)))
        expected["angle"] += 1 - (first @ true[:, 0]) ** 2 / (first @ first) / np.sum(
            true[:, 0] ** 2
        )
        difference = found @ np.linalg.pinv(found) - true @ np.linalg.pinv(true)
        expected["projector"] += np.sum(difference**2) / 2
        expected["prediction"] += np.linalg.lstsq(root @ found, root @ true)[1].sum() / 2
    expected["product"] = np.sum((a @ b.T - truth.x_weights @ truth.y_weights.T) ** 2)
    assert losses(truth, a, b) == pytest.approx(
        expected | {"support_recall": 1, "support_precision": 6 / 7}
    )


@pytest.mark.parametrize(
    ("design", "spike"),
    [
        ({"model": "spike", "spike": 3}, 3),
        ({"model": "clique", "graph_rows": 3000, "clique_rows": 1500}, 0.25**2 * 1500 * 40 / 3000),
        ({"model": "clique", "graph_rows": 3000, "clique_rows": 0}, 0),
    ],
)
def test_the_reduction_has_the_correlation_of_its_formula(design, spike):
    observed = []
    for seed in range(6):
        drawn = planted(seed, n=400, p=60, sparsity=40, **design)
        scores = drawn.x @ drawn.truth.x_weights, drawn.y @ drawn.truth.y_weights
        observed.append(np.corrcoef(*scores, rowvar=False)[0, 1])
    assert np.mean(observed) == pytest.approx(spike / (2 + spike), abs=0.05)
    assert drawn.truth.correlations == pytest.approx([spike / (2 + spike)])
