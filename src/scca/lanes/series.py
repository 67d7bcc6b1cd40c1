"""Rows that form a series, in which neighbours are alike."""

from collections.abc import Sequence

import numpy as np

from scca.arrays import Indices, Mask, Matrix, Vector
from scca.arrays.prepared import Prepared
from scca.data.groups import renumbered

# The standard errors by which neighbours must be more alike than other rows.
EVIDENT = 3.0
INSPECTED_FEATURES = 500


def inspected(table: Prepared) -> Matrix:
    """Enough evenly spaced features to tell a series by."""
    return table.columns(slice(None, None, 1 + table.shape[1] // INSPECTED_FEATURES))


def are_serial(tables: Sequence[Matrix], clock: Vector) -> bool:
    """Whether in every centred table, rows resemble their successors in the clock's order."""
    order = np.argsort(clock, kind="stable")
    for table in tables:
        rows = table[order]
        products = np.einsum("ij,ij->i", rows[1:], rows[:-1])
        if products.sum() <= EVIDENT * np.linalg.norm(products):
            return False
    return True


def steps(clock: Vector, groups: Indices) -> Indices | None:
    """Number the series' steps in order. A group is one step, and so are rows of the same time.

    None if groups overlap in time: each is then a series of its own, and they are the units.
    """
    member = renumbered(groups)
    starts, ends = np.full(member.max() + 1, np.inf), np.full(member.max() + 1, -np.inf)
    np.minimum.at(starts, member, clock)
    np.maximum.at(ends, member, clock)
    order = np.argsort(starts, kind="stable")
    if np.mean(ends[order][:-1] > starts[order][1:]) > 0.5:
        return None
    return renumbered(starts[member])


def consecutive_folds(step: Indices, count: int) -> Indices:
    """Cut the series into stretches with equal numbers of steps."""
    return step * count // (step.max() + 1)


def just_after(step: Indices, left_out: Mask, count: int) -> Mask:
    """The rows in the quarter of a fold that follows the `left_out` ones, and still echoes them."""
    ends = np.setdiff1d(step[left_out], step[left_out] - 1)
    distances = step[:, None] - ends
    return np.any((distances > 0) & (distances <= (step.max() + 1) // (4 * count)), axis=1)


def lagged(scores: Matrix) -> Matrix:
    """Covariates that hold each row's recent past, and absorb the first rows, which have none."""
    n = len(scores)
    order = 1 if n < 15 * scores.shape[1] else 2 if n < 50 * scores.shape[1] else 3
    lags = [np.roll(scores, lag, axis=0) for lag in range(1, order + 1)]
    return np.hstack([np.eye(n, order), *lags])
