from itertools import permutations

import numpy as np
import pytest
from generators import generate_confounder_interaction

import scca
from scca.data.confounders import code, encode
from scca.data.metadata import Column

RNG, ROWS = np.random.default_rng(0), np.arange(100)


def column(numbers, name="c"):
    return Column(name, list(map(str, numbers)), np.asarray(numbers, float))


def unexplained(effect, *columns, groups=ROWS, linear=()):
    terms = encode(code(columns, groups, linear), columns, len(effect))
    terms = np.column_stack([np.ones(len(effect)), terms])
    return np.std(effect - terms @ np.linalg.lstsq(terms, effect)[0]) / np.std(effect)


@pytest.mark.parametrize("codes", [[1, 2, 3, 4], [6, 18, 24, 48], [101, 102, 20240101], range(20)])
def test_a_number_with_few_values_takes_out_any_effect_of_them(codes):
    batch = RNG.integers(len(codes), size=100)
    assert unexplained(RNG.normal(size=len(codes))[batch], column(np.take(codes, batch))) < 1e-6


def test_a_number_with_many_values_takes_out_a_cubic_unless_it_is_declared_linear():
    u = RNG.standard_normal(100)
    assert unexplained(u**3 - u**2, column(50 + 10 * u)) < 1e-9
    assert unexplained(u**2, column(u), linear=["C"]) > 0.9


def test_two_confounders_take_out_their_product():
    age, sex = RNG.standard_normal(100), ROWS % 2
    assert unexplained(age * sex, column(age, "age"), column(sex, "sex")) < 1e-9


def test_a_subjects_own_trait_gets_terms_by_the_number_of_subjects():
    trait = column(RNG.standard_normal(12)[ROWS % 12])
    assert encode(code([trait], ROWS % 12, ()), [trait], 100).shape[1] <= 12 / 4


def test_a_line_goes_on_beyond_the_training_values():
    inside, beyond = column(RNG.uniform(20, 60, 100)), column([0, 90])
    coded = code([inside], ROWS, ())
    fitted, new = (
        np.insert(encode(coded, [c], len(c.labels)), 0, 1, axis=1) for c in (inside, beyond)
    )
    assert new @ np.linalg.lstsq(fitted, 2 * inside.numbers + 1)[0] == pytest.approx([1, 181])


def make_label_column(codes, name):
    return Column(name, [f"{name}_{code}" for code in codes], None)


def make_inert_columns(rng, row_count):
    label_counts = {"batch": 5, "centre": 3, "diabetic": 2, "fasting": 2}
    return [
        *(make_label_column(rng.integers(k, size=row_count), n) for n, k in label_counts.items()),
        column(rng.normal(25, 4, row_count), "bmi"),
    ]


def list_products(confounders):
    return {frozenset([c.name, other]) for c in confounders for other in c.times or []}


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_inert_batch_keeps_the_product_of_two_other_confounders(order):
    rng = np.random.default_rng(1)
    age, sex = rng.uniform(20, 80, 120), rng.integers(2, size=120)
    columns = [column(age, "age"), make_label_column(sex, "sex"), make_inert_columns(rng, 120)[0]]
    assert unexplained(age * sex, *(columns[k] for k in order), groups=np.arange(120)) < 1e-9


@pytest.mark.parametrize("factors", [("sex", "years"), ("batch", "years"), ("batch", "centre")])
@pytest.mark.parametrize("is_diluted", [False, True])
def test_product_with_an_effect_is_selected_among_inert_ones_in_any_order(factors, is_diluted):
    rng, groups = np.random.default_rng(2), np.arange(120)
    columns = [
        *make_inert_columns(rng, 120),
        make_label_column(rng.integers(2, size=120), "sex"),
        column(rng.uniform(20, 80, 120), "years"),
    ]
    first, second = (c.codes - c.codes.mean() for c in columns if c.name in factors)
    table = rng.standard_normal((120, 30))
    table[:, :10] += 0.5 * (first * second / np.std(first * second))[:, None]
    if is_diluted:
        table = np.exp(table + 2 * rng.standard_normal((120, 1)))
    products = list_products(code(columns, groups, (), [table]))
    assert frozenset(factors) in products
    assert len(products) <= 5
    assert products == list_products(code(columns[::-1], groups, (), [table]))


def test_products_of_subject_traits_are_tested_between_subjects():
    rng, groups = np.random.default_rng(3), np.arange(400) // 10
    columns = [make_label_column(rng.integers(2, size=40)[groups], f"c{k}") for k in range(6)]
    table = 3 * rng.standard_normal((40, 30))[groups] + rng.standard_normal((400, 30))
    assert len(list_products(code(columns, groups, (), [table]))) <= 2


@pytest.mark.parametrize("row_count", [16, 100, 1000])
def test_curve_knots_enclose_the_values_and_equal_none(row_count):
    values = np.random.default_rng(4).lognormal(size=row_count)
    (confounder,) = code([column(values)], np.arange(row_count), ())
    assert confounder.knots[0] < values.min() and values.max() < confounder.knots[-1]
    assert not np.isclose(confounder.knots[:, None], values, rtol=1e-9).any()


@pytest.mark.parametrize("seed", [0, 1])
def test_evaluate_finds_nothing_in_an_interaction_beside_an_inert_batch(seed):
    study = generate_confounder_interaction(np.random.default_rng(seed))
    assert scca.evaluate(scca.SparseCCA(1), **study).p_value[0] > 0.01
