"""One new table's input to the predictor, corrected if the cohort or a batch is shifted."""

from collections.abc import Sequence

import numpy as np

from scca.arrays import Indices, Matrix, Vector, safe_ratio
from scca.data.table import Table
from scca.evaluation.outcome_model import OutcomeModel
from scca.messages.notes import Note

# A cohort of n samples is shifted if its mean's squared distance from every possible case mix, in
# training variances, exceeds SHIFT_THRESHOLD + allowance / n. The scores have few dimensions, so
# their mean varies more by chance than that of all features.
SHIFT_THRESHOLD, FEATURE_ALLOWANCE, SCORE_ALLOWANCE = 0.25, 4.0, 16.0
# What a shift that is declared or detected is assumed to reach, in the same units.
MIN_SHIFT_VARIANCE = 1.0
# The most training SDs by which the mean of a coded number may differ in a new cohort.
MAX_CASE_MIX = 2.5


def score_outcome(
    model: OutcomeModel,
    table_index: int,
    table: Table,
    values: Matrix,
    terms: Matrix,
    batches: Sequence[Indices],
) -> tuple[Matrix, Vector, list[Note]]:
    """Return the scores and the reliability that `model.predict` takes, and notes.

    `values` has the model's prepared features of `table`, with NaN where missing. `batches` lists
    the rows of each site or batch that they are not adjusted for.
    """
    part, notes = model.tables[table_index], model.describe_rare_classes()
    scores = model.restore_scores(table_index, np.nan_to_num(values) @ part.weights, terms)
    norms = np.linalg.norm(part.weights, axis=1)
    missing_share = safe_ratio(np.isnan(values) @ norms, norms.sum())
    # Gaps count as the mean, which the calibration allows for only while most weight is left.
    reliability = np.minimum(1, 2 * (1 - missing_share)) ** 2
    values = values + model.explain_codes(terms) @ part.feature_effects
    scaling, loadings = _whiten_noise(model, table_index)
    others = np.setdiff1d(np.flatnonzero(table.present), np.concatenate([[], *batches]))
    for rows in (*batches, others) if part.weights.any() else ():
        if not len(rows):
            continue
        feature_shift = _measure_shift(model, values[rows], part.feature_effects, FEATURE_ALLOWANCE)
        score_shift = _measure_shift(model, scores[rows] @ scaling, loadings, SCORE_ALLOWANCE)
        if rows is others:
            if not (shift := feature_shift or score_shift):
                continue
            notes.append(Note("check", _describe_shift(table.name, shift)))
        offset = _estimate_common_offset(values[rows], part.feature_effects)
        whitened = (scores[rows] - offset @ part.weights) @ scaling
        shift_variance = max(feature_shift, score_shift, MIN_SHIFT_VARIANCE)
        case_mix, uncertainty = _estimate_case_mix(model, whitened, loadings, shift_variance)
        effects = model.effects[:, model.get_columns(table_index)]
        scores[rows] += case_mix @ effects - scores[rows].mean(axis=0)
        reliability[rows] /= 1 + uncertainty
    scores[~table.present], reliability[~table.present] = np.nan, np.nan
    return scores, reliability, notes


def _whiten_noise(model: OutcomeModel, table_index: int) -> tuple[Matrix, Matrix]:
    """Return S and L such that a table's scores @ S = coded outcome @ L + standard normal noise."""
    slopes, information = model.find_slopes(np.arange(len(model.tables)) == table_index)
    values, vectors = np.linalg.eigh(information)
    roots, vectors = np.sqrt(values[values > 1e-9]), vectors[:, values > 1e-9]
    return slopes[model.get_columns(table_index)] @ vectors / roots, vectors * roots


def _measure_shift(model: OutcomeModel, values: Matrix, effects: Matrix, allowance: float) -> float:
    """Return the mean squared distance of the column means from the nearest case mix.

    `effects` has the columns' slopes on the coded outcome. Returns 0 below the threshold.
    """
    counts = (~np.isnan(values)).sum(axis=0)
    if not (is_measured := counts > 0).any():
        return 0.0
    means = np.nanmean(values[:, is_measured], axis=0)
    threshold = SHIFT_THRESHOLD + allowance * np.mean(1 / counts[is_measured])
    if np.mean(means**2) <= threshold:
        return 0.0
    from scipy.optimize import nnls

    extremes = (
        MAX_CASE_MIX * np.sqrt(model.covariance) * [[-1], [1]]
        if not model.classes
        else model.codes[~np.isnan(model.codes).any(axis=1)]
    )
    offsets = (extremes @ effects[:, is_measured] - means).T
    # Up to a factor, these are the convex weights of the point that is nearest to the means.
    system = np.vstack([offsets, np.ones(len(extremes))])
    shares = nnls(system, np.append(np.zeros(len(offsets)), 1))[0]
    distance = float(np.mean((offsets @ shares / shares.sum()) ** 2))
    return distance if distance > threshold else 0.0


def _estimate_common_offset(values: Matrix, effects: Matrix) -> Vector:
    """Return, for each observed column, the offset that all share and no case mix explains."""
    is_measured = ~np.isnan(values).all(axis=0)
    means, effects = np.nanmean(values[:, is_measured], axis=0), effects[:, is_measured]
    direction = 1 - np.linalg.pinv(effects) @ effects.sum(axis=1)
    # The ridge of 1 matters where the outcome itself moves all columns alike.
    return is_measured * (direction @ means) / (direction @ direction + 1)


def _estimate_case_mix(
    model: OutcomeModel, whitened: Matrix, loadings: Matrix, shift_variance: float
) -> tuple[Vector, float]:
    """Return a shifted batch's mean coded outcome, and its error variance in units of the noise.

    The batch's mean score is its case mix plus a normal shift of `shift_variance`. The case mix
    has a normal prior that is as wide as the batch's spread of outcomes differs from that of the
    training samples. So a batch with the usual spread is centred, and one of a single class is not.
    """
    mean, inverse = whitened.mean(axis=0), np.linalg.pinv(loadings)
    identity, centred = np.eye(len(mean)), whitened - mean
    spread = inverse.T @ (centred.T @ centred / len(centred) - identity) @ inverse
    values, vectors = np.linalg.eigh(model.covariance - spread)
    variances = np.abs(values).clip(1 / len(whitened), np.diag(model.covariance).max())
    prior = (vectors * variances) @ vectors.T
    score_prior = loadings.T @ prior @ loadings
    precision = np.linalg.inv(score_prior + shift_variance * identity)
    errors = np.linalg.eigvalsh(shift_variance * score_prior @ precision)
    return mean @ precision @ loadings.T @ prior, float(errors.max(initial=0))


def _describe_shift(table_name: str, shift: float) -> str:
    return (
        f"{table_name} is shifted by {np.sqrt(shift):.1f} SD from the training samples, beyond "
        "what another case mix explains. The predictions are corrected for that, and are less "
        'certain. If the case mix is as in training, set "rescale" (--rescale)'
    )
