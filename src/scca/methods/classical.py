"""Classical CCA of two tables, with an optional ridge."""

from collections.abc import Sequence

from scca.lanes.lane import Lane
from scca.machine.limits import require_memory
from scca.messages.errors import InputError
from scca.methods.base import Candidate, Method, Precisions
from scca.settings.analysis import FitSettings
from scca.solvers.ridge import ridge_cca


def check(n: int, widths: Sequence[int], settings: FitSettings) -> None:
    """Without a ridge, p + m ≥ n gives correlations of 1 whatever the data."""
    p, m = widths
    if not settings.ridge and p + m >= n:
        raise InputError(
            f"Classical CCA is meaningless with {p:,} + {m:,} features on {n:,} samples. "
            'Set "ridge", or use auto, colar, capit or pmd.'
        )
    require_memory(40 * min(n, max(widths)) ** 2, "Classical CCA", "Use auto.")


def refine(
    lane: Lane, settings: FitSettings, ranks: range, precisions: Precisions, starts: list[Candidate]
) -> list[Candidate]:
    """One candidate of each rank, or none on a lane with too few rows."""
    if not settings.ridge and sum(lane.widths) >= lane.n:
        return []
    (pairs,) = ridge_cca(lane.condensed.tables, max(ranks), [settings.ridge])
    return [Candidate.leading(rank, "dense", pairs.weights, ridge=settings.ridge) for rank in ranks]


METHOD = Method(refine, check=check, tuned=False)
