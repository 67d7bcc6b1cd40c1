"""The route on which the lanes share their passes, taken here by small tables."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from support import counts, planted

from scca import SparseCCA, SparseMCCA, evaluate
from scca.analysis import Analysis
from scca.arrays.prepared import EVERY
from scca.arrays.stored import Stored
from scca.io.reader.roles import as_dataset
from scca.lanes.shared import SharedLanes
from scca.lanes.split import lane_name
from scca.methods.auto import constants
from scca.settings.analysis import FitSettings
from scca.simulation import losses, oracle
from scca.solvers.partners import strongest_by_lane


@pytest.fixture
def large(monkeypatch):
    for module in ("data.dataset", "io.reader.table", "io.reader.grid"):
        monkeypatch.setattr(f"scca.{module}.LARGE_CELLS", 0)
    monkeypatch.setattr(constants, "MAX_UNSCREENED_FEATURES", 50)
    monkeypatch.setattr(constants, "NOMINATED_PLAIN_COUNT", 30)
    monkeypatch.setattr(constants, "WORKING_SET_SIZE", 40)


def analysis(x, y, confounders=None):
    data = as_dataset({"x": x, "y": y}, {"confounders": confounders})
    return Analysis.start(data, FitSettings(rank=2))


@pytest.mark.parametrize("seed", range(3))
def test_one_pass_gives_each_lanes_strongest_partners(seed):
    rng = np.random.default_rng(seed)
    x, y = (rng.standard_normal((30, p), np.float32) for p in (300, 600))
    lanes, floors = rng.random((6, 3)) < 0.6, rng.uniform(0, 12, 6)
    parts = [slice(start, start + 10) for start in (0, 10, 20)]
    found = strongest_by_lane(x, y, parts, lanes, floors)
    for lane, (rows, floor) in enumerate(zip(lanes.repeat(10, axis=1), floors, strict=True)):
        sizes = np.abs(x[rows].T @ y[rows]).clip(floor)
        np.testing.assert_allclose(found[0][:, lane], sizes.max(axis=1), rtol=1e-5)
        np.testing.assert_allclose(found[1][:, lane], sizes.max(axis=0), rtol=1e-5)


@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, sparse.csr_array, np.float32])
def test_a_stored_table_gives_the_cells_of_its_dense_copy(form):
    dense = np.pad(
        np.random.default_rng(0).poisson(0.5, (9, 7)) * 1.0, (0, 1), constant_values=np.nan
    )
    rows, columns = np.array([4, -1, 0, 8, 2]), np.array([6, 1, -1, 3])
    stored = Stored.of(form(dense[:-1, :-1]))
    np.testing.assert_array_equal(stored[2:6, ::2], dense[2:6, :-1:2])
    np.testing.assert_array_equal(stored.take(rows, columns)[:, :], dense[np.ix_(rows, columns)])


def test_pooled_moments_give_what_a_pass_over_the_lanes_rows_gives(large):
    x, y = counts(0, n=900, p=12)
    started = analysis(x, y, np.random.default_rng(0).standard_normal((900, 2)) + 1e6)
    data, features = started.data, {"1+3": [np.arange(2, 9), np.arange(12)]}
    pooled, plain = (SharedLanes.of(data, started.split, features, p) for p in (True, False))
    assert pooled.pool
    tables = [own.lanes["1+3"].prepared(data, np.arange(900))[0] for own in (pooled, plain)]
    for ours, theirs in zip(*tables, strict=True):
        np.testing.assert_allclose(ours.columns(EVERY), theirs.columns(EVERY), atol=1e-6)
    lanes = (own.lane(data, own.joined(started.split), "1+3") for own in (pooled, plain))
    ours, theirs = (lane.moments([np.arange(7), np.arange(12)]) for lane in lanes)
    np.testing.assert_allclose(ours.xy, theirs.xy, atol=1e-9)


@pytest.mark.parametrize("n", [150, 36], ids=["one screen", "a screen for each lane"])
def test_reordering_a_folds_rows_of_one_table_changes_nothing_in_its_weights(large, n):
    drawn, age = planted(n=n, p=200), np.random.default_rng(0).standard_normal(n)
    first = analysis(drawn.x, drawn.y, age)
    rows, y = first.split.held_out(0), drawn.y.copy()
    y[rows] = y[rows[::-1]]
    found, training_rows = [], np.flatnonzero(first.split.folds > 0)
    for selection in (first.fit(), analysis(drawn.x, y, age).fit()):
        name, choice = lane_name(0), selection.chosen(2, 0)
        blocks = selection.split.prepare_rows(selection.data, name, training_rows)[0]
        found.append(selection.fitted[name][2][choice].scores(blocks))
        found[-1] += [*selection.fitted[name][2].scores(blocks)[1]]
    np.testing.assert_allclose(*found, atol=1e-4)


def test_the_nominated_features_serve_as_well_as_all(large):
    drawn = planted(2, n=250, p=800, sparsity=5, covariance="ar0.3")
    fitted, best = SparseCCA(2).fit(drawn.x, drawn.y), oracle(drawn.truth, drawn.x, drawn.y)
    found = losses(drawn.truth, fitted.x_weights_, fitted.y_weights_)["prediction"]
    assert found < 1.5 * losses(drawn.truth, *best)["prediction"]


def test_shares_of_the_tiles_nominate_what_one_job_does(large):
    drawn = planted(n=120, p=300)
    whole = analysis(drawn.x, drawn.y)
    shares = [
        Analysis(whole.data, whole.split, whole.settings, share=slice(k, None, 3)) for k in range(3)
    ]
    spread, alone = whole.precision([own.precision() for own in shares]), whole.precision()
    for name, lane in alone.shared.lanes.items():
        np.testing.assert_array_equal(
            spread.shared.lanes[name].recipes[0].nominated, lane.recipes[0].nominated
        )


@pytest.mark.slow
def test_a_sparse_table_gives_the_result_of_its_dense_copy(large):
    rng = np.random.default_rng(0)
    rates = np.exp(rng.standard_normal((300, 1)) * (np.arange(400) < 10)) * rng.lognormal(
        -1, 0.3, (300, 1)
    )
    x, y = rng.poisson(rates), rng.poisson(20 * rates[:, :30])
    ours, dense = (evaluate(SparseCCA(), own, y) for own in (sparse.csr_matrix(x), x.astype(float)))
    np.testing.assert_allclose(ours.x_features, dense.x_features, atol=1e-9)
    assert set(ours.discoveries("x", 1).index) >= set(map(str, range(10)))
    assert ours.baseline_correlation[0] > 0.3


def test_many_tables_and_an_outcome_take_the_same_route(large):
    drawn = planted(n=200, p=300, sparsity=5, tables=3, absent=0.3, outcome="classes")
    with pytest.warns(UserWarning, match="no values"):
        fitted = SparseMCCA(2).fit(drawn.tables, drawn.outcome)
    assert losses(drawn.truth, *fitted.weights_.values())["prediction"] < 0.1
    assert fitted.score(drawn.tables, drawn.outcome) > 0.7


def test_a_wide_sparse_table_is_never_made_dense(monkeypatch):
    monkeypatch.setattr("scca.methods.auto.nomination.HELD_CELLS", 0)
    monkeypatch.setattr("scca.methods.auto.screening.HELD_CELLS", 0)
    rng = np.random.default_rng(0)
    x = sparse.random_array((500, 40_000), density=0.03, rng=rng, dtype=np.float32)
    SparseCCA(1).fit(*planted().tables.values())
    tracemalloc.start()
    SparseCCA(1, folds=3).fit(x, rng.standard_normal((500, 10)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * 500 * 40_000
