"""Components of three or more tables."""

import numpy as np
import pandas as pd
import pytest
from support import nutrimouse, planted

from scca import InputError, SparseCCA, SparseMCCA, evaluate
from scca.simulation import Design, losses, oracle, simulate


def loss(drawn, weights):
    return losses(drawn.truth, *weights)["prediction"]


def test_two_tables_give_just_what_the_pairwise_estimator_gives():
    x, y = nutrimouse()
    pair, many = SparseCCA(2).fit(x, y), SparseMCCA(2).fit({"genes": x, "lipids": y})
    np.testing.assert_array_equal(many.weights_["genes"], pair.x_weights_)
    np.testing.assert_array_equal(many.weights_["lipids"], pair.y_weights_)


def test_three_tables_are_as_good_as_the_oracle_and_noise_gets_no_features():
    ratios = []
    for seed in range(3):
        drawn = planted(seed, n=300, p=40, sparsity=5, tables=3, noise_tables=1)
        fitted = SparseMCCA(2).fit(drawn.tables)
        best = oracle(drawn.truth, *drawn.tables.values())
        ratios.append(loss(drawn, fitted.weights_.values()) / loss(drawn, best))
        assert not fitted.weights_["t4"].any()
    assert np.median(ratios) < 1.25


@pytest.mark.slow
def test_each_component_is_given_to_the_tables_that_share_it():
    rng = np.random.default_rng(0)
    (a, b, c), (first, second) = rng.standard_normal((3, 200, 30)), rng.standard_normal((2, 200, 1))
    a[:, :5] += 2 * first
    b[:, :5] += 2 * first
    b[:, 5:10] += second
    c[:, :5] += second
    found = evaluate(SparseMCCA(), {"a": a, "b": b, "c": c})
    assert found.taking_part == [["a", "b"], ["b", "c"]]
    assert found.heldout_correlation == pytest.approx([20 / 21, 5 / 6], abs=0.06)
    assert set(found.discoveries("c", 2).index) >= set("01234")
    assert found.discoveries("c", 1).empty


def test_samples_that_lack_a_table_still_serve_the_others():
    drawn = planted(1, n=200, p=40, tables=3, absent=0.5)
    complete = ~np.isnan(drawn.tables["z"][:, 0])
    frames = {name: pd.DataFrame(table).dropna() for name, table in drawn.tables.items()}
    every = SparseMCCA(2).fit(frames)
    some = SparseMCCA(2).fit({name: table[complete] for name, table in drawn.tables.items()})
    assert loss(drawn, every.weights_.values()) < loss(drawn, some.weights_.values())
    scores = every.transform(frames)["z"]
    np.testing.assert_array_equal(np.isnan(scores[:, 0]), ~complete)
    assert np.nanstd(scores, axis=0) == pytest.approx(1)


@pytest.mark.parametrize("cap", [{"max_features": 6}, {"features_per_component": 3}], ids=str)
def test_the_caps_hold(cap):
    x, y = nutrimouse()
    fitted = SparseMCCA(2, **cap).fit({"a": x.iloc[:, :60], "b": x.iloc[:, 60:], "c": y})
    for weights in fitted.weights_.values():
        assert 0 < weights.any(axis=1).sum() <= 6
        assert np.count_nonzero(weights, axis=0).max() <= cap.get("features_per_component", 6)


@pytest.mark.parametrize(
    ("settings", "tables", "message"),
    [
        ({"method": "colar"}, 3, "exactly two"),
        ({}, 1, "only one table"),
        ({"outcome_weight": 2}, 3, "needs an"),
    ],
)
def test_what_cannot_be_analysed_is_refused(settings, tables, message):
    with pytest.raises(InputError, match=message):
        SparseMCCA(1, **settings).fit(planted(tables=tables).tables)


@pytest.mark.parametrize("seed", [100, 101])
@pytest.mark.slow
def test_an_outcome_that_only_one_table_follows_is_one_more_component(seed):
    drawn = simulate(Design(n=200, p=80, sparsity=3, covariance="ar0.3"), seed)
    assert not drawn.truth.y_weights[0].any()
    found = evaluate(SparseMCCA(), drawn.tables, drawn.y[:, 0] > 0, baseline=False)
    assert sorted(found.taking_part) == [["x", "y"], ["x", "y"], ["y"]]
    assert found.heldout_correlation.min() > 0.5


def test_many_samples_give_the_same_weights_whether_or_not_they_are_condensed(monkeypatch):
    drawn = planted(n=400, p=15, tables=3, outcome="classes")
    model = SparseMCCA(2, features_per_component=3)
    condensed = model.fit(drawn.tables, drawn.outcome).weights_
    monkeypatch.setattr("scca.solvers.condensed.MAX_CONDENSED", 0)
    for name, weights in model.fit(drawn.tables, drawn.outcome).weights_.items():
        assert weights.any()
        np.testing.assert_allclose(condensed[name], weights, atol=1e-9)


@pytest.mark.slow
def test_a_slight_link_of_the_first_component_does_not_hide_a_strong_second():
    rng = np.random.default_rng(0)
    (x, y), (followed, shared) = rng.standard_normal((2, 3000, 8)), rng.standard_normal((2, 3000))
    x[:, 0], y[:, 0] = x[:, 0] + 0.09 * followed, followed
    x[:, 1], y[:, 1] = x[:, 1] + shared, y[:, 1] + shared
    found = evaluate(SparseMCCA(), {"x": x, "y": y}, followed > 0, baseline=False)
    assert found.n_components == 2
    assert found.p_value.max() < 1e-6


def test_a_component_that_hardly_follows_the_outcome_leaves_it_to_one_that_does():
    rng = np.random.default_rng(0)
    (x, y), (followed, shared) = rng.standard_normal((2, 3000, 8)), rng.standard_normal((2, 3000))
    y[:, 0], x[:, 1], y[:, 1] = followed, x[:, 1] + 3 * shared, y[:, 1] + 3 * shared
    fitted = SparseMCCA(2).fit({"x": x, "y": y}, followed + 0.1 * shared)
    members = np.array([weights.any(axis=0) for weights in fitted.weights_.values()])
    assert sorted(members.T.tolist()) == [[False, True], [True, True]]
    assert np.abs(fitted.weights_["y"][0]).max() > 0.9
