"""Scans of large correlation matrices, one float32 tile at a time, so that none is ever stored."""

from collections.abc import Iterator

import numpy as np

from scca.arrays import Indices, Matrix, Vector, column_dots, largest, safe_ratio
from scca.arrays.prepared import Prepared
from scca.machine.threads import in_threads
from scca.solvers.jit import kernel

# Not a power of two, whose rows would all fall on the same lines of the cache.
TILE = 1000
# Past this many features, neighbours are sought within clusters of at most CLUSTER features.
EXACT_NEIGHBOURS = 25_000
CLUSTER = 4096


def unit_columns(table: Prepared) -> Prepared:
    """The table in float32, with columns of unit length, whose inner products are correlations."""

    def rescaled(tile: Matrix) -> Matrix:
        return (tile * safe_ratio(1.0, np.sqrt(column_dots(tile, tile)))).astype(np.float32)

    return table.mapped(rescaled).held()


def strongest_partners(x: Prepared, y: Prepared) -> tuple[Vector, Vector]:
    """For each of both tables' `unit_columns`, its largest absolute correlation with the other."""
    x_best, y_best = np.zeros(x.shape[1], np.float32), np.zeros(y.shape[1], np.float32)
    for i, j, tile in _tiles(x, y, upper=False):
        np.abs(tile, out=tile)
        rows, columns = x_best[i : i + TILE], y_best[j : j + TILE]
        np.maximum(rows, tile.max(axis=1), out=rows)
        np.maximum(columns, tile.max(axis=0), out=columns)
    return x_best, y_best


def nearest_features(table: Prepared, count: int) -> Indices:
    """A row for each feature: the `count` others most correlated with it, padded with −1."""
    unit, p = unit_columns(table), table.shape[1]
    if p <= EXACT_NEIGHBOURS:
        return _nearest(unit, unit, count)

    def within(members: Indices) -> tuple[Indices, Indices]:
        block = Prepared.of(unit.columns(members))
        found = _nearest(block, block, count)
        return members, np.where(found < 0, -1, members[found])

    nearest = np.empty((p, count), np.int64)
    for members, found in in_threads(within, _clusters(unit, np.arange(p)), len(unit) * p):
        nearest[members] = found
    return nearest


def nearest_to_probes(table: Prepared, probes: Prepared, count: int) -> Indices:
    """As `nearest_features`, but by the correlation with each feature's column of `probes`."""
    return _nearest(unit_columns(probes), unit_columns(table), count)


def _clusters(unit: Prepared, members: Indices) -> Iterator[Indices]:
    """Halve the features, again and again, by their correlation with their leading direction."""
    if len(members) <= CLUSTER:
        yield members
        return
    block = unit.columns(members)
    direction = block[:, 0]
    for _ in range(2):
        direction = block @ (direction @ block) / len(members)
    order = members[largest(np.abs(direction @ block), len(members))]
    del block
    for half in np.array_split(order, 2):
        yield from _clusters(unit, np.sort(half))


def _nearest(probes: Prepared, unit: Prepared, count: int) -> Indices:
    p, symmetric = unit.shape[1], probes is unit
    nearest, strengths = np.full((p, count), -1), np.zeros((p, count), np.float32)
    floors = np.zeros(p, np.float32)
    for i, j, tile in _tiles(probes, unit, upper=symmetric):
        _keep_nearest(tile, i, j, symmetric and i != j, nearest, strengths, floors)
    return nearest


def _tiles(a: Prepared, b: Prepared, upper: bool) -> Iterator[tuple[int, int, Matrix]]:
    for rows, tile in a.tiles(TILE):
        for j in range(rows.start if upper else 0, b.shape[1], TILE):
            yield rows.start, j, tile.T @ b.columns(slice(j, j + TILE))


@kernel
def _keep_nearest(
    tile: Matrix,
    top: int,
    left: int,
    mirror: bool,
    nearest: Indices,
    strengths: Matrix,
    floors: Vector,
) -> None:
    """Merge a tile into each feature's list; `floors` holds the strength needed to enter it."""

    def offer(feature: int, other: int, strength: float) -> None:
        slot = nearest.shape[1] - 1
        while slot > 0 and strengths[feature, slot - 1] < strength:
            strengths[feature, slot] = strengths[feature, slot - 1]
            nearest[feature, slot] = nearest[feature, slot - 1]
            slot -= 1
        strengths[feature, slot], nearest[feature, slot] = strength, other
        floors[feature] = strengths[feature, -1]

    rows, columns = tile.shape
    column_floors = floors[left:]
    for i in range(rows):
        row, floor = tile[i], floors[top + i]
        for j in range(columns):
            strength = abs(row[j])
            if strength > floor and top + i != left + j:
                offer(top + i, left + j, strength)
                floor = floors[top + i]
            if mirror and strength > column_floors[j]:
                offer(left + j, top + i, strength)
