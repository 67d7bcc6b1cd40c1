"""Tall tables, replaced by a few rows with the same covariances."""

from collections.abc import Sequence
from itertools import combinations_with_replacement, pairwise

import numpy as np
from scipy.linalg import lapack

from scca.arrays import Matrix
from scca.arrays.prepared import EVERY, Prepared

# Condensing pays with this many rows for each feature, up to this many features in all.
TALL, MAX_CONDENSED = 3, 4000


def condense(tables: Sequence[Prepared]) -> Sequence[Prepared]:
    """Rows whose mean products are those of the centred tables, if they can be far fewer.

    They are not samples: they cannot be centred or left out.
    """
    edges = np.cumsum([0, *(table.shape[1] for table in tables)])
    n, size = len(tables[0]), edges[-1]
    if n < TALL * size or size > MAX_CONDENSED:
        return tables
    blocks = [slice(*ends) for ends in pairwise(edges)]
    covariance = np.zeros((size, size), order="F")
    for i, j in combinations_with_replacement(range(len(tables)), 2):
        covariance[blocks[i], blocks[j]] = tables[i].transposed_times(tables[j].columns(EVERY)) / n
    return as_rows(covariance, [table.shape[1] for table in tables], [t.out_of for t in tables])


def as_rows(covariance: Matrix, widths: Sequence[int], out_of: Sequence[int]) -> list[Prepared]:
    """Tables of these widths whose joint covariance matrix has this upper triangle."""
    # A Cholesky factor, scaled to be rows. Pivoting lets features depend on each other.
    (factor, pivots, rank, _), size = lapack.dpstrf(covariance, overwrite_a=True), len(covariance)
    rows = np.zeros((size, size), order="F")
    rows[:rank, pivots - 1] = np.triu(factor[:rank]) * np.sqrt(size)
    return list(map(Prepared.of, np.hsplit(rows, np.cumsum(widths)[:-1]), out_of))
