"""The confounders of new samples, including sites or batches that the model never saw."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from scca.arrays import Indices, Mask, Matrix
from scca.data.confounders import Confounder, encode
from scca.data.metadata import Column, Metadata
from scca.data.names import key, match_labels
from scca.messages.errors import InputError, quoted
from scca.messages.notes import Note

# The fewest samples on which a new level's effect is estimated.
MIN_BATCH_SIZE = 5


def encode_new_samples(
    confounders: Sequence[Confounder], metadata: Metadata, samples: Sequence[str]
) -> tuple[Matrix, list[Indices], list[Note]]:
    """Code the confounders as in the fit. An unseen label gets the mean terms of the known ones.

    Returns:
        The terms; the rows of each new batch, which the caller adjusts on its own samples; and
        notes. A batch is at least `MIN_BATCH_SIZE` samples that share their unseen levels.
    """
    columns = _get_columns(confounders, metadata, samples)
    unseen = list(map(_find_unseen, confounders, columns))
    column_keys = [column.keys for column in columns]
    rows_by_levels: dict[tuple[tuple[int, str], ...], list[int]] = {}
    for row in np.flatnonzero(np.any(unseen, axis=0)) if unseen else ():
        levels = tuple((k, keys[row]) for k, keys in enumerate(column_keys) if unseen[k][row])
        rows_by_levels.setdefault(levels, []).append(int(row))
    batches, estimated, averaged = [], [], []
    for levels, rows in rows_by_levels.items():
        name = ", ".join(f"{columns[k].name} {columns[k].labels[rows[0]]}" for k, _ in levels)
        if len(rows) >= MIN_BATCH_SIZE:
            batches.append(np.array(rows))
            estimated.append(name)
        elif any(confounders[k].levels is not None for k, _ in levels):
            averaged.append(name)
    lead = "Levels that the model never saw"
    notes = [
        Note("done", f"{lead} are adjusted for on their own samples", estimated),
        Note(
            "check",
            f"{lead} get the average effect, as they have under {MIN_BATCH_SIZE} samples",
            averaged,
        ),
    ]
    terms = _encode_averaging(confounders, columns, len(samples))
    return terms, batches, [note for note in notes if note.names]


def centre_observed(values: Matrix, observed: Mask) -> Matrix:
    """Centre each column on its `observed` cells, and set the others to 0."""
    means = (values * observed).sum(axis=0) / observed.sum(axis=0).clip(1)
    return (values - means) * observed


def _get_columns(
    confounders: Sequence[Confounder], metadata: Metadata, samples: Sequence[str]
) -> list[Column]:
    names = [confounder.name for confounder in confounders]
    given = {key(column.name): column for column in metadata.confounders}
    if not all(key(name) in given for name in names):
        raise InputError(
            f"The model was adjusted for {quoted(names)}. Give a sample sheet with them."
        )
    columns = [given[key(name)] for name in names]
    for column in columns:
        if lacking := list(compress(samples, column.missing)):
            raise InputError(f'The sample sheet has no "{column.name}" for {quoted(lacking)}.')
    return columns


def _find_unseen(confounder: Confounder, column: Column) -> Mask:
    """Mark the labels, and the whole numbers that act as labels, that the fit did not have."""
    if confounder.levels is not None:
        return match_labels(column.labels, confounder.levels) < 0
    knots, numbers = confounder.knots, column.numbers
    # Knots that are not whole numbers are measurements, between which the fit interpolates.
    if knots is None or numbers is None or confounder.degree > 1 or (knots % 1).any():
        return np.zeros(len(column.labels), bool)
    return ~np.isin(numbers, knots) & (numbers % 1 == 0)


def _encode_averaging(
    confounders: Sequence[Confounder], columns: Sequence[Column], row_count: int
) -> Matrix:
    for index, (confounder, column) in enumerate(zip(confounders, columns, strict=True)):
        if confounder.levels and (unseen := _find_unseen(confounder, column)).any():
            total: Matrix = np.zeros(())
            for level in confounder.levels:
                labels = [
                    level if new else old for old, new in zip(column.labels, unseen, strict=True)
                ]
                replaced = [
                    *columns[:index],
                    Column(column.name, labels, None),
                    *columns[index + 1 :],
                ]
                total = total + _encode_averaging(confounders, replaced, row_count)
            return total / len(confounder.levels)
    return encode(confounders, columns, row_count)
