"""For each component, how each two blocks agree on held-out samples."""

import numpy as np

from scca.arrays import Matrix, Vector
from scca.evaluation.heldout import HeldOut
from scca.evaluation.links import Link, along, fold_mean, link_p_value, links
from scca.evaluation.outcome_adjustment import adjust_for_outcome
from scca.evaluation.selection import Selection
from scca.evaluation.significance import interval

FIGURES = ("heldout_correlation", "interval_low", "interval_high", "p_value")
BEYOND_OUTCOME = ("correlation_beyond_outcome", "p_value_beyond_outcome")


def link_interval(
    selection: Selection, link: Link, correlations: Vector, p_values: Vector
) -> Matrix:
    """A row (low, high) for each component."""
    aligned = selection.alignment
    if not (folds := along(aligned.folds, link)):
        return np.full((selection.rank, 2), np.nan)
    if len(selection.members) > 2:  # A component may have passed on its other links alone.
        p_values = np.maximum(p_values, selection.link_p_values[link])
    return interval(correlations, p_values, folds, aligned.agreement)


def agreement(selection: Selection) -> dict[str, Matrix]:
    """Each of the figures, of shape (links, components); none for two tables alone.

    A link is NaN where either block has no features, and no more significant than its component.
    """
    data, rank = selection.data, selection.rank
    if data.is_pair or not selection.assessable:
        return {}
    names = FIGURES + BEYOND_OUTCOME * (data.outcome is not None and len(data.tables) > 1)
    every, folds = links(range(len(data.block_names))), selection.alignment.folds
    found = np.full((len(FIGURES + BEYOND_OUTCOME), len(every), rank), np.nan)
    for place, link in enumerate(every):
        p_values = selection.p_values
        if len(every) > 1:
            p_values = np.maximum(p_values, selection.link_p_values[link])
        correlations = fold_mean(folds, link, HeldOut.correlations)
        own = [correlations, *link_interval(selection, link, correlations, p_values).T, p_values]
        if data.outcome and link[1] < len(data.tables):
            own += _beyond_outcome(selection, link, p_values)
        found[: len(own), place] = np.where(selection.members[[*link]].all(axis=0), own, np.nan)
    return dict(zip(names, found, strict=False))


def _beyond_outcome(selection: Selection, link: Link, p_values: Vector) -> list[Vector]:
    """Two tables' correlation and its test among samples of the same outcome."""
    folds = adjust_for_outcome(selection.data, selection.split, selection.alignment.folds, link)
    if not folds:
        return [np.full(selection.rank, np.nan)] * 2
    tests = [
        link_p_value([fold.only([k]) for fold in folds], (0, 1)) for k in range(selection.rank)
    ]
    return [fold_mean(folds, (0, 1), HeldOut.correlations), np.maximum(tests, p_values)]
