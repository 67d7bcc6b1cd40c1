"""Made-up files, each of a kind that labs export, against pandas told exactly how to read them."""

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from support import ROOT

from scca import InputError
from scca.io.reader.files import read_dataset
from scca.settings.reading import Reading

FAULTS = ROOT / "tests/fixtures/faults"


def path(start):
    return next(FAULTS.glob(f"{start}[._]*"), None) or next(FAULTS.glob(f"{start}*"))


def read(x, y=None, samples=None, **settings):
    y = y or ("partner" if x < "22" else "partner30")
    files = {"x": x, "y": y, "samples": samples}
    paths = {k: FAULTS / f"{v}.csv" if "partner" in v else path(v) for k, v in files.items() if v}
    return read_dataset(Reading.parse(paths | settings), ordered=True)


def table(start, sep="\t", **options):
    return pd.read_csv(path(start), sep=sep, **{"index_col": 0, **options})


def plink(start):
    return table(start, " ", index_col=1).iloc[:, 5:]


RIGHT = {
    "02": (lambda: plink("02"), ['"SEX"', '"PHENOTYPE"']),
    "03": (lambda: plink("03"), ['"FID"']),
    "04": (lambda: plink("04"), ['"PAT"']),
    "05": (lambda: table("05")[:-3].T, ['"__no_feature"', '"__alignment_not_unique"']),
    "06": (lambda: table("06")[3:].T, ["sums of others", '"k__Aa|g__Cc"']),
    "07": (lambda: table("07").iloc[:, :20].T, ['"Evidence IDs"']),
    "11": (lambda: table("11", skiprows=4, index_col=1).iloc[:, 1:], ['"PATIENT_ID"']),
    "12": (lambda: table("12", ",", index_col=1).iloc[:, 2:], ['"Idx"', '"Class"']),
    "13": (lambda: table("13", skiprows=[0, 1, 2, 3, 5], nrows=8).T, ['"Factors"']),
    "23": (lambda: table("23", ",", index_col=1).iloc[:, 1:].T, ['"column 1"']),
    "24": (lambda: table("24", ",", index_col=2).iloc[:, 2:], ['"Unnamed: 0"']),
    "25": (lambda: table("25", ","), ['"batch", "injection_order" and "Total"']),
    "26": (lambda: table("26", ",", encoding="utf-8").T, []),
    "34": (lambda: table("34", ",").T, []),
    "35": (lambda: table("35", quoting=3).T, []),
    "37": (lambda: table("37", skiprows=1).iloc[:, 5:].T, ['"Length"']),
}


@pytest.mark.parametrize("name", RIGHT)
def test_the_right_numbers_are_read_and_the_rest_is_named(name):
    found = read(name, "partner_numeric_ids" if name == "04" else None)
    expected, named = RIGHT[name][0](), RIGHT[name][1]
    assert found.samples == list(map(str, expected.index))
    assert found.tables[0].features == list(expected.columns)
    np.testing.assert_allclose(found.tables[0].values, expected.to_numpy(float))
    for words in named:
        assert words in " ".join(map(str, found.notes))


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (["08"], r"the header of 08.*intensity k.*\"id_pattern\" to '\^"),
        (["19"], "Matrix Market"),
        (["27"], '"1.769" stands beside.*"x_decimal"'),
        (["29"], '"#DIV/0!".*sample "s01", feature "g1"'),
        (["32_no_header_x", "32_no_header_y"], "no header: line 1"),
        (["33"], r'line 9 \("g8"\).*cut-off'),
    ],
)
def test_what_cannot_be_read_safely_is_refused_in_one_line(files, message):
    with pytest.raises(InputError, match=message) as caught:
        read(*files)
    assert "\n" not in str(caught.value)


def test_a_pattern_picks_one_measure_from_a_header():
    found = read("08", id_pattern="LFQ intensity (.+)")
    np.testing.assert_allclose(found.tables[0].values, table("08").filter(like="LFQ")[:5].T)
    assert any('"REV__Z9"' in str(note) for note in found.notes)


def test_blank_and_repeated_names_are_made_distinct():
    found = read("09")
    assert found.tables[0].features == ["DB:1", "row 2", "DB:2", "DB:2 (2)", "row 5"]
    np.testing.assert_allclose(found.tables[0].values, table("09").iloc[:, 2:].T)
    assert any("made distinct" in note.text for note in found.notes)
    assert read("09", x_id_column="metabolite_identification").tables[0].features[0] == "alphaol"
    assert read("38").tables[0].features == ["Glc", "Glc (2)", "Lac", "Lac (2)", "Pyr", "Pyr (2)"]
    found = read("38", exclude=["Lac", "Pyr (2)"])
    np.testing.assert_allclose(found.tables[0].values, table("38", ",").iloc[:, [0, 1, 4]])


@pytest.mark.parametrize(
    ("sheet", "column", "expected"),
    [
        ("10", "Factor Value[Arm]", lambda: table("10")["Factor Value[Arm]"]),
        ("11", "PURITY", lambda: table("11", skiprows=4, dtype=str).PURITY),
        ("15", "age", lambda: table("15").loc["age"]),
    ],
)
def test_a_sheet_is_joined_on_the_ids_that_match(sheet, column, expected):
    found = read("partner", "partner2", sheet, confounders=[column])
    assert next(c.labels for c in found.columns if c.name == column) == list(expected())


def test_a_sheet_is_joined_on_its_ids_and_not_on_its_run_order():
    found = read("30_numbered_x", "30_numbered_y", "30_numbered_sheet")
    dose = next(column for column in found.columns if column.name == "dose")
    assert list(dose.numbers) == [10 * int(sample) for sample in found.samples]


def test_loosely_typed_numbers_do_not_make_a_confounder_categorical():
    with pytest.raises(InputError, match='">89" is not a number, at sample "s01"'):
        read("partner30b", "partner30", "31", confounders="age")


def test_biom_is_read():
    # The file holds its numbers twice, and scca reads the copy that goes by feature.
    with h5py.File(path("14")) as file:
        parts = tuple(file["sample/matrix"][part][:] for part in ("data", "indices", "indptr"))
    expected = sparse.csr_array(parts, shape=(20, 3)).toarray()
    np.testing.assert_array_equal(read("14").tables[0].values, expected)


def test_ids_that_r_has_changed_are_matched_with_a_note():
    found = read("17_dashes", "17_dots")
    np.testing.assert_allclose(found.tables[1].values, table("17_dots").T)
    assert any('"X10.A = 10-A"' in str(note) for note in found.notes)


def test_names_beat_row_numbers():
    found = read("22_row_numbers_x", "22_row_numbers_y")
    expected = table("22_row_numbers_y", ",", index_col=1).iloc[:, 1:]
    shared = sorted(set(expected.index) & set(table("22_row_numbers_x", ",")["sample"]))
    expected = expected.loc[shared]
    np.testing.assert_allclose(found.tables[1].values, expected)


def test_a_point_may_be_set_to_mark_thousands():
    found = read("27", x_decimal="comma")
    np.testing.assert_array_equal(
        found.tables[0].values, table("27", ";", thousands=".", decimal=",")
    )


def test_the_visible_worksheet_is_read_and_named():
    found = read("28")
    assert found.tables[0].features[0] == "g1"
    assert any('worksheet "final"' in note.text for note in found.notes)
    assert read("28", x_worksheet="old").tables[0].features[0] == "old_g1"


def test_a_mean_and_its_deviation_are_no_samples():
    found = read("36_footer_x", "36_footer_y")
    np.testing.assert_allclose(found.tables[0].values, table("36_footer_x", ",")[:30])
