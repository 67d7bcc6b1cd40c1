"""An account, in names, of what the preparation does to a dataset."""

from collections.abc import Iterator

import numpy as np

from scca.arrays import Indices, column_blocks
from scca.data.dataset import Dataset
from scca.data.names import title
from scca.data.table import Table
from scca.evaluation.scoring import noise_scores
from scca.evaluation.significance import can_be_tested
from scca.lanes.split import Split
from scca.messages.notes import Note
from scca.preparation.recipe import Recipe
from scca.preparation.transforms import LEVEL_FEATURE
from scca.results.dropped_features import explain_dropped_features
from scca.settings.analysis import FitSettings

_TRANSFORMS = {
    "log": "was logged (log), with zeros set to half of each feature's lower bound",
    "lognorm": "was logged and divided by each sample's median ratio to the others (lognorm)",
    "logcpm": "was divided by each sample's total and logged (logcpm)",
    "clr": "was turned into centred log-ratios (clr), with zeros set to half of its unit",
    "rank": "was replaced by each feature's ranks",
}
_REASONS = {
    "log": "is skewed",
    "lognorm": "has features that rise and fall together, as they do with dilution",
    "logcpm": "is shaped like reads or their shares",
}
_LEVELS = {
    "none": "",
    "adjusted": ", and adjusted for each sample's level",
    "feature": f'; each sample\'s level is kept as the feature "{LEVEL_FEATURE}"',
}


def preparation_notes(data: Dataset, split: Split, settings: FitSettings) -> Iterator[Note]:
    """What the all-rows lane's preparation drops and changes."""
    for table, recipe in zip(data.tables, split.whole.recipes, strict=True):
        table_settings = settings.tables[table.name]
        names = [*table.features, LEVEL_FEATURE]
        for dropped in explain_dropped_features(table, split.whole.rows, recipe, table_settings):
            text = (
                f"Features of {title(table.name)} that are {dropped.reason} ({dropped.criterion})"
            )
            yield Note("left out", text, [names[k] for k in dropped.feature_indices])
        if len(zero_rows := np.flatnonzero(table.summary.is_all_zero)):
            text = (
                f"Samples that are zero throughout {title(table.name)} were kept, as that is a "
                "plausible measurement in this table. If they failed, remove them"
            )
            yield Note("done", text, [data.samples[k] for k in zero_rows])
        yield from _table_notes(table, recipe, table_settings.transform)
    if len(extreme := np.setdiff1d(np.arange(len(data.samples)), split.whole.rows)):
        text = (
            "Extreme samples, which would dominate the scores, are scored but not fitted or tested"
        )
        yield Note("left out", text, [data.samples[k] for k in extreme])
    if data.confounders:
        adjusted = (
            "Both tables"
            if data.is_pair
            else "All tables" + " and the outcome" * bool(data.outcome)
        )
        names = [confounder.name for confounder in data.confounders]
        yield Note("done", f"{adjusted} were adjusted for", names)
    for confounder in data.confounders:
        yield Note("done", f'"{confounder.name}" enters {confounder.coding}')
    if data.outcome:
        yield Note("done", f'The outcome "{data.outcome.name}" is {data.outcome.description}')
    yield from _fold_notes(data, split, settings)
    yield Note("done", "Every feature was centred and scaled to variance 1")


def _table_notes(table: Table, recipe: Recipe, asked: str) -> Iterator[Note]:
    name = title(table.name)
    if (transform := recipe.transform).name != "none":
        why = f"{_REASONS[transform.name]}, so it " if asked == "auto" else ""
        yield Note("done", f"{name} {why}{_TRANSFORMS[transform.name]}{_LEVELS[transform.level]}")
    if table.observed.summary.gaps.any() and (missing := _gaps(table.observed, recipe.kept)):
        fill = "their expected value" if recipe.floor is None else "their feature's floor"
        yield Note("done", f"Missing values in {name} ({missing:,}) were set to {fill}")


def _gaps(table: Table, features: Indices) -> int:
    blocks = column_blocks((len(table.values), len(features)))
    return sum(int(np.isnan(table.values[:, features[some]]).sum()) for some in blocks)


def _fold_notes(data: Dataset, split: Split, settings: FitSettings) -> Iterator[Note]:
    if data.group_count < len(data.samples):
        yield Note("done", f"The samples form {data.group_count:,} groups, each kept in one fold")
    if settings.within_groups:
        yield Note("done", "Each group's own means were taken out of its rows")
    if split.clock:
        why = "" if data.time else "Both tables are serially correlated along a confounder. "
        text = "The folds are stretches of the series, and the test allows for its past"
        yield Note("done", f"{why}{text}, in the order of", [split.clock])
    elif data.time:
        yield Note("done", "Each group counts as a series of its own in", [data.time])
    if split.count < settings.folds:
        yield Note("done", f"There are {split.count} folds, as {settings.folds} would be too small")
    if not can_be_tested(noise_scores(split)):
        yield Note("check", "No p-value is possible, as there are too few samples or groups")
