import numpy as np
import pytest
from support import planted, standardised

from scca import SparseCCA
from scca.arrays.prepared import EVERY, Prepared
from scca.solvers import condensed


def test_condensed_rows_keep_the_covariances_of_dependent_and_empty_features():
    drawn = planted(n=200)
    x, y = standardised(drawn.x), standardised(drawn.y)
    x[:, 3], x[:, 4], y[:, 0] = x[:, 2], 0, x[:, 0] - x[:, 1]
    short = condensed.condense([Prepared.of(x), Prepared.of(y)])
    whole, rows = np.hstack([x, y]), np.hstack([table.columns(EVERY) for table in short])
    assert len(rows) == 24
    np.testing.assert_allclose(rows.T @ rows / 24, whole.T @ whole / 200, atol=1e-12)


@pytest.mark.parametrize("method", ["auto", "colar", "pmd", "classical", "exhaustive"])
def test_condensing_changes_no_weight(monkeypatch, method):
    drawn = planted(n=200, covariance="ar0.8")
    model = SparseCCA(2, method=method, max_features=5)
    short = model.fit(drawn.x, drawn.y).x_weights_
    monkeypatch.setattr(condensed, "MAX_CONDENSED", 0)
    np.testing.assert_allclose(model.fit(drawn.x, drawn.y).x_weights_, short, atol=1e-7)


@pytest.mark.parametrize("precision", ["bandable", "toeplitz", "sparse", "graphical", "spiked"])
def test_condensing_changes_no_weight_of_capit(monkeypatch, precision):
    drawn = planted(n=600, correlations=(0.9,), covariance="ar0.5", shuffle=False)
    model = SparseCCA(1, method="capit", precision=precision, refit=False)
    short = model.fit(drawn.x, drawn.y).x_weights_
    monkeypatch.setattr(condensed, "MAX_CONDENSED", 0)
    np.testing.assert_allclose(model.fit(drawn.x, drawn.y).x_weights_, short, atol=1e-6)
