from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import canonical_correlations, planted, standardised

from scca.solvers.branch_and_bound import best_subsets
from scca.solvers.cca import Moments


def enumerate_best(x, y, rank, sizes):
    supports = product(
        *(combinations(range(t.shape[1]), s) for t, s in zip((x, y), sizes, strict=True))
    )
    return max(canonical_correlations(x[:, a], y[:, b])[:rank].sum() for a, b in supports)


@given(
    seed=st.integers(0, 1000),
    strength=st.sampled_from([0.0, 0.3, 0.9]),
    covariance=st.sampled_from(["identity", "ar0.8"]),
    n=st.sampled_from([11, 40]),
    rank=st.integers(1, 2),
    sizes=st.tuples(st.integers(2, 3), st.integers(2, 3)),
)
def test_branch_and_bound_equals_enumeration(seed, strength, covariance, n, rank, sizes):
    drawn = planted(seed, n=n, p=7, m=6, correlations=(strength,) * rank, covariance=covariance)
    x, y = standardised(drawn.x), standardised(drawn.y)
    found = best_subsets(Moments.of(x, y), rank, sizes, tuple(map(np.arange, sizes)), 10**6)
    rows, columns = found.supports
    assert found.certified
    assert (len(rows), len(columns)) == sizes
    assert found.value == pytest.approx(enumerate_best(x, y, rank, sizes), abs=1e-8)
    assert found.value == pytest.approx(
        canonical_correlations(x[:, rows], y[:, columns])[:rank].sum()
    )


def test_a_spent_budget_gives_a_gap_that_holds_the_optimum():
    drawn = planted(n=40, p=8, correlations=(0.2,))
    x, y = standardised(drawn.x), standardised(drawn.y)
    found = best_subsets(Moments.of(x, y), 1, (3, 3), (np.arange(3), np.arange(3)), budget=5)
    assert not found.certified
    assert found.nodes == 5
    assert found.value <= enumerate_best(x, y, 1, (3, 3)) + 1e-9 <= found.value + found.gap
