"""Recognise a model's training rows without keeping their ids or values.

Of a few features, a print keeps only where each value falls within a short period, as a minute
hand tells nothing of the hour. The period is 1, 2 or 5 times a power of ten, so what is dropped is
the value's leading digits, and what is kept survives rounding of the last ones.

Prints tell anyone who has a person's row whether it was a training row, so model.h5 omits them.
"""

from decimal import Decimal

import numpy as np

from scca.arrays import Indices, Mask, Vector
from scca.arrays.stored import Values

FEATURES, INSPECTED = 16, 500
FEWEST_VALUES = 8
# A row's bits are shared among its features, so that none is kept finer than it need be.
ROW_BITS, MOST_BITS = 64, 16
# A match counts if a new row would have it with less than this probability.
FALSE_MATCH = 1e-5
HEADER, BLANK = 3, -1


def make_prints(table: Values, used: Indices) -> Indices:
    """The prints of a raw training table, whose `used` columns have a weight.

    Each column is for one feature: its position, its period's code, the number of cells in the
    period, and then each row's cell. The rows are sorted, so that their order names no sample.
    """
    spare = np.setdiff1d(np.arange(min(table.shape[1], INSPECTED)), used)
    features = _usable(table, np.concatenate([used[:INSPECTED], spare]))
    weighted = features.keys() & set(used.tolist())
    # The features with a weight must be enough by themselves, as a new table may have no others.
    fine = min(MOST_BITS, ROW_BITS // max(len(weighted), 1))
    coarse = min(MOST_BITS, ROW_BITS // max(len(features), 1))
    columns = [
        np.append(k, _print(own, fine if k in weighted else coarse)) for k, own in features.items()
    ]
    if not columns:
        return np.empty((HEADER, 0), np.int32)
    prints = np.array(columns, np.int32).T
    rows = prints[HEADER:][np.lexsort(prints[HEADER:].T[::-1])]
    return np.vstack([prints[:HEADER], rows[np.append(True, np.diff(rows, axis=0).any(axis=1))]])


def recognise(prints: Indices, table: Values) -> Mask:
    """Which rows were training rows; False also where too few digits are left to tell.

    `table` has raw values in the training table's columns, and NaN for what it lacks.
    """
    (features, codes, cells), stored = prints[:HEADER], prints[HEADER:]
    values, periods = table[:, features], _period(codes)
    phases = values / periods % 1
    rounding = np.array([_rounding(float(v)) for v in values.flat]).reshape(values.shape)
    # From the middle of its cell, a training row lies at most this share of a period away.
    reach = 0.5 / cells + rounding / periods
    found, orders = np.zeros(len(table), bool), stored.argsort(axis=0).T
    # Where each feature's cells start in its order. The blanks come before them.
    starts = [
        np.searchsorted(stored[own, k], np.arange(cells[k] + 1)) for k, own in enumerate(orders)
    ]
    for row in range(len(table)):
        telling = np.flatnonzero(reach[row] < 0.5)
        if not len(telling) or len(stored) * np.prod(2 * reach[row, telling]) >= FALSE_MATCH:
            continue
        k = telling[reach[row, telling].argmin()]
        candidates = _near(orders[k], starts[k], phases[row, k], reach[row, k])
        cell, allowed = stored[candidates][:, telling], reach[row, telling]
        distance = np.abs(((cell + 0.5) / cells[telling] - phases[row, telling] + 0.5) % 1 - 0.5)
        blank = cell[((cell == BLANK) | (distance <= allowed)).all(axis=1)] == BLANK
        found[row] = (
            len(stored) * np.where(blank, 1, 2 * allowed).prod(axis=1) < FALSE_MATCH
        ).any()
    return found


def _near(order: Indices, starts: Indices, phase: float, reach: float) -> Indices:
    """The stored rows whose cell of one feature is blank, or could be within reach of a phase."""
    cells = len(starts) - 1
    low, high = (int(np.floor((phase + side * reach) * cells)) for side in (-1, 1))
    ranges = (np.clip([low + turn, high + 1 + turn], 0, cells) for turn in (-cells, 0, cells))
    return np.concatenate([order[: starts[0]], *(order[starts[a] : starts[b]] for a, b in ranges)])


def _usable(table: Values, features: Indices) -> dict[int, Vector]:
    """Features with many distinct values, less those that repeat another in any unit.

    Values that many samples share, such as zeros and genotypes, identify none and become NaN.
    """
    by_ranks: dict[bytes, tuple[int, Vector]] = {}
    for k in features:
        values = table[:, k : k + 1].ravel()
        levels, level, counts = np.unique(values, return_inverse=True, return_counts=True)
        telling = (counts <= max(2, len(values) // 10)) & np.isfinite(levels)
        if telling.sum() >= FEWEST_VALUES:
            ranks = (telling * own for own in (telling.cumsum(), telling[::-1].cumsum()[::-1]))
            found = int(k), np.where(telling[level], values, np.nan)
            by_ranks.setdefault(min(own[level].tobytes() for own in ranks), found)
        if len(by_ranks) == FEATURES:
            break
    return dict(by_ranks.values())


def _print(values: Vector, bits: int) -> Indices:
    levels, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    # Even the densest half of the values spans two periods, so all phases are about as likely.
    half = len(levels) // 2
    longest = (levels[half:] - levels[:-half]).min() / 2
    code = 3 * int(np.floor(np.log10(longest))) + 2
    while _period(np.array(code)) > longest:
        code -= 1
    cells = 2**bits
    if ties := (counts * (counts - 1)).sum():
        # Ties show that a feature has few levels. Several must share a cell, or it would name one.
        cells = int(np.clip(counts.sum() * (counts.sum() - 1) / ties / 4, 1, cells))
    cell = np.floor(values / _period(np.array(code)) % 1 * cells) % cells
    return np.append([code, cells], np.nan_to_num(cell, nan=BLANK).astype(int))


def _period(codes: Indices) -> Vector:
    """1, 2, 5, 10, … for the codes 0, 1, 2, 3, …"""
    return np.array([1, 2, 5])[codes % 3] * 10.0 ** (codes // 3)


def _rounding(value: float) -> float:
    """How far saving may have moved a value: half its last digit, and single precision's error."""
    if not np.isfinite(value) or value == 0:
        return np.inf
    last_digit = int(Decimal(repr(value)).normalize().as_tuple().exponent)
    return 0.5 * 10.0**last_digit + 2e-7 * abs(value)
