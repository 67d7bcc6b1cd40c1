"""Relate each fold's pairs to the reported ones, so that a figure describes the pair beside it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, min_weight_full_bipartite_matching

from scca.arrays import Indices, Matrix, Vector, correlations, safe_ratio
from scca.evaluation.heldout import HeldOut
from scca.solvers.rotation import nearest_rotation

# A pair below this is not reproduced by itself. Its partners take this share of it in the folds.
REPRODUCIBLE, SHARED = 0.8, 0.15


@dataclass(frozen=True)
class Alignment:
    """The folds' held-out scores, turned onto the reported pairs, and how well they match those.

    `reproducibility` is a reported pair's correlation with its counterpart in the folds, and
    `agreement` that with the turned scores. Pairs with the same `together` are found only jointly.
    """

    folds: list[HeldOut]
    reproducibility: Vector
    agreement: Vector
    together: Indices


def align(
    folds: list[HeldOut], overlaps: list[Matrix], reported: Sequence[Matrix], passed: int
) -> Alignment:
    """Turn the first `passed` pairs, which passed their tests; the others only change sign.

    `overlaps` holds each fold's `overlap` with the `reported` scores on its training rows. The
    reported model has seen the held-out rows, so turning pairs of noise towards it would leak.
    """
    turned, matched, shares = [], [], np.zeros(overlaps[0].shape)
    for fold, cross in zip(folds, overlaps, strict=True):
        turn, match = np.diag(np.where(cross.diagonal() < 0, -1.0, 1.0)), matching(cross)
        turn[:passed, :passed] = nearest_rotation(cross[:passed, :passed])
        turned.append(fold.turned([turn for _ in reported]))
        matched.append(fold.turned([match for _ in reported]))
        shares += (match.T @ turn) ** 2 / len(folds)
    alone, jointly = _agreement(matched, reported), _agreement(turned, reported)
    mixed = (alone < REPRODUCIBLE) & (jointly >= REPRODUCIBLE)
    together = connected_components((shares >= SHARED) & mixed, directed=False)[1]
    return Alignment(turned, alone, jointly, together)


def overlap(own: Sequence[Matrix], reported: Sequence[Matrix]) -> Matrix:
    """The covariances of a lane's standardised scores (rows) with the reported ones (columns)."""
    return np.mean([a.T @ b / len(a) for a, b in zip(own, reported, strict=True)], axis=0)


def counterparts(cross: Matrix) -> Indices:
    """For each reported pair, a different one of a lane's pairs."""
    # A weight of 0 would be no edge. scipy.optimize has the same, and is slow to import.
    return min_weight_full_bipartite_matching(csr_array(1 + np.abs(cross.T)), maximize=True)[1]


def matching(cross: Matrix) -> Matrix:
    """The turn that gives a lane's `counterparts` the reported pairs' places and signs."""
    return np.eye(len(cross))[:, counterparts(cross)] * np.where(cross < 0, -1.0, 1.0)


def _agreement(folds: list[HeldOut], reported: Sequence[Matrix]) -> Vector:
    rows = np.concatenate([fold.rows for fold in folds])
    pooled = np.concatenate([fold.scores for fold in folds], axis=1)
    found = [correlations(own, final[rows]) for own, final in zip(pooled, reported, strict=True)]
    members = np.sum([final.any(axis=0) for final in reported], axis=0)
    return safe_ratio(np.sum(found, axis=0), members).clip(0)
