"""Turn a selection into its model and its results."""

import numpy as np

from scca.arrays import Indices, Matrix, Vector, correlations
from scca.evaluation.baseline import compute_dense_correlations
from scca.evaluation.heldout import HeldOut
from scca.evaluation.links import Link, averaged
from scca.evaluation.selection import Selection
from scca.evaluation.significance import spearman
from scca.lanes.split import ALL, lane_name
from scca.messages.errors import InputError
from scca.methods.auto.method import get_outcome_weight
from scca.model.model import Model, TableModel
from scca.results.agreement import agreement, link_interval
from scca.results.final_model import make_model
from scca.results.prediction import assess_prediction
from scca.results.preparation_notes import preparation_notes
from scca.results.profiles import profiles
from scca.results.results import Results
from scca.simulation.losses import losses
from scca.simulation.population import Population


def make_results(selection: Selection, baseline: bool, truth: Population | None) -> Results:
    """The model, its assessment and its interpretation; and its losses, if the truth is known."""
    data, split, model = selection.data, selection.split, make_model(selection)
    shown, remarks = max(selection.n_components, 1), selection.remarks
    p_values, members = selection.p_values[:shown], selection.members
    candidates = selection.fitted[ALL][selection.rank]
    ranked = dense = reproducibility = np.full(shown, np.nan)
    bounds, curves = np.full((shown, 2), np.nan), np.full(candidates.list_sizes.shape[1:], np.nan)
    together: Indices = np.arange(shown)
    if selection.assessable:
        aligned = selection.alignment
        reproducibility, together = aligned.reproducibility[:shown], aligned.together[:shown]
        ranked, curves = selection.mean_of(aligned.folds, spearman)[:shown], _curves(selection)
        bounds = averaged(
            lambda link: link_interval(selection, link, selection.correlations, selection.p_values),
            members,
            len(data.tables),
        )[:shown]
        dense = compute_dense_correlations(selection, shown) if baseline else dense
        if np.isnan(p_values).any():
            remarks.append("The folds hold too few samples, or groups, for some p-values.")
    else:
        remarks.append(
            "There is no held-out figure: once a fold is left out, too few samples remain to fit "
            f"{selection.settings.method} on these features."
        )
    described, leading_correlations = profiles(selection)
    return Results(
        model=model,
        heldout_correlation=selection.correlations[:shown],
        heldout_interval=bounds,
        heldout_spearman=ranked,
        p_value=p_values,
        training_correlation=_training_correlations(selection)[:shown],
        baseline_correlation=dense,
        reproducibility=reproducibility,
        together=together,
        converged=not selection.unconverged,
        profiles=described,
        leading_correlations=leading_correlations,
        members=members[:, : selection.n_components],
        link_figures={name: values[:, :shown] for name, values in agreement(selection).items()},
        prediction=assess_prediction(selection, baseline) if data.outcome else None,
        outcome_weight=get_outcome_weight(selection.settings) if data.outcome else 0.0,
        candidate_labels=candidates.labels,
        candidate_sizes=candidates.list_sizes[: len(data.tables), :, :shown],
        candidate_correlations=curves[:, :shown],
        chosen=selection.choice[:shown],
        samples=data.samples,
        fitted_rows=split.whole.rows,
        folds=split.folds,
        columns=data.columns,
        remarks=remarks,
        notes=[*data.notes, *preparation_notes(data, split, selection.settings)],
        losses=_losses(model, truth) if truth else {},
    )


def _curves(selection: Selection) -> Matrix:
    """Each candidate's held-out correlations, of shape (candidates, pairs)."""
    rank, count = selection.rank, len(selection.fitted[ALL][selection.rank].labels)
    every = [selection.added(rank)[lane_name(f), f, rank] for f in range(selection.split.count)]
    return np.array(
        [selection.mean_of([f[k] for f in every], HeldOut.correlations) for k in range(count)]
    )


def _training_correlations(selection: Selection) -> Vector:
    data, rows = selection.data, selection.split.whole.rows

    def of(link: Link) -> Vector:
        shared = data.having(link, rows)
        if not len(shared):
            return np.full(selection.rank, np.nan)
        return correlations(*(selection.reported[k][shared] for k in link))

    return averaged(of, selection.members, len(data.tables))


def _losses(model: Model, truth: Population) -> dict[str, float]:
    fitted, names = model.tables.values(), truth.feature_names
    if len(fitted) != len(names) or any(
        set(f.features) - set(n) for f, n in zip(fitted, names, strict=True)
    ):
        raise InputError('"truth" belongs to other tables: its features are not theirs.')
    return losses(truth, *map(TableModel.raw_weights_of, fitted, names))
