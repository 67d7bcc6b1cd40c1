"""The selection rule: choose among a training fold's candidates by their validation scores."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from scca.arrays import Indices, Mask, Matrix, Vector, safe_ratio
from scca.evaluation.heldout import HeldOut
from scca.evaluation.links import links
from scca.methods.auto import constants
from scca.methods.finishing import Candidates
from scca.solvers.cca import COLLINEAR


def select_components(
    candidates: Candidates, validation: Sequence[tuple[Candidates, HeldOut]]
) -> Indices:
    """Return the index of the selected candidate for each component.

    `validation` has the same candidates from smaller training folds, each with its scores on rows
    that it did not use. The components of `is_mixable` candidates are selected in turn, each for
    what it adds to those before it. That mixture then competes with the other candidates, whose
    components were fitted jointly, by its mean over the components that show a signal in any.
    """
    rank = candidates.rank
    models: list[Indices] = [
        np.full(rank, index) for index in np.flatnonzero(~candidates.is_mixable)
    ]
    if candidates.is_mixable.any():
        models.insert(0, _select_mixture(candidates, validation))
    if len(models) == 1:
        return models[0]
    choices = np.array(models)
    scores = [
        replace(fold, scores=[s[choices, :, np.arange(rank)].mT for s in fold.scores]).turned(
            fold_candidates.additions(choices)
        )
        for fold_candidates, fold in validation
    ]
    agreement = compute_agreement(scores, len(models), rank)
    sizes = candidates.mean_sizes[choices, np.arange(rank)]
    component_counts = np.count_nonzero(sizes, axis=1)
    eligible, sizes = component_counts == component_counts.max(), np.median(sizes, axis=1)
    means, errors = _estimate_mean(agreement[eligible].mT)
    has_signal = (means >= constants.SIGNAL_Z * errors).any(axis=0)
    if not has_signal.any():
        # A faint sparse signal can be found in all rows and in none of the smaller training folds.
        # Of equally small candidates, the last is the least shrunken.
        return models[np.flatnonzero(eligible & (sizes == sizes[eligible].min()))[-1]]
    return models[select_candidate(agreement[:, :, has_signal].mean(axis=2), sizes, eligible)]


def select_candidate(agreement: Matrix, sizes: Vector, eligible: Mask) -> int:
    """Return the eligible candidate with the largest penalised gain over the first eligible one.

    `agreement`, of shape (candidates, rows), has each validation row's term of the correlation.
    """
    default = int(eligible.argmax())
    if not agreement.size:
        return default
    gains, errors = _estimate_mean(agreement - agreement[default])
    size_steps = np.log(sizes.clip(*constants.SIZE_RANGE)) / np.log(3)
    correlation = max(agreement[default].mean(), 0)
    utilities = gains - constants.SIZE_PENALTY * correlation * (1 - correlation**2) * size_steps
    utilities -= constants.SHORTER_SUPPORT_Z * errors * (sizes < sizes[default])
    return int(np.where(eligible, utilities.round(9), -np.inf).argmax())


def _select_mixture(
    candidates: Candidates, validation: Sequence[tuple[Candidates, HeldOut]]
) -> Indices:
    """Select each component among the mixable candidates, of which the first is the default."""
    rank, mixable = candidates.rank, np.flatnonzero(candidates.is_mixable)
    choice, residuals = np.full(rank, mixable[0]), _Residuals(candidates)
    folds = [
        (_Residuals(fold_candidates, scores), scores) for fold_candidates, scores in validation
    ]
    for index in range(rank if len(mixable) > 1 else 0):
        columns = mixable * rank + index
        added = [replace(scores, scores=fold.get_scores(columns)) for fold, scores in folds]
        agreement = compute_agreement(added, len(mixable), 1)[:, :, 0]
        variances = residuals.get_mean_variances(columns)
        eligible = variances >= min(constants.MIN_RESIDUAL_VARIANCE, variances.max())
        sizes = candidates.mean_sizes[mixable, index]
        selected = select_candidate(agreement, sizes, eligible)
        choice[index] = mixable[selected]
        for fold in (residuals, *(fold for fold, _ in folds)):
            fold.remove_column(columns[selected])
    return choice


def _estimate_mean(values: Matrix) -> tuple[Vector, Vector]:
    """Return the mean along the last axis and its standard error; both are 0 without values."""
    count = max(values.shape[-1], 1)
    mean = values.sum(axis=-1) / count
    return mean, np.linalg.norm(values - mean[..., None], axis=-1) / count


def compute_agreement(validation: Sequence[HeldOut], candidate_count: int, rank: int) -> Matrix:
    """Return each row's term of each component's correlation, of shape (candidates, rows, rank).

    Folds are pooled, since a correlation within a fold of six rows is mostly noise. With more than
    two blocks it is the sum over their pairs, divided by the most pairs that any candidate has.
    """
    if not sum(len(fold.rows) for fold in validation):
        return np.empty((candidate_count, 0, rank))
    by_block = zip(*(fold.scores for fold in validation), strict=True)
    pooled = [np.concatenate(scores, axis=1) for scores in by_block]
    present = np.hstack(
        [
            np.ones((len(pooled), len(fold.rows)), bool) if fold.present is None else fold.present
            for fold in validation
        ]
    )
    total, pair_count = np.zeros(pooled[0].shape), np.zeros(pooled[0][:, :1].shape)
    for pair in links(range(len(pooled))):
        rows = np.reshape(present[[*pair]].all(axis=0), (-1, 1))
        first, second = (_standardize_scores(pooled[block], rows) for block in pair)
        exists = first.any(axis=1, keepdims=True) & second.any(axis=1, keepdims=True)
        total += exists * rows * (1 - (first - second) ** 2 / 2)
        pair_count += exists * rows.mean()
    return safe_ratio(total, pair_count.max(axis=0))


def _standardize_scores(scores: Matrix, rows: Mask) -> Matrix:
    squares = (rows * scores**2).sum(axis=1, keepdims=True) / max(rows.sum(), 1)
    return safe_ratio(rows * scores, np.sqrt(squares))


class _Residuals:
    """Every component of `candidates`, less its training regression on the removed ones."""

    def __init__(self, candidates: Candidates, validation: HeldOut | None = None) -> None:
        self.covariances = np.array(candidates.covariances)
        self.is_member = self.covariances.diagonal(axis1=1, axis2=2) > 0
        block_count, column_count = self.is_member.shape
        self.scores: Matrix = np.empty((block_count, column_count, 0))
        if validation:
            self.scores = np.array(validation.scores).mT.reshape(block_count, column_count, -1)

    def remove_column(self, column: int) -> None:
        """Regress all components on the one in `column`, in each block."""
        covariances = self.covariances[:, :, [column]]
        variances = covariances[:, [column]]
        slopes = safe_ratio(covariances, variances * (variances > COLLINEAR))
        self.scores = self.scores - slopes * self.scores[:, [column]]
        self.covariances = self.covariances - slopes * covariances.mT

    def get_mean_variances(self, columns: Indices) -> Vector:
        """Return each column's residual variance, averaged over the blocks that take part."""
        variances = self.covariances[:, columns, columns]
        return safe_ratio(variances.sum(axis=0), self.is_member[:, columns].sum(axis=0))

    def get_scores(self, columns: Indices) -> list[Matrix]:
        """Return each block's standardised residual scores, of shape (columns, rows, 1)."""
        variances = self.covariances[:, columns, columns, None]
        deviations = np.sqrt(np.where(variances > COLLINEAR, variances, 0))
        return list(safe_ratio(self.scores[:, columns], deviations)[..., None])
