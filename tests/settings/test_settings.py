import re

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT

from scca import InputError
from scca.pipeline.plan import STAGES
from scca.settings.analysis import FitSettings, Settings

FILES = {"x": "a.csv", "y": "b.csv"}
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"rnak": 2}, 'Unknown setting "rnak". Did you mean "rank"?'),
        ({"folds": 2}, 'Setting "folds" cannot be 2: it should be greater than or equal to 3.'),
        ({"rank": True}, 'Setting "rank" cannot be True'),
        ({"method": "lasso"}, "'colar'"),
        ({"method": "capit", "rank": 2}, "capit finds one pair"),
        ({"ridge": 0.1}, '"ridge" is for classical, and auto does not use it'),
        ({"method": "pmd", "precision": "spiked"}, "for auto and capit"),
        ({"names": "a,b,c"}, "has no file"),
        ({"names": "a,A"}, "Give each its own name"),
        ({"names": "a,../b"}, '"../b" cannot name a table'),
        ({"names": "a,b", "c_transform": "log"}, 'Unknown setting "c_transform"'),
        ({"names": "a,b", "b_impute": "zero"}, 'Setting "b_impute" cannot be'),
        ({"tables": {"a": {"transfrom": "log"}, "b": None}}, 'Did you mean "a_transform"?'),
        ({"method": "exhaustive"}, "max_features"),
        ({"group": "subject"}, 'Set "samples"'),
    ],
)
def test_a_mistake_gets_one_clear_line(values, message):
    with pytest.raises(InputError, match=re.escape(message)):
        Settings.parse(FILES | values)


def test_values_may_be_typed_as_text():
    typed = {
        "ridge": "1e-3",
        "method": "classical",
        "keep_extreme": "true",
        "max_features": "null",
        "rank": "2",
        "exclude": "a, b",
    }
    parsed = Settings.parse(FILES | typed | {"missing_code": -999})
    expected = Settings(
        **FILES,
        ridge=0.001,
        method="classical",
        keep_extreme=True,
        rank=2,
        exclude=["a", "b"],
        missing_code=["-999"],
    )
    assert parsed == expected


@settings(max_examples=400)
@given(
    st.dictionaries(
        st.sampled_from(Settings.spellings({})) | st.text(max_size=5),
        SCALARS | st.lists(SCALARS, max_size=2),
        max_size=2,
    )
)
def test_any_values_either_round_trip_or_get_one_line(values):
    try:
        parsed = Settings.parse(FILES | values)
    except InputError as error:
        assert len(str(error).splitlines()) == 1
    else:
        assert Settings.parse(parsed.flat()) == parsed


def test_every_setting_is_in_a_fingerprint_or_cannot_change_a_result():
    covered = {
        name.format(table, path=table)
        for names in STAGES.values()
        for name in names
        for table in "xy"
    }
    assert Settings.parse(FILES).flat().keys() - covered == {"outdir", "lane_jobs"}


def test_a_stage_cannot_read_a_later_stages_setting():
    settings = FitSettings.only({"names": ["a", "b"], "a_transform": "log", "folds": 3})
    assert (settings.folds, settings.tables["a"].transform) == (3, "log")
    for owner, name in ((settings, "ridge"), (settings.tables["a"], "max_features")):
        with pytest.raises(AttributeError, match=name):
            getattr(owner, name)


def test_tables_can_be_nested_named_or_given_by_position():
    nested = Settings.parse(
        {"tables": {"mrna": {"path": "a.csv", "transform": "log"}, "lipid": "b.csv"}}
    )
    for spelling in ("mrna_transform", "x_transform"):
        assert Settings.parse(FILES | {"names": "mrna, lipid", spelling: "log"}) == nested


def test_the_config_file_shows_every_setting_with_its_default():
    lines = re.findall(r"^(?:# )?([a-z_]+: .*)$", (ROOT / "config/config.yaml").read_text(), re.M)
    shown = yaml.safe_load("\n".join(lines))
    assert set(shown) == Settings.parse(FILES).flat().keys()
    assert Settings.parse(shown) == Settings(x=shown["x"], y=shown["y"])
