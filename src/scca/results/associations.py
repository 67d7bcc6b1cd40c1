"""How much of the scores a column of the sample sheet explains."""

import numpy as np

from scca.arrays import Matrix, Vector, column_dots, safe_ratio
from scca.data.confounders import code, encode
from scca.data.groups import group_means
from scca.data.metadata import Column
from scca.solvers.cca import span


def explained_shares(scores: Matrix, column: Column) -> Vector:
    """Adjusted R² of the column, coded as a confounder would be; NaN if it cannot give one.

    The scores are one table's, with NaN for the samples that lack it.
    """
    known = np.flatnonzero(~column.missing & ~np.isnan(scores).any(axis=1))
    column, scores, n = column.take(known), scores[known], len(known)
    codes = column.codes
    levels = len(np.unique(codes))
    if levels < 2 or (column.numbers is None and levels == n):
        return np.full(scores.shape[1], np.nan)
    scores = scores - scores.mean(axis=0)
    if column.numbers is None:
        fitted, terms = group_means(scores, codes)[codes], levels
    else:
        coded = encode(code([column], np.arange(n), linear=()), [column], n)
        basis = span(np.column_stack([np.ones(n), coded]))
        fitted, terms = basis @ (basis.T @ scores), basis.shape[1]
    left = safe_ratio(((scores - fitted) ** 2).sum(axis=0), column_dots(scores, scores))
    return np.where(scores.any(axis=0), (1 - left * (n - 1) / max(n - terms, 1)).clip(0), np.nan)
