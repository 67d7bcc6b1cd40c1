"""Preprocessing keeps real signal, and explains each feature that it drops."""

import io

import numpy as np
import pandas as pd
import pytest
from support import ROOT, counts, noise

from scca import SparseCCA, evaluate
from scca.arrays.prepared import Prepared
from scca.cli import main
from scca.data.table import Table
from scca.preparation.filters import usable_features
from scca.preparation.shape import choose_transforms, find_failed_rows
from scca.report.formats import as_tsv

CASES = ROOT / "tests" / "fixtures" / "faults_0_2"


def make_table(values):
    return Table.of("x", [""] * values.shape[1], np.asarray(values, float))


def draw_symptom_counts(rng, item_count, healthy_count):
    values = rng.poisson(rng.gamma(2, 1.5, (100, 1)) * rng.uniform(0.5, 2, item_count))
    return values * (np.arange(100) >= healthy_count)[:, None]


@pytest.mark.parametrize("options", [[], ["--y-transform", "none"]])
def test_check_keeps_symptom_free_samples(options, capsys):
    assert (
        main(["check", str(CASES / "signal_x.csv"), str(CASES / "72_symptoms.csv"), *options]) == 0
    )
    output = capsys.readouterr().out
    assert "Matched: 100 samples" in output
    assert "zero throughout Y were kept" in output
    assert "logcpm" not in output


@pytest.mark.parametrize(("item_count", "healthy_count"), [(8, 3), (8, 60), (20, 12), (60, 30)])
def test_all_zero_rows_of_small_counts_are_measurements(item_count, healthy_count):
    table = make_table(draw_symptom_counts(np.random.default_rng(0), item_count, healthy_count))
    assert not find_failed_rows(table).any()
    assert choose_transforms([table], ["auto"])[0].name in ("none", "log")


def test_all_zero_rows_of_doses_are_measurements():
    rng = np.random.default_rng(0)
    doses = rng.lognormal(4, 1, (100, 12)) * (rng.random((100, 12)) < 0.15)
    assert (doses == 0).all(axis=1).any()
    assert not find_failed_rows(make_table(doses)).any()


def test_shallow_reads_with_an_empty_library_are_still_normalised():
    rng = np.random.default_rng(0)
    reads = rng.poisson(rng.lognormal(0, 1, (100, 1)) * rng.lognormal(-2, 1.5, 60))
    reads[0] = 0
    is_failed = find_failed_rows(make_table(reads))
    assert list(is_failed) == list(~reads.any(axis=1))
    assert choose_transforms([make_table(reads[~is_failed])], ["auto"])[0].name == "logcpm"


@pytest.mark.parametrize("failed_count", [1, 25])
@pytest.mark.parametrize("kind", ["reads", "proportions", "intensities"])
def test_all_zero_rows_of_reads_and_intensities_are_failures(kind, failed_count):
    reads = counts(0, n=100, p=200)[0]
    values = {
        "reads": reads,
        "proportions": 1e6 * reads / reads.sum(axis=1, keepdims=True),
        "intensities": 8 + noise(0, 100, 30)[0],
    }[kind]
    values[:failed_count] = 0
    assert list(np.flatnonzero(find_failed_rows(make_table(values)))) == list(range(failed_count))


@pytest.mark.parametrize(
    ("min_prevalence", "is_kept"), [(None, True), (0, True), (0.07, True), (0.1, False)]
)
def test_marker_of_small_cell_type_is_dropped_only_on_request(min_prevalence, is_kept, capsys):
    options = [] if min_prevalence is None else ["--x-min-prevalence", str(min_prevalence)]
    assert (
        main(["check", str(CASES / "73_counts.csv"), str(CASES / "73_protein.csv"), *options]) == 0
    )
    assert ('"marker"' not in capsys.readouterr().out) == is_kept


def test_min_prevalence_of_zero_disables_default_filter_for_reads():
    reads, other = counts(0, n=1000, p=20)[0], noise(0, 1000, 2)[0]
    reads[10:, 0], reads[:10, 0] = 0, 5
    notes = [
        " ".join(SparseCCA(1, method="classical", x_min_prevalence=value).fit(reads, other).notes_)
        for value in (None, 0)
    ]
    assert ["too rare (non-zero in less than 2% of" in text for text in notes] == [True, False]


def test_feature_at_exactly_min_prevalence_is_kept():
    values = (np.arange(100)[:, None] < [7, 6]).astype(float)
    assert list(usable_features(Prepared.of(values), 0.07)) == [True, False]


def test_each_dropped_feature_has_one_reason_and_threshold():
    (x, y), rows = noise(0, 100, 7), np.arange(100)
    x[:60, 0], x[:, 1], x[:, 2], x[:, 3] = np.nan, rows < 12, 7 + (rows < 5), 3 * (rows % 2)
    x[:, 4] = np.where(rows < 70, np.nan, 0)
    model = SparseCCA(1, method="classical", x_min_prevalence=0.2)
    result = evaluate(model, x, y, confounders=rows % 2, baseline=False)
    expected = {
        "0": ("mostly missing", 0.5),
        "1": ("too rare", 0.2),
        "2": ("near-constant", 5),
        "3": ("explained by the confounders", 1e-7),
        "4": ("mostly missing", 0.5),
    }
    dropped = result.x_features[["drop_reason", "drop_threshold"]].dropna(how="all")
    assert {name: tuple(row) for name, row in dropped.iterrows()} == expected
    notes = [note for note in result.notes if note.text.startswith("Features of X")]
    assert sorted(name for note in notes for name in note.names) == list(expected)
    assert all(expected[name][0] in note.text for note in notes for name in note.names)


def test_long_table_with_text_column_round_trips_through_tsv():
    reasons = ["too rare", None, 'a\t"b"'] * 1000
    names = pd.Index([f"g{index}" for index in range(3000)], name="feature")
    table = pd.DataFrame({"weight": np.arange(3000) / 8, "drop_reason": reasons}, names)
    parsed = pd.read_csv(io.StringIO(as_tsv(table)), sep="\t", index_col=0)
    assert parsed.fillna("").equals(table.fillna(""))
