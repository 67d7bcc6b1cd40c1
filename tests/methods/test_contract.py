"""What holds for every method."""

import numpy as np
import pytest
from support import named, planted
from threadpoolctl import threadpool_limits

from scca import SparseCCA
from scca.arrays.prepared import Prepared
from scca.machine import threads as parallel
from scca.methods.registry import METHODS
from scca.simulation import losses

pytestmark = [pytest.mark.parametrize("method", METHODS)]


def model(method, rank=2, **settings):
    cap = {"max_features": 3} if method == "exhaustive" else {}
    return SparseCCA(1 if method == "capit" else rank, method=method, **cap | settings)


def test_scores_are_normalised_uncorrelated_ordered_and_signed(method):
    # auto's scores are uncorrelated only for an unrotated subset, which this draw selects.
    drawn = (
        planted(2, n=300, p=20, sparsity=5, covariance="ar0.3")
        if method == "auto"
        else planted(covariance="ar0.3")
    )
    fitted = model(method).fit(drawn.x, drawn.y)
    (a, b), rank = fitted.transform(drawn.x, drawn.y), fitted.n_components
    correlations = (a * b).mean(axis=0)
    expected = np.kron([[1, 0], [0, 1]], np.eye(rank)) + np.kron(
        [[0, 1], [1, 0]], np.diag(correlations)
    )
    np.testing.assert_allclose(np.cov(a.T, b.T, ddof=0), expected, atol=1e-6)
    np.testing.assert_allclose(a, (drawn.x - drawn.x.mean(axis=0)) @ fitted.x_weights_, atol=1e-10)
    assert list(correlations) == sorted(correlations, reverse=True)
    assert correlations.min() > 0.6
    weights = fitted.x_weights_ * drawn.x.std(axis=0)[:, None]
    np.testing.assert_array_equal(weights.max(axis=0), np.abs(weights).max(axis=0))


def test_finds_a_plain_signal(method):
    drawn = planted(n=300, correlations=(0.9,))
    fitted = model(method, 1).fit(drawn.x, drawn.y)
    assert fitted.converged_
    assert losses(drawn.truth, fitted.x_weights_, fitted.y_weights_)["prediction"] < 0.05


def test_is_the_same_again_and_on_more_cores(method, monkeypatch):
    drawn = planted(1)
    first = model(method).fit(drawn.x, drawn.y)
    monkeypatch.setattr(parallel, "THREADED_CELLS", 0)
    with threadpool_limits(3):
        second = model(method).fit(drawn.x, drawn.y)
    np.testing.assert_array_equal(first.x_weights_, second.x_weights_)


def test_order_units_and_offsets_change_nothing(method):
    (x, y), rng = named(planted(2)), np.random.default_rng(0)
    units, rows, columns = (
        10.0 ** rng.integers(-6, 7, 12),
        rng.permutation(100),
        rng.permutation(12),
    )
    changed = ((x + 1000) * units).iloc[rows, columns]
    first, second = model(method).fit(x, y), model(method).fit(changed, y[::-1])
    np.testing.assert_allclose(
        second.x_weights_ * units[columns, None], first.x_weights_[columns], atol=1e-6
    )
    np.testing.assert_allclose(second.y_weights_, first.y_weights_, atol=1e-6)


@pytest.mark.parametrize("width", [1, 12])
def test_a_single_feature_gives_its_regression(method, width):
    drawn = planted(3, correlations=(0.9,))
    y = drawn.y @ drawn.truth.y_weights
    x = drawn.x if width > 1 else drawn.x @ drawn.truth.x_weights
    fitted = model(method, 1).fit(x, y)
    assert abs(fitted.y_weights_.item()) == pytest.approx(1 / y.std())
    assert fitted.score(x, y) > 0.8


def test_duplicate_features_are_harmless(method):
    drawn = planted(4, correlations=(0.9,), p=6)
    x, y = np.tile(drawn.x, 2), np.tile(drawn.y, 2)
    fitted = model(method, 1).fit(x, y)
    assert np.abs(fitted.x_weights_).max() < 2
    assert fitted.score(x, y) > 0.8


def test_more_pairs_than_exist_gives_those_that_do(method):
    drawn = planted(5, n=200)
    y = drawn.y @ drawn.truth.y_weights @ [[1, 0, 1], [0, 1, 1]]
    if method == "capit":
        with pytest.raises(ValueError, match=r"one pair.*colar"):
            SparseCCA(4, method=method).fit(drawn.x, y)
        return
    with pytest.warns(UserWarning, match="4 pairs asked for, but only 2"):
        fitted = model(method, 4).fit(drawn.x, y)
    assert fitted.n_components_ == fitted.x_weights_.shape[1] == 2


def test_the_smallest_study_still_gives_finite_weights(method):
    drawn = planted(7, n=9, p=3, correlations=(0.9,))
    fitted = model(method, 1, thirds=method == "colar").fit(
        drawn.x, drawn.y, groups=np.arange(9) // 3
    )
    assert np.isfinite(fitted.x_weights_).all()
    assert fitted.x_weights_.any()


def test_max_features_caps_each_table(method):
    drawn = planted(6, sparsity=6)
    fitted = model(method, max_features=4, y_max_features=2).fit(drawn.x, drawn.y)
    assert fitted.x_weights_.any(axis=1).sum() <= 4
    assert fitted.y_weights_.any(axis=1).sum() <= 2
    assert fitted.score(drawn.x, drawn.y) > 0.4


def test_needs_no_copy_of_its_own_and_writes_to_none(method, monkeypatch):
    drawn = planted(8, n=60, p=8)
    stored = model(method, folds=3).fit(drawn.x, drawn.y)

    def lazy(table):
        return table.mapped(lambda tile: np.lib.stride_tricks.as_strided(tile, writeable=False))

    monkeypatch.setattr(Prepared, "held", lazy)
    monkeypatch.setattr("scca.solvers.condensed.MAX_CONDENSED", 0)
    found = model(method, folds=3).fit(drawn.x, drawn.y)
    np.testing.assert_allclose(found.x_weights_, stored.x_weights_, atol=1e-6)
