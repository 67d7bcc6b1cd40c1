"""The held-out correlation of the dense candidate, which shows what sparsity costs or gains."""

import numpy as np

from scca.arrays import Vector
from scca.evaluation.heldout import HeldOut
from scca.evaluation.links import average_by_fold_members
from scca.evaluation.scoring import score_lanes
from scca.evaluation.selection import Selection
from scca.lanes.split import lane_name
from scca.machine.threads import map_lanes
from scca.methods.auto.method import fit_dense_candidate
from scca.methods.finishing import Candidates, finish


def compute_dense_correlations(selection: Selection, rank: int) -> Vector:
    """Return what each of `rank` dense components adds, averaged over the held-out folds.

    The candidate needs no tuning, so it is available also where the method or a limit on the
    features excludes it from the selection.
    """
    data, split = selection.data, selection.split

    def fit_dense(name: str) -> dict[int, Candidates]:
        lane = selection.shared.lane(data, split, name, with_axes=True)
        dense = fit_dense_candidate(lane, selection.settings, rank)
        return finish(lane, [dense], [None for _ in lane.tables])

    names = [lane_name(fold) for fold in range(split.count)]
    fitted = dict(zip(names, map_lanes(fit_dense, names, split.lanes[names[0]].cells), strict=True))
    scored, choice = score_lanes(data, split, fitted), np.zeros(rank, np.int64)
    folds = [
        scored[name, fold, rank][choice].turned(fitted[name][rank].additions(choice))
        for fold, name in enumerate(names)
    ]
    return average_by_fold_members(folds, HeldOut.correlations, len(data.tables))
