"""How confounders become columns of numbers."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations

import numpy as np

from scca.arrays import Indices, Matrix, Vector
from scca.arrays.stored import Values
from scca.data.disclosure import average_around_quantile, bound_range
from scca.data.interactions import InteractionTest
from scca.data.metadata import Column
from scca.data.names import key, match_labels
from scca.messages.errors import InputError, counted, quoted

# Independent samples for each term: of all confounders together, and of a number taken as labels.
SAMPLES_A_TERM = 4
MOST_LABELS, MOST_CURVE_TERMS = 100, 10
# Limits on the terms of all products, and on all terms for each independent sample: for a product
# that is included as a precaution, and for one with a significant effect on a table.
PRECAUTION_LIMITS, SIGNIFICANT_LIMITS = (10, 1 / 8), (100, 2 / 5)
PRODUCT_ALPHA = 0.05


@dataclass(frozen=True)
class Confounder:
    """Text has `levels`, and gets an indicator of each but the first; a model may store none.

    A number enters as it is, beside a spline of `degree` on `knots` if it has any. Degree 1 has a
    knot at each value, which makes the values labels and interpolates between them. `times` names
    the earlier confounders whose effect may depend on this one.
    """

    name: str
    levels: list[str] | None
    knots: Vector | None = None
    degree: int = 1
    times: list[str] | None = None

    @property
    def coding(self) -> str:
        """How it enters, in words."""
        if self.levels is not None:
            how = f"as {counted(len(self.levels), 'label')}"
        elif self.knots is None:
            how = "as a straight line"
        elif self.degree == 1:
            how = f"with its {len(self.knots)} values as labels"
        else:
            how = f"as a curve of {len(self.knots) + self.degree - 2} terms"
        return how + (f", and times {quoted(self.times)}" if self.times else "")

    def main_terms(self, column: Column) -> Matrix:
        """The number, or the indicators: one row for each sample."""
        if self.levels is None:
            if column.numbers is None:
                raise InputError(
                    f'The confounder "{self.name}" must be numeric, as it was in the fit.'
                )
            return column.numbers[:, None]
        indices = match_labels(column.labels, self.levels)
        if self.levels and (
            unknown := sorted({column.labels[k] for k in np.flatnonzero(indices < 0)})
        ):
            raise InputError(
                f'The confounder "{self.name}" has levels that the model never saw, and cannot '
                f"adjust for: {quoted(unknown)}."
            )
        return (indices[:, None] == np.arange(1, len(self.levels))).astype(float)

    def bends(self, numbers: Matrix) -> Matrix:
        """What the spline adds to a straight line. Past the outer knots, only the line goes on."""
        if self.knots is None:
            return numbers[:, :0]
        from scipy.interpolate import BSpline

        inside = numbers[:, 0].clip(self.knots[0], self.knots[-1])
        padded = np.pad(self.knots, self.degree, "edge")
        return BSpline.design_matrix(inside, padded, self.degree).toarray()[:, 1:-1]

    def build_factor(self, column: Column) -> Matrix:
        """Return the terms that enter a product: all of them, but of a curve only its line."""
        terms = self.main_terms(column)
        return np.hstack([terms, self.bends(terms)]) if self.degree == 1 else terms


def code(
    columns: Sequence[Column],
    groups: Indices,
    linear: Collection[str],
    tables: Sequence[Values] = (),
) -> list[Confounder]:
    """Give each confounder as free a form as the independent samples can bear.

    If not all products of two confounders fit, those with an effect on `tables` have priority.
    """
    straight = {key(name) for name in linear}
    if unknown := straight - {key(column.name) for column in columns}:
        raise InputError(f'"linear" names columns that are not confounders: {quoted(unknown)}.')
    units = [_independent_values(column, groups) for column in columns]
    coded = [
        Confounder(c.name, sorted(set(c.keys)) if c.numbers is None else None) for c in columns
    ]
    numeric = [
        (k, column.numbers)
        for k, column in enumerate(columns)
        if column.numbers is not None and key(column.name) not in straight
    ]
    numeric.sort(key=lambda item: (len(np.unique(item[1])), columns[item[0]].name))
    # A term takes less of the room, the more independent values its confounder has.
    room = 1 / SAMPLES_A_TERM - sum(_width(c) / n for c, n in zip(coded, units, strict=True))
    for position, (k, numbers) in enumerate(numeric):
        values = np.unique(numbers)
        if len(values) <= min(units[k] / SAMPLES_A_TERM + 1, MOST_LABELS):
            coded[k] = replace(coded[k], knots=values if len(values) > 2 else None)
        else:
            share = max(room, 0) * units[k] / (len(numeric) - position)
            terms = min(1 + int(share), round(units[k] ** 0.35), MOST_CURVE_TERMS, len(values) - 1)
            coded[k] = _curve(coded[k], numbers, terms)
        room -= (_width(coded[k]) - 1) / units[k]
    free_indices = [k for k, column in enumerate(columns) if key(column.name) not in straight]
    pairs = _select_products(coded, columns, free_indices, units, groups, tables)
    return [
        replace(confounder, times=[coded[j].name for j, k in sorted(pairs) if k == index] or None)
        for index, confounder in enumerate(coded)
    ]


def encode(confounders: Sequence[Confounder], columns: Sequence[Column], n: int) -> Matrix:
    """The confounders' terms, without the constant."""
    parts: list[Matrix] = [np.empty((n, 0))]
    factors = {}
    for confounder, column in zip(confounders, columns, strict=True):
        factor = factors[confounder.name] = confounder.build_factor(column)
        parts += [factor] if confounder.degree == 1 else [factor, confounder.bends(factor)]
        parts += [_multiply_factors(factors[name], factor) for name in confounder.times or []]
    return np.hstack(parts)


