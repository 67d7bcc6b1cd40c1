"""The principal axes through which the training folds of a large dataset reach all its features.

A fold holds only screened features, so its dense candidate weights these axes instead. They come
from one table alone and do not depend on the order of its rows, so all folds may share them.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from scca.arrays import Matrix, safe_ratio
from scca.arrays.prepared import EVERY, Prepared
from scca.arrays.stored import spaced
from scca.data.dataset import Dataset
from scca.lanes.training import TrainingSet
from scca.machine.threads import PRODUCT_WIDTH, held, map_tiles
from scca.solvers.cca import spectrum, whitener

# Up to this many rows all axes are kept, which is exact. With more, the leading AXIS_COUNT are.
MAX_EXACT_ROWS, AXIS_COUNT = 1000, 50
# The leading axes start from evenly spaced features: this many elements, within these bounds.
SKETCH_ELEMENTS, SKETCH_FEATURES = 50_000_000, (500, 5000)
POWER_ITERATIONS = 3


@dataclass(frozen=True)
class TableAxes:
    """Orthonormal directions V = X' `dual` of a table X, and their `scores` X V, largest first.

    Both have a row for every sample, which is 0 for a sample that is not fitted.
    """

    dual: Matrix
    scores: Matrix

    @classmethod
    def from_table(cls, table: Prepared, whole: TrainingSet, sample_count: int) -> "TableAxes":
        """Compute the axes of `table`, which has the rows of `whole`, in one pass."""
        basis = None if len(table) <= MAX_EXACT_ROWS else _sketch_row_space(table)

        def multiply_tile(_: slice, tile: Matrix) -> Matrix:
            tile = tile.astype(np.float32)
            return (tile @ (tile.T if basis is None else tile.T @ basis)).astype(float)

        min_width = PRODUCT_WIDTH * (32 if basis is None else 4)
        products = reduce(np.add, map_tiles(table, multiply_tile, min_width))
        basis = np.eye(len(table)) if basis is None else basis
        values, vectors = spectrum(basis.T @ products)
        # The smallest eigenvalues of a float32 product are rounding errors.
        rotation = (vectors / np.sqrt(values))[:, values > 1e-5 * values[-1]][:, ::-1]
        # An eigenvector's sign would depend on the order of the rows.
        rotation *= np.where(((products @ rotation) ** 3).sum(axis=0) < 0, -1, 1)
        dual, scores = np.zeros((2, sample_count, rotation.shape[1]), np.float32)
        dual[whole.rows], scores[whole.rows] = basis @ rotation, products @ rotation
        return cls(dual, scores)


def get_axis_scores(axes: Mapping[int, TableAxes]) -> dict[int, Matrix]:
    """Return the scores of `axes`, by table index."""
    return {index: table_axes.scores for index, table_axes in axes.items()}


def refit_unadjusted(data: Dataset, whole: TrainingSet) -> tuple[Dataset, TrainingSet]:
    """Return `data` and `whole` without confounders and groups, which tie a row to its sample."""
    if not (data.terms.size or whole.within):
        return data, whole
    data = replace(data, terms=data.terms[:, :0])
    return data, replace(whole, within=False).refitted(data, whole.rows)[0]


def expand_axis_weights(
    data: Dataset, whole: TrainingSet, table_index: int, axes: TableAxes, weights: Matrix
) -> Matrix:
    """Convert `weights` of a table's `axes` into weights of the features that `whole` prepares."""
    unadjusted_data, unadjusted = refit_unadjusted(data, whole)
    table = unadjusted.prepared(unadjusted_data, whole.rows)[0][table_index]
    targets = axes.dual[whole.rows] @ weights
    values = np.vstack([*map_tiles(table, lambda _, tile: tile.T @ targets, PRODUCT_WIDTH)])
    scales = (training.recipes[table_index].scale[:, None] for training in (whole, unadjusted))
    return values * safe_ratio(*scales)


def _sketch_row_space(table: Prepared) -> Matrix:
    """Return an approximate orthonormal basis of the leading principal scores, in float32."""
    count = np.clip(SKETCH_ELEMENTS // len(table), *SKETCH_FEATURES)
    features = np.arange(table.shape[1])[spaced(table.shape[1], count)]
    sketch = held(table.only(features).mapped(lambda tile: tile.astype(np.float32))).columns(EVERY)
    basis = np.random.default_rng(0).standard_normal((len(features), AXIS_COUNT), np.float32)
    for _ in range(POWER_ITERATIONS):
        basis = np.linalg.qr(sketch.T @ (sketch @ basis))[0]
    scores = (sketch @ basis).astype(float)
    return (scores @ whitener(scores.T @ scores)).astype(np.float32)
