"""The held-out figures of any number of blocks, from those of each two: a *link*."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np

from scca.arrays import Mask, Matrix, Vector
from scca.evaluation.heldout import HeldOut
from scca.evaluation.significance import p_value, simes

Link = tuple[int, int]
# A fold with fewer rows that have both blocks says nothing of their link.
FEWEST_ROWS = 3


def links(blocks: Iterable[int]) -> list[Link]:
    """Each two of the blocks."""
    return list(combinations(blocks, 2))


def quoted_links(members: Mask, tables: int) -> list[Link]:
    """Those that a component's figures average: between its tables, if it has several."""
    taking_part = np.flatnonzero(members).tolist()
    among_tables = links(k for k in taking_part if k < tables)
    return among_tables or links(taking_part) or [(0, 1)]


def along(folds: list[HeldOut], link: Link) -> list[HeldOut]:
    """Two blocks' scores, on the rows that have both."""
    parts = [fold.between(link) for fold in folds]
    return (
        parts
        if len(folds[0].scores) == 2 and folds[0].present is None
        else [p for p in parts if len(p.rows) >= FEWEST_ROWS]
    )


def fold_mean(folds: list[HeldOut], link: Link, figure: Callable[[HeldOut], Vector]) -> Vector:
    """A link's figure for each component, over the folds that can give it."""
    values = [own for own in map(figure, along(folds, link)) if not np.isnan(own).any()]
    return np.mean(values, axis=0) if values else np.full(folds[0].scores[0].shape[-1], np.nan)


def averaged(figure: Callable[[Link], Matrix], members: Mask, tables: int) -> Matrix:
    """For each component, the mean of a figure over its `quoted_links`."""
    own = [quoted_links(column, tables) for column in members.T]
    found = {link: figure(link) for link in {link for some in own for link in some}}
    values = [np.ma.masked_invalid([found[link][k] for link in some]) for k, some in enumerate(own)]
    return np.array([np.ma.filled(some.mean(axis=0), np.nan) for some in values])


def average_by_fold_members(
    folds: list[HeldOut], figure: Callable[[HeldOut], Vector], table_count: int
) -> Vector:
    """Return each component's mean of `figure`, over the blocks that each fold's model gave it."""
    values = [
        averaged(partial(fold_mean, [fold], figure=figure), fold.members, table_count)
        for fold in folds
    ]
    return np.ma.masked_invalid(values).mean(axis=0).filled(np.nan)


def link_p_value(folds: list[HeldOut], link: Link, by_value: bool = False) -> float:
    """Test whether the last component adds to the earlier ones that both blocks have."""
    parts = [part.shared() for part in along(folds, link)]
    return p_value(parts, by_value) if parts else np.nan


def component_p_value(folds: list[HeldOut], by_value: bool) -> float:
    """Test whether the last component adds to any link that some fold's model gave it."""
    members = np.array([fold.members[:, -1] for fold in folds])
    every = links(range(members.shape[1]))
    used = [link for link in every if members[:, link].all(axis=1).any()]
    return joined(link_p_value(folds, link, by_value) for link in used or every)


def joined(p_values: Iterable[float]) -> float:
    """One p-value for several, of which those that are NaN do not count."""
    known = [value for value in p_values if not np.isnan(value)]
    return simes(known) if known else np.nan


def given(folds: list[HeldOut], columns: list[Matrix]) -> list[HeldOut]:
    """With each fold's further `columns` among its covariates, to be fitted within the fold."""
    wider = [np.hstack([fold.covariates, own]) for fold, own in zip(folds, columns, strict=True)]
    return [replace(f, covariates=c, training=c[:0]) for f, c in zip(folds, wider, strict=True)]
