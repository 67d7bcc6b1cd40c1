"""One table's whole preparation: fill, filter, transform, adjust, impute, scale."""

from dataclasses import dataclass, replace

import numpy as np

from scca.arrays import (
    Columns,
    Indices,
    Mask,
    Matrix,
    Vector,
    column_dots,
    safe_ratio,
    subtract_product,
)
from scca.arrays.prepared import Prepared
from scca.arrays.stored import Values, cells
from scca.data.disclosure import (
    MIN_CELL_SIZE,
    compute_lower_bounds,
    compute_positive_bounds,
    count_non_modal,
)
from scca.data.groups import centre_within
from scca.machine.threads import map_tiles
from scca.preparation.filters import (
    extreme_rows,
    get_near_constant_limit,
    row_distances,
    usable_features,
)
from scca.preparation.regression import Regression
from scca.preparation.transforms import LOGARITHMIC, Transform
from scca.settings.tables import TableSettings


@dataclass(frozen=True)
class Rows:
    """Some rows of a raw table, with their confounders' terms.

    Attributes:
        within: the rows' groups, if each row is to be taken less its group's mean.
        measures: what `Transform.measure` gives for them, if that is known. It takes a pass.
    """

    values: Values
    rows: Indices
    terms: Matrix
    within: Indices | None = None
    measures: Matrix | None = None


@dataclass(frozen=True)
class Recipe:
    """Prepared = (transform(raw[:, kept]) − mean − covariates @ slopes) / scale, 0 where missing.

    The covariates are the confounders' terms and then the transform's own. A scale of 0 marks a
    feature that they explain wholly, which is prepared as 0. A level that is offered as a feature
    comes last. `floor`, if there is one, first fills the gaps of the kept features. With
    `nominated`, only those of the features are prepared.
    """

    kept: Indices
    transform: Transform
    mean: Vector
    slopes: Matrix
    scale: Vector
    floor: Vector | None = None
    nominated: Indices | None = None

    @classmethod
    def unfitted(cls, kept: Indices, transform: Transform, floor: Vector | None = None) -> "Recipe":
        """One that has yet to be `refitted`."""
        return cls(kept, transform, np.empty(0), np.empty((0, 0)), np.empty(0), floor)

    def apply(self, given: Rows) -> tuple[Prepared, Matrix]:
        """The rows, prepared lazily; and the transform's own covariates."""
        table, covariates = self.transform_rows(given)
        factors = safe_ratio(1.0, self.scale)

        def compute(features: Columns) -> Matrix:
            tile = table.columns(features)
            tile -= self.mean[features]
            if covariates.shape[1]:
                subtract_product(tile, covariates, self.slopes[:, features])
            tile *= factors[features]
            return _without_gaps(tile)[0]

        prepared = Prepared(table.shape, compute, table.out_of)
        return prepared, covariates[:, given.terms.shape[1] :]

    def measure(self, values: Values, rows: Indices) -> Matrix:
        """`Transform.measure` for some rows of a raw table."""
        return self.transform.measure(_gathered(values, rows, self.kept, self.floor))

    def positions(self, width: int) -> Indices:
        """Where the prepared features stand in a table of `width`, with its level after it."""
        every = np.append(self.kept, width) if self.transform.level == "feature" else self.kept
        return every if self.nominated is None else every[self.nominated]

    @property
    def prepared_features(self) -> Indices:
        """Which features it prepares, of those that the filters and the transform give."""
        return np.arange(len(self.scale)) if self.nominated is None else self.nominated

    def in_raw_units(self, weights: Matrix) -> Matrix:
        """Weights of the prepared features, as weights of the kept ones after their transform."""
        return safe_ratio(weights, self.scale[:, None])

    def only(self, features: Indices) -> "Recipe":
        """The recipe of some of the prepared features."""
        if len(features) == len(self.scale):
            return self
        nominated = self.prepared_features[features]
        mean, slopes, scale = self.mean[features], self.slopes[:, features], self.scale[features]
        return replace(self, mean=mean, slopes=slopes, scale=scale, nominated=nominated)

    def refitted(self, given: Rows) -> tuple["Recipe", Matrix, Mask]:
        """With the means, slopes and scales of these rows.

        Also returns the transform's own covariates, and marks the extreme rows.
        """
        table, covariates = self.transform_rows(given)
        regression, distances, parts = Regression.on(covariates), np.zeros(len(table)), []
        for *part, own in map_tiles(table, lambda _, tile: _moments(tile, regression)):
            parts.append(part)
            distances += own
        mean, slopes, scale = (np.concatenate(own, axis=-1) for own in zip(*parts, strict=True))
        recipe = replace(self, mean=mean, slopes=slopes, scale=scale)
        return recipe, covariates[:, given.terms.shape[1] :], extreme_rows(distances, len(mean))

    def transform_rows(self, given: Rows) -> tuple[Prepared, Matrix]:
        """The transformed table, whose tiles are copies; and all its covariates."""
        raw, transform = _gathered(given.values, given.rows, self.kept, self.floor), self.transform
        divisors, level = transform.measure(raw) if given.measures is None else given.measures
        covariates = np.hstack([given.terms, transform.covariates(level)])
        (n, width), offered = raw.shape, transform.level == "feature"

        def plain(features: Columns) -> Matrix:
            return transform.apply(raw.columns(features), features, divisors)

        def with_level(features: Columns) -> Matrix:
            wanted = every[features]
            tile = plain(wanted.clip(max=width - 1))
            tile[:, wanted == width] = level[:, None]
            return tile

        every = np.arange(width + offered)
        table = Prepared((n, len(every)), with_level if offered else plain)
        table = table if self.nominated is None else table.only(self.nominated)
        if (within := given.within) is None:
            return table, covariates
        return table.mapped(lambda t: centre_within(t, within)), centre_within(covariates, within)


