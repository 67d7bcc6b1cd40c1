"""The assessment of an estimator's settings."""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any

from scca.api.assessment import Assessment
from scca.api.estimator import SparseCCA
from scca.api.multi import SparseMCCA, attach_class_labels
from scca.data.advice import advice
from scca.io.reader import frames
from scca.io.reader.roles import as_dataset, outcome_roles
from scca.io.reader.sheet import frame_sheet
from scca.messages.errors import InputError


def evaluate(
    model: SparseCCA | SparseMCCA,
    X: Any,
    Y: Any = None,
    confounders: Any = None,
    groups: Any = None,
    *,
    y: Any = None,
    event: Any = None,
    time: Any = None,
    linear: str | Sequence[str] = (),
    samples: Any = None,
    baseline: bool = True,
) -> Assessment:
    """Held-out correlations, p-values, discoveries and predictions, by nested folds.

    Every fold is fitted anew, so `model` need not be fitted, and is left as it is.

    Args:
        model: The estimator whose settings are assessed.
        X: The first table; for a `SparseMCCA`, all tables by name.
        Y: The second table; for a `SparseMCCA`, the outcome, if there is one.
        confounders: Columns to adjust for.
        groups: Each sample's subject or family.
        y: Another spelling of `Y`.
        event: Makes the outcome a time: 1, or the model's `event_value`, marks the events.
        time: Each sample's number or date, if the samples are a series.
        linear: The confounders that act as straight lines.
        samples: A sample sheet to relate the scores to.
        baseline: Whether to fit the dense ridge baseline too.

    Examples:
        >>> import scca
        >>> from scca.simulation import Design, simulate
        >>> drawn = simulate(Design(n=300, p=20))
        >>> result = scca.evaluate(scca.SparseCCA(), drawn.x, drawn.y)
        >>> result.finding, result.n_components
        ('association', 2)
    """
    second = frames.either(y, Y)
    roles = {"confounders": confounders, "groups": groups, "time": time}
    if isinstance(model, SparseMCCA):
        tables = frames.named_tables(X)
        data = model.dataset(tables, roles | outcome_roles(second, event), linear)
    elif event is not None:
        raise InputError("event describes an outcome, which needs a SparseMCCA.")
    else:
        tables = frames.two_tables(X, second)
        data = as_dataset(tables, roles, linear, model.settings().ordered)
    if samples is not None:
        sheet = frame_sheet("samples", frames.as_pandas(samples, [*tables.values()]))
        data = replace(data, columns=[sheet.column(name, data.samples) for name in sheet.cells])
    named = all(map(frames.has_ids, tables.values()))
    data = replace(data, notes=[*data.notes, *advice(data, groups is not None, named)])
    analysis = model.analysis(data, tables, assessed=True)
    results = analysis.evaluate(analysis.fit(), baseline)
    results = replace(results, model=attach_class_labels(results.model, second))
    return Assessment(
        **{own.name: getattr(results, own.name) for own in fields(results)},
        settings=analysis.settings.flat() | model._get_outcome_settings(),
    )
