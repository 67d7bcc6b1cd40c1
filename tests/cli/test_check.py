"""`scca check`, and through it the sample sheet and the advice."""

import numpy as np
import pandas as pd
import pytest
from support import EXAMPLE, counts, named, planted

from scca.cli import main


@pytest.fixture
def check(tmp_path, capsys):
    def check(x, y, *options, sheet=None):
        paths = [tmp_path / f"{name}.csv" for name in ("x", "y", "sheet")]
        for table, path in zip((x, y, sheet), paths, strict=True):
            if table is not None:
                table.to_csv(path)
        options += () if sheet is None else ("--samples", str(paths[2]))
        status = main(["check", str(paths[0]), str(paths[1]), *options])
        out, err = capsys.readouterr()
        return err if status else out

    return check


def test_shows_shapes_orientation_and_transforms(check):
    _, y = named(planted(n=80))
    reads = pd.DataFrame(counts(0)[0], y.index).add_prefix("g").assign(never=0)
    shown = check(reads.T, y)
    assert "80 samples × 61 features, features in rows" in shown
    assert "X is shaped like reads" in shown
    assert '"never"' in shown
    assert "To check" not in shown


def test_points_out_what_only_the_user_can_judge(check):
    x, y = (table.reset_index(drop=True) for table in named(planted()))
    y["copy"] = 3 * x.x5 + 1
    x.iloc[7, 5:], y.iloc[7, :8] = 0, np.nan
    sheet = pd.DataFrame({"who": [f"p{i // 2}" for i in range(100)], "sex": ["f", "m"] * 50})
    advice = check(x, y, sheet=sheet).split("To check:")[1].split("Preparation")[0]
    for expected in ("only row numbers", '"group": "who".', 'if so: "x5".', 'samples: "7".'):
        assert expected in advice
    assert "subject id" not in check(x, y, "--group", "who", sheet=sheet)


def test_a_sheets_ids_may_stand_in_any_column_under_any_name(check):
    x, y = named(planted())
    sheet = pd.DataFrame({"#Site": ["a", "b"] * 50, "tube": x.index.str.upper()}).set_index("#Site")
    assert 'adjusted for: "#Site"' in check(x, y, "--confounders", "#site", sheet=sheet)


def test_the_sheet_is_checked_before_it_is_used(check):
    x, y = named(planted())
    sheet = pd.DataFrame({"age": np.arange(100), "site": np.arange(100) % 3}, x.index, dtype=object)
    assert 'no column "sex"' in check(x, y, "--confounders", "sex", sheet=sheet)
    assert "too many" in check(x, y, "--confounders", "age", "--categorical", "age", sheet=sheet)
    assert 'no "age" in the sample sheet: "s0"' in check(
        x, y, "--confounders", "Age", sheet=sheet[1:]
    )
    sheet.loc["s3", "age"] = "3O"
    assert '"3O" is not a number, at sample "s3"' in check(
        x, y, "--confounders", "age", sheet=sheet
    )
    assert "none of its ids" in check(x, y, sheet=sheet.add_prefix("other", axis=0))


def test_tables_may_come_from_a_settings_file_or_stand_among_the_options(tmp_path, capsys):
    x, y = (str(EXAMPLE / f"{name}.csv") for name in "xy")
    (tmp_path / "mine.yaml").write_text(f"x: '{x}'\ny: '{y}'\nfolds: 4\n")
    assert main(["check", "--configfile", str(tmp_path / "mine.yaml")]) == 0
    from_file = capsys.readouterr().out
    assert main(["check", x, "--folds", "4", y]) == 0
    assert capsys.readouterr().out == from_file
    assert main(["check", x]) == 1
    assert 'Setting "y" is required' in capsys.readouterr().err


def test_check_shows_the_matched_shape_of_a_table_with_unmatched_samples(check):
    x, y = named(planted())
    output = check(x, y[:80])
    assert f"used from X: 80 samples × {x.shape[1]} features" in output
    assert "used from Y" not in output
