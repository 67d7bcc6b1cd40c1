import numpy as np
import pytest

from scca.model.recognition import make_prints, recognise

KINDS = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "intensities": lambda rng, shape: rng.lognormal(10, 2, shape),
    "counts": lambda rng, shape: rng.negative_binomial(2, 0.002, shape).astype(float),
    "low counts": lambda rng, shape: rng.poisson(8, shape).astype(float),
    "logged counts": lambda rng, shape: np.log1p(rng.negative_binomial(2, 0.02, shape)),
    "sparse": lambda rng, shape: rng.lognormal(size=shape) * (rng.random(shape) < 0.3),
    "genotypes": lambda rng, shape: rng.binomial(2, 0.2, shape).astype(float),
    "scaled ratings": lambda rng, shape: rng.integers(1, 13, shape) / np.pi,
    "one factor": lambda rng, shape: rng.normal(size=(shape[0], 1)) * np.arange(1, 1 + shape[1]),
}


def drawn(kind, n, seed=0):
    return KINDS[kind](np.random.default_rng(seed), (n, 30))


def saved(table, form):
    return np.char.mod(form, table).astype(float)


def only(table, used):
    return np.where(np.isin(np.arange(table.shape[1]), used), table, np.nan)


@pytest.mark.parametrize(
    ("count", "form", "share"),
    [(2, "%.17g", 1), (2, "%.6g", 0.95), (3, "%.4f", 0.95), (5, "%.4g", 1), (8, "%.2f", 0.95)],
)
def test_rounded_training_rows_are_found_among_new_ones_by_the_weighted_features(
    count, form, share
):
    table, used = drawn("normal", 300), np.arange(count) * 3
    found = recognise(make_prints(table[:100], used), only(saved(table[50:], form), used))
    assert found[:50].mean() >= share
    assert not found[50:].any()


@pytest.mark.parametrize("kind", ["normal", "intensities", "counts", "logged counts", "sparse"])
def test_a_whole_table_is_found_even_if_one_feature_has_a_weight(kind):
    table = drawn(kind, 100)
    table[np.random.default_rng(1).random(table.shape) < 0.03] = np.nan
    found = recognise(make_prints(table, np.array([7])), saved(table, "%.5g")[::-1])
    assert found.mean() > (0.3 if kind == "sparse" else 0.95)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("n", "count"), [(12, 3), (100, 1), (100, 4), (500, 30)])
def test_new_rows_are_never_taken_for_training_rows(kind, n, count):
    used, new = np.arange(count), drawn(kind, 1000, seed=1)
    prints = make_prints(drawn(kind, n), used)
    assert not recognise(prints, new).any()
    assert not recognise(prints, only(new, used)).any()


def test_nothing_is_kept_of_genotypes():
    table = drawn("genotypes", 100)
    prints = make_prints(table, np.arange(5))
    assert prints.size == 0
    assert not recognise(prints, table).any()


def test_tables_with_other_leading_digits_or_row_order_have_the_same_prints():
    table, used = drawn("normal", 100), np.arange(3)
    prints = make_prints(table, used)
    np.testing.assert_array_equal(make_prints(table[::-1] + 7, used), prints)
    assert prints.nbytes < 7000 and set(used) <= set(prints[0])
    # The values are spread over many periods, and their places within one say nothing of which.
    long = drawn("normal", 2000)[:, :1]
    cells = [make_prints(long, used[:1])[3:, 0], long[:, 0] / 0.5 % 1]
    np.testing.assert_array_equal(cells[0], np.unique(np.floor(cells[1] * 2**16)))
    assert abs(np.corrcoef(cells[1], long[:, 0])[0, 1]) < 0.2
