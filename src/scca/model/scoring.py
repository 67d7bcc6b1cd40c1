"""Score new samples with a stored model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from scca.arrays import Columns, Indices, Mask, Matrix, Vector, safe_ratio, union
from scca.arrays.prepared import EVERY
from scca.arrays.stored import spaced
from scca.data.groups import centre_within
from scca.data.metadata import Metadata
from scca.data.table import Table
from scca.evaluation.outcome_model import OutcomeModel
from scca.messages.errors import InputError, counted
from scca.messages.notes import Note
from scca.model.model import Model, TableModel
from scca.model.new_batches import centre_observed, encode_new_samples
from scca.model.outcome_scores import score_outcome
from scca.preparation.recipe import Rows
from scca.preparation.shape import FEWEST_INSPECTED, INSPECTED_CELLS, LARGEST_LOGARITHM
from scca.preparation.transforms import LOGARITHMIC, Transform
from scca.solvers.cca import span

# A table is on another scale if most of its samples typically lie this many training SDs from the
# training mean, or if its own spread is this many times narrower.
FAR, NARROW = 5.0, 10.0
FEWEST_FOR_SPREAD = 5


@dataclass(frozen=True)
class Scores:
    """One table's component scores, and its transform's own covariates.

    Attributes:
        missing_weight: the share of each component's absolute weight that no sample has.
        outcome_scores: the table's input to `OutcomeModel.predict`, if the model has one.
        reliability: for each sample, the factor on the evidence of `outcome_scores`.
    """

    values: Matrix
    levels: Matrix
    notes: list[Note]
    missing_weight: Vector | float = 0.0
    outcome_scores: Matrix | None = None
    reliability: Vector | None = None


def score(
    model: Model,
    name: str,
    table: Table,
    samples: Sequence[str],
    metadata: Metadata,
    rescale: bool = False,
) -> Scores:
    """Score rows of the model's table `name`. `table` has its columns, with NaN in any it lacks."""
    fitted, raw = model.tables[name], table.values
    recipe, rows = fitted.recipe, np.arange(len(samples))
    if recipe.transform.name in LOGARITHMIC and table.has_negatives:
        raise InputError(
            f"{table.name}: it has negative values, and the model takes logarithms. Give it on "
            "the scale of the training table."
        )
    terms, batches, notes = encode_new_samples(model.confounders, metadata, samples)
    groups = _groups_within(model, metadata)
    prepared, levels = recipe.apply(Rows(raw, rows, terms, groups))
    predictor = model.predictor if isinstance(model.predictor, OutcomeModel) else None
    table_index, features = list(model.tables).index(name), fitted.weighted
    if predictor:
        features = union(features, predictor.tables[table_index].features)
    values, observed = prepared.columns(features), _find_observed(table, fitted.positions[features])
    is_weighted = np.isin(features, fitted.weighted)

    def remove_adjustment(columns: Columns) -> Matrix:
        slopes = safe_ratio(recipe.slopes[:, features[columns]], recipe.scale[features[columns]])
        effects = 0 if model.within else np.hstack([terms, levels]) @ slopes
        return centre_observed(values[:, columns] + effects, observed[:, columns])

    if rescale and len(features):
        indicators = [np.isin(rows, batch)[:, None] for batch in batches]
        values = _restandardised(remove_adjustment(EVERY), np.hstack([terms, levels, *indicators]))
        notes.append(Note("done", f"{table.name} was standardised on its own samples"))
    # The predictor keeps what a new batch's mean says of its case mix.
    adjusted = values.copy() if batches else values
    for batch in batches:
        adjusted[batch] = centre_observed(values[batch], observed[batch])
    if is_weighted.any() and not rescale:
        distances = np.ma.masked_array(np.abs(adjusted), ~observed)[:, is_weighted]
        unadjusted = remove_adjustment(np.flatnonzero(is_weighted))
        notes += _check_scale(fitted, table, samples, distances, unadjusted)

    weights = fitted.kept_weights[features]
    component_scores = np.where(table.present[:, None], adjusted @ weights, np.nan)
    absent_weight = np.abs(weights[~observed.any(axis=0)]).sum(axis=0)
    scores = Scores(
        component_scores, levels, notes, safe_ratio(absent_weight, np.abs(weights).sum(axis=0))
    )
    if not predictor:
        return scores
    columns = np.searchsorted(features, predictor.tables[table_index].features)
    outcome_scores, reliability, shift_notes = score_outcome(
        predictor,
        table_index,
        table,
        np.where(observed, values, np.nan)[:, columns],
        terms if groups is None else centre_within(terms, groups),
        [] if rescale else batches,
    )
    return replace(
        scores, notes=notes + shift_notes, outcome_scores=outcome_scores, reliability=reliability
    )


