"""The lanes of tall tables, from one pass: a lane's moments are the sums of its folds' own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy.linalg import block_diag

from scca.arrays import Indices, Matrix, Vector, safe_ratio, union
from scca.arrays.prepared import EVERY
from scca.data.dataset import Dataset
from scca.lanes.lane import Lane
from scca.lanes.split import Split
from scca.lanes.training import TrainingSet
from scca.machine.threads import in_threads
from scca.preparation.regression import Regression
from scca.solvers.condensed import MAX_CONDENSED, TALL, as_rows

ROWS_AT_ONCE = 2048
# A feature with less than this share of its spread left in a lane is constant there.
CONSTANT = 1e-6


@dataclass(frozen=True)
class Pool:
    """For each of a split's `parts`, the products of [terms, features] of each table in turn.

    The `features` are prepared as for all rows. A lane then centres, adjusts and scales them again
    on its own, which undoes that. A table's axis scores count as features past its last one.
    """

    features: list[Indices]
    terms: Indices
    products: Matrix

    @classmethod
    def of(
        cls,
        data: Dataset,
        split: Split,
        lanes: Sequence[Sequence[Indices]],
        axis_scores: Mapping[int, Matrix],
    ) -> "Pool | None":
        """For lanes that use these features of each table; None if pooling would not pay."""
        features = [union(*own) for own in zip(*lanes, strict=True)]
        whole, size = split.whole.only(features), sum(map(len, features))
        largest = max(sum(map(len, own)) for own in lanes)
        if (
            data.outcome
            or not data.present.all()
            or whole.within
            or len(whole.rows) < 2 * TALL * largest
            or size > MAX_CONDENSED
        ):
            return None
        terms = [regression.terms for regression in _regressions(data, whole)]
        whole = whole.fit_axis_recipes(data, axis_scores)
        axis_counts = {index: scores.shape[1] for index, scores in axis_scores.items()}
        features = _append_axes(split, features, axis_counts)
        size = sum(map(len, features))

        def of_rows(chosen: Indices) -> Matrix:
            tables = whole.prepared(data, whole.rows[chosen], axis_scores)[0]
            joined = np.hstack(
                [
                    b
                    for t, table in zip(terms, tables, strict=True)
                    for b in (t[chosen], table.columns(EVERY))
                ]
            )
            return joined.T @ joined

        products = np.zeros((split.parts.max() + 1, *[size + sum(t.shape[1] for t in terms)] * 2))
        for part, total in enumerate(products):
            rows = np.flatnonzero(split.parts == part)
            for product in in_threads(
                of_rows, np.array_split(rows, 1 + len(rows) // ROWS_AT_ONCE), data.cells
            ):
                total += product
        return cls(features, np.array([own.shape[1] for own in terms]), products)

    def training_set(
        self, data: Dataset, split: Split, name: str, features: Sequence[Indices]
    ) -> TrainingSet:
        """What `TrainingSet.refitted` gives for a lane, without a pass over its rows."""
        whole, inside = split.whole.only(features), split.inside(name)
        _, coefficients, spreads = self._adjusted(split, name, features)
        recipes = []
        for recipe, regression, own, spread in zip(
            whole.recipes, _regressions(data, whole), coefficients, spreads, strict=True
        ):
            shift, slopes = regression.in_own_terms(own * recipe.scale)
            mean, slopes, scale = recipe.mean + shift, recipe.slopes + slopes, recipe.scale * spread
            recipes.append(replace(recipe, mean=mean, slopes=slopes, scale=scale))
        return replace(
            whole, rows=whole.rows[inside], recipes=recipes, covariates=whole.covariates[inside]
        )

    def lane(self, data: Dataset, split: Split, name: str, axis_counts: Mapping[int, int]) -> Lane:
        """A condensed lane, whose training set is in the split, with `axis_counts` axes."""
        training = split.lanes[name]
        features = [recipe.prepared_features for recipe in training.recipes]
        features = _append_axes(split, features, axis_counts)
        covariance, _, spreads = self._adjusted(split, name, features)
        for table_spreads, recipe in zip(spreads, training.recipes, strict=True):
            table_spreads[len(recipe.scale) :] = 1  # Axes keep their scale.
        factors = safe_ratio(1.0, np.concatenate(spreads))
        covariance *= factors
        covariance *= factors[:, None]
        out_of = [len(recipe.scale) for recipe in split.whole.recipes]
        return Lane(
            as_rows(covariance.T, list(map(len, features)), out_of), data.groups[training.rows]
        )

    def _adjusted(
        self, split: Split, name: str, features: Sequence[Indices]
    ) -> tuple[Matrix, list[Matrix], list[Vector]]:
        """A lane's covariances beyond the terms, and each table's coefficients and spreads."""
        inside = split.inside(name)
        total, *others = np.unique(split.parts[inside])
        terms, columns = self._places(features)
        chosen = np.concatenate([*terms, *columns])
        moments = sum((self.products[part] for part in others), self.products[total])
        moments = moments.take(chosen, 0).take(chosen, 1) / inside.sum()
        count, edges = sum(map(len, terms)), np.cumsum([0, *map(len, (*terms, *columns))])
        spans = [slice(*ends) for ends in pairwise(edges)]
        coefficients = [
            np.linalg.pinv(moments[t, t], 1e-10, hermitian=True) @ moments[t, own]
            for t, own in zip(spans[: len(terms)], spans[len(terms) :], strict=True)
        ]
        fitted = block_diag(*coefficients)
        half = moments[:count, count:] - moments[:count, :count] @ fitted / 2
        covariance = moments[count:, count:] - np.vstack([fitted, half]).T @ np.vstack(
            [half, fitted]
        )
        spreads = np.sqrt(covariance.diagonal().clip(0))
        return (
            covariance,
            coefficients,
            np.split(spreads * (spreads > CONSTANT), edges[len(terms) + 1 : -1] - count),
        )

    def _places(self, features: Sequence[Indices]) -> tuple[list[Indices], list[Indices]]:
        """Where each table's terms, and some of its features, stand in the products."""
        terms, columns, start = [], [], 0
        for count, pooled, own in zip(self.terms, self.features, features, strict=True):
            terms.append(start + np.arange(count))
            columns.append(start + count + np.searchsorted(pooled, own))
            start += count + len(pooled)
        return terms, columns


def _append_axes(
    split: Split, features: Sequence[Indices], axis_counts: Mapping[int, int]
) -> list[Indices]:
    """Return each table's `features`, followed by the indices that stand for its axes."""
    return [
        np.append(indices, len(recipe.scale) + np.arange(axis_counts.get(index, 0)))
        for index, (indices, recipe) in enumerate(zip(features, split.whole.recipes, strict=True))
    ]


def _regressions(data: Dataset, whole: TrainingSet) -> list[Regression]:
    """On what each table is adjusted for."""
    levels = (
        r.transform.covariates(m[1, whole.rows])
        for r, m in zip(whole.recipes, whole.measures, strict=True)
    )
    return [Regression.on(np.hstack([data.terms[whole.rows], own])) for own in levels]
