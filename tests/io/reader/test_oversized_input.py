"""Small files that expand to more than any table."""

import bz2
import gzip
import lzma

import pytest
import xlsxwriter
from support import ROOT

from scca import InputError
from scca.io.reader import layout, records, text
from scca.io.reader.files import read_files
from scca.settings.reading import Reading

PARTNER = ROOT / "tests/fixtures/faults_0_2/partner.csv"


def read_as(role, path):
    return read_files(Reading.parse({"x": PARTNER, "y": PARTNER, role: path}))


@pytest.mark.parametrize(
    ("role", "column_count", "cell"),
    [("x", 200, "A1048576"), ("samples", 3, "A1048576"), ("x", 3, "XFD1048576"), ("x", 3, "XFD30")],
)
def test_workbook_with_a_stray_cell_is_refused(tmp_path, role, column_count, cell):
    with xlsxwriter.Workbook(tmp_path / "stray.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, [f"g{index}" for index in range(column_count)])
        sheet.write(cell, "x")
    with pytest.raises(InputError, match=r"stray\.xlsx: .*stray cell"):
        read_as(role, tmp_path / "stray.xlsx")


def test_formatted_empty_cell_and_stray_cell_on_another_worksheet_are_ignored(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "x.xlsx") as workbook:
        sheet, other = workbook.add_worksheet(), workbook.add_worksheet()
        for index, line in enumerate(PARTNER.read_text().replace(",m", ",g").splitlines()):
            sheet.write_row(index, 0, line.split(","))
        sheet.write_blank("XFD1048576", None, workbook.add_format({"bold": True}))
        other.write("A1", "x")
        other.write("XFD1048576", "x")
    (table, _), _ = read_as("x", tmp_path / "x.xlsx")
    assert (len(table.samples), len(table.features)) == (30, 5)


@pytest.mark.parametrize(
    ("suffix", "compress", "role", "unit"),
    [
        ("gz", gzip.compress, "x", "a"),
        ("gz", gzip.compress, "samples", "é"),
        ("bz2", bz2.compress, "x", "1,"),
        ("xz", lzma.compress, "samples", "a"),
    ],
)
def test_endless_line_is_refused(tmp_path, suffix, compress, role, unit):
    # Concatenated streams are one file in each of these formats.
    path = tmp_path / f"endless.csv.{suffix}"
    path.write_bytes(compress(unit.encode() * 2**20) * 2000)
    with pytest.raises(InputError, match=rf"endless\.csv\.{suffix}: line 1 is past the limit"):
        read_as(role, path)


@pytest.mark.parametrize("role", ["x", "samples"])
@pytest.mark.parametrize("line", ["\n", "# comment\n", "a,1\n"])
def test_endless_lines_are_refused(tmp_path, monkeypatch, role, line):
    for module in (records, layout):
        monkeypatch.setattr(module, "MAX_HEAD_LINES", 1000)
    monkeypatch.setattr(records, "MAX_SIDE", 1000)
    monkeypatch.setattr(text, "SAMPLE_BYTES", 2**16)
    path = tmp_path / "endless.csv.gz"
    path.write_bytes(gzip.compress(b"id,g\ns01,1\n") + gzip.compress(line.encode() * 2**20) * 2000)
    with pytest.raises(InputError, match=r"endless\.csv\.gz: .*(limit|blank lines)"):
        read_as(role, path)
