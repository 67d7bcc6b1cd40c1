"""Rows and columns of numbers that are no measurements."""

import re
from collections import defaultdict
from collections.abc import Collection

import numpy as np

from scca.arrays import Mask
from scca.io.reader.grid import Grid
from scca.io.reader.known import SUMMARIES, TOTALS
from scca.io.reader.labels import count_rows, is_counter_heading, is_id_heading

# The relative difference up to which a parent is the sum of its children.
SUM_TOLERANCE = 0.02
_LAST_RANK = re.compile(r"(.+)[|;][^|;]*")


def among(names: list[str], keys: Collection[str], prefixes: tuple[str, ...] = ()) -> Mask:
    """Which names, in lower case, are one of the keys or start with one of the prefixes."""
    if not keys:
        return np.zeros(len(names), bool)
    folded = map(str.casefold, names)
    if prefixes:
        return np.array([name in keys or name.startswith(prefixes) for name in folded], bool)
    return np.fromiter(map(keys.__contains__, folded), bool, len(names))


def other_ids(grid: Grid) -> Mask:
    """The columns of a file that number its rows, or name them in another way than the ids."""
    mask = np.zeros(len(grid.columns), bool)
    if grid.id_column is None:
        return mask
    for k in grid.labels:
        heading = grid.columns[k]
        is_unread = np.isnan(grid.values[:, k]).all() and k not in grid.text_at[:, 1]
        mask[k] = is_unread or is_id_heading(heading) or count_rows(grid.names_in(k))
    for k, heading in enumerate(grid.columns[: grid.id_column + 3]):
        if is_counter_heading(heading):
            values = grid.values[:, k]
            leads = k < grid.id_column or heading.startswith("Unnamed: ")
            mask[k] |= bool(np.all(np.diff(values) == 1) or (leads and np.all(values % 1 == 0)))
    return mask


def summaries(names: list[str], numbers: Mask) -> Mask:
    """The last names with numbers, if they are a total or a mean and what goes with it."""
    last = []
    for k in np.flatnonzero(numbers.any(axis=1))[::-1]:
        if names[k].casefold().rstrip(":") not in SUMMARIES:
            break
        last.append(k)
    mask = np.zeros(len(names), bool)
    mask[last] = any(names[k].casefold().rstrip(":") in TOTALS for k in last)
    return mask


def find_parent_features(grid: Grid, samples: Mask, features: Mask) -> tuple[Mask, Mask]:
    """Return two masks of features such as "k__A" that have children such as "k__A|g__B".

    The first marks those that equal the sum of their children in every sample, and the second those
    that exceed it.
    """
    children = defaultdict(list)
    for k, name in enumerate(grid.columns):
        if ("|" in name or ";" in name) and features[k] and (rank := _LAST_RANK.fullmatch(name)):
            children[rank[1].strip()].append(k)
    is_sum, exceeds_sum = np.zeros((2, len(features)), bool)
    for k, name in enumerate(grid.columns if children and samples.any() else ()):
        if name in children:
            sums = np.nansum(grid.values[:, children[name]][samples], axis=1)
            parent = np.nan_to_num(grid.values[samples, k])
            # The absolute tolerance is for rounding, and must not cover small relative abundances.
            tolerance = SUM_TOLERANCE * sums + min(0.002, SUM_TOLERANCE * sums.mean())
            is_sum[k] = np.all((sums >= 0) & (np.abs(parent - sums) <= tolerance))
            # Semicolons also join lists, and protein "P1" is no parent of the group "P1;P2".
            is_list = "|" not in grid.columns[children[name][0]]
            exceeds_sum[k] = not (is_sum[k] or is_list) and np.all(parent >= sums - tolerance)
    return is_sum, exceeds_sum
