"""Typed numbers, missing codes, superscripts, short rows, merged cells and parent features."""

import shutil

import numpy as np
import pandas as pd
import pytest
import xlsxwriter
from support import ROOT

from scca import InputError, read_tables
from scca.cli import main
from scca.io.reader.files import read_dataset
from scca.settings.reading import Reading

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
CASES = ROOT / "tests/fixtures/faults_0_2"
PARTNER = CASES / "partner.csv"
TABLE = pd.read_csv(CASES / "partner2.csv", index_col=0).rename_axis(None)


def read_text(tmp_path, text, **settings):
    (tmp_path / "x.txt").write_text(text)
    return read_tables(tmp_path / "x.txt", PARTNER, **settings)[0]


@pytest.mark.parametrize(
    ("name", "decimal"),
    [("75_text_column", "auto"), ("75_text_column", "comma"), ("75_numbers", "comma")],
)
def test_decimal_mark_does_not_apply_to_typed_numbers(name, decimal):
    cells = pd.read_excel(CASES / f"{name}.xlsx", index_col=0, engine="calamine")
    expected = cells.map(lambda cell: float(str(cell).replace(",", ".")))
    table = read_tables(CASES / f"{name}.xlsx", PARTNER, x_decimal=decimal)[0]
    np.testing.assert_array_equal(table, expected)


def test_typed_numbers_do_not_decide_the_decimal_mark(tmp_path):
    TABLE.assign(text=["1,5", "1.234", 4.682] * 10).to_excel(tmp_path / "x.xlsx")
    assert list(read_tables(tmp_path / "x.xlsx", PARTNER)[0].text[:3]) == [1.5, 1234, 4.682]
    TABLE.assign(text="4,682").to_excel(tmp_path / "x.xlsx")
    with pytest.raises(InputError, match="decimals or thousands"):
        read_tables(tmp_path / "x.xlsx", PARTNER)


@pytest.mark.parametrize(
    ("name", "code"),
    [("76_sparse.h5ad", "0"), ("76_float32.parquet", "-999.9"), ("76_exponent.csv", "-1E30")],
)
def test_numeric_missing_code_applies_in_every_format(name, code):
    column = read_tables(CASES / name, PARTNER, missing_code=code)[0].g4
    assert list(column.index[column.isna()]) == ["s03", "s08", "s12"]


@pytest.mark.parametrize(
    "option", [["--missing-code=--"], ["--missing-code", "--"], ["--missing-code=--,-9"]]
)
def test_double_dash_is_a_missing_code(capsys, option):
    assert main(["check", str(CASES / "48_double_dash.csv"), str(PARTNER), *option]) == 0
    assert "30 samples × 6 features" in capsys.readouterr().out


def test_superscript_is_not_a_digit():
    with pytest.raises(InputError, match=r'"10⁵".*sample "s01", feature "g1" \(2 such'):
        read_tables(CASES / "78_superscripts.csv", PARTNER)


@pytest.mark.parametrize("cell", ["10⁻³", "1.5₂", "①", "2×10⁵"])
def test_column_of_superscripts_or_one_such_cell_is_an_error(tmp_path, cell):
    column = [cell, *[1.5 if cell == "①" else cell] * 29]
    with pytest.raises(InputError, match=f'"{cell}".*feature "titre"'):
        read_text(tmp_path, TABLE.assign(titre=column).to_csv())


def test_text_named_xls_and_trimmed_row_are_read():
    for name in ("82_text.xls", "82_trimmed_row.tsv"):
        expected = pd.read_csv(CASES / name, sep="\t", index_col=0)
        np.testing.assert_array_equal(read_tables(CASES / name, PARTNER)[0], expected)
    assert expected.isna().sum().sum() == 2


def test_xlsx_named_xls_is_read(tmp_path):
    path = shutil.copy(CASES / "75_numbers.xlsx", tmp_path / "x.xls")
    assert read_tables(path, PARTNER)[0].iloc[0, 0] == 4.682


def test_many_trimmed_rows_are_read(tmp_path):
    expected = TABLE.copy()
    expected.iloc[:20, -2:] = expected.iloc[:5, 2:] = np.nan
    lines = [line.rstrip(",") for line in expected.to_csv().splitlines()]
    pd.testing.assert_frame_equal(read_text(tmp_path, "\n".join(lines)), expected)


@pytest.mark.parametrize(("separator", "replacement"), [(" ", " "), (",", ",1.5\n2.5,")])
def test_short_row_that_may_lack_an_inner_field_is_an_error(tmp_path, separator, replacement):
    table = TABLE.rename_axis("id").astype(object)
    table.iloc[3, 2] = "GAP"
    text = table.to_csv(sep=separator).replace(f"{separator}GAP{separator}", replacement)
    with pytest.raises(InputError, match=r'line 5 \("s04"\)'):
        read_text(tmp_path, text)


def test_late_change_of_encoding_names_the_line(tmp_path):
    lines = ["# " + "a" * 2**10] * 2**10 + TABLE.T.rename(
        {TABLE.columns[-1]: "café"}
    ).to_csv().split()
    (tmp_path / "x.csv").write_text("\n".join(lines), "cp1252")
    with pytest.raises(InputError, match=f"x.csv: line {len(lines):,} .*UTF-8"):
        read_tables(tmp_path / "x.csv", PARTNER)


def read_subjects(sheet):
    settings = {"x": CASES / "partner2.csv", "y": PARTNER, "samples": sheet, "group": "subject"}
    data = read_dataset(Reading.parse(settings), ordered=True)
    return next(column.labels for column in data.columns if column.name == "subject")


def test_vertically_merged_cells_apply_to_each_row():
    path = CASES / "81_merged_sheet.xlsx"
    assert read_subjects(path) == list(pd.read_excel(path, engine="calamine").subject.ffill())


def test_horizontally_merged_cells_apply_below_the_header_only(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "sheet.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.merge_range(1, 1, 2, 31, "Study design")
        sheet.write_row(3, 1, ["sample", *TABLE.index])
        sheet.write(4, 1, "subject")
        for index in range(15):
            sheet.merge_range(4, 2 + 2 * index, 4, 3 + 2 * index, f"p{index}")
    assert read_subjects(tmp_path / "sheet.xlsx") == [f"p{index // 2}" for index in range(30)]


@pytest.mark.parametrize("name", ["47_kraken.tsv", "47_humann.tsv"])
def test_parent_above_the_sum_of_its_children_is_kept(name):
    expected = pd.read_csv(CASES / name, sep="\t", index_col=0).T
    table = read_tables(CASES / name, PARTNER)[0]
    assert list(table) == list(expected)
    np.testing.assert_array_equal(table, expected)


@pytest.mark.parametrize("scale", [1, 1e-6])
@pytest.mark.parametrize(("ratio", "is_kept"), [(1, False), (1.1, True)])
def test_parent_is_dropped_only_if_it_is_the_sum_at_any_scale(tmp_path, scale, ratio, is_kept):
    children = TABLE.add_prefix("k__A|") * scale
    text = children.assign(k__A=ratio * children.sum(axis=1)).to_csv()
    assert ("k__A" in read_text(tmp_path, text)) == is_kept


def test_adat_is_named_with_its_conversion():
    with pytest.raises(InputError, match=r"SomaScan ADAT.*read_adat"):
        read_tables(CASES / "53_somascan.adat", PARTNER)
