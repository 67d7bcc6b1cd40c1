"""Unmatched rows, ids in any header row, and the names of features in rows."""

import numpy as np
import pandas as pd
import pytest
from support import ROOT

from scca import InputError
from scca.io.reader.files import read_dataset, read_new_tables
from scca.settings.reading import ApplySettings, Reading

CASES = ROOT / "tests/fixtures/faults_0_2"
PARTNER = pd.read_csv(CASES / "partner.csv", index_col=0)
TABLE = pd.read_csv(CASES / "partner2.csv", index_col=0)
SAMPLES = list(TABLE.index)
FILES = [f"run_{index}.raw" for index in range(30)]


@pytest.fixture
def read_texts(tmp_path):
    def read_texts(x, y=PARTNER, samples=None, **settings):
        for role, content in {"x": x, "y": y, "samples": samples}.items():
            if content is not None:
                settings[role] = tmp_path / f"{role}.csv"
                settings[role].write_text(content if isinstance(content, str) else content.to_csv())
        return read_dataset(Reading.parse(settings), ordered=True)

    return read_texts


def assert_table_equal(data, expected, index=0):
    assert data.samples == list(map(str, expected.index))
    assert data.tables[index].features == list(expected.columns)
    np.testing.assert_array_equal(data.tables[index].values, expected)


def get_left_out_names(data):
    return " ".join(name for note in data.notes if note.kind == "left out" for name in note.names)


def add_controls(table, count=2):
    return pd.concat([table[:3], table[:count].set_axis(["QC"] * count), table[3:]])


def make_header_table(table, **rows):
    lines = [",".join(map(str, [label, *cells])) for label, cells in rows.items()]
    return "\n".join([*lines, table.T.to_csv(header=False)])


@pytest.mark.parametrize(
    ("name", "options", "left_out"),
    [
        ("54_olink_wide.csv", {"header": 3}, ["CONTROL", "LOD"]),
        ("56_lod_rows.csv", {}, ["LOD (calc.) plate 1", "LOD (calc.) plate 2"]),
    ],
)
def test_rows_that_match_no_other_file_are_left_out_and_named(read_texts, name, options, left_out):
    cells = pd.read_csv(CASES / name, index_col=0, **options).loc[SAMPLES]
    expected = cells.drop(columns=["Plate ID", "QC Warning", "Measurement Time"], errors="ignore")
    data = read_texts((CASES / name).read_text())
    assert_table_equal(data, expected.astype(float))
    assert all(text in get_left_out_names(data) for text in left_out)


@pytest.mark.parametrize("layout", ["rows", "columns", "later id column"])
def test_many_repeated_controls_are_left_out_in_any_layout(read_texts, layout):
    table = add_controls(TABLE, 12)
    if layout == "later id column":
        table = table.reset_index(names="tube").set_axis([f"well{index}" for index in range(42)])
    data = read_texts(table.T if layout == "columns" else table)
    assert_table_equal(data, TABLE)
    assert "QC" in get_left_out_names(data)


def test_repeated_id_that_another_file_has_is_an_error(read_texts):
    with pytest.raises(InputError, match='duplicate sample ids: "QC"'):
        read_texts(add_controls(TABLE), add_controls(PARTNER, 1))
    sheet = pd.DataFrame({"age": np.arange(30) + 0.5}, SAMPLES)
    with pytest.raises(InputError, match=r'x\.csv: duplicate sample ids: "QC"'):
        read_texts(add_controls(TABLE), None, add_controls(sheet, 1), outcome="age")


def test_repeated_ids_of_the_sheet_that_no_table_has_are_named(read_texts):
    sheet = pd.DataFrame({"age": np.arange(30) + 0.5}, SAMPLES)
    data = read_texts(TABLE, None, add_controls(sheet), outcome="age")
    assert list(data.columns[0].numbers) == list(sheet.age)
    assert any("QC" in note.names for note in data.notes)


def test_ids_are_taken_from_the_second_header_row(read_texts):
    path = CASES / "57_two_header_rows.csv"
    assert_table_equal(read_texts(path.read_text()), pd.read_csv(path, index_col=0, header=1).T)


@pytest.mark.parametrize(
    "rows",
    [
        {"file": FILES, "batch": [1, 2] * 15, "group": ["a", "b"] * 15, "tube": SAMPLES},
        {"weight": TABLE.iloc[::-1, 0], "tube": SAMPLES},
        {"#tube": SAMPLES, "#note": FILES, "gene": FILES},
        {"tube": SAMPLES, "file": FILES},
        {"file": FILES, "": SAMPLES},
    ],
    ids=" ".join,
)
def test_ids_may_be_in_any_header_row(read_texts, rows):
    assert_table_equal(read_texts(make_header_table(TABLE, **rows)), TABLE)


def test_numeric_ids_in_a_header_row_are_no_feature(read_texts):
    ids = list(range(101, 131))
    text = make_header_table(TABLE, file=FILES, sample=ids)
    assert_table_equal(read_texts(text, PARTNER.set_axis(ids)), TABLE.set_axis(ids))
    sheet = pd.DataFrame({"age": np.arange(30) + 0.5}, ids)
    assert_table_equal(read_texts(text, None, sheet, outcome="age"), TABLE.set_axis(ids))


def test_header_rows_that_pair_the_samples_differently_need_the_setting(read_texts):
    x = make_header_table(TABLE, file=FILES, tube=SAMPLES)
    y = make_header_table(PARTNER[::-1], file=FILES, tube=SAMPLES[::-1])
    with pytest.raises(InputError, match=r"ambiguous.*line 2.*x_id_column"):
        read_texts(x, y)
    assert_table_equal(read_texts(x, y, x_id_column="tube"), PARTNER, 1)
    assert_table_equal(read_texts(x, y, pd.DataFrame({"age": range(30)}, SAMPLES)), PARTNER, 1)
    assert read_texts(x, y, x_id_column="file").samples == FILES


def test_ids_may_be_in_any_level_of_a_parquet_header(tmp_path):
    header = pd.MultiIndex.from_arrays([FILES, SAMPLES])
    TABLE.T.set_axis(header, axis=1).to_parquet(tmp_path / "x.parquet")
    settings = Reading.parse({"x": tmp_path / "x.parquet", "y": CASES / "partner.csv"})
    assert_table_equal(read_dataset(settings, ordered=True), TABLE)


def test_features_are_named_by_words_in_place_of_a_group_number(read_texts):
    path = CASES / "59_fragpipe.tsv"
    cells = pd.read_csv(path, sep="\t")
    expected = cells.set_index("Protein")[SAMPLES].T
    assert_table_equal(read_texts(path.read_text()), expected)
    numbers = list(map(str, cells["Protein Group"]))
    assert read_texts(path.read_text(), x_id_column="1").tables[0].features == numbers
    settings = ApplySettings(model="model.h5", names="x", x=path)
    assert read_new_tables(settings, [numbers])[0][0].features == numbers


def test_numeric_feature_ids_stay_under_their_heading(read_texts):
    table = TABLE.T.reset_index(names="symbol").set_axis(range(701, 701 + TABLE.shape[1]))
    assert read_texts(table.rename_axis("gene_id")).tables[0].features[0] == "701"
