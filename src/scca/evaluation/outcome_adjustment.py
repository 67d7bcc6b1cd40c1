"""Held-out scores among samples of the same outcome."""

from dataclasses import replace

import numpy as np

from scca.arrays import Matrix, Vector, column_dots, safe_ratio
from scca.arrays.stored import spaced
from scca.data.dataset import Dataset
from scca.data.groups import centre_within
from scca.evaluation.heldout import HeldOut
from scca.evaluation.links import FEWEST_ROWS, Link, given
from scca.evaluation.significance import normal_scores
from scca.lanes.split import Split, lane_name
from scca.solvers.cca import span

# A fold gets one spline term for so many of its rows, up to the square root of their number.
ROWS_PER_SPLINE_TERM, MAX_SPLINE_TERMS = 5, 12
# The best of so many thresholds counts as a step from this z-score on, which chance seldom reaches.
MAX_THRESHOLD_COUNT, MIN_STEP_Z = 200, 3.3


def adjust_for_outcome(
    data: Dataset, split: Split, folds: list[HeldOut], link: Link
) -> list[HeldOut]:
    """Return the two tables of `link` in each fold, with a basis of the outcome as covariates.

    Censored samples are left out. Their true times differ, so two tables that only follow the true
    time still agree among them, under any adjustment for what was observed.
    """
    outcome, adjusted_folds = data.outcome, []
    assert outcome, "data has an outcome"
    is_observed = outcome.events if outcome.kind == "time" else outcome.known
    is_usable = is_observed & data.present[[*link]].all(axis=0)
    rank_scores = np.zeros(len(is_usable))
    if is_usable.any():
        rank_scores[is_usable] = normal_scores(outcome.values[is_usable, None])[:, 0]
    for fold_index, fold in enumerate(folds):
        if is_usable[fold.rows].sum() < FEWEST_ROWS:
            continue
        present = np.tile(is_usable[fold.rows], (len(fold.scores), 1))
        part = replace(fold, present=present).between(link)
        if outcome.classes:
            basis = split.lanes[lane_name(fold_index)].coded_outcome(data, part.rows)
        else:
            basis = _build_outcome_basis(outcome.values[part.rows], rank_scores[part.rows])
        adjusted_folds.append(_add_columns(part, basis))
    if outcome.classes or not adjusted_folds:
        return adjusted_folds
    threshold = _find_step_threshold(adjusted_folds, outcome.values)
    if threshold is None:
        return adjusted_folds
    return [
        _add_columns(f, 1.0 * (outcome.values[f.rows, None] > threshold)) for f in adjusted_folds
    ]


def _add_columns(fold: HeldOut, columns: Matrix) -> HeldOut:
    return given([fold], [centre_within(columns, fold.groups) if fold.within else columns])[0]


def _find_step_threshold(folds: list[HeldOut], values: Vector) -> float | None:
    """Return the outcome at which the scores jump, which no spline follows; None if they do not."""
    observed = np.sort(np.concatenate([values[fold.rows] for fold in folds]))
    thresholds = observed[spaced(len(observed), MAX_THRESHOLD_COUNT)]
    step_parts, score_parts, freedom = [], [], 0
    for fold in folds:
        basis = span(np.column_stack([np.ones(len(fold.rows)), fold.covariates]))
        steps = (values[fold.rows, None] > thresholds).astype(float)
        scores = np.add(*fold.scores)
        step_parts.append(steps - basis @ (basis.T @ steps))
        score_parts.append(scores - basis @ (basis.T @ scores))
        freedom += len(basis) - basis.shape[1]
    steps, scores = np.vstack(step_parts), np.vstack(score_parts)
    lengths = np.outer(column_dots(steps, steps), column_dots(scores, scores)).round(10)
    chi_squares = freedom * safe_ratio((steps.T @ scores) ** 2, lengths).max(axis=1)
    return thresholds[chi_squares.argmax()] if chi_squares.max() > MIN_STEP_Z**2 else None


def _build_outcome_basis(values: Vector, rank_scores: Vector) -> Matrix:
    """Return columns that span the outcome's `values` and a spline of their `rank_scores`.

    The ranks follow any monotonic rescaling of the outcome, and the spline any smooth response.
    """
    row_count = len(values)
    term_count = min(row_count // ROWS_PER_SPLINE_TERM, int(row_count**0.5), MAX_SPLINE_TERMS)
    knots = np.quantile(rank_scores, np.linspace(0, 1, max(term_count, 1) + 3)[1:-1])
    # A natural cubic spline: linear beyond its outer knots, where a polynomial would overfit.
    cubes = (rank_scores[:, None] - knots).clip(0) ** 3
    slopes = safe_ratio(cubes[:, :-1] - cubes[:, -1:], knots[-1] - knots[:-1])
    basis = np.column_stack([values, rank_scores, slopes[:, :-1] - slopes[:, -1:]])
    return safe_ratio(basis - basis.mean(axis=0), basis.std(axis=0))
