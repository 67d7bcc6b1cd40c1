"""The dense candidate of `auto`, and supports of a requested size."""

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import eigh
from support import ROOT, canonical_correlations, planted, prepared

from scca import InputError, SparseCCA, SparseMCCA, evaluate
from scca.analysis import Analysis
from scca.io.reader.roles import as_dataset
from scca.lanes.lane import Lane
from scca.lanes.split import ALL
from scca.methods.auto import constants
from scca.methods.auto.components import fit_components
from scca.methods.auto.objective import Basis, Objective
from scca.settings.analysis import FitSettings
from scca.solvers.subspace import find_subspaces


def draw_spread_signal(row_count, feature_counts, loading, seed=0):
    rng = np.random.default_rng(seed)
    factor = rng.standard_normal((row_count, 1))
    return [loading * factor + rng.standard_normal((row_count, p)) for p in feature_counts]


@pytest.fixture
def screened(monkeypatch):
    """Send small tables through the route of large datasets."""
    for module in ("data.dataset", "io.reader.table", "io.reader.grid"):
        monkeypatch.setattr(f"scca.{module}.LARGE_CELLS", 0)
    monkeypatch.setattr(constants, "MAX_UNSCREENED_FEATURES", 50)
    monkeypatch.setattr(constants, "NOMINATED_PLAIN_COUNT", 10)
    monkeypatch.setattr(constants, "NOMINATED_PER_SCORE", 5)
    monkeypatch.setattr(constants, "ADJUSTED_SCREEN_SIZE", 5)
    monkeypatch.setattr(constants, "WORKING_SET_SIZE", 31)


def test_objective_without_a_ridge_gives_classical_cca():
    drawn = planted(covariance="ar0.8")
    tables = prepared(drawn.x, drawn.y)
    columns = [table.columns(slice(None)) for table in tables]
    objective = Objective.from_lane(Lane(tables, np.arange(100)), 0.0)
    components = fit_components(objective, list(map(Basis, columns)), 3)
    correlations = [np.corrcoef(columns[0] @ c[0], columns[1] @ c[1])[0, 1] for c in components]
    np.testing.assert_allclose(correlations, canonical_correlations(drawn.x, drawn.y)[:3])


def test_subspaces_contain_a_canonical_direction_of_ordinary_variance():
    drawn = planted(n=600, p=120, sparsity=20, correlations=(0.9,))
    tables = prepared(drawn.x, drawn.y)
    bases = find_subspaces(tables, [np.ones(120)] * 2, 20)
    covariance, same_table = (
        np.corrcoef(drawn.x.T, drawn.y.T),
        np.kron(np.eye(2), np.ones((120, 120))),
    )
    exact = eigh(covariance * (1 - same_table), covariance * same_table + np.eye(240))[1][:120, -1]
    np.testing.assert_allclose(bases[0].T @ bases[0], np.eye(20), atol=1e-8)
    # A random subspace would hold a sixth of it.
    assert np.sum((exact @ bases[0]) ** 2) / (exact @ exact) > 0.5


def test_widely_spread_signal_gives_a_dense_component():
    result = evaluate(SparseCCA(1), *draw_spread_signal(100, (400, 400), 0.15))
    assert result.dense_tables == [["x", "y"]]
    assert result.heldout_correlation == pytest.approx(result.baseline_correlation)
    assert result.heldout_correlation[0] > 0.6


def test_dense_component_of_a_screened_table_uses_all_features(screened):
    x, y = draw_spread_signal(1100, (1500, 30), 0.15)
    y += 3 * (x.mean(axis=1, keepdims=True))
    fitted = SparseCCA(1).fit(x[:100], y[:100])
    assert np.count_nonzero(fitted.x_weights_) == 1500
    assert fitted.score(x[100:], y[100:]) > 0.7


@pytest.mark.parametrize("row_count", [80, 1100], ids=["all axes", "leading axes, pooled"])
def test_expanded_weights_give_the_scores_of_the_axes(screened, row_count):
    x, y = draw_spread_signal(row_count, (200, 8), 0.3)
    age = np.random.default_rng(1).standard_normal(row_count)
    data = as_dataset({"x": x + age[:, None], "y": y}, {"confounders": age})
    selection = Analysis.start(data, FitSettings(rank=1, features_per_component="all"), False).fit()
    assert bool(selection.shared.pool) == (row_count > 1000)
    split, rows = selection.split, np.arange(row_count)
    expected = selection.fitted[ALL][1][0].scores(split.prepare_rows(data, ALL, rows)[0])[0]
    scores = selection.candidate.scores(split.whole.prepared(data, rows)[0])[0]
    np.testing.assert_allclose(scores, expected, atol=1e-4)
    assert scores.std() == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize(("size", "expected"), [(45, 45), (200, 200), (900, 600), ("all", 600)])
def test_features_per_component_is_honoured_at_any_value(size, expected):
    tables = draw_spread_signal(100, (600, 600), 1.0)
    fitted = SparseCCA(1, features_per_component=size).fit(*tables)
    assert np.count_nonzero(fitted.x_weights_) == np.count_nonzero(fitted.y_weights_) == expected


def test_features_per_component_is_honoured_beyond_the_usual_screen(screened):
    tables = draw_spread_signal(100, (900, 20), 1.0)
    fitted = SparseCCA(1, features_per_component=400).fit(*tables)
    assert np.count_nonzero(fitted.x_weights_) == 400


def test_all_features_and_max_features_are_refused_together():
    with pytest.raises(InputError, match="contradicts"):
        SparseCCA(1, features_per_component="all", max_features=5).fit(planted().x, planted().y)


def test_noise_table_and_unrelated_outcome_stay_out_of_a_dense_component():
    rng = np.random.default_rng(2)
    x, y = draw_spread_signal(100, (200, 200), 0.3)
    tables = {"x": x, "y": y, "noise": rng.standard_normal((100, 200))}
    data = SparseMCCA().dataset(tables, {"outcome": rng.standard_normal(100)}, ())
    model = SparseMCCA(1, features_per_component="all")
    selection = model.analysis(data, tables, assessed=False).fit()
    assert selection.fitted[ALL][1][0].members[:, 0].tolist() == [True, True, False, False]


def test_tables_with_two_samples_in_common_are_fitted():
    x, y, sheet = (
        pd.read_csv(ROOT / f"tests/fixtures/faults_0_2/50_{name}.csv", index_col=0)
        for name in ("x", "y", "sheet")
    )
    fitted = SparseMCCA().fit({"x": x, "y": y}, sheet.subtype)
    assert all(np.isfinite(weights).all() for weights in fitted.weights_.values())
    assert np.isfinite(fitted.predict_proba({"x": x})).all()
