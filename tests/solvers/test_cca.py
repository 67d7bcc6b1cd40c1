import numpy as np
import pytest
from scipy.linalg import eigh
from support import canonical_correlations, noise, planted, prepared, standardised

from scca.solvers.cca import Moments, cca
from scca.solvers.ridge import ridge_cca


def test_cca_matches_qr_even_with_a_duplicate_feature():
    drawn = planted()
    x, y = standardised(drawn.x), standardised(drawn.y)
    pairs = cca(Moments.of(np.hstack([x, x[:, :1]]), y), 4)
    np.testing.assert_allclose(pairs.correlations, canonical_correlations(x, y)[:4])


@pytest.mark.parametrize("n", [15, 60])
def test_ridge_cca_solves_the_generalised_eigenproblem(n):
    x, y = map(standardised, noise(0, n, 25))
    sx, sy, sxy = x.T @ x / n + 0.3 * np.eye(25), y.T @ y / n + 0.3 * np.eye(25), x.T @ y / n
    squares, vectors = eigh(sxy @ np.linalg.solve(sy, sxy.T), sx)
    pairs = ridge_cca(prepared(x, y), 2, [0.3])[0]
    np.testing.assert_allclose(pairs.correlations**2, squares[:-3:-1])
    np.testing.assert_allclose(np.abs(pairs.x), np.abs(vectors[:, :-3:-1]), atol=1e-8)
