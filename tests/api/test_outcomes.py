"""Predicting an outcome."""

import numpy as np
import pandas as pd
import pytest
from support import planted

import scca
from scca import InputError, SparseMCCA, evaluate
from scca.io.reader.roles import outcome_roles


def halves(kind, **design):
    drawn = planted(n=400, p=20, **{"tables": 3, "outcome": kind} | design)
    return [
        (
            {k: t[rows] for k, t in drawn.tables.items()},
            drawn.outcome[rows],
            None if drawn.event is None else drawn.event[rows],
        )
        for rows in (slice(150), slice(150, None))
    ]


@pytest.mark.parametrize(
    ("kind", "tables", "least"), [("classes", 3, 0.7), ("number", 1, 0.7), ("time", 2, 0.68)]
)
@pytest.mark.slow
def test_the_quoted_figure_is_that_of_new_samples(kind, tables, least):
    (seen, y, event), (new, new_y, new_event) = halves(kind, tables=tables)
    tested = SparseMCCA().fit(seen, y, event=event).score(new, new_y, event=new_event)
    found = evaluate(SparseMCCA(), seen, y, event=event).prediction
    quoted = found.table.iloc[0]
    assert tested > least
    assert (1 - tested if kind == "classes" else tested) == pytest.approx(quoted.value, abs=0.1)
    assert found.p_value < 1e-4
    assert list(found.table.index.unique())[-1] == "dense baseline"


def test_any_of_the_tables_predicts_and_a_stored_model_does_the_same(tmp_path):
    (seen, y, _), (new, new_y, _) = halves("classes")
    codes = pd.Series(y).map({"low": 10, "middle": 2, "high": 7}).to_numpy()
    fitted = SparseMCCA(2).fit(seen, codes)
    assert list(fitted.classes_) == [2, 7, 10]
    assert np.mean(fitted.predict({"z": new["z"]})[new_y == "low"] == 10) > 0.7
    fitted.save(tmp_path / "model.h5")
    some = {"y": new["y"], "x": new["x"]}
    np.testing.assert_array_equal(
        scca.load(tmp_path / "model.h5").predict_proba(some), fitted.predict_proba(some)
    )


def test_the_outcome_steers_a_component_away_from_a_stronger_factor():
    rng = np.random.default_rng(0)
    (a, b), (strong, weak) = rng.standard_normal((2, 150, 40)), rng.standard_normal((2, 150, 1))
    for table in (a, b):
        table[:, :10] += 2 * strong
        table[:, 10:15] += weak
    tuned, blind = (
        SparseMCCA(1, outcome_weight=w).fit({"a": a, "b": b}, weak[:, 0] > 0) for w in ("auto", 0)
    )
    assert 10 <= np.abs(tuned.weights_["a"]).argmax() < 15
    assert np.abs(blind.weights_["a"]).argmax() < 10


def test_agreement_through_the_outcome_alone_is_told_from_agreement_beyond_it():
    rng, y = np.random.default_rng(0), np.arange(200) % 2
    (a, b), other = rng.standard_normal((2, 200, 20)), rng.standard_normal((200, 1))
    for table in (a, b):
        table[:, :5] += 2 * y[:, None]
        table[:, 5:10] += other
    found = evaluate(SparseMCCA(2, outcome_weight=3), {"a": a, "b": b}, y).agreement.query(
        "other == 'b'"
    )
    through, beyond = found.sort_values("correlation_beyond_outcome").itertuples()
    assert min(through.heldout_correlation, beyond.correlation_beyond_outcome) > 0.7
    assert abs(through.correlation_beyond_outcome) < 0.2
    assert beyond.p_value_beyond_outcome < 0.05 < through.p_value_beyond_outcome


def test_an_outcome_that_only_follows_a_confounder_is_not_predicted():
    rng = np.random.default_rng(0)
    age = rng.standard_normal((200, 1))
    tables = {name: rng.standard_normal((200, 20)) + age for name in "ab"}
    y = age[:, 0] + 0.5 * rng.standard_normal(200)
    plain, adjusted = (
        evaluate(SparseMCCA(1), tables, y, c, baseline=False).prediction for c in (None, age)
    )
    assert plain.table.value.iloc[0] > 0.6
    assert adjusted.table.value.iloc[0] < 0.03
    assert adjusted.p_value > 0.05


@pytest.mark.parametrize("kind", ["classes", "number", "time"])
@pytest.mark.slow
def test_a_folds_own_outcomes_do_not_change_its_predictions(kind, monkeypatch):
    monkeypatch.setattr("scca.lanes.split.stratified_partition", lambda units, *_: units % 5)
    (tables, y, event), _ = halves(kind, tables=2)
    changed = y.copy()
    changed[::5] = y[::5][::-1] if kind == "classes" else 3 * y[::5][::-1]
    before, after = (
        evaluate(SparseMCCA(2), tables, own, event=event, baseline=False).prediction
        for own in (y, changed)
    )
    np.testing.assert_array_equal(before.held_out[::5], after.held_out[::5])
    assert not np.allclose(before.held_out[1::5], after.held_out[1::5])


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        (["a"] * 60, {}, "the same for every sample"),
        (["a"] * 58 + ["b"] * 2, {}, 'class "b" in only 2 samples'),
        (range(60), {"event": [1, 2] * 30}, 'Set "event_value"'),
        (range(60), {"event": [0] * 60}, "events in only 0 samples"),
        (["a", "b"] * 30, {"confounders": ["u", "v"] * 30}, "follows from the confounders"),
        ([f"s{k}" for k in range(60)], {}, "column of ids"),
    ],
)
def test_an_outcome_that_cannot_be_learnt_gets_one_line(y, options, message):
    with pytest.raises(InputError, match=message):
        SparseMCCA(1).fit(planted(n=60).tables, y, **options)


def test_a_time_and_its_event_may_come_as_one_record_array():
    records = np.array([(True, 3.0), (False, 5.0), (True, 8.0)], [("dead", bool), ("days", float)])
    roles = outcome_roles(records, None)
    assert (list(roles["outcome"]), list(roles["event"])) == ([3, 5, 8], [True, False, True])