def decode_terms(confounders: Sequence[Confounder], terms: Matrix) -> list[Column]:
    """Return the columns from which `encode` made `terms`."""
    columns, starts = [], np.cumsum([0, *count_terms(confounders).sum(axis=1)])
    for confounder, start in zip(confounders, starts, strict=False):
        if (levels := confounder.levels) is None:
            numbers = terms[:, start]
            columns.append(Column(confounder.name, list(map(str, numbers)), numbers))
        else:
            indices = terms[:, start : start + len(levels) - 1] @ np.arange(1, len(levels))
            columns.append(Column(confounder.name, [levels[int(k)] for k in indices], None))
    return columns


def count_terms(confounders: Sequence[Confounder]) -> Indices:
    """Return, for each confounder, a row with its numbers of main terms and of product terms."""
    widths = {confounder.name: _count_factor_terms(confounder) for confounder in confounders}
    counts = [
        (_width(c), widths[c.name] * sum(widths[name] for name in c.times or []))
        for c in confounders
    ]
    return np.array(counts, int).reshape(-1, 2)


def _count_factor_terms(confounder: Confounder) -> int:
    return _width(confounder) if confounder.degree == 1 else 1


def _multiply_factors(first: Matrix, second: Matrix) -> Matrix:
    return (first[:, :, None] * second[:, None]).reshape(len(first), -1)


def _independent_values(column: Column, groups: Indices) -> int:
    """A property of the subject is measured once, however many rows repeat it."""
    count = len(np.unique(groups))
    of_groups = len(set(zip(groups.tolist(), column.keys, strict=True))) == count
    return count if of_groups else len(groups)


def _curve(confounder: Confounder, numbers: Vector, terms: int) -> Confounder:
    if terms < 2:
        return confounder
    degree = min(terms, 3)
    values, probabilities = np.unique(numbers), np.linspace(0, 1, terms - degree + 2)[1:-1]
    low, high = bound_range(values)
    inner_knots = [average_around_quantile(values, probability) for probability in probabilities]
    return replace(confounder, knots=np.unique([low, *inner_knots, high]), degree=degree)


def _width(confounder: Confounder) -> int:
    if confounder.levels is not None:
        return len(confounder.levels[1:])
    return 1 if confounder.knots is None else len(confounder.knots) + confounder.degree - 2


def _select_products(
    coded: Sequence[Confounder],
    columns: Sequence[Column],
    free_indices: Sequence[int],
    unit_counts: Sequence[int],
    groups: Indices,
    tables: Sequence[Values],
) -> list[tuple[int, int]]:
    """Return the index pairs of the confounders whose products become terms.

    Products are admitted one by one: the significant ones first, and then the narrowest.
    """
    factor_widths = list(map(_count_factor_terms, coded))
    widths = {(j, k): factor_widths[j] * factor_widths[k] for j, k in combinations(free_indices, 2)}
    widths = {pair: width for pair, width in widths.items() if 0 < width <= SIGNIFICANT_LIMITS[0]}

    def admit_products(p_values: dict[tuple[int, int], float]) -> list[tuple[int, int]]:
        def get_priority(pair: tuple[int, int]) -> tuple[float, int, list[str]]:
            return p_values.get(pair, 1.0), widths[pair], sorted(coded[k].name for k in pair)

        admitted, term_count = [], 0
        load = sum(_width(c) / count for c, count in zip(coded, unit_counts, strict=True))
        for pair in sorted(widths, key=get_priority):
            max_terms, max_load = SIGNIFICANT_LIMITS if pair in p_values else PRECAUTION_LIMITS
            added_load = widths[pair] / max(unit_counts[k] for k in pair)
            if term_count + widths[pair] <= max_terms and load + added_load <= max_load + 1e-9:
                admitted.append(pair)
                term_count, load = term_count + widths[pair], load + added_load
        return admitted

    if len(pairs := admit_products({})) == len(widths) or not tables:
        return pairs

    @cache
    def make_test(is_between_groups: bool) -> InteractionTest:
        unit_ids = groups if is_between_groups else np.arange(len(groups))
        return InteractionTest.from_tables(tables, encode(coded, columns, len(groups)), unit_ids)

    factors = list(map(Confounder.build_factor, coded, columns))
    p_values = {
        (j, k): make_test(max(unit_counts[j], unit_counts[k]) < len(groups)).compute_p_value(
            _multiply_factors(factors[j], factors[k])
        )
        for j, k in widths
    }
    return admit_products({pair: p for pair, p in p_values.items() if p <= PRODUCT_ALPHA})
