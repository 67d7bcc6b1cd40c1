"""Score new samples from files with a stored model, and test or predict on them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from scca.arrays import Indices, Mask, Matrix
from scca.data.metadata import Metadata
from scca.data.outcome import read_outcome
from scca.evaluation.links import links
from scca.evaluation.metrics import MEASURES
from scca.evaluation.outcome_model import OutcomeModel
from scca.io.model_file import read_model
from scca.io.reader.alignment import aligned, some_features
from scca.io.reader.assembly import matched_samples
from scca.io.reader.files import read_new_tables
from scca.io.reader.identities import table_names
from scca.io.reader.matrices import modalities
from scca.io.reader.sheet import read_metadata
from scca.io.reader.table import RawTable
from scca.messages.errors import InputError
from scca.messages.notes import Note
from scca.model.model import Model
from scca.model.prediction import measure_predictions, predict_outcome
from scca.model.recognition import recognise
from scca.model.replication import replicate
from scca.model.scoring import Scores, on_samples, score
from scca.pipeline.containers import holds_tables
from scca.results.prediction import prediction_table
from scca.results.results import score_table
from scca.settings.reading import ApplySettings
from scca.settings.tables import path_keys

# A component that lacks a larger share of its absolute weight in a table is not tested.
MAX_MISSING_WEIGHT = 0.5


@dataclass(frozen=True)
class Application:
    """What a model says of new samples.

    Attributes:
        scores: Each sample's scores.
        pairs: With two tables or more, each pair's correlation and test between each two. If
            features are absent, `missing_weight` is the larger share that either table lacks.
        notes: What was left out or done.
        predictions: For a model with an outcome, each sample's prediction.
        performance: If the samples' outcome was given, how good those predictions are.
    """

    scores: pd.DataFrame
    pairs: pd.DataFrame | None
    notes: list[Note]
    predictions: pd.DataFrame | None = None
    performance: pd.DataFrame | None = None


def apply(
    model: str | Path, x: str | Path, y: str | Path | None = None, *more: str | Path, **options: Any
) -> Application:
    """Score new samples with a stored model, and predict their outcome if it has one.

    Args:
        model: The model.h5.
        x: A file with one of the model's tables.
        y: A file with another.
        *more: Files with further ones.
        **options: Those of `scca apply`, such as `samples`. `names` says which table each file is.
    """
    stored, fit_settings = read_model(Path(model).expanduser())
    if not (stored.n_components or isinstance(stored.predictor, OutcomeModel)):
        raise InputError(f"{model}: the analysis kept no pair, so there is nothing to score with.")
    files = [path for path in (x, y, *more) if path is not None]
    if (
        len(files) == 1
        and not options.get("names")
        and (parts := _parts(Path(x).expanduser(), stored))
    ):
        files, options = files * len(parts), options | {"names": parts}
    names = table_names(stored, files, options.pop("names", None))
    paths = dict(zip(path_keys(names), files, strict=True))
    # Another event column can have another coding. A model from Python stores no column name.
    if (event := options.get("event")) and fit_settings.get("event", event) == event:
        options.setdefault("event_value", fit_settings.get("event_value"))
    settings = ApplySettings.parse({"model": model, "names": names, **paths, **options})
    if settings.outcome and not stored.predictor:
        raise InputError(f'{model}: the model has no outcome. Leave out "outcome".')
    raw, sheet = read_new_tables(settings, [stored.tables[name].features for name in names])
    samples, rows, notes = matched_samples(raw, len(raw) if stored.is_pair else 1)
    fitted_with = [confounder.name for confounder in stored.confounders]
    metadata = read_metadata(settings, sheet, samples, fitted_with) if sheet else Metadata()
    scored, recognised = {}, np.zeros(len(samples), bool)
    for name, source, used in zip(names, raw, rows, strict=True):
        has = np.flatnonzero(used >= 0)
        table, lacking = aligned(stored.tables[name], source, used[has], settings.allow_missing)
        own = score(
            stored, name, table, [samples[k] for k in has], metadata.take(has), settings.rescale
        )
        scored[name] = on_samples(own, has, len(samples))
        if (prints := stored.tables[name].prints) is not None:
            recognised[has] |= recognise(prints, table.values)
        notes += lacking + own.notes
    scores, pairs = {name: part.values for name, part in scored.items()}, None
    if len(scored) > 1 and stored.n_components:
        pairs, remarks = _replication(stored, scored, raw, rows, samples, recognised, metadata)
        notes += remarks
    elif seen := list(compress(samples, recognised)):
        notes.append(Note("check", "These samples are from the model's training data", seen))
    notes = list({str(note): note for note in notes}.values())
    if not (predictor := stored.predictor):
        return Application(score_table(samples, scores), pairs, notes)
    predicted = predict_outcome(stored, scored)
    predictions = prediction_table(samples, predictor.classes, predictor.kind, predicted)
    performance = _performance(stored, np.where(recognised[:, None], np.nan, predicted), metadata)
    return Application(score_table(samples, scores), pairs, notes, predictions, performance)


def _parts(path: Path, model: Model) -> list[str]:
    """The model's tables that one file holds under their names."""
    names = modalities(path, model.tables) if holds_tables(path) else []
    return [name for name in names if name in model.tables]


def _replication(
    model: Model,
    scored: dict[str, Scores],
    raw: Sequence[RawTable],
    rows: Sequence[Indices],
    samples: list[str],
    recognised: Mask,
    metadata: Metadata,
) -> tuple[pd.DataFrame, list[Note]]:
    """Each two tables' figures, for the pairs in which both take part."""
    names, values = list(scored), list(map(some_features, raw, rows))
    index, parts = pd.RangeIndex(1, model.n_components + 1, name="pair"), []
    notes: dict[str, Note] = {}
    for link in links(range(len(names))):
        first, second = (names[k] for k in link)
        missing_weight = np.maximum(scored[first].missing_weight, scored[second].missing_weight)
        is_untested = missing_weight > MAX_MISSING_WEIGHT
        testable = [
            replace(scored[name], values=np.where(is_untested, np.nan, scored[name].values))
            for name in (first, second)
        ]
        figures, remarks = replicate(
            testable, [values[k] for k in link], samples, recognised, metadata, model.within
        )
        ends = {} if model.is_pair else {"table": first, "other": second}
        shared = np.all([model.tables[names[k]].kept_weights.any(axis=0) for k in link], axis=0)
        if untested := [*map(str, index[shared & is_untested])]:
            text = f"Components that lack most of their weight in {first} or {second}"
            remarks.append(Note("left out", f"{text} are not tested", untested))
        part = pd.DataFrame(ends | figures, index)
        if any(np.any(table_scores.missing_weight) for table_scores in scored.values()):
            part["missing_weight"] = missing_weight
        parts.append(part[shared])
        notes |= {str(note): note for note in remarks}
    return pd.concat(parts).sort_index(kind="stable"), list(notes.values())


def _performance(model: Model, predicted: Matrix, metadata: Metadata) -> pd.DataFrame | None:
    if not (metadata.outcome and (predictor := model.predictor)):
        return None
    outcome = read_outcome(metadata, predictor.kind, predictor.classes)
    groups = metadata.group.codes if metadata.group else np.arange(len(predicted))
    index = pd.Index(MEASURES[outcome.kind], name="measure")
    values = measure_predictions(model, predicted, outcome, groups)
    return pd.DataFrame(values, index, ["value", "interval_low", "interval_high"])
