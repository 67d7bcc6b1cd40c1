"""Solve the objective for successive components, and decide which blocks take part in each."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
from scipy.special import betainc, chdtrc

from scca.arrays import Mask, Matrix, Vector, safe_ratio
from scca.methods.auto import constants
from scca.methods.auto.objective import Basis, BlockVectors, Objective, standardize_score
from scca.solvers.cca import COLLINEAR, whitener


def fit_components(objective: Objective, bases: Sequence[Basis], count: int) -> list[BlockVectors]:
    """Return the coefficients of up to `count` components, each deflated by those before it."""
    components: list[BlockVectors] = []
    while len(components) < count and (coefficients := _fit_component(objective, bases)):
        components.append(coefficients)
        objective = objective.add_component(
            _compute_deflated_scores(objective, bases, coefficients)
        )
    return components


def _fit_component(objective: Objective, bases: Sequence[Basis]) -> BlockVectors:
    """Decide which blocks take part in the next component, and return their coefficients.

    The strongest pair of tables starts one solution, and the strongest pair with the outcome
    another. The one whose objective is furthest above that of noise is returned.
    """
    pairs = [p for p in objective.list_block_pairs() if all(bases[b].columns.size for b in p)]
    solutions = [objective.solve({block: bases[block] for block in pair}, {}) for pair in pairs]
    if len(solutions) == 1 or not any(solutions):
        return solutions[0] if solutions else {}
    blocks = sorted({block for pair in pairs for block in pair})
    smoothers = {block: _compute_smoother(objective, block, bases[block]) for block in blocks}

    def rate_solution(solution: BlockVectors) -> float:
        scores = _compute_deflated_scores(objective, bases, solution)
        pair_weights = objective.compute_pair_weights(scores)[np.triu_indices(len(scores), 1)]
        excesses = [
            _measure_excess(objective, dict(pair), smoothers)
            for pair in combinations(scores.items(), 2)
        ]
        return round(float(pair_weights @ excesses), 9)

    outcome_index, completed = len(objective.lane.tables), list[BlockVectors]()
    for has_outcome in (False, True):
        if starts := [s for s in solutions if s and (outcome_index in s) == has_outcome]:
            start = max(starts, key=rate_solution)
            # A wide table fits any outcome, so the fit alone does not show that it predicts one.
            if not (has_outcome and completed) or _predicts_outcome(objective, bases, start):
                completed.append(_add_blocks(objective, bases, smoothers, start))
    return max(completed, key=rate_solution)


def _predicts_outcome(objective: Objective, bases: Sequence[Basis], pair: BlockVectors) -> bool:
    """Return whether any table passes its test against the outcome's score in `pair`."""
    lane, outcome_index = objective.lane, len(objective.lane.tables)
    target = _compute_deflated_scores(objective, bases, pair)[outcome_index]
    return any(
        _test_block(objective, block, bases[block], target, lane.has(outcome_index), 0.0)
        for block in range(outcome_index)
    )


def _add_blocks(
    objective: Objective,
    bases: Sequence[Basis],
    smoothers: Mapping[int, Matrix],
    pair_solution: BlockVectors,
) -> BlockVectors:
    """Solve again with the blocks that predict a pair's scores, which they did not help to fit."""
    lane, scores = objective.lane, _compute_deflated_scores(objective, bases, pair_solution)
    target = np.sum(list(map(standardize_score, scores.values())), axis=0)
    target_rows = np.logical_or.reduce(list(map(lane.has, scores)))
    min_correlation = constants.MIN_RELATIVE_CORRELATION * _compute_correlation(objective, scores)
    for block in sorted(smoothers.keys() - scores.keys()):
        if _test_block(objective, block, bases[block], target, target_rows, min_correlation):
            scores[block] = smoothers[block] @ (target @ smoothers[block])
    if len(scores) == 2:
        return pair_solution
    members = {block: bases[block] for block in sorted(scores)}
    return objective.solve(members, scores) or pair_solution


def _compute_deflated_scores(
    objective: Objective, bases: Sequence[Basis], coefficients: BlockVectors
) -> BlockVectors:
    return {
        block: objective.deflate_columns(block, bases[block].columns @ values)
        for block, values in coefficients.items()
    }


def _compute_correlation(objective: Objective, scores: BlockVectors) -> float:
    """Return the correlation of two scores on the rows that have both."""
    rows = objective.get_shared_rows(scores)
    first, second = (standardize_score(score[rows]) for score in scores.values())
    return float(np.clip(first @ second / len(first), 0, 1))


def _compute_smoother(objective: Objective, block: int, basis: Basis) -> Matrix:
    """Return Q such that QQ' is the hat matrix of the ridge regression on `basis`."""
    columns = objective.deflate_columns(block, basis.columns) / np.sqrt(len(basis.columns))
    # The constant term suppresses columns of which deflation left only rounding errors.
    return columns @ whitener(columns.T @ columns, basis.ridge + COLLINEAR**0.5)


def _measure_excess(
    objective: Objective, scores: BlockVectors, smoothers: Mapping[int, Matrix]
) -> float:
    """Return by how much two scores' correlation exceeds the largest one of noise, times √n.

    That is the upper edge of Wachter's distribution for their degrees of freedom, which is a sum
    on the arcsine scale.
    """
    sample_count = objective.lane.count(objective.get_shared_rows(scores))
    if sample_count < constants.MIN_SHARED_SAMPLES:
        return 0.0
    fractions = np.array([np.sum(smoothers[block] ** 2) for block in scores]) / sample_count
    noise_edge = np.arcsin(np.sqrt(fractions.clip(max=1))).sum()
    excess = np.arcsin(_compute_correlation(objective, scores)) - noise_edge
    return float(excess * np.sqrt(sample_count))


def _test_block(
    objective: Objective,
    block: int,
    basis: Basis,
    target: Vector,
    rows: Mask,
    min_correlation: float,
) -> bool:
    """Return whether the block's ridge regression, or its best feature, predicts `target`.

    `rows` are those that have the target.
    """
    rows = rows & objective.lane.has(block)
    sample_count = objective.lane.count(rows) - objective.earlier_scores[block].shape[1]
    if sample_count < constants.MIN_SHARED_SAMPLES or not basis.columns.size:
        return False
    target = standardize_score(objective.deflate_columns(block, target * rows))
    table, row_count = objective.lane.blocks[block], len(target)
    best_r_squared = min(float(np.max(table.transposed_times(target) ** 2)) / row_count**2, 1.0)
    best_p_value = table.out_of * betainc((sample_count - 2) / 2, 0.5, 1 - best_r_squared)
    if basis.test_columns is not None:
        basis = Basis(basis.test_columns)
    smoother = _compute_smoother(objective, block, basis)
    # Satterthwaite's approximation to the null distribution of the quadratic form.
    mean, half_variance = np.sum(smoother**2), np.sum((smoother.T @ smoother) ** 2)
    r_squared = np.sum((target @ smoother) ** 2) / row_count
    scale = safe_ratio(float(mean), half_variance)
    ridge_p_value = chdtrc(mean * scale, sample_count * r_squared * scale)
    tests = (best_p_value, best_r_squared), (ridge_p_value, r_squared - mean / sample_count)
    return any(p <= constants.TRAINING_ALPHA and size >= min_correlation**2 for p, size in tests)
