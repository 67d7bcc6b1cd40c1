"""Which features move with a pair, judged by the other table's held-out scores."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import stdtr

from scca.arrays import (
    Indices,
    Matrix,
    Vector,
    benjamini_hochberg,
    column_dots,
    safe_ratio,
    subtract_product,
)
from scca.arrays.prepared import Prepared
from scca.data.groups import renumbered
from scca.evaluation.significance import LEVEL, normal_scores
from scca.machine.threads import PRODUCT_WIDTH, map_tiles
from scca.solvers.cca import gram_schmidt, span

# A composition needs this many features for most of them to serve as the reference.
MIN_REFERENCE_FEATURES = 5
# The reference is refined so often, each time to the features within this many standard errors.
REFERENCE_ITERATIONS, REFERENCE_Z_LIMIT = 3, 2.0


@dataclass(frozen=True)
class Composition:
    """How the prepared features of a normalised table respond when all their shares change.

    Attributes:
        sensitivities: each feature's change when the logs of all non-zero values rise by 1.
        inverse_scales: each feature's change when its transformed value rises by 1.
        zero_offsets: the transformed value of a zero in each row, up to a constant.
        weights: each feature's weight in the estimate of the common change.
    """

    sensitivities: Vector
    inverse_scales: Vector
    zero_offsets: Vector
    weights: Vector


def feature_tests(
    table: Prepared,
    scores: Matrix,
    covariates: Matrix,
    groups: Indices,
    composition: Composition | None = None,
    sequential: bool = True,
) -> tuple[Matrix, Matrix]:
    """Each feature's correlation with what each held-out score adds, and its two-sided p-value.

    The p-value is the larger of the t-test's and one from the groups' sums of products, which
    allows for dependent rows, unequal spreads and features that few samples have. With a
    `composition`, both are of the feature less the change that it shares with most others. Unless
    `sequential`, each score is tested whole, and not for what it adds to those before it.
    """
    basis, row_count, member = span(covariates), len(table), renumbered(groups)
    targets = normal_scores(scores - basis @ (basis.T @ scores))
    targets -= basis @ (basis.T @ targets)
    gram = targets.T @ targets
    targets = targets @ gram_schmidt(gram if sequential else np.diag(gram.diagonal()))
    count, freedom = member.max() + 1, max(row_count - basis.shape[1] - 1, 1)
    summing = [sparse.csr_array((target, (member, np.arange(row_count)))) for target in targets.T]
    target_squares = np.column_stack([np.bincount(member, target**2) for target in targets.T])
    weighted_targets = targets * target_squares[member]

    def compute_sums(_: slice, tile: Matrix) -> Matrix:
        tile, before = np.array(tile, order="F"), column_dots(tile, tile)
        subtract_product(tile, basis, basis.T @ tile)
        lengths = column_dots(tile, tile)
        # Of a feature that the covariates explain, only rounding is left.
        lengths *= lengths > 1e-18 * before
        slopes, cross_sums = np.hsplit(tile.T @ np.hstack([targets, weighted_targets]), 2)
        if count == row_count:
            squares = np.square(tile, out=tile).T @ targets**2
        else:
            squares = np.column_stack([((own @ tile) ** 2).sum(axis=0) for own in summing])
        return np.array(np.broadcast_arrays(slopes, cross_sums, squares, lengths[:, None]))

    tiles = map_tiles(table, compute_sums, PRODUCT_WIDTH)
    slopes, cross_sums, squares, lengths = np.concatenate(list(tiles), axis=1)
    if composition:
        errors = np.sqrt((lengths - slopes**2).clip(0) / freedom)
        shifts = _estimate_common_slopes(composition, targets, slopes, errors)
        # The same sums for each feature less `shifts` times the target, whose length is 1.
        squares += shifts * (shifts * (target_squares**2).sum(axis=0) - 2 * cross_sums)
        lengths += shifts * (shifts - 2 * slopes)
        slopes -= shifts
    spreads = np.sqrt((squares - slopes**2 / count).clip(0) / (count - 1))
    found, spreads = safe_ratio(np.array([slopes, spreads]), np.sqrt(lengths.clip(0)))
    size = np.abs(found).clip(max=1 - 1e-12)
    plain = stdtr(freedom, -size * np.sqrt(freedom / (1 - size**2)))
    robust = stdtr(count - 1, -safe_ratio(size, spreads * np.sqrt(count * row_count / freedom)))
    return found, 2 * np.maximum(plain, robust)


def _estimate_common_slopes(
    composition: Composition, targets: Matrix, slopes: Matrix, errors: Matrix
) -> Matrix:
    """Return the slope that each feature would have on each target if only other features changed.

    If a few features rise, all others fall as shares. That fall is the weighted median of the
    features' log slopes, refined to those that agree with it, since the few would bias it.
    """
    sensitivities, shifts = composition.sensitivities, np.zeros(slopes.shape)
    for k, target in enumerate(targets.T):
        is_usable = (sensitivities > 0) & (errors[:, k] > 0)
        if is_usable.sum() < MIN_REFERENCE_FEATURES:
            continue
        zero_slopes = composition.inverse_scales * (composition.zero_offsets @ target)
        log_slopes = (slopes[:, k] - zero_slopes)[is_usable] / sensitivities[is_usable]
        log_errors = errors[is_usable, k] / sensitivities[is_usable]
        weights, order = composition.weights[is_usable], np.argsort(log_slopes)
        is_reference = np.ones(len(order), bool)
        for _ in range(1 + REFERENCE_ITERATIONS):
            cumulative = np.cumsum((weights * is_reference)[order])
            median = log_slopes[order[np.searchsorted(cumulative, cumulative[-1] / 2)]]
            is_reference = np.abs(log_slopes - median) <= REFERENCE_Z_LIMIT * log_errors
        shifts[is_usable, k] = (zero_slopes + median * sensitivities)[is_usable]
    return shifts


def stretches(steps: Indices) -> Indices:
    """The groups of a series: √n runs of √n steps, which hold its serial dependence."""
    member = renumbered(steps)
    return member // int(np.sqrt(member.max() + 1))


def q_values(p_values: Matrix, pair_p_values: Vector) -> Matrix:
    """Benjamini–Hochberg within each pair, and never below the p-values of it and earlier pairs.

    A pair that has not passed its test has only q-values of 1.
    """
    floor = np.maximum.accumulate(pair_p_values)
    return np.where(floor <= LEVEL, np.maximum(benjamini_hochberg(p_values), floor), 1.0)
