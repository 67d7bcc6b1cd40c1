"""Under `auto`, each pair has its own list."""

import numpy as np
import pytest
from support import nutrimouse, planted

from scca import InputError, SparseCCA, evaluate


def lists(weights):
    return [set(np.flatnonzero(column)) for column in weights.T]


def test_separate_modules_of_like_strength_each_get_a_pair():
    rng = np.random.default_rng(0)
    factors = np.repeat(rng.standard_normal((400, 3)), 4, axis=1)
    x, y = rng.standard_normal((2, 400, 40)) + np.pad(factors, ((0, 0), (0, 28)))
    fitted = SparseCCA(3).fit(x, y)
    assert lists(fitted.x_weights_) == lists(fitted.y_weights_)
    assert sorted(lists(fitted.x_weights_), key=min) == [set(range(k, k + 4)) for k in (0, 4, 8)]


@pytest.mark.parametrize("cap", [1, 4, 10])
def test_features_per_component_caps_every_list(cap):
    fitted = SparseCCA(3, features_per_component=cap).fit(*nutrimouse())
    for weights in (fitted.x_weights_, fitted.y_weights_):
        assert all(1 <= len(own) <= cap for own in lists(weights))
        assert len(set.union(*lists(weights))) > cap


def test_features_per_component_is_refused_by_the_other_methods():
    with pytest.raises(InputError, match="is for auto"):
        SparseCCA(1, method="colar", features_per_component=5).fit(*nutrimouse())


def test_the_first_pair_is_the_same_among_more():
    alone, among = (SparseCCA(rank).fit(*nutrimouse()) for rank in (1, 3))
    np.testing.assert_allclose(alone.x_weights_[:, 0], among.x_weights_[:, 0], atol=1e-9)


@pytest.mark.parametrize("kind", ["real", "planted"])
def test_exchanging_the_tables_exchanges_the_results(kind):
    x, y = nutrimouse() if kind == "real" else (planted(3).x, planted(3).y)
    one, other = (evaluate(SparseCCA(2), *pair, baseline=False) for pair in ((x, y), (y, x)))
    np.testing.assert_allclose(one.x_features.abs(), other.y_features.abs(), atol=1e-6)
    np.testing.assert_allclose(one.heldout_interval, other.heldout_interval, atol=1e-6)


def measure_purity(weights, groups):
    """Return the largest fraction of each column's squared weights that lies in one group."""
    return [np.bincount(groups, column**2).max() / (column @ column) for column in weights.T]


def test_large_modules_of_equal_strength_each_get_a_component():
    rng = np.random.default_rng(0)
    factors = np.pad(np.repeat(rng.standard_normal((120, 3)), 15, axis=1), ((0, 0), (0, 55)))
    weights = SparseCCA(3).fit(*rng.standard_normal((2, 120, 100)) + factors).x_weights_
    assert min(measure_purity(weights, np.arange(100) // 15)) > 0.85


def test_unlinked_loci_that_affect_the_same_traits_each_get_a_component():
    rng = np.random.default_rng(0)
    crossovers = rng.random((200, 4, 20)) < np.append(0.5, np.full(19, 0.08))
    markers = (crossovers.cumsum(axis=2) % 2).reshape(200, 80)
    traits = 2 * markers[:, [10, 30, 50]] @ rng.standard_normal((3, 20))
    weights = SparseCCA(3).fit(markers, traits + rng.standard_normal((200, 20))).x_weights_
    assert min(measure_purity(weights, np.arange(80) // 20)) > 0.85
    assert sorted(np.abs(weights).argmax(axis=0)) == [10, 30, 50]
