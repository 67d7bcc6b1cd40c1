"""The three stages of `auto`."""

from functools import cache, partial

from scca.lanes.lane import Lane
from scca.methods.auto import constants, dense
from scca.methods.auto.drivers import separate_ridge_candidate, separate_subset
from scca.methods.auto.features import estimate_rough_precision
from scca.methods.auto.fixed_size import fit_fixed_sizes
from scca.methods.auto.objective import Objective
from scca.methods.auto.subset import fit_subsets
from scca.methods.base import ALL_ROWS, Candidate, Method, Precisions
from scca.precision.choice import estimate_precision, require_estimable
from scca.settings.analysis import FitSettings


def estimate_precisions(lane: Lane, settings: FitSettings) -> Precisions:
    """Return a rough precision matrix for each table, unless `settings` names a class."""
    estimates = lane.known or [
        estimate_rough_precision(table, lane.n)
        if settings.precision == "auto"
        else estimate_precision(table, settings.precision, lane.groups, settings.seed)
        for table in lane.tables
    ]
    return {ALL_ROWS: list(estimates)}


def fit_starts(
    lane: Lane, settings: FitSettings, ranks: range, precisions: Precisions
) -> list[Candidate]:
    """Return the subset of each of the `ranks`."""
    return fit_subsets(build_objective(lane, settings), precisions[ALL_ROWS], ranks)


def fit_candidates(
    lane: Lane, settings: FitSettings, ranks: range, precisions: Precisions, starts: list[Candidate]
) -> list[Candidate]:
    """Return the candidates of each rank that the limits in `settings` allow, the default first."""
    objective, requested_size = build_objective(lane, settings), settings.features_per_component
    priors = dense.compute_priors(objective)
    dense_components = dense.fit_dense_components(objective, priors, max(ranks))
    if requested_size == "all":
        return [objective.build_candidate(r, dense.LABEL, dense_components, True) for r in ranks]
    dense_scores = list(map(objective.compute_scores, dense_components))
    fit_sizes, candidates = cache(partial(fit_fixed_sizes, objective, priors, dense_scores)), []
    for rank in ranks:
        # The components share `max_features` equally, so that any mixture of sizes respects it.
        limits = tuple(
            min(count, requested_size or count, cap // rank if cap and cap < count else count)
            for count, cap in zip(lane.searched, settings.caps, strict=True)
        )
        offered = [requested_size] if requested_size else constants.SUPPORT_SIZES
        sizes = tuple(dict.fromkeys(min(size, max(limits)) for size in offered))
        fitted = fit_sizes(rank if any(settings.caps) else max(ranks), sizes, limits)
        by_label = dict(zip((f"{size} features" for size in sizes), fitted, strict=True))
        if list(limits) == lane.searched:
            by_label[dense.LABEL] = dense_components
        for label, components in by_label.items():
            candidate = objective.build_candidate(rank, label, components, is_mixable=True)
            candidates.append(separate_ridge_candidate(objective, candidate))
        candidates += [separate_subset(objective, start) for start in starts if start.rank == rank]
    return candidates


def fit_dense_candidate(lane: Lane, settings: FitSettings, rank: int) -> Candidate:
    """Return the candidate with all features alone, as the baseline of any method."""
    objective = build_objective(lane, settings)
    components = dense.fit_dense_components(objective, dense.compute_priors(objective), rank)
    return objective.build_candidate(rank, dense.LABEL, components, is_mixable=True)


def build_objective(lane: Lane, settings: FitSettings) -> Objective:
    """Return the objective of `lane`. Without an outcome its weight is 0."""
    weight = 0.0 if lane.outcome is None else get_outcome_weight(settings)
    return Objective.from_lane(lane.condensed, weight)


def get_outcome_weight(settings: FitSettings) -> float:
    """Return the outcome's weight in the objective. With one table, nothing competes with it."""
    if len(settings.tables) == 1:
        return 1.0
    weight = settings.outcome_weight
    return constants.DEFAULT_OUTCOME_WEIGHT if weight == "auto" else weight


METHOD = Method(fit_candidates, fit_starts, estimate_precisions, require_estimable)
