"""Whether a model's pairs hold in a new cohort."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from scca.arrays import Indices, Mask, Matrix, Vector
from scca.data.confounders import code, encode
from scca.data.copies import independent_groups
from scca.data.groups import centre_within
from scca.data.metadata import Metadata
from scca.evaluation.heldout import HeldOut
from scca.evaluation.links import given
from scca.evaluation.significance import LEVEL, interval, p_value, spearman
from scca.lanes import series
from scca.messages.errors import InputError
from scca.messages.notes import Note
from scca.model.scoring import Scores
from scca.solvers.cca import span

FIGURES = ("correlation", "interval_low", "interval_high", "spearman", "p_value")


def replicate(
    scored: Sequence[Scores],
    tables: Sequence[Matrix],
    samples: list[str],
    recognised: Mask,
    metadata: Metadata,
    within: bool,
) -> tuple[dict[str, Vector], list[Note]]:
    """Each pair's `FIGURES` between two tables, as for one held-out fold; NaN if samples are few.

    A pair is tested for what it adds to the earlier ones, whether or not they replicate. One whose
    scores are all NaN, or constant, in either table has NaN figures. The raw `tables` serve only
    to find samples that were entered twice. Samples that were `recognised` as training rows are
    left out.
    """
    figures = np.full((len(FIGURES), scored[0].values.shape[1]), np.nan)
    is_scored = np.all([np.isfinite(part.values).any(axis=0) for part in scored], axis=0)
    scored = [replace(part, values=part.values[:, is_scored]) for part in scored]
    rows, notes = _testable(scored, samples, recognised, metadata)
    if len(rows) >= 2 and is_scored.any():
        metadata, tested = metadata.take(rows), [samples[k] for k in rows]
        groups, linked = independent_groups([t[rows] for t in tables], metadata.group, tested)
        cohort, coded = _cohort(scored, rows, groups, metadata, within)
        notes += linked + coded
        varies = _find_varying_pairs(cohort)
        if varies.any():
            figures[:, np.flatnonzero(is_scored)[varies]] = _compute_figures(cohort.only(varies))
    return dict(zip(FIGURES, figures, strict=True)), notes


def _find_varying_pairs(cohort: HeldOut) -> Mask:
    """Mark the pairs whose scores, in both tables, are not explained by the covariates."""
    return np.all([scores.any(axis=0) for scores in cohort.strata()["rows"].scores], axis=0)


def _compute_figures(cohort: HeldOut) -> Matrix:
    """Return `FIGURES` in rows, with a column for each pair."""
    correlation = cohort.correlations()
    p_values = np.full(len(correlation), np.nan)
    for index in range(len(p_values)):
        p_values[index] = _test_last_pair(cohort.only(range(index + 1)), p_values[:index] <= LEVEL)
    low, high = interval(correlation, p_values, [cohort]).T
    return np.array([correlation, low, high, spearman(cohort), p_values])


def _test_last_pair(cohort: HeldOut, is_replicated: Mask) -> float:
    """Test whether the last pair adds to the earlier ones, of which some are `is_replicated`.

    `p_value` tests the weakest canonical pair of the scores, which must not be an earlier one. So
    pairs that failed are only covariates, and pairs that are weaker than the last are deflated.
    """
    if not is_replicated.all():
        failed_scores = np.hstack(cohort.only(np.append(~is_replicated, False)).scores)
        (cohort,) = given([cohort.only(np.append(is_replicated, True))], [failed_scores])
    if not is_replicated.any():
        return p_value([cohort])
    deflated = _deflate_last_pair(cohort)
    is_weakest = abs(deflated.correlations()[0]) < cohort.correlations()[:-1].min()
    return p_value([cohort if is_weakest else deflated])


def _deflate_last_pair(cohort: HeldOut) -> HeldOut:
    """Return the last pair, with each score uncorrelated with the other table's earlier scores.

    Its covariance is a Schur complement, which is 0 if the earlier pairs account for all that the
    tables share. A partial correlation is not, as the earlier scores have measurement error.
    """
    x_scores, y_scores = cohort.strata()["rows"].scores
    covariance = x_scores.T @ y_scores
    slopes = (np.linalg.lstsq(c[:-1, :-1], c[:-1, -1])[0] for c in (covariance.T, covariance))
    return cohort.turned([np.append(-table_slopes, 1)[:, None] for table_slopes in slopes])


def _testable(
    scored: Sequence[Scores], samples: list[str], recognised: Mask, metadata: Metadata
) -> tuple[Indices, list[Note]]:
    tested, notes = np.isfinite(np.hstack([part.values for part in scored]).sum(axis=1)), []

    def leave_out(mask: Mask, why: str) -> None:
        if names := [samples[k] for k in np.flatnonzero(mask & tested)]:
            notes.append(Note("left out", f"Samples {why} are scored but not tested", names))
        tested[mask] = False

    leave_out(recognised, "from the model's training data")
    for column in metadata.needed:
        if column.missing.all():
            raise InputError(f'The sample sheet has no "{column.name}" for any sample. Fill it in.')
        leave_out(column.missing, f'with no "{column.name}" in the sample sheet')
    return np.flatnonzero(tested), notes


def _cohort(
    scored: Sequence[Scores], rows: Indices, groups: Indices, metadata: Metadata, within: bool
) -> tuple[HeldOut, list[Note]]:
    """The confounders are coded anew, since their effects need not be those of the training set."""
    scores = [part.values[rows] for part in scored]
    confounders = code(metadata.confounders, groups, metadata.linear, scores)
    notes = [Note("done", f'In the test, "{c.name}" enters {c.coding}') for c in confounders]
    terms = encode(confounders, metadata.confounders, len(rows))
    covariates = np.hstack([terms, *(part.levels[rows] for part in scored)])
    if within:
        covariates, *scores = (centre_within(values, groups) for values in (covariates, *scores))
    cohort = HeldOut(scores, rows, covariates, groups, training=covariates[:0], within=within)
    for name, clock in {} if within else metadata.clocks.items():
        serial = metadata.time or series.are_serial([_less(s, covariates) for s in scores], clock)
        if serial and (steps := series.steps(clock, groups)) is not None:
            notes.append(Note("done", "The test allows for a series in the order of", [name]))
            return replace(cohort, groups=steps, series=True), notes
    return cohort, notes


def _less(scores: Matrix, covariates: Matrix) -> Matrix:
    basis = span(np.column_stack([np.ones(len(scores)), covariates]))
    return scores - basis @ (basis.T @ scores)
