"""Bandable covariance: taper the sample covariance. The features must be in order."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from scca.arrays import Vector, column_blocks, column_dots
from scca.arrays.prepared import Prepared
from scca.precision.estimate import Path, Precision, invert

LEVELS = (1, 2, 3, 4, 6, 8, 12, 18, 28)


def path(table: Prepared, n: int) -> Path:
    """Estimates by the lag at which the taper reaches 0."""
    bands = diagonals(table)
    return lambda width: tapered("bandable", bands, width)


def diagonals(table: Prepared) -> list[Vector]:
    """The diagonals of the sample covariance, from lag 0 to the widest taper."""
    n, p = table.shape
    bands: list[list[Vector]] = [[] for _ in range(min(p, LEVELS[-1]))]
    for block in column_blocks(table.shape, 2000):
        tile = table.columns(slice(block.start, block.stop + len(bands)))
        for lag, parts in enumerate(bands):
            count = max(min(block.stop - block.start, tile.shape[1] - lag), 0)
            parts.append(column_dots(tile[:, :count], tile[:, lag : lag + count]) / n)
    return [np.concatenate(parts) for parts in bands]


def tapered(name: str, bands: Sequence[Vector], width: float) -> Precision:
    """Weigh the diagonals by 1 up to lag width/2, falling linearly to 0 at lag `width`."""
    lags = [lag for lag in range(1 - len(bands), len(bands)) if abs(lag) < width]
    weighted = [bands[abs(lag)] * min(1.0, 2 - 2 * abs(lag) / width) for lag in lags]
    return invert(name, sparse.diags_array(weighted, offsets=lags))
