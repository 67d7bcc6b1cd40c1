"""Score each lane's candidates on the folds that it left out."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from scca.arrays import Indices, Matrix, union
from scca.arrays.prepared import Prepared
from scca.arrays.stored import spaced
from scca.data.dataset import Dataset
from scca.evaluation.heldout import HeldOut, unit_rows
from scca.lanes.split import Split, folds_left_out, lane_name
from scca.lanes.training import TrainingSet
from scca.machine.threads import map_lanes
from scca.methods.finishing import Candidates

# The most rows of a fold on which a lane is scored that serves only to choose a candidate.
CHOOSING_ROWS = 2500
# Lane name, then rank. A lane that could not be fitted has no ranks.
Fitted = dict[str, dict[int, Candidates]]
# Lane name, the fold that it is scored on, and rank.
Scored = dict[tuple[str, int, int], HeldOut]


def score_lanes(data: Dataset, split: Split, fitted: Fitted) -> Scored:
    """The scores of every candidate, on each fold that its lane left out."""

    def score(name: str) -> Scored:
        scored, ranks = {}, fitted[name]
        for fold in folds_left_out(name):
            rows = split.held_out(fold)
            if name != lane_name(fold) and not split.lanes[name].within:
                rows = rows[spaced(len(rows), CHOOSING_ROWS)]
            tables, covariates = split.prepare_rows(data, name, rows)
            blank = _held_out(split, split.lanes[name], rows, [], covariates)
            if not (present := data.present[:, rows]).all():
                blank = replace(blank, present=present)
            by_block = zip(*(candidates.weights for candidates in ranks.values()), strict=True)
            used = [union(*(weights.indices for weights in own)) for own in by_block]
            tables = list(map(Prepared.cached, tables, used))
            for rank, candidates in ranks.items():
                scored[name, fold, rank] = replace(blank, scores=candidates.scores(tables))
        return scored

    parts = map_lanes(score, [name for name in fitted if folds_left_out(name)], data.cells, 0)
    return {key: value for part in parts for key, value in part.items()}


def noise_scores(split: Split) -> list[HeldOut]:
    """Each fold with scores of noise, which show what a test would have to work with."""
    whole, folds = split.whole, []
    for fold in range(split.count):
        inside = split.folds[whole.rows] == fold
        noise = np.random.default_rng(fold).standard_normal((2, inside.sum(), 1))
        held_out = _held_out(split, whole, whole.rows[inside], [*noise], whole.covariates[inside])
        others = split.units[whole.rows[~inside]]
        training = unit_rows(whole.covariates[~inside], others, whole.within)
        folds.append(replace(held_out, training=training))
    return folds


def _held_out(
    split: Split, lane: TrainingSet, rows: Indices, scores: Sequence[Matrix], covariates: Matrix
) -> HeldOut:
    training = unit_rows(lane.covariates, split.units[lane.rows], lane.within)
    is_series = split.clock is not None
    return HeldOut(scores, rows, covariates, split.units[rows], training, is_series, lane.within)
