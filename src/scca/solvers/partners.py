"""Each feature's strongest partner in another table, for all lanes in one pass."""

from collections.abc import Sequence

import numpy as np

from scca.arrays import Mask, Matrix, Vector
from scca.solvers.jit import kernel

# The parts' products of one tile stay in the cache.
TILE_ROWS, TILE_COLUMNS = 240, 496


def strongest_by_lane(
    x: Matrix, y: Matrix, parts: Sequence[slice], lanes: Mask, floors: Vector
) -> tuple[Matrix, Matrix]:
    """For each feature of both tables and each lane, its largest absolute product with the other.

    A lane's product is the sum over its `parts` of the rows, which its row of `lanes` marks. No
    value is below the lane's floor, and so nearly all cells can be passed over after one look.
    """
    best = [np.tile(floors.astype(np.float32), (table.shape[1], 1)) for table in (x, y)]
    bars = [own.min(axis=1) for own in best]
    storage = np.empty(len(parts) * TILE_ROWS * TILE_COLUMNS, np.float32)
    members = np.ascontiguousarray(lanes.T, np.float32)
    for j in range(0, y.shape[1], TILE_COLUMNS):
        columns = slice(j, j + TILE_COLUMNS)
        for i in range(0, x.shape[1], TILE_ROWS):
            a, b = x[:, i : i + TILE_ROWS], y[:, columns]
            shape = len(parts), a.shape[1], b.shape[1]
            products = storage[: np.prod(shape)].reshape(shape)
            for part, out in zip(parts, products, strict=True):
                np.matmul(a[part].T, b[part], out=out)
            _keep_records(
                products, members, best[0][i:], best[1][columns], bars[0][i:], bars[1][columns]
            )
    return best[0], best[1]


@kernel
def _keep_records(
    products: Matrix,
    members: Matrix,
    x_best: Matrix,
    y_best: Matrix,
    x_bars: Vector,
    y_bars: Vector,
) -> None:
    """A feature's bar is its lowest record. No lane's sum exceeds that of one sign's products."""
    count, rows, columns = products.shape
    total, size = np.empty(columns, np.float32), np.empty(columns, np.float32)
    sums = np.empty(members.shape[1], np.float32)
    for i in range(rows):
        total[:], size[:] = 0, 0
        for part in range(count):
            row = products[part, i]
            for j in range(columns):
                total[j] += row[j]
                size[j] += abs(row[j])
        passing, bar = 0, x_bars[i]
        for j in range(columns):
            size[j] = (size[j] + abs(total[j])) * np.float32(0.5001) - min(bar, y_bars[j])
            passing += size[j] > 0
        for j in range(columns if passing else 0):
            if size[j] > 0:
                sums[:] = 0
                for part in range(count):
                    product = products[part, i, j]
                    for lane in range(len(sums)):
                        sums[lane] += members[part, lane] * product
                x_bars[i], y_bars[j] = _raise(x_best[i], sums), _raise(y_best[j], sums)


@kernel
def _raise(records: Vector, sums: Vector) -> float:
    lowest = np.float32(np.inf)
    for lane in range(len(sums)):
        records[lane] = max(records[lane], abs(sums[lane]))
        lowest = min(lowest, records[lane])
    return lowest  # type: ignore[return-value]
