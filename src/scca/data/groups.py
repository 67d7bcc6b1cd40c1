"""Groups of rows: keeping them whole, and what lies between and within them."""

import heapq

import numpy as np
from scipy import sparse

from scca.arrays import Indices, Matrix, Vector, safe_ratio


def renumbered(groups: Indices | Vector) -> Indices:
    """Each row's group, or value, as its place from 0 among the distinct ones."""
    return np.unique(groups, return_inverse=True)[1]


def partition(groups: Indices, parts: int, seed: int) -> Indices:
    """The part of each row. Groups go in random order, large ones first, to the emptiest part.

    Fewer groups than parts would leave one empty, so then the rows are assigned singly. That cannot
    happen to folds, only to the parts that a method makes of its own training rows.
    """
    member = renumbered(groups) if len(np.unique(groups)) >= parts else np.arange(len(groups))
    sizes = np.bincount(member)
    order = np.random.default_rng(seed).permutation(len(sizes))
    loads = [(0, part) for part in range(parts)]
    assigned = np.empty(len(sizes), np.int64)
    for group in order[np.argsort(-sizes[order], kind="stable")].tolist():
        load, part = loads[0]
        assigned[group] = part
        heapq.heapreplace(loads, (load + int(sizes[group]), part))
    return assigned[member]


def stratified_partition(groups: Indices, strata: Indices, parts: int, seed: int) -> Indices:
    """As `partition`, with each group going to the part that has least of its strata."""
    member = renumbered(groups)
    counts = np.zeros((member.max() + 1, strata.max() + 1))
    np.add.at(counts, (member, strata), 1)
    shares = safe_ratio(counts, counts.sum(axis=0))
    order = np.random.default_rng(seed).permutation(len(counts))
    loads, sizes = np.zeros((parts, counts.shape[1])), np.zeros(parts)
    assigned = np.empty(len(counts), np.int64)
    for group in order[np.argsort(-shares[order].max(axis=1), kind="stable")]:
        part = assigned[group] = np.lexsort((sizes, (loads @ shares[group]).round(15)))[0]
        loads[part] += shares[group]
        sizes[part] += counts[group].sum()
    return assigned[member]


def group_means(values: Matrix, groups: Indices) -> Matrix:
    """One row for each group, over the cells that were observed."""
    return _means(values, renumbered(groups))


def centre_within(values: Matrix, groups: Indices) -> Matrix:
    """The values less their group's means. What is constant within groups becomes exactly 0."""
    member = renumbered(groups)
    means = np.asfortranarray(_means(values, member)[member])
    deviations = values - means
    deviations[np.abs(deviations) < 1e-13 * np.abs(means)] = 0
    return deviations


def contrast_rows(groups: Indices) -> Indices:
    """The rows that `contrasts` stand for: all but each group's first."""
    return np.delete(np.arange(len(groups)), np.unique(groups, return_index=True)[1])


def contrasts(deviations: Matrix, groups: Indices) -> tuple[Matrix, Indices]:
    """For each group of m centred rows, m − 1 uncorrelated ones with the same sums of products.

    Two rows give their difference over √2. Also returns the group of each.
    """
    _, first, member, sizes = np.unique(
        groups, return_index=True, return_inverse=True, return_counts=True
    )
    rest = np.delete(np.arange(len(groups)), first)
    weights = 1 / (1 + np.sqrt(sizes[member[rest]]))
    return deviations[rest] - weights[:, None] * deviations[first[member[rest]]], groups[rest]


def _means(values: Matrix, member: Indices) -> Matrix:
    n, sizes = len(member), np.bincount(member)
    summing = sparse.csc_array((np.ones(n), member, np.arange(n + 1)), (len(sizes), n))
    if not (missing := np.isnan(values)).any():
        return summing @ values / sizes[:, None]
    return safe_ratio(summing @ np.where(missing, 0, values), summing @ ~missing)
