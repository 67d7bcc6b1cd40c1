"""Summaries of a study's table, with intervals from resampling its seeds."""

import numpy as np
import pandas as pd

from scca.arrays import Matrix, Vector
from scca.studies.claims import Claim

RESAMPLES = 1000
# The mean recovery at which the support counts as found, and at which a method has enough rows.
FOUND, ENOUGH = 0.98, 0.8


def resampled(
    rows: pd.DataFrame, axis: str, value: str, mean: bool = False
) -> tuple[Vector, Matrix]:
    """The axis's values, and the median at each: first as observed, then in each resample."""
    table = rows.pivot_table(value, "seed", axis)
    seeds = np.random.default_rng(0).integers(len(table), size=(1 + RESAMPLES, len(table)))
    seeds[0] = np.arange(len(table))
    average = np.mean if mean else np.median
    return table.columns.to_numpy(float), average(table.to_numpy()[seeds], axis=1)


def with_interval(draws: Matrix) -> Matrix:
    """The observed value and the ends of its 95% interval."""
    return np.array([draws[0], *np.quantile(draws[1:], [0.025, 0.975], axis=0, method="nearest")])


def slopes(table: pd.DataFrame, claim: Claim) -> pd.DataFrame:
    """The log-log slope of the median loss in each sweep, where the support is found.

    A method that finds it at fewer than two points gets the slope over all of them.
    """
    fitted = []
    for (sweep, axis, method), rows in table.groupby(["sweep", "axis", "method"], sort=False):
        found = rows[rows.groupby(axis).recovery.transform("mean") >= FOUND]
        used = found if found[axis].nunique() > 1 else rows
        x, medians = resampled(used, axis, claim.loss)
        if len(x) < 2 or claim.rate is None:
            continue
        slope, low, high = slope_of(np.log(x), np.log(medians.clip(1e-300)))
        theory = np.polyfit(np.log(used[axis]), np.log(claim.rate(used)), 1)[0]
        where = f"{x[0]:g} to {x[-1]:g}{'' if used is found else ', support not found'}"
        fitted.append(
            (sweep, method, axis, where, slope, low, high, theory, 1 - rows.converged.mean())
        )
    columns = ["sweep", "method", "axis", "range", "slope", "low", "high", "theory", "unconverged"]
    return pd.DataFrame(fitted, columns=columns)


def rows_needed(rows: pd.DataFrame) -> Vector:
    """The n at which mean recovery reaches ENOUGH: as observed, and then in each resample.

    It is the smallest n of the grid if that suffices, and infinite if the largest does not.
    """
    n, means = resampled(rows, "n", "recovery", mean=True)
    rising = np.maximum.accumulate(means, axis=1)
    return np.exp([np.interp(ENOUGH, curve, np.log(n), right=np.inf) for curve in rising])


def needs_by_sparsity(rows: pd.DataFrame) -> tuple[Vector, Matrix]:
    """The values of s at which one method gets enough rows, and `rows_needed` at each.

    A resample in which the largest n does not suffice counts with twice that.
    """
    needs = {s: rows_needed(own) for s, own in rows.groupby("s")}
    reached = [s for s, own in needs.items() if np.isfinite(own[0])]
    draws = [needs[s].clip(max=2 * rows.n[rows.s == s].max()) for s in reached]
    return np.array(reached, float), np.reshape(draws, (len(reached), 1 + RESAMPLES)).T


def over_the_oracle(sweep: pd.DataFrame, method: str, loss: str) -> tuple[Vector, Matrix]:
    """log(p/s), and a method's mean loss over the oracle's at each, as `resampled` gives them."""
    (p, own), (_, best) = (
        resampled(sweep[sweep.method == m], "p", loss, mean=True) for m in (method, "oracle")
    )
    return np.log(p / sweep.s.iloc[0]), own / best


def slope_of(x: Vector, draws: Matrix) -> Vector:
    """A line's slope, with its interval; NaN for fewer than two points."""
    return with_interval(np.polyfit(x, draws.T, 1)[0]) if len(x) > 1 else np.full(3, np.nan)
