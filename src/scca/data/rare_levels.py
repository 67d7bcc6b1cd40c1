"""Confounders without the levels and values that fewer than `MIN_CELL_SIZE` samples have."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from scca.arrays import Indices, Vector
from scca.data.confounders import Confounder
from scca.data.disclosure import MIN_CELL_SIZE
from scca.data.metadata import Column


@dataclass(frozen=True)
class Recoding:
    """How one confounder enters a model that can be shared.

    Attributes:
        fitted: The coding in which to fit, where each rare level still has its own effect.
        stored: The coding without the rare levels.
        column: The samples' values, with a stored level in place of each rare one.
    """

    fitted: Confounder
    stored: Confounder
    column: Column


def recode_confounder(confounder: Confounder, column: Column, rows: Indices) -> Recoding:
    """Remove the levels of text, or of a number that acts as labels, that are rare in `rows`."""
    if confounder.levels is not None:
        counts = Counter(column.labels[row] for row in rows)
        levels = [level for level in confounder.levels if counts[level] >= MIN_CELL_SIZE]
        commonest = counts.most_common(1)[0][0]
        labels = [label if counts[label] >= MIN_CELL_SIZE else commonest for label in column.labels]
        stored = replace(confounder, levels=levels)
        return Recoding(confounder, stored, replace(column, labels=labels))
    if confounder.knots is None or confounder.degree > 1 or column.numbers is None:
        return Recoding(confounder, confounder, column)
    knots, rare_knots = _pool_knots(confounder.knots, column.numbers[rows])
    numbers = np.where(np.isin(column.numbers, rare_knots), np.mean(knots[:1]), column.numbers)
    fitted, stored = (
        replace(confounder, knots=np.sort(values) if len(values) > 1 else None)
        for values in (knots + rare_knots, knots)
    )
    return Recoding(fitted, stored, replace(column, numbers=numbers))


def _pool_knots(knots: Vector, numbers: Vector) -> tuple[list[float], list[float]]:
    """Return the knots that enough of `numbers` support, and the others.

    Adjacent rare values, such as ages in years, are pooled into one knot at their mean.
    """
    counts = np.bincount(np.searchsorted(knots, numbers), minlength=len(knots))
    supported, rare = knots[counts >= MIN_CELL_SIZE].tolist(), []
    for run in np.split(np.arange(len(knots)), np.flatnonzero(counts >= MIN_CELL_SIZE)):
        indices = run[counts[run] < MIN_CELL_SIZE]
        remaining_count, pool = counts[indices].sum(), []
        if remaining_count < MIN_CELL_SIZE:
            rare += knots[indices].tolist()
            continue
        for index in indices:
            pool += [knots[index]] * counts[index]
            remaining_count -= counts[index]
            if len(pool) >= MIN_CELL_SIZE and not 0 < remaining_count < MIN_CELL_SIZE:
                supported.append(float(np.mean(pool)))
                pool = []
    return supported, rare
