"""How good predictions are, with intervals from each sample's influence on the figure."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from scca.arrays import Indices, Mask, Matrix, Vector, ranks, safe_ratio
from scca.data.groups import centre_within, renumbered
from scca.data.outcome import Outcome
from scca.evaluation.significance import LEVEL

MEASURES = {"classes": ("balanced_error", "auc"), "number": ("r_squared",), "time": ("c_index",)}
# A figure, and what each sample adds to its error.
Estimate = tuple[float, Vector]


def measures(predictions: Matrix, outcome: Outcome, groups: Indices, overlap: int = 1) -> Matrix:
    """A row (value, low, high) for each of the outcome's `MEASURES`; NaN if there is none.

    Samples without a prediction or an outcome are passed over. `overlap` multiplies the variance,
    for folds that share their training rows.
    """
    rows = np.flatnonzero(outcome.known & ~np.isnan(predictions).any(axis=1))
    names, outcome, member = MEASURES[outcome.kind], outcome.take(rows), renumbered(groups[rows])
    found = np.full((len(names), 3), np.nan)
    if len(np.unique(outcome.values)) < 2:
        return found
    for k, name in enumerate(names):
        value, influence = _ESTIMATORS[name](predictions[rows], outcome)
        sums = np.bincount(member, influence)
        # No error at all has no spread, and the rule of three then bounds it.
        half = max(ndtri(1 - LEVEL / 2) * np.sqrt(overlap * sums @ sums), 3 / len(sums))
        least = -np.inf if name == "r_squared" else 0.0
        found[k] = value, max(value - half, least), min(value + half, 1.0)
    return found


def include_chance(figures: Matrix, outcome: Outcome) -> Matrix:
    """Widen each interval in the result of `measures` until it includes the value of guessing."""
    chance = {"classes": [1 - 1 / max(len(outcome.classes), 1), 0.5], "number": [0], "time": [0.5]}
    values, lows, highs = figures.T
    limit = np.array(chance[outcome.kind])
    return np.column_stack([values, np.minimum(lows, limit), np.maximum(highs, limit)])


def confusion(predictions: Matrix, outcome: Outcome) -> Indices:
    """How many samples of each class (rows) were taken for each class (columns)."""
    rows = outcome.known & ~np.isnan(predictions).any(axis=1)
    counts = np.zeros((len(outcome.classes),) * 2, np.int64)
    np.add.at(counts, (outcome.values[rows].astype(int), predictions[rows].argmax(axis=1)), 1)
    return counts


def centre_outcome(outcome: Outcome, groups: Indices, centre: Vector | float) -> Outcome:
    """Return a numeric `outcome` with each group's mean moved to `centre`; any other as it is."""
    if outcome.kind != "number":
        return outcome
    return replace(outcome, values=centre + centre_within(outcome.values[:, None], groups)[:, 0])


def _balanced_error(probabilities: Matrix, outcome: Outcome) -> Estimate:
    wrong = probabilities.argmax(axis=1) != outcome.values
    member = renumbered(outcome.values.astype(int))
    sizes = np.bincount(member)
    errors = np.bincount(member, wrong) / sizes
    return float(errors.mean()), (wrong - errors[member]) / (len(sizes) * sizes[member])


def _auc(probabilities: Matrix, outcome: Outcome) -> Estimate:
    """The mean over the classes of each against the rest, with DeLong's placements."""
    classes = np.unique(outcome.values).astype(int)
    value, influence = 0.0, np.zeros(len(probabilities))
    for k in classes:
        column, inside = probabilities[:, [k]], outcome.values == k
        overall = ranks(column)[:, 0]
        above = (overall[inside] - ranks(column[inside])[:, 0]) / (~inside).sum()
        below = 1 - (overall[~inside] - ranks(column[~inside])[:, 0]) / inside.sum()
        value += above.mean()
        influence[inside] += (above - above.mean()) / len(above)
        influence[~inside] += (below - below.mean()) / len(below)
    return value / len(classes), influence / len(classes)


def _r_squared(predictions: Matrix, outcome: Outcome) -> Estimate:
    errors = (outcome.values - predictions[:, 0]) ** 2
    spreads = (outcome.values - outcome.values.mean()) ** 2
    share = errors.sum() / spreads.sum()
    return float(1 - share), (share * spreads - errors) / spreads.sum()


def _c_index(risks: Matrix, outcome: Outcome) -> Estimate:
    """Harrell's: of two samples whose order is known, how often the earlier has the higher risk."""
    # A sample that is censored at the time of an event has outlasted it.
    places = renumbered(2 * renumbered(outcome.values) + ~outcome.events)
    risk, everyone = renumbered(risks[:, 0]), np.ones(len(places), bool)
    as_earlier = outcome.events * _later_and_lower(places, risk, everyone)
    as_later = _later_and_lower(places.max() - places, risk.max() - risk, outcome.events)
    pairs, right = as_earlier + as_later
    value = right.sum() / pairs.sum() if pairs.any() else np.nan
    return float(value), safe_ratio(right - value * pairs, pairs.sum() / 2)


def _later_and_lower(places: Indices, risk: Indices, among: Mask) -> Matrix:
    """For each sample: how many of `among` come later; how many of those have a lower risk.

    A tie of risks counts half. Two places differ first in one binary digit, so one sorting for
    each digit finds all pairs.
    """
    counts, levels = np.zeros((2, len(places))), risk.max() + 1
    for digit in range(int(places.max()).bit_length()):
        is_late, starts = (places >> digit) % 2 == 1, (places >> digit + 1) * levels
        late = np.sort((starts + risk)[is_late & among])
        first, lower, tied, last = (
            np.searchsorted(late, starts + step) for step in (0, risk, risk + 1, levels)
        )
        counts += ~is_late * np.array([last - first, (lower + tied) / 2 - first])
    return counts


_ESTIMATORS = {
    "balanced_error": _balanced_error,
    "auc": _auc,
    "r_squared": _r_squared,
    "c_index": _c_index,
}
