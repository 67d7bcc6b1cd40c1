"""Copies in some tables share a group; samples that only tie do not."""

import numpy as np
import pandas as pd
import pytest
from support import ROOT, noise, nutrimouse

from scca import SparseMCCA, evaluate
from scca.data.copies import independent_groups
from scca.data.metadata import Column

CASES = ROOT / "tests" / "fixtures" / "faults_0_2"
DISCRETE_TABLES = {
    "mutations": lambda rng, n: rng.random((n, 40)) < 0.05,
    "binary": lambda rng, n: rng.random((n, 10)) < 0.5,
    "ratings": lambda rng, n: rng.integers(1, 6, (n, 4)),
    "indicators": lambda rng, n: np.eye(20)[rng.integers(20, size=n)],
}


def find_groups(tables, outcome_values=None, declared=None, has_classes=False):
    tables = [np.asarray(table, float) for table in tables]
    column = None if declared is None else Column("subject", list(map(str, declared)), None)
    samples = [""] * len(tables[0])
    return list(independent_groups(tables, column, samples, outcome_values, has_classes)[0])


def test_evaluate_holds_out_copies_in_one_table_and_outcome_together():
    x, y, sheet = (
        pd.read_csv(CASES / f"45_{name}.csv", index_col=0) for name in ("x", "y", "sheet")
    )
    model = SparseMCCA(1, folds=3)
    result = evaluate(model, {"x": x, "y": y}, sheet.days, event=sheet.event, baseline=False)
    assert (result.heldout_scores.fold.groupby(sheet.patient).nunique() == 1).all()
    assert (result.finding, result.outcome_finding) == ("no association", "not predicted")
    assert [len(note.names) for note in result.notes if "near-copies" in note.text] == [60]


@pytest.mark.parametrize(("row_count", "noise_sd"), [(100, 0), (100, 0.05), (100, 0.2), (3000, 0)])
def test_copies_in_one_table_are_grouped(row_count, noise_sd):
    x, y = noise(0, row_count, 30)
    x[-20:] = x[:20] + noise_sd * noise(1, 20, 30)[0]
    assert find_groups([x, y]) == [*range(row_count - 20), *range(20)]


def test_loose_copies_with_same_outcome_are_grouped():
    rng = np.random.default_rng(0)
    table = np.tile(rng.normal(size=(40, 30)), (2, 1)) + 0.5 * rng.normal(size=(80, 30))
    assert find_groups([table], np.tile(rng.exponential(size=40), 2)) == 2 * list(range(40))


def test_copies_in_two_narrow_tables_of_three_are_grouped():
    x, y = (np.tile(table, (2, 1)) for table in noise(0, 50, 3))
    assert find_groups([x, y, noise(1, 100, 30)[0]]) == 2 * list(range(50))


@pytest.mark.parametrize("kind", DISCRETE_TABLES)
def test_discrete_rows_are_grouped_only_if_outcome_ties_too(kind):
    rng = np.random.default_rng(0)
    table, other = DISCRETE_TABLES[kind](rng, 100), noise(0, 100, 10)[0]
    assert len(np.unique(table, axis=0)) < 100
    for outcome_values in (rng.integers(0, 30, 100), table.sum(axis=1), rng.normal(size=100)):
        assert find_groups([table, other], outcome_values.astype(float)) == list(range(100))
    copies, outcome_values = np.tile(table[:50], (2, 1)), np.tile(rng.normal(size=50), 2)
    assert find_groups([copies, other], outcome_values) == 2 * list(range(50))


def test_rows_that_lack_a_table_or_a_block_of_features_are_not_copies():
    x, y = noise(0, 60, 40)
    x[:4], y[:4], y[10:14, 2:] = np.nan, np.nan, np.nan
    assert find_groups([x, y, noise(1, 60, 40)[0]]) == list(range(60))


def test_table_of_few_diets_is_not_taken_for_copies():
    genes, lipids = nutrimouse()
    nutrients = noise(0, 5, 20)[0][np.arange(40) % 5]
    assert find_groups([genes, lipids, nutrients]) == list(range(40))


def test_imputed_rows_do_not_merge_declared_groups():
    subjects, visits = np.divmod(np.arange(51), 3)
    x, y = noise(0, 51, 40)
    for visit in (1, 2):  # Rows imputed by visit are similar in the outcome too.
        rows = np.flatnonzero(visits == visit)[5 * visit - 5 : 5 * visit + 1]
        x[rows] = x[rows[0]]
    y[[0, 30, 33, 36, 50]] = y[0]
    assert find_groups([x, y], visits.astype(float), subjects) == list(subjects)


def test_imputed_rows_of_several_tables_do_not_chain_ungrouped_samples():
    tables = [noise(seed, 60, 40)[0] for seed in range(4)]
    for index, table in enumerate(tables):
        table[5 * index : 5 * index + 6] = table[5 * index]
    assert find_groups(tables) == list(range(60))


@pytest.mark.parametrize("similar_in", ["table", "number", "classes", "nothing"])
def test_copies_in_one_table_merge_declared_groups_only_if_similar_elsewhere(similar_in):
    rng, declared = np.random.default_rng(0), np.arange(80) // 2
    x, y = noise(0, 80, 30)
    x[40:], outcome_values = x[:40], rng.normal(size=80)
    if similar_in == "table":
        y[40:] += 0.5 * y[:40]
    elif similar_in == "number":
        outcome_values[40:] = outcome_values[:40] + 0.5 * rng.normal(size=40)
    elif similar_in == "classes":
        outcome_values = np.tile(outcome_values[:40] > 0, 2).astype(float)
    expected = declared if similar_in == "nothing" else declared % 20
    assert find_groups([x, y], outcome_values, declared, similar_in == "classes") == list(expected)
