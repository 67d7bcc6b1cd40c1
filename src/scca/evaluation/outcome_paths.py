"""The candidate regressions of the outcome on the tables, in one training fold."""

from collections.abc import Sequence

import numpy as np

from scca.arrays import Indices, Mask, Matrix, Vector, column_dots, largest, safe_ratio
from scca.solvers.regression_path import compress_rows, solve_elastic_net_path, solve_ridge_path

# The l1 penalty falls geometrically from MAX_L1 to MIN_L1 / sqrt(sample_count).
MAX_L1, MIN_L1, L1_COUNT = 0.7, 0.5, 9
L2_PER_L1 = 2.0
# The dense candidates' l2 penalties, in units of the features' total variance / row_count.
RIDGES = np.geomspace(30, 0.03, 7)


def make_l1_grid(sample_count: int) -> Vector:
    """Return the l1 penalties that all training folds of a study share."""
    return np.geomspace(MAX_L1, MIN_L1 / np.sqrt(sample_count), L1_COUNT)


def fit_paths(
    tables: Sequence[Matrix], present: Mask, targets: Matrix, l1: Vector, caps: Sequence[int | None]
) -> list[Matrix]:
    """Regress `targets` on the joined `tables`, and on each table alone.

    `present` marks the rows that each table has. Table k uses at most `caps[k]` features in all
    its candidates together.

    Returns:
        For each table, weights of shape (2, candidate_count, feature_count, target_count): its
        part of the joint regression, and then its own regression.
    """
    is_capped = [bool(cap and cap < x.shape[1]) for x, cap in zip(tables, caps, strict=True)]
    if not any(is_capped):
        return _fit_joint_and_single(tables, present, targets, l1, RIDGES)
    uncapped = _fit_joint_and_single(tables, present, targets, l1, RIDGES[:0])
    panels = list(map(_select_features, uncapped, caps))
    narrowed = [x[:, panel] for x, panel in zip(tables, panels, strict=True)]
    paths = []
    for x, panel, path in zip(
        tables, panels, _fit_joint_and_single(narrowed, present, targets, l1, RIDGES), strict=True
    ):
        paths.append(np.zeros((*path.shape[:2], x.shape[1], targets.shape[1])))
        paths[-1][:, :, panel] = path
    return paths


def fit_baseline_paths(tables: Sequence[Matrix], targets: Matrix) -> list[Matrix]:
    """As `fit_paths`, with only the dense joint regressions; the single-table weights are 0."""
    parts = _fit_joint(tables, targets, np.empty(0), RIDGES)
    return [np.stack([part, np.zeros_like(part)]) for part in parts]


def _fit_path(x: Matrix, targets: Matrix, l1: Vector, ridges: Vector) -> Matrix:
    """Return the sparse and then the dense candidates: (candidate, feature, target).

    Each is rescaled so that the targets' slope on its fitted values is 1. That undoes the overall
    shrinkage, which differs between folds.
    """
    if not (x.size and targets.size):
        return np.zeros((len(l1) + len(ridges), x.shape[1], targets.shape[1]))
    row_count = len(x)
    x, targets = compress_rows(x, targets - targets.mean(axis=0))
    l2 = ridges * max(column_dots(x, x).sum(), 1) / row_count
    path = solve_elastic_net_path(x, targets, l1, L2_PER_L1 * l1)
    if len(ridges):
        path = np.concatenate([path, solve_ridge_path(x, targets, l2)])
    fitted = x @ path
    slopes = safe_ratio((fitted * targets).sum(axis=(1, 2)), (fitted**2).sum(axis=(1, 2)))
    return path * slopes[:, None, None]


def _fit_joint(
    tables: Sequence[Matrix], targets: Matrix, l1: Vector, ridges: Vector
) -> list[Matrix]:
    boundaries = np.cumsum([x.shape[1] for x in tables[:-1]], dtype=int)
    return np.split(_fit_path(np.hstack(tables), targets, l1, ridges), boundaries, axis=1)


def _fit_joint_and_single(
    tables: Sequence[Matrix], present: Mask, targets: Matrix, l1: Vector, ridges: Vector
) -> list[Matrix]:
    single = [
        _fit_path(x if rows.all() else x[rows], targets[rows], l1, ridges)
        for x, rows in zip(tables, present, strict=True)
    ]
    joint = _fit_joint(tables, targets, l1, ridges) if len(tables) > 1 else single
    return [np.stack(pair) for pair in zip(joint, single, strict=True)]


def _select_features(path: Matrix, cap: int | None) -> Indices:
    """Return the `cap` features with the largest weights, summed over both sparse paths."""
    importance = np.linalg.norm(path, axis=-1).sum(axis=(0, 1))
    return np.sort(largest(importance, cap or len(importance)))
