"""The held-out scores and the baseline, against loops written out in full."""

import numpy as np
import pytest
from scipy.linalg import eigh
from support import planted

from scca import SparseCCA, evaluate

# Under a large ridge, contrasts between correlated features are lost.
DRAWN = planted(n=90, p=10, covariance="ar0.9", weights="contrast", sparsity=4, correlations=(0.9,))


def ridge_scores(training, ridge):
    """All rows' scores on the first pair, from the generalised eigenproblem."""
    both = np.hstack([DRAWN.x, DRAWN.y])
    both = (both - both[training].mean(axis=0)) / both[training].std(axis=0)
    covariance, own = np.cov(both[training].T, ddof=0), np.kron(np.eye(2), np.ones((10, 10)))
    weights = eigh(covariance * (1 - own), covariance * own + ridge * np.eye(20))[1][:, -1]
    scores = np.column_stack([both[:, :10] @ weights[:10], both[:, 10:] @ weights[10:]])
    return scores / scores[training].std(axis=0)


def mean_correlation(folds, ridge):
    held_out = [ridge_scores(folds != fold, ridge)[folds == fold] for fold in set(folds)]
    return np.mean([np.corrcoef(scores.T)[0, 1] for scores in held_out])


def test_held_out_scores_are_those_of_a_fit_without_their_fold():
    result = evaluate(SparseCCA(1, method="classical", ridge=0.2), DRAWN.x, DRAWN.y)
    folds, scores = result.heldout_scores.fold.to_numpy(), result.heldout_scores[["x_1", "y_1"]]
    for fold in set(folds):
        expected, found = ridge_scores(folds != fold, 0.2)[folds == fold], scores[folds == fold]
        np.testing.assert_allclose(found, expected * np.sign(np.vdot(expected, found)), atol=1e-8)
    assert result.heldout_correlation[0] == pytest.approx(mean_correlation(folds, 0.2))


@pytest.mark.parametrize("method", ["auto", "classical", "pmd"])
def test_the_baseline_is_ridge_cca_with_a_ridge_for_each_feature(method):
    result = evaluate(SparseCCA(1, method=method), DRAWN.x, DRAWN.y)
    correlations = []
    for fold in set(result.folds):
        training = result.folds != fold
        cross = np.abs(np.corrcoef(DRAWN.x[training].T, DRAWN.y[training].T)[:10, 10:])
        ridges = 0.3 * np.sqrt(10 / training.sum()) / np.append(cross.max(1), cross.max(0)) ** 2
        correlations.append(np.corrcoef(ridge_scores(training, ridges)[~training].T)[0, 1])
    assert result.baseline_correlation[0] == pytest.approx(np.mean(correlations))
