import numpy as np
import pandas as pd
import pytest
from support import ROOT

import scca
from scca.data.metadata import Metadata
from scca.model.replication import FIGURES, replicate
from scca.model.scoring import Scores

CASES = ROOT / "tests/fixtures/faults_0_2"


def draw_scores(loadings, seed=0, row_count=200):
    """Return two tables' scores: shared factors times `loadings` (factors, pairs), plus noise."""
    rng, loadings = np.random.default_rng(seed), np.array(loadings, float)
    shared = rng.standard_normal((row_count, len(loadings))) @ loadings
    return [shared + rng.standard_normal(shared.shape) for _ in "xy"]


def compute_figures(x_scores, y_scores):
    row_count = len(x_scores)
    scored = [Scores(values, np.empty((row_count, 0)), []) for values in (x_scores, y_scores)]
    tables = list(np.random.default_rng(0).standard_normal((2, row_count, 30)))
    sample_ids, is_recognised = list(map(str, range(row_count))), np.zeros(row_count, bool)
    return pd.DataFrame(replicate(scored, tables, sample_ids, is_recognised, Metadata(), False)[0])


def test_apply_replicates_the_module_that_remains_in_a_new_cohort(tmp_path):
    x, y = (pd.read_csv(CASES / f"63_{name}.csv", index_col=0) for name in "xy")
    scca.SparseCCA(2).fit(x, y).save(tmp_path / "model.h5")
    pairs = scca.apply(tmp_path / "model.h5", CASES / "63_new_x.csv", CASES / "63_new_y.csv").pairs
    destroyed, remaining = pairs.sort_values("correlation").itertuples()
    assert destroyed.p_value > 0.05 and destroyed.interval_low < 0
    assert remaining.p_value < 1e-6 and remaining.interval_low > 0.6


@pytest.mark.parametrize("first_loading", [0, 0.3, 0.5, 2])
@pytest.mark.parametrize("first_sign", [1, -1])
def test_strong_pair_replicates_whatever_the_earlier_pair_does(first_loading, first_sign):
    x, y = draw_scores([[first_loading, 0], [0, 2]])
    second = compute_figures(x, y * [first_sign, 1]).iloc[1]
    correlation = np.corrcoef(x[:, 1], y[:, 1])[0, 1]
    assert second.p_value < 1e-8
    assert second.correlation == pytest.approx(correlation)
    fisher_low = np.tanh(np.arctanh(correlation) - 1.96 / np.sqrt(len(x) - 3))
    assert second.interval_low == pytest.approx(fisher_low, abs=1e-3)


@pytest.mark.parametrize("loadings", [[[2, 2]], [[1, 2]], [[2, 0, 1], [0, 2, 1]], [[0, 2, 2]]])
def test_pair_that_repeats_earlier_ones_does_not_replicate(loadings):
    last = pd.DataFrame([compute_figures(*draw_scores(loadings, k)).iloc[-1] for k in range(10)])
    assert (last.correlation > 0.5).all()
    assert (last.p_value <= 0.05).sum() <= 2
    assert ((last.p_value <= 0.05) == (last.interval_low > 0)).all()


def test_exact_copy_of_a_pair_does_not_replicate():
    x, y = (np.tile(scores, 2) for scores in draw_scores([[2]]))
    assert list(compute_figures(x, y).p_value <= 0.05) == [True, False]


@pytest.mark.parametrize("fill_value", [np.nan, 0, 3.7])
def test_pair_without_scores_has_no_figures_and_changes_no_others(fill_value):
    x, y = draw_scores(np.diag([2, 1, 0.4]))
    x[:3] = np.nan
    expected = compute_figures(x[:, 1:], y[:, 1:])
    x[3:, 0] = fill_value
    actual = compute_figures(x, y)
    assert actual.iloc[0].isna().all()
    np.testing.assert_allclose(actual[1:], expected, equal_nan=False)
    assert compute_figures(x[:, :1], y[:, :1])[list(FIGURES)].isna().all(axis=None)