def on_samples(scores: Scores, rows: Indices, count: int) -> Scores:
    """The scores of some `rows`, among `count` samples of which the others lack the table."""

    def pad_rows(values: Matrix, fill: float) -> Matrix:
        padded = np.full((count, *values.shape[1:]), fill)
        padded[rows] = values
        return padded

    scores = replace(
        scores, values=pad_rows(scores.values, np.nan), levels=pad_rows(scores.levels, 0.0)
    )
    if scores.outcome_scores is None or scores.reliability is None:
        return scores
    return replace(
        scores,
        outcome_scores=pad_rows(scores.outcome_scores, np.nan),
        reliability=pad_rows(scores.reliability, np.nan),
    )


def _find_observed(table: Table, positions: Indices) -> Mask:
    """Mark the cells with a value. The level, where it is a feature, is in every present row."""
    is_level = positions == table.values.shape[1]
    gaps = np.isnan(table.values[:, np.where(is_level, 0, positions)])
    return np.where(is_level, table.present[:, None], ~gaps)


def _check_scale(
    fitted: TableModel,
    table: Table,
    samples: Sequence[str],
    distances: np.ma.MaskedArray,
    unadjusted: Matrix,
) -> list[Note]:
    """Raise InputError if the table is in other units than the training table."""
    strange, measured = _off_scale(fitted, table, distances), distances.count(axis=1) > 0
    if strange.any() and measured.sum() == 1:
        # One sample cannot show whether it is an outlier or its table is on another scale.
        text = f"The one sample of {table.name} is an outlier, or is not on the training scale"
        return [Note("check", text, list(compress(samples, strange)))]
    if _mostly(strange, measured) or _narrow(unadjusted):
        raise InputError(
            f"{table.name}: its values are on a plainly different scale from the training table's. "
            "Prepare it in the same way (was that one logged?), or ask to rescale it."
        )
    return []


def _groups_within(model: Model, metadata: Metadata) -> Indices | None:
    if not model.within:
        return None
    if metadata.group is None or metadata.group.missing.any():
        raise InputError("The model compares samples within groups. Give every sample's group.")
    return metadata.group.codes


def _off_scale(fitted: TableModel, table: Table, distances: np.ma.MaskedArray) -> Mask:
    """Rows that are far from the training rows, also where the transform would hide it."""
    raw = table.values
    if not distances.size:
        return np.zeros(len(raw), bool)
    far = np.ma.median(distances, axis=1).filled(0) > FAR
    transform = fitted.recipe.transform
    if transform.name == "logcpm" and transform.whole:
        # Estimated counts are fractional too, but they still span orders of magnitude.
        narrow, kept = table.summary.highest < LARGEST_LOGARITHM, fitted.recipe.kept
        some = raw[:, kept[spaced(len(kept), max(FEWEST_INSPECTED, INSPECTED_CELLS // len(raw)))]]
        return far | (narrow & _mostly(some > np.floor(some), some > 0))
    if transform.name == "rank":
        used = fitted.weighted
        values = raw[:, fitted.positions[used]]
        return far | _mostly(_beyond(values, transform, used), ~np.isnan(values))
    return far


def _restandardised(values: Matrix, covariates: Matrix) -> Matrix:
    """The stored slopes are in the training table's units, so the adjustment is redone too."""
    basis = span(np.column_stack([np.ones(len(values)), covariates]))
    if len(values) - basis.shape[1] + 1 < FEWEST_FOR_SPREAD:
        raise InputError(f"{counted(len(values), 'sample')} are too few to rescale on.")
    residuals = values - basis @ (basis.T @ values)
    return safe_ratio(residuals, residuals.std(axis=0))


def _mostly(marked: Mask, among: Mask) -> Mask:
    """Whether more than half are marked, along the last axis."""
    return 2 * (marked & among).sum(axis=-1) > among.sum(axis=-1)


def _narrow(centred: Matrix) -> bool:
    # A rare feature can be constant in a few samples, so only those that vary are judged.
    spreads = centred.std(axis=0)
    spreads = spreads[spreads > 1e-12]
    return bool(len(centred) >= FEWEST_FOR_SPREAD and len(spreads) and spreads.max() < 1 / NARROW)


def _beyond(values: Matrix, transform: Transform, used: Indices) -> Mask:
    """Ranks hide a change of scale, but then most values lie far outside the training range."""
    low, high = transform.quantiles[0, used], transform.quantiles[-1, used]
    return np.abs(values - (low + high) / 2) > 1.5 * (high - low)
