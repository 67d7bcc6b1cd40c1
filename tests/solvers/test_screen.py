import numpy as np
import pytest
from support import noise, planted, prepared, standardised

from scca.solvers import screen


@pytest.fixture(autouse=True)
def small_tiles(monkeypatch):
    monkeypatch.setattr(screen, "TILE", 16)


def test_strongest_partners_equal_the_whole_products():
    x, y = map(standardised, noise(0, 30, 50))
    whole = np.abs(x.T @ y[:, :37]) / 30
    x_best, y_best = screen.strongest_partners(*map(screen.unit_columns, prepared(x, y[:, :37])))
    np.testing.assert_allclose(x_best, whole.max(axis=1), atol=1e-6)
    np.testing.assert_allclose(y_best, whole.max(axis=0), atol=1e-6)


@pytest.mark.parametrize("probed", [False, True])
def test_nearest_features_equal_a_full_sort(probed):
    x, probes = map(standardised, noise(1, 30, 50))
    whole = np.abs((probes if probed else x).T @ x)
    np.fill_diagonal(whole, 0)
    found = (
        screen.nearest_to_probes(*prepared(x, probes), 4)
        if probed
        else screen.nearest_features(*prepared(x), 4)
    )
    np.testing.assert_array_equal(found, np.argsort(-whole, axis=1)[:, :4])


def test_clustered_search_keeps_near_duplicates_together(monkeypatch):
    monkeypatch.setattr(screen, "EXACT_NEIGHBOURS", 50)
    monkeypatch.setattr(screen, "CLUSTER", 50)
    x = planted(n=100, p=100).x
    x = standardised(np.hstack([x, x + 0.05 * noise(5, 100, 100)[0]]))
    assert np.mean(screen.nearest_features(*prepared(x), 1)[:100, 0] == np.arange(100, 200)) > 0.85
