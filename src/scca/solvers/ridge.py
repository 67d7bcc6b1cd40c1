"""Dense CCA of whole tables, with or without a ridge, that never forms a p×p matrix when p > n."""

from collections.abc import Sequence

import numpy as np

from scca.arrays import Matrix, Vector
from scca.arrays.prepared import EVERY, Prepared
from scca.solvers.cca import Moments, Pairs, cca, leading_singular, spectrum


class PrincipalAxes:
    """A table's principal components, from the smaller of its two Gram matrices."""

    def __init__(self, table: Prepared) -> None:
        n, p = table.shape
        self.table, self.wide = table, p > n
        products = (
            table.row_products() if self.wide else table.transposed_times(table.columns(EVERY))
        )
        self.variances, self.vectors = spectrum(products / n)

    def scores(self) -> Matrix:
        """The rows' coordinates on the axes."""
        if self.wide:
            return self.vectors * np.sqrt(len(self.table) * self.variances)
        return self.table.times(self.vectors)

    def damping(self, ridge: float) -> Vector:
        """What whitens each axis under a ridge, as a column."""
        return 1 / np.sqrt(self.variances + ridge)[:, None]

    def weights(self, coordinates: Matrix) -> Matrix:
        """Turn weights of the axes into weights of the features."""
        if self.wide:
            lengths = np.sqrt(len(self.table) * self.variances)[:, None]
            return self.table.transposed_times(self.vectors @ (coordinates / lengths))
        return self.vectors @ coordinates


def ridge_cca(tables: Sequence[Prepared], rank: int, ridges: Sequence[float]) -> list[Pairs]:
    """For each ridge, maximise tr(A' Sxy B) with A'(Sx + ridge I)A = B'(Sy + ridge I)B = I."""
    if len(ridges) == 1 and all(table.shape[1] <= len(table) for table in tables):
        return [cca(Moments.of(*(table.columns(EVERY) for table in tables)), rank, ridges[0])]
    x_axes, y_axes = map(PrincipalAxes, tables)
    cross = x_axes.scores().T @ y_axes.scores() / len(tables[0])
    path = []
    for ridge in ridges:
        dx, dy = x_axes.damping(ridge), y_axes.damping(ridge)
        left, values, right = leading_singular(dx * cross * dy.T, rank)
        path.append(Pairs(dx * left, dy * right, values))
    # One pass over each table serves all the ridges.
    cuts = np.cumsum([len(pairs.correlations) for pairs in path[:-1]], dtype=int)
    x_weights = np.hsplit(x_axes.weights(np.hstack([pairs.x for pairs in path])), cuts)
    y_weights = np.hsplit(y_axes.weights(np.hstack([pairs.y for pairs in path])), cuts)
    return list(map(Pairs, x_weights, y_weights, (pairs.correlations for pairs in path)))
