"""P-values and intervals from scores on held-out rows."""

from collections.abc import Sequence
from math import factorial

import numpy as np
from scipy.special import ndtr, ndtri, stdtr

from scca.arrays import Matrix, Vector, correlations, ranks, safe_ratio
from scca.data.groups import renumbered
from scca.evaluation.heldout import HeldOut, Residuals
from scca.solvers.cca import Moments, cca

LEVEL = 0.05
# What a test needs, on average, of each fold.
DEGREES_A_FOLD, GROUPS_A_FOLD = 4, 2
SHUFFLES = 1999
# Below this, a p-value's size says more about its approximations than about the data.
SMALLEST_P = 1e-10
# The variance, on Fisher's scale, between the correlations of two different pairs of one study.
MISMATCH = 0.15


def p_value(folds: list[HeldOut], by_value: bool = False) -> float:
    """Test whether the last pair adds to those before it. NaN if the folds are too small to tell.

    The test is of ranks. `by_value` adds one of the scores themselves, in which a few samples that
    stand apart count in full.
    """
    if not can_be_tested(folds):
        return np.nan
    strata = [fold.strata() for fold in folds]
    rows = [stratum["rows"] for stratum in strata]
    parts = {"rows": rows}
    if any("between" in stratum for stratum in strata):
        parts["between"] = [stratum.get("between", stratum["rows"]) for stratum in strata]
        parts["within"] = [stratum["within"] for stratum in strata if "within" in stratum]
    count = len(folds)
    values = [_pooled(part, count) for part in parts.values() if _freedom(part) >= 2 * count]
    if by_value:
        values.append(_shuffled(parts.get("between", rows), count))
    # Ranks can agree no better than in one of all their orders.
    return max(simes(values), SMALLEST_P, 1 / factorial(min(_freedom(rows) + 1, 20)))


def can_be_tested(folds: list[HeldOut]) -> bool:
    """Whether the folds have enough rows and groups, once they are adjusted."""
    rows = [fold.strata()["rows"] for fold in folds]
    groups = sum(len(np.unique(part.groups)) for part in rows)
    enough_groups = groups >= max(GROUPS_A_FOLD * len(folds), 3)
    return enough_groups and _freedom(rows) >= DEGREES_A_FOLD * len(folds)


def simes(values: Sequence[float]) -> float:
    """One p-value for several tests of the same null, which costs little where they agree."""
    return float(np.min(np.sort(values) * len(values) / np.arange(1, len(values) + 1)))


def _freedom(parts: list[Residuals]) -> int:
    """Each earlier pair takes one dimension of each fold."""
    return sum(max(part.freedom - part.rank + 1, 0) for part in parts)


def _pooled(parts: list[Residuals], folds: int) -> float:
    """A one-sided test of the correlation of normal scores over all folds."""
    parts = [part for part in parts if part.freedom > part.rank]
    if _freedom(parts) < 3:
        return 1.0
    pairs = np.vstack([_last_pair(part) for part in parts])
    a, b = _unit(normal_scores(pairs)).T
    r, groups = np.mean(a * b), [renumbered(part.groups) for part in parts]
    # Samples or groups that are large in both tables make the products vary more than those of
    # independent normal scores, for which this estimate is 1 whatever their correlation.
    products = np.split(a * b - r, np.cumsum([len(member) for member in groups])[:-1])
    sums = np.concatenate(list(map(np.bincount, groups, products)))
    inflation = max(sums @ sums / len(a) * len(sums) / max(len(sums) - 1, 1) - r**2, 1.0)
    z = np.arctanh(np.clip(r / np.sqrt(inflation), -1 + 1e-12, 1 - 1e-12))
    z *= np.sqrt((_freedom(parts) - 2) / _overlap(folds))
    return float(stdtr(len(sums) - 1, -z) if len(sums) < len(a) else ndtr(-z))


