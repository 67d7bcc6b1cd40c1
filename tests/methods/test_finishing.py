from itertools import combinations

import numpy as np
from support import canonical_correlations, noise, planted, prepared, standardised

from scca.lanes.lane import Lane
from scca.methods.base import Candidate
from scca.methods.finishing import finish

DRAWN = planted(n=300, p=7)
TABLES = [standardised(DRAWN.x), standardised(DRAWN.y)]
LANE = Lane(prepared(*TABLES), np.arange(300))


def test_any_weights_become_the_canonical_pairs_of_their_scores():
    weights = noise(0, 7, 2)
    found = finish(LANE, [Candidate.leading(2, "any", weights)], [None, None])[2][0]
    expected = np.diag(canonical_correlations(*map(np.matmul, TABLES, weights)))
    covariance = np.cov(np.hstack(found.scores(LANE.tables)).T, ddof=0)
    np.testing.assert_allclose(
        covariance, np.block([[np.eye(2), expected], [expected, np.eye(2)]]), atol=1e-9
    )


def test_a_cap_keeps_the_features_that_enumeration_finds():
    (x, y), dense = TABLES, Candidate.leading(2, "dense", noise(0, 7, 2))
    found = finish(LANE, [dense], [3, None])[2][0]
    best = max(
        combinations(range(7), 3), key=lambda s: canonical_correlations(x[:, s], y)[:2].sum()
    )
    assert [list(w.features) for w in found.weights] == [list(best), list(range(7))]


def test_a_pair_that_does_not_exist_is_counted_out():
    twice = [np.tile(weights[:, :1], 2) for weights in noise(0, 7, 2)]
    candidates = [Candidate.leading(2, "twice", twice), Candidate.leading(2, "any", noise(1, 7, 2))]
    assert np.count_nonzero(
        finish(LANE, candidates, [None, None])[2].mean_sizes, axis=1
    ).tolist() == [1, 2]