def unfitted_recipe(
    values: Values, rows: Indices, transform: Transform, settings: TableSettings
) -> Recipe:
    """What training rows say of the filters and the transform. `refitted` gives the rest."""
    every, floor = np.arange(values.shape[1]), None
    if settings.impute == "floor":
        raw = _gathered(values, rows, every, None)
        floor = np.concatenate([*map_tiles(raw, lambda _, tile: _compute_floor(tile, transform))])
    prevalence = settings.min_prevalence
    prevalence = transform.min_prevalence if prevalence is None else prevalence
    is_kept = usable_features(_gathered(values, rows, every, floor), prevalence)
    if get_near_constant_limit(len(rows)) < MIN_CELL_SIZE - 1:
        # A feature's mean and scale would describe the few samples that differ from its mode.
        whole_table = _gathered(values, np.arange(len(values)), every, floor)
        counts = np.concatenate([*map_tiles(whole_table, lambda _, tile: count_non_modal(tile))])
        if (counts >= MIN_CELL_SIZE).any():
            is_kept &= counts >= MIN_CELL_SIZE
    kept = np.flatnonzero(is_kept)
    floor = None if floor is None else floor[kept]
    if not len(kept):
        return Recipe.unfitted(kept, Transform("none"), floor)
    filled, unfilled = (_gathered(values, rows, kept, fill) for fill in (floor, None))
    return Recipe.unfitted(kept, transform.fitted(filled, unfilled), floor)


def _compute_floor(tile: Matrix, transform: Transform) -> Vector:
    """Return the value that fills each feature's gaps if they are below detection."""
    if transform.name not in LOGARITHMIC:
        return compute_lower_bounds(tile)
    return np.where((tile == 0).any(axis=0), 0, compute_positive_bounds(tile) / 2)


def _moments(tile: Matrix, regression: Regression) -> tuple[Vector, Matrix, Vector, Vector]:
    """Each feature's mean, slopes and scale, and the `row_distances`. Overwrites the tile."""
    (tile, missing), n = _without_gaps(tile), len(tile)
    mean = tile.sum(axis=0) / (n if missing is None else (n - missing.sum(axis=0)).clip(1))
    tile -= mean
    if missing is not None:
        tile[missing] = 0
    scale = spread = np.sqrt(column_dots(tile, tile) / n)
    distances = row_distances(tile)
    slopes: Matrix = np.empty((0, len(mean)))
    if regression.covariates.shape[1]:
        shift, slopes = regression.fit(tile, missing)
        subtract_product(tile, regression.covariates, slopes)
        tile -= shift
        if missing is not None:
            tile[missing] = 0
        mean, scale = mean + shift, np.sqrt(column_dots(tile, tile) / n)
    return (
        mean,
        slopes,
        np.where(scale > 1e-7 * spread + 1e-13 * np.abs(mean), scale, 0.0),
        distances,
    )


def _without_gaps(tile: Matrix) -> tuple[Matrix, Mask | None]:
    """The tile, with 0 written over its gaps; and where those are, if it has any."""
    if not (missing := np.isnan(tile)).any():
        return tile, None
    tile[missing] = 0
    return tile, missing


def _gathered(values: Values, rows: Indices, kept: Indices, floor: Vector | None) -> Prepared:
    # A range of columns is a view, which spares a copy where no feature was dropped.
    is_whole = len(kept) == values.shape[1]

    def compute(features: Columns) -> Matrix:
        tile = cells(values, rows, features if is_whole else kept[features])
        return tile if floor is None else np.where(np.isnan(tile), floor[features], tile)

    return Prepared((len(rows), len(kept)), compute)
