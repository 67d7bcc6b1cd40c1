"""The selection rule, on scores whose correlations are set by construction."""

import numpy as np
import pytest

from scca.arrays.prepared import Prepared
from scca.evaluation.choice import select_components
from scca.evaluation.heldout import HeldOut
from scca.lanes.lane import Lane
from scca.methods.base import Candidate, Weights
from scca.methods.finishing import Candidates

FEATURE_COUNT = 300
# The training fold's features are uncorrelated and have variance 1.
LANE = Lane(
    [Prepared.of(np.sqrt(FEATURE_COUNT) * np.eye(FEATURE_COUNT))] * 2, np.arange(FEATURE_COUNT)
)


def build_candidate(supports, is_mixable):
    values = np.zeros((FEATURE_COUNT, len(supports)))
    for column, support in zip(values.T, supports, strict=True):
        column[support] = 1 / np.sqrt(max(len(support), 1))
    return Candidate(len(supports), "", [Weights.nonzero(values)] * 2, is_mixable=is_mixable)


def select(correlations, supports, mixable_count, row_count=20_000):
    """`correlations` and `supports` have a row for each candidate, the mixable ones first."""
    candidates = Candidates.of(
        LANE, [build_candidate(row, k < mixable_count) for k, row in enumerate(supports)]
    )
    r, rows = np.array(correlations)[:, None, :], np.arange(row_count)
    first, noise = np.random.default_rng(0).standard_normal((2, 1, row_count, r.shape[2]))
    scores = [first + 0 * r, r * first + np.sqrt(1 - r**2) * noise]
    fold = HeldOut(scores, rows, np.empty((row_count, 0)), rows, np.empty((0, 0)))
    return select_components(candidates, [(candidates, fold)] if row_count else []).tolist()


@pytest.mark.parametrize(
    ("correlations", "expected"),
    [
        ([0.70, 0.60, 0.73], 0),
        ([0.70, 0.69, 0.71], 1),
        ([0.70, 0.60, 0.80], 2),
        ([0.20, 0.10, 0.30], 2),
    ],
    ids=["default", "shorter costs little", "dense gains much", "dense gains on a weak signal"],
)
def test_select_components_takes_the_shortest_support_that_loses_little(correlations, expected):
    supports = [[range(30)], [range(10)], [range(300)]]
    assert select([[r] for r in correlations], supports, 3) == [expected]


def test_select_components_requires_evidence_for_a_shorter_support():
    supports = [[range(30)], [range(10)]]
    assert select([[0.7], [0.67]], supports, 2) == [0]
    assert select([[0.7], [0.68]], supports, 2) == [1]


def test_select_components_chooses_each_component_separately():
    supports = [[range(30), range(100, 130)], [range(100), range(100, 300)]]
    assert select([[0.8, 0.3], [0.8, 0.6]], supports, 2) == [0, 1]


def test_select_components_skips_a_component_that_repeats_an_earlier_one():
    supports = [[range(30), range(100, 130)], [range(100, 135), range(32)]]
    assert select([[0.8, 0.3], [0.5, 0.8]], supports, 2) == [0, 0]


@pytest.mark.parametrize(("subset", "expected"), [([0.8, 0.7], [1, 1]), ([0.9, 0.3], [0, 0])])
def test_select_components_takes_the_subset_whole_or_not_at_all(subset, expected):
    supports = [[range(30), range(100, 130)], [range(5), range(100, 105)]]
    assert select([[0.8, 0.7], subset], supports, 1) == expected


def test_select_components_takes_the_smallest_candidate_without_a_signal():
    supports = [[range(30)], [range(50)], [range(10)]]
    assert select([[-0.04], [-0.05], [-0.05]], supports, 0, row_count=200) == [2]


def test_select_components_skips_a_candidate_that_lacks_a_component():
    supports = [[range(30), range(100, 130)], [range(5), []]]
    assert select([[0.5, 0.1], [0.9, 0.9]], supports, 0) == [0, 0]


def test_select_components_takes_the_first_complete_candidate_without_validation():
    supports = [[range(5), []], [range(9), range(9, 18)], [range(3), range(3, 6)]]
    assert select([[0, 0]] * 3, supports, 0, row_count=0) == [1, 1]
