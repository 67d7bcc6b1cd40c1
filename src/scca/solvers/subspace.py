"""Subspaces of wide tables that contain their leading ridge-canonical directions."""

from collections.abc import Sequence

import numpy as np

from scca.arrays import Matrix, Vector
from scca.arrays.prepared import Prepared
from scca.solvers.cca import whitener

POWER_ITERATIONS = 2


def find_subspaces(
    tables: Sequence[Prepared], scales: Sequence[Vector], dimension: int
) -> list[Matrix]:
    """Return for each table diag(scale) B, where B has at most `dimension` orthonormal columns.

    A table with more features gets a randomised subspace iteration on its scaled columns. Half of
    B follows its own covariance, and half its covariance with the other tables.
    """

    def apply_row_gram(index: int, scores: Matrix) -> Matrix:
        table = tables[index]
        return table.times(table.transposed_times(scores) * scales[index][:, None] ** 2)

    def find_subspace(index: int) -> Matrix:
        table, scale = tables[index], scales[index][:, None]
        if len(scale) <= dimension:
            return np.diagflat(scale)
        basis = np.random.default_rng(0).standard_normal((len(scale), dimension))
        for _ in range(POWER_ITERATIONS):
            scores = table.times(scale * basis)
            second_half = scores[:, dimension // 2 :]
            second_half[:] = (
                sum(
                    apply_row_gram(other, second_half)
                    for other in range(len(tables))
                    if other != index
                )
                + second_half
            )
            basis = scale * table.transposed_times(scores)
            basis /= np.linalg.norm(basis, axis=0).clip(1e-300)
            basis = basis @ whitener(basis.T @ basis)
        return scale * basis

    return list(map(find_subspace, range(len(tables))))
