"""The decimal mark of a sample sheet's columns."""

import pandas as pd
import pytest
from support import ROOT

from scca import InputError
from scca.io.reader.files import read_dataset
from scca.settings.analysis import Settings

CASES = ROOT / "tests/fixtures/faults_0_2"
SAMPLES = pd.read_csv(CASES / "signal_x.csv", index_col=0).index[:30].rename("sample")


def read_doses(path):
    tables = {"x": CASES / "signal_x.csv", "y": CASES / "signal_y.csv"}
    data = read_dataset(Settings.parse({**tables, "samples": path, "confounders": "dose"}), True)
    doses = next(column.numbers for column in data.columns if column.name == "dose")
    return list(pd.Series(doses, data.samples)[SAMPLES])


@pytest.mark.parametrize("is_transposed", [False, True])
def test_decimal_comma_does_not_apply_to_typed_numbers(tmp_path, is_transposed):
    sheet = pd.DataFrame({"dose": [4.682, "1,5", 7, "2,25", 0.5, 3.25] * 5, "arm": "a"}, SAMPLES)
    (sheet.T if is_transposed else sheet).to_excel(tmp_path / "sheet.xlsx")
    assert read_doses(tmp_path / "sheet.xlsx") == [4.682, 1.5, 7, 2.25, 0.5, 3.25] * 5


def test_typed_numbers_do_not_decide_the_decimal_mark(tmp_path):
    pd.DataFrame({"dose": [2.5, 3.5, "4,682"] * 10}, SAMPLES).to_excel(tmp_path / "sheet.xlsx")
    with pytest.raises(InputError, match='"4,682" is not a number'):
        read_doses(tmp_path / "sheet.xlsx")


@pytest.mark.parametrize(("weight", "expected"), [("70,5", 1250), ("70.5", 1.25)])
def test_other_columns_decide_an_ambiguous_point(tmp_path, weight, expected):
    sheet = pd.DataFrame({"dose": ["1.250", "800", "950"] * 10, "weight": weight}, SAMPLES)
    sheet.to_csv(tmp_path / "sheet.csv", sep=";")
    assert read_doses(tmp_path / "sheet.csv") == [expected, 800, 950] * 10
