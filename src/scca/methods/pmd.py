"""The penalised matrix decomposition of two tables, which takes their covariances to be I."""

import numpy as np

from scca.lanes.lane import Lane
from scca.methods.base import Candidate, Method, Precisions
from scca.settings.analysis import FitSettings
from scca.solvers.pmd import penalised_decompositions

# An ℓ₁ bound of √p to this power: 0 keeps one feature, and 1 keeps all.
POWERS = np.array([0.15, 0.25, 0.35, 0.5, 0.65, 0.8, 0.9])
# So that a refit under `max_features` ignores the covariances too.
RIDGE = 100.0


def refine(
    lane: Lane, settings: FitSettings, ranks: range, precisions: Precisions, starts: list[Candidate]
) -> list[Candidate]:
    """One candidate for each bound."""
    bounds = np.sqrt(lane.widths) ** POWERS[:, None]
    path = penalised_decompositions(lane.condensed.tables, max(ranks), bounds)
    return [
        Candidate.leading(
            rank, f"bound √p^{power:g}", found.weights, converged=found.converged, ridge=RIDGE
        )
        for rank in ranks
        for power, found in zip(POWERS, path, strict=True)
    ]


METHOD = Method(refine)
