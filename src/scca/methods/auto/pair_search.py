"""Initial supports: screen two blocks, and search for their subsets with the best extended BIC."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import chdtri

from scca.arrays import Supports, largest, union
from scca.lanes.lane import Lane
from scca.methods.auto import constants
from scca.methods.auto.features import ScreeningViews, find_strongest_correlations
from scca.methods.auto.local_search import LocalSearch, PairSubset
from scca.solvers.cca import Pairs
from scca.solvers.screen import strongest_partners


def search_pair(lane: Lane, views: Sequence[ScreeningViews]) -> Iterator[PairSubset]:
    """Yield the best subset of the two tables of `lane` for rank 1, 2, …"""
    # The search is asymmetric, so the data, and not the tables' order, decide which comes first.
    first_key, second_key = (
        (table.shape[1], np.mean(table.times(np.ones(table.shape[1])) ** 2))
        for table in lane.tables
    )
    if first_key < second_key:
        for subset in search_pair(Lane(lane.tables[::-1], lane.groups), views[::-1]):
            pairs = Pairs(subset.pairs.y, subset.pairs.x, subset.pairs.correlations)
            yield PairSubset(subset.supports[::-1], pairs, subset.score)
    screens = (
        find_strongest_correlations(*lane.tables),
        strongest_partners(*(table_views.adjusted for table_views in views)),
    )
    working_set = [
        union(
            largest(plain.astype(np.float32), constants.PLAIN_SCREEN_SIZE),
            largest(adjusted, constants.ADJUSTED_SCREEN_SIZE),
        )
        for plain, adjusted in zip(*screens, strict=True)
    ]
    moments = lane.moments(working_set)
    known: Supports = [np.arange(0), np.arange(0)]
    for rank in itertools.count(1):
        penalties = [compute_feature_penalty(rank, width) for width in lane.searched]
        search = LocalSearch(moments, lane.n, rank, penalties, [get_max_size(lane.n, rank)] * 2)
        starts = search.grow_seeds(known)
        for size, screen in itertools.product(constants.START_SIZES, screens):
            count = min(size * rank, *search.max_sizes)
            starts.append(
                [
                    union(support, largest(strengths[features].astype(np.float32), count))
                    for support, strengths, features in zip(known, screen, working_set, strict=True)
                ]
            )
        subset = search.find_best(starts)
        known = subset.supports
        yield replace(subset, supports=list(map(np.take, working_set, known)))


def take_while_improving(subsets: Iterator[PairSubset], max_rank: int) -> list[PairSubset]:
    """Return the `subsets` up to the first whose score does not rise, that one included."""
    taken, previous_score = [], 0.0
    for subset in itertools.islice(subsets, max_rank):
        taken.append(subset)
        if subset.score <= previous_score:
            break
        previous_score = subset.score
    return taken


def compute_feature_penalty(degrees_of_freedom: int, test_count: int) -> float:
    """Return what one of `test_count` features must add to twice the log-likelihood."""
    return float(chdtri(degrees_of_freedom, constants.FALSE_FEATURE_COUNT / test_count))


def get_max_size(sample_count: int, rank: int) -> int:
    """Return the size of the largest subset, which has at least one feature for each component."""
    limit = min(sample_count // constants.MIN_SAMPLES_PER_FEATURE, constants.MAX_SUBSET_SIZE)
    return max(limit, rank)
