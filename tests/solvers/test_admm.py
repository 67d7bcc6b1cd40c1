import cvxpy as cp
import numpy as np
import pytest
from support import planted, standardised

from scca.solvers.admm import convex_programme
from scca.solvers.cca import Moments


def small_problem(n, p, m, seed):
    drawn = planted(seed, n=n, p=p, m=m, covariance="ar0.3")
    return Moments.of(standardised(drawn.x), standardised(drawn.y))


def root(gram):
    values, vectors = np.linalg.eigh(gram)
    return vectors * np.sqrt(values.clip(0)) @ vectors.T


@pytest.mark.parametrize(("n", "p", "m", "rank"), [(60, 8, 6, 1), (60, 8, 9, 2), (9, 12, 11, 2)])
@pytest.mark.parametrize("seed", [0, 1])
def test_objective_matches_cvxpy(n, p, m, rank, seed):
    moments, penalty = small_problem(n, p, m, seed), 0.55 * np.sqrt(np.log(p) / n)
    f = cp.Variable((p, m))
    whitened = root(moments.xx) @ f @ root(moments.yy)
    objective = cp.sum(cp.multiply(moments.xy, f)) - penalty * cp.sum(cp.abs(f))
    bounds = [cp.normNuc(whitened) <= rank, cp.sigma_max(whitened) <= 1]
    best = cp.Problem(cp.Maximize(objective), bounds).solve(cp.CLARABEL)

    f.value, converged = convex_programme(moments, rank, penalty)
    assert converged
    assert objective.value == pytest.approx(best, abs=1e-4)
    assert max(bound.violation() for bound in bounds) < 1e-3


def test_says_when_it_stopped_early():
    _, converged = convex_programme(small_problem(60, 8, 6, 0), 1, 0.1, max_iterations=2)
    assert not converged