def _shuffled(parts: list[Residuals], folds: int) -> float:
    """A permutation test of the products, within folds. The observed order counts as a shuffle."""
    rng, totals = np.random.default_rng(0), np.zeros(1 + SHUFFLES)
    for a, b in (_last_pair(part).T for part in parts):
        totals += [a @ b, *(rng.permutation(a) @ b for _ in range(SHUFFLES))]
    return float(ndtr(ndtri(np.mean(totals >= totals[0] - 1e-9)) / np.sqrt(_overlap(folds))))


def _overlap(folds: int) -> int:
    """Each fold trains on the others, which at most doubles the variance of their mean."""
    return min(folds, 2)


def _last_pair(part: Residuals) -> Matrix:
    """The two scores, at unit variance, of what the last pair adds.

    That is the weakest canonical pair of the held-out scores, whichever way the fit mixed them.
    Training leaves the determinant of their covariances positive, which gives the test its side.
    """
    if part.rank == 1:
        return _oriented(_unit(np.hstack(part.scores)))
    moments = Moments.of(*part.scores)
    pairs = cca(moments, part.rank)
    if len(pairs.correlations) < part.rank:
        return np.zeros((len(part.groups), 2))
    weakest = [s @ weights[:, -1] for s, weights in zip(part.scores, pairs.weights, strict=True)]
    return _oriented(np.column_stack(weakest) * [1, np.sign(np.linalg.det(moments.xy))])


def _oriented(pair: Matrix) -> Matrix:
    """A pair's sign is arbitrary, and would change its ranks among those of the other folds."""
    return -pair if (pair**3).sum() < 0 else pair


def _unit(columns: Matrix) -> Matrix:
    return safe_ratio(columns, np.sqrt((columns**2).mean(axis=0)))


def normal_scores(values: Matrix) -> Matrix:
    """Each column's ranks as normal quantiles, centred."""
    scores = ndtri(ranks(values) / (len(values) + 1))
    return scores - scores.mean(axis=0)


def spearman(fold: HeldOut) -> Vector:
    """Each pair's adjusted rank correlation."""
    rows = fold.strata()["rows"]
    if rows.freedom < 2:
        return np.full(rows.rank, np.nan)
    return correlations(*map(ranks, rows.scores))


def interval(
    correlation: Vector, p_values: Vector, folds: list[HeldOut], agreement: Vector | None = None
) -> Matrix:
    """A 95% Fisher interval for each pair, as rows (low, high), with groups as the units.

    Where the folds had their own models, it allows for heavy tails, and for how little the
    `agreement` of those with a pair that passed lets them speak for it. The test has the last word
    on zero: the interval reaches down to it if the pair failed, and not below it if it passed.
    """
    rows = [fold.strata()["rows"] for fold in folds]
    units = sum(min(part.freedom - 1, len(np.unique(part.groups))) - 1 for part in rows)
    variance = np.full(len(correlation), _overlap(len(folds)) / units if units > 0 else np.inf)
    if agreement is not None:
        mismatch = MISMATCH * (1 - agreement**2) * (p_values <= LEVEL)
        variance = variance * _tail_factor(rows) + mismatch
    half = ndtri(1 - LEVEL / 2) * np.sqrt(variance)
    centre = np.arctanh(correlation.clip(-1 + 1e-15, 1 - 1e-15))
    low, high = np.tanh(centre - half), np.tanh(centre + half)
    low = np.where(p_values > LEVEL, np.minimum(low, 0), low)
    low = np.where(p_values <= LEVEL, np.maximum(low, np.minimum(correlation, 0)), low)
    return np.column_stack([low, high])


def _tail_factor(parts: list[Residuals]) -> Vector:
    """How many times heavy tails raise a correlation's variance over Fisher's; at least 1."""
    scores = np.concatenate([part.scores for part in parts], axis=1)
    if not scores.size:
        return np.ones(scores.shape[2])
    a, b = map(_unit, scores)
    r = (a * b).mean(axis=0)
    return safe_ratio((a * b - r * (a**2 + b**2) / 2).var(axis=0), (1 - r**2) ** 2).clip(1)
