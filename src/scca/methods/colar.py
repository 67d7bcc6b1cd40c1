"""CoLaR, for two tables: a convex programme, then a group lasso."""

from collections.abc import Sequence
from math import prod

import numpy as np

from scca.arrays import Matrix, largest
from scca.arrays.prepared import Prepared
from scca.data.groups import partition
from scca.lanes.lane import Lane
from scca.messages.errors import InputError
from scca.methods.base import Candidate, Method, Precisions, Weights
from scca.settings.analysis import FitSettings
from scca.solvers.admm import convex_programme
from scca.solvers.cca import Moments, leading_singular, normalised, whitener
from scca.solvers.elastic_net import group_lasso
from scca.solvers.screen import strongest_partners, unit_columns

PENALTY = 0.55
# The b of ρᵤ = b √((r + log p)/n), falling so that each solution starts the next.
LASSO_LEVELS = (3.0, 2.0, 1.4, 1.0, 0.7, 0.5, 0.3)
WHOLE_ENTRIES = 6400
BLOCK = 80
MAX_WHOLE_FEATURES = 2000
STEPS = ("programme", "lasso", "normalisation")


def check(n: int, widths: Sequence[int], settings: FitSettings) -> None:
    """The whole programme holds a dozen p×m matrices and multiplies them in every step."""
    if settings.thirds and max(widths) > MAX_WHOLE_FEATURES:
        raise InputError(
            f"The whole convex programme takes at most {MAX_WHOLE_FEATURES:,} features a table. "
            'Leave "thirds" off to solve it on a screened block.'
        )


def initialize(
    lane: Lane, settings: FitSettings, ranks: range, precisions: Precisions
) -> list[Candidate]:
    """Stage I: the leading singular vectors of the convex programme's solution."""
    part = _rows_of("programme", lane, settings)
    features = [np.arange(width) for width in lane.widths]
    note = "The convex programme was solved whole."
    if not settings.thirds and prod(lane.widths) > WHOLE_ENTRIES:
        strengths = strongest_partners(*map(unit_columns, part.tables))
        features = [np.sort(largest(strength, BLOCK)) for strength in strengths]
        note = (
            "The convex programme was solved on a screened block of "
            f"{' × '.join(str(len(f)) for f in features)} features, which approximates the whole."
        )
    moments, starts = part.moments(features), []
    for rank in ranks:
        found, converged = _relax(
            moments, rank, PENALTY * np.sqrt(np.log(max(lane.widths)) / part.n)
        )
        weights = list(map(Weights.nonzero, found, features))
        starts.append(Candidate(rank, "convex", weights, converged, note=note))
    return starts


def refine(
    lane: Lane, settings: FitSettings, ranks: range, precisions: Precisions, starts: list[Candidate]
) -> list[Candidate]:
    """Stage II: regress each table's start scores on the other table, by the group lasso."""
    part, last = _rows_of("lasso", lane, settings), _rows_of("normalisation", lane, settings)
    candidates = []
    for start in starts:
        targets = reversed(start.scores(part.tables))
        paths = [
            _lasso_path(table, others, part.n, normalising)
            for table, others, normalising in zip(part.tables, targets, last.tables, strict=True)
        ]
        for level, *solutions in zip(LASSO_LEVELS, *paths, strict=True):
            weights = [found for found, _ in solutions]
            converged = start.converged and all(done for _, done in solutions)
            label = f"b = {level:g}"
            candidates.append(Candidate(start.rank, label, weights, converged, note=start.note))
    return candidates


def _rows_of(step: str, lane: Lane, settings: FitSettings) -> Lane:
    """The rows of one step: its own third in the form that the theory covers, else all."""
    if not settings.thirds:
        return lane.condensed
    return lane.part(
        partition(lane.groups, len(STEPS), settings.seed) == STEPS.index(step)
    ).condensed


def _relax(moments: Moments, rank: int, penalty: float) -> tuple[list[Matrix], bool]:
    """Halve the penalty, a few times, while it leaves fewer pairs than were asked for."""
    for halvings in range(4):
        matrix, converged = convex_programme(moments, rank, penalty / 2**halvings)
        left, values, right = leading_singular(matrix, rank)
        if len(values) == rank:
            break
    left[~matrix.any(axis=1)] = right[~matrix.any(axis=0)] = 0
    return list(map(normalised, (left, right), moments.grams)), converged


def _lasso_path(
    table: Prepared, targets: Matrix, n: int, normalising: Prepared
) -> list[tuple[Weights, bool]]:
    p, rank = table.shape[1], targets.shape[1]
    path, coefficients = [], None
    for level in LASSO_LEVELS:
        # The published objective is twice the solver's, so its penalty is halved.
        penalty = level * np.sqrt((rank + np.log(p)) / n) / 2
        solution = group_lasso(table, targets, penalty, coefficients)
        coefficients = solution.coefficients
        found = Weights.nonzero(coefficients)
        scores = found.scores(normalising)
        values = found.values @ whitener(scores.T @ scores / len(scores))
        path.append((Weights(found.features, values), solution.converged))
    return path


METHOD = Method(refine, initialize, check=check)
