import numpy as np
import pandas as pd
import pytest
from support import ROOT, noise, nutrimouse, prepared, standardised

from scca.solvers.pmd import penalised_decompositions


def test_agrees_with_r_pma_on_nutrimouse():
    """tests/fixtures/pma_nutrimouse.R made the figures."""
    theirs = pd.read_csv(
        ROOT / "tests/fixtures/pma_nutrimouse.tsv", sep="\t", index_col=0
    ).to_numpy()
    bounds = np.array([[0.9, 0.9], [0.3, 0.5]]) * np.sqrt([120, 21])
    found = penalised_decompositions(prepared(*nutrimouse()), 3, bounds)[1]
    ours = np.vstack([found.x, found.y])
    assert found.converged
    np.testing.assert_allclose(ours * np.sign((ours * theirs).sum(axis=0)), theirs, atol=1e-3)


def test_loose_bounds_give_the_singular_vectors():
    x, y = map(standardised, nutrimouse())
    found = penalised_decompositions(prepared(x, y), 2, np.full((1, 2), 99.0))[0]
    np.testing.assert_allclose(np.abs(found.x), np.abs(np.linalg.svd(x.T @ y)[0][:, :2]), atol=1e-6)


def test_a_working_set_ends_at_a_fixed_point_of_the_whole_tables():
    x, y = map(standardised, noise(0, 30, 3000))
    found = penalised_decompositions(prepared(x, y), 1, np.full((1, 2), 4.0))[0]
    u, v = found.x[:, 0], found.y[:, 0]
    gradient = np.abs(y.T @ (x @ u))
    assert found.converged
    assert (np.abs(v).sum(), v @ v) == pytest.approx((4, 1))
    assert gradient[v != 0].min() > gradient[v == 0].max()
    assert np.corrcoef(gradient[v != 0], np.abs(v[v != 0]))[0, 1] == pytest.approx(1)
