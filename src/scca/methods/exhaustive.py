"""The minimax estimator for two tables: the best supports of a given size, by exact search."""

from collections.abc import Sequence
from math import comb, prod

import numpy as np

from scca.arrays import Indices
from scca.lanes.lane import Lane
from scca.messages.errors import InputError
from scca.methods.auto.local_search import LocalSearch
from scca.methods.base import Candidate, Method, Precisions, Weights
from scca.settings.analysis import FitSettings
from scca.solvers.branch_and_bound import Search, best_subsets
from scca.solvers.cca import Moments, cca

MAX_FEATURES = 500


def check(n: int, widths: Sequence[int], settings: FitSettings) -> None:
    """With p + m ≥ n every bound is 1, so the search cannot beat enumeration."""
    p, m = widths
    if p + m > MAX_FEATURES or (
        p + m >= n and prod(map(comb, widths, _sizes(widths, settings))) > settings.node_budget
    ):
        raise InputError(
            f"Exhaustive search is hopeless with {p:,} + {m:,} features on {n:,} samples: it needs "
            f"fewer features than samples, and at most {MAX_FEATURES}. Use auto or colar."
        )


def refine(
    lane: Lane, settings: FitSettings, ranks: range, precisions: Precisions, starts: list[Candidate]
) -> list[Candidate]:
    """One candidate of each rank, with a note of whether it is certified."""
    moments = lane.condensed.moments([np.arange(width) for width in lane.widths])
    candidates = []
    for rank in ranks:
        found = search(moments, lane.n, rank, _sizes(lane.widths, settings), settings.node_budget)
        pairs = cca(moments.block(*found.supports), rank)
        note = "The search certified these features as optimal."
        if not found.certified:
            note = (
                "The search spent its node budget, so these features are not certified: the sum "
                f"of the correlations could be up to {found.gap:.3g} higher."
            )
        weights = list(map(Weights, found.supports, pairs.weights))
        candidates.append(Candidate(rank, "exhaustive", weights, found.certified, note=note))
    return candidates


def search(moments: Moments, n: int, rank: int, sizes: Sequence[int], budget: int) -> Search:
    """Branch and bound, from the supports that a stepwise search finds."""
    stepwise = LocalSearch(moments, n, rank, penalties=(0.0, 0.0), max_sizes=sizes)
    nothing: Indices = np.arange(0)
    incumbent = stepwise.find_best(stepwise.grow_seeds((nothing, nothing)))
    return best_subsets(moments, rank, sizes, incumbent.supports, budget)


def _sizes(widths: Sequence[int], settings: FitSettings) -> list[int]:
    return [min(cap or width, width) for cap, width in zip(settings.caps, widths, strict=True)]


METHOD = Method(refine, check=check, tuned=False)
