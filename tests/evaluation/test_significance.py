import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import named, noise, planted

from scca import SparseCCA, evaluate
from scca.evaluation.heldout import HeldOut
from scca.evaluation.permutation import permutation_p_value
from scca.evaluation.significance import interval, p_value, spearman


def fold(x, y, covariates=None, groups=None, training=None):
    rows = np.arange(len(x))
    covariates = np.empty((len(x), 0)) if covariates is None else covariates
    training = covariates[:0] if training is None else training
    return HeldOut([x, y], rows, covariates, rows if groups is None else groups, training)


def test_one_fold_is_fishers_test_of_normal_scores():
    x, y = noise(0, 30, 1)
    y += x
    r = stats.pearsonr(*(stats.norm.ppf(stats.rankdata(table) / 31) for table in (x, y))).statistic
    assert p_value([fold(x, y)]) == pytest.approx(stats.norm.sf(np.arctanh(r) * 27**0.5))
    assert spearman(fold(x, y)) == pytest.approx([stats.spearmanr(x, y).statistic])


def test_one_folds_interval_is_scipys():
    x, y = noise(0, 30, 1)
    expected = stats.pearsonr(x[:, 0], (x + y)[:, 0])
    found = interval(fold(x, x + y).correlations(), np.array([0.001]), [fold(x, x + y)])
    assert found[0] == pytest.approx(tuple(expected.confidence_interval()))


def test_the_interval_reaches_zero_just_if_the_test_fails():
    found = interval(np.array([0.9, 0.1]), np.array([0.2, 0.01]), [fold(*noise(0, 30, 2))])
    assert list(found[:, 0]) == [0, 0]


def test_one_shared_spike_among_ties_is_no_finding():
    spike = np.eye(20)[:, :1]
    assert p_value([fold(spike, spike)]) >= 1 / 20


def test_adjusted_prediction_errors_are_uncorrelated():
    """Each column stands for one row's noise, so the products are the residuals' covariance."""
    covariates = noise(0, 20, 3)[0]
    design = np.column_stack([np.ones(20), covariates])
    errors = np.hstack([np.eye(8), -design[:8] @ np.linalg.pinv(design[8:])])
    rows = fold(errors, errors, covariates[:8], training=covariates[8:]).strata()["rows"]
    np.testing.assert_allclose(rows.scores[0] @ rows.scores[0].T, np.eye(8) - 1 / 8, atol=1e-8)
    assert rows.freedom == 7


def test_the_permutation_test_is_uniform_under_a_confounder_and_never_zero():
    def draw(seed):
        (x, y), site = noise(seed, 20, 10), np.arange(20)[:, None] % 2
        return permutation_p_value(
            [t @ t.T for t in (x + 3 * site, y + 3 * site)], np.hstack([site, 1 - site])
        )

    assert stats.kstest([draw(seed) for seed in range(60)], "uniform").pvalue > 0.01
    x = noise(0, 20, 10)[0]
    assert permutation_p_value([x @ x.T] * 2, np.ones((20, 1))) == 1 / 5000


def gaussian(rng):
    return fold(*rng.standard_normal((2, 20, 1)))


def overlapping_second_pair(rng):
    x, y = rng.standard_normal((20, 1)) * [1.5, 1] + rng.standard_normal((2, 20, 2))
    return fold(x, y)


def shared_covariate(rng):
    covariate = rng.standard_normal((20, 1))
    return fold(*(0.5 * covariate + rng.standard_normal((2, 20, 1))), covariates=covariate)


def subjects(rng):
    groups = np.arange(24) // 4
    return fold(
        *(2 * rng.standard_normal((2, 6, 1))[:, groups] + rng.standard_normal((2, 24, 1))),
        groups=groups,
    )


@pytest.mark.parametrize("draw", [gaussian, overlapping_second_pair, shared_covariate, subjects])
@pytest.mark.slow
def test_the_level_holds(draw):
    rng = np.random.default_rng(0)
    assert np.mean([p_value([draw(rng) for _ in range(3)]) <= 0.05 for _ in range(600)]) <= 0.065


@pytest.mark.parametrize("rank", [0, 1, 2, 3])
@pytest.mark.slow
def test_rank_auto_finds_the_true_rank(rank):
    drawn = planted(n=200, sparsity=5, correlations=(0.9, 0.85, 0.8)[:rank] or (0.0,))
    fitted = SparseCCA().fit(drawn.x, drawn.y)
    assert fitted.n_components_ == rank
    assert fitted.transform(drawn.x).shape == (200, rank)


def test_no_association_still_gives_the_first_pairs_figures():
    result = evaluate(SparseCCA(), *noise(0, 60, 10))
    assert (result.n_components, result.finding) == (0, "no association")
    assert result.p_value[0] > 0.05
    assert result.heldout_interval[0, 0] <= 0 < result.heldout_interval[0, 1]


def test_too_few_samples_are_not_called_no_association():
    drawn = planted(n=12)
    result = evaluate(SparseCCA(), drawn.x, drawn.y)
    assert result.finding == "too few samples"
    assert np.isnan(result.p_value[0])


def test_features_and_associations_equal_direct_computation():
    drawn = planted(n=300, p=30)
    x, y = named(drawn)
    batch = np.where(drawn.x @ drawn.truth.x_weights[:, 0] > 0, "a", "b")
    sheet = pd.DataFrame({"batch": batch, "age": noise(0, 300, 1)[0][:, 0]}, x.index)
    result = evaluate(SparseCCA(2), x, y, samples=sheet)
    features, scores = result.x_features, result.scores
    np.testing.assert_allclose(features.loading_2, x.corrwith(scores.x_2))
    np.testing.assert_allclose(features.cross_loading_1, x.corrwith(scores.y_1))
    assert result.pairs.x_variance_share[1] == pytest.approx((x.corrwith(scores.x_1) ** 2).mean())
    true = drawn.truth.x_weights.any(axis=1)
    assert (
        features.selection_frequency[true].min()
        > 0.9
        > 0.3
        > features.selection_frequency[~true].max()
    )
    r_squared = np.corrcoef(batch == "a", scores.x_1)[0, 1] ** 2
    assert result.associations.x_1["batch"] == pytest.approx(1 - (1 - r_squared) * 299 / 298)
    assert result.associations.x_1["age"] < 0.05


def test_a_sample_that_dominates_a_score_is_named():
    drawn = planted(p=200, correlations=(0.9,))
    x, y = named(drawn)
    x.loc["s7"] += 8 * drawn.truth.x_weights[:, 0]
    y.loc["s7"] += 8 * drawn.truth.y_weights[:, 0]
    notes = evaluate(SparseCCA(1), x, y, baseline=False).notes
    assert any("variance" in note.text and note.names == ["s7"] for note in notes)
