"""Survival sheets as GDC, cBioPortal and R write them."""

import numpy as np
import pandas as pd
import pytest
from support import ROOT

import scca
from scca import InputError, SparseMCCA
from scca.io.reader.files import read_dataset
from scca.io.reader.roles import as_dataset, outcome_roles
from scca.settings.analysis import Settings

CASES = ROOT / "tests/fixtures/faults_0_2"
X, SHEET, GDC = (
    pd.read_csv(CASES / name, index_col=0)
    for name in ("signal_x.csv", "43_event_sheet.csv", "42_survival_sheet.csv")
)
IS_DEAD = SHEET.status == 2
GDC_SETTINGS = {
    "outcome": "days_to_death",
    "event": "vital_status",
    "censoring_time": "days_to_last_follow_up",
}


@pytest.fixture
def read_sheet(tmp_path):
    def read(sheet, **settings):
        if isinstance(sheet, pd.DataFrame):
            sheet.to_csv(tmp_path / "sheet.tsv", sep="\t")
        path = CASES / sheet if isinstance(sheet, str) else tmp_path / "sheet.tsv"
        values = {"x": CASES / "signal_x.csv", "samples": path, "outcome": "days"} | settings
        return read_dataset(Settings.parse(values), ordered=False)

    return read


def make_sheet(name, event, censored):
    return SHEET[["days"]].assign(**{name: np.where(IS_DEAD, event, censored)})


def assert_outcome(data, samples=SHEET.index):
    assert data.samples == list(samples)
    np.testing.assert_array_equal(data.outcome.values, SHEET.days[samples])
    np.testing.assert_array_equal(data.outcome.events, IS_DEAD[samples])


@pytest.mark.parametrize(
    ("name", "event", "censored"),
    [
        ("vital_status", "1", "0"),
        ("survival_status", "1.0", "0.0"),
        ("progression_free_survival_event", "TRUE", "FALSE"),
        ("died", "yes", "no"),
        ("living", "Dead", "Alive"),
        ("censored", "event", "censored"),
        ("OS_STATUS", "1:DECEASED", "0:LIVING"),
        ("PFS_STATUS", "1:PROGRESSION", "0:CENSORED"),
        ("Disease Free Status", "1:Recurred/Progressed", "0:DiseaseFree"),
        ("DFS_STATUS", "Recurred/Progressed", "DiseaseFree"),
        ("DSS_STATUS", "1:DEAD WITH TUMOR", "0:ALIVE OR DEAD TUMOR FREE"),
    ],
)
def test_an_unambiguous_coding_is_read_and_shown(name, event, censored, read_sheet):
    data = read_sheet(make_sheet(name, event, censored), event=name)
    assert_outcome(data)
    assert f'the event if "{event}", and censored if "{censored}"' in data.outcome.description


@pytest.mark.parametrize(
    ("name", "event", "censored", "event_value"),
    [
        ("censored", "0", "1", 0),
        ("OS.censor", "1", "0", "1"),
        ("CNSR", "0", "1", "0"),
        ("living", "no", "yes", False),
        ("isAlive", "FALSE", "TRUE", "false"),
        ("relapse_free", "0", "1", 0),
        ("survival status", "No", "Yes", "no"),
        ("status", "2", "1", 2),
        ("status", "2.0", "1.0", 2),
        ("status", "0:DECEASED", "1:LIVING", "deceased"),
        ("status", "2:Progression", "1:Stable", 2),
        ("status", "Dead", "Relapsed", "Dead"),
        ("status", "DOD", "NED", "DOD"),
    ],
)
def test_an_ambiguous_coding_needs_event_value(name, event, censored, event_value, read_sheet):
    sheet = make_sheet(name, event, censored)
    with pytest.raises(InputError, match='Set "event_value"'):
        read_sheet(sheet, event=name)
    assert_outcome(read_sheet(sheet, event=name, event_value=event_value))
    for roles in (outcome_roles(sheet.days, sheet[name]), outcome_roles(sheet, None)):
        with pytest.raises(InputError, match='Set "event_value"'):
            as_dataset({"x": X}, roles)
        assert_outcome(as_dataset({"x": X}, roles, event_value=event_value))


def test_the_progression_sheet_of_cbioportal_is_read(read_sheet):
    data = read_sheet("49_status_sheet.csv", outcome="PFS_MONTHS", event="PFS_STATUS")
    assert "55 events in 100 samples" in data.outcome.description


@pytest.mark.parametrize("placeholder", ["", "'--", "--", "[Not Applicable]"])
def test_two_time_columns_need_censoring_time(placeholder, read_sheet):
    sheet = GDC.astype(object).where(GDC.notna(), placeholder)
    with pytest.raises(InputError, match=r'45 of the 45 .* "Alive".*"censoring_time"'):
        read_sheet(sheet, outcome="days_to_death", event="vital_status")
    with pytest.raises(InputError, match=r'55 of the 55 .* "Dead"'):
        read_sheet(sheet, outcome="days_to_last_follow_up", event="vital_status")
    assert_outcome(read_sheet(sheet, **GDC_SETTINGS))


def test_an_event_never_takes_its_censoring_time(read_sheet):
    sheet = GDC.fillna({"days_to_last_follow_up": -7})
    sheet.loc["s001", "days_to_death"] = np.nan
    assert_outcome(read_sheet(sheet, **GDC_SETTINGS), SHEET.index[1:])


@pytest.mark.parametrize("event_value", [None, "Dead"])
def test_an_unreported_status_is_missing_and_named(event_value, read_sheet):
    sheet = GDC.copy()
    sheet.iloc[:3, 0] = ["Not Reported", "Unknown", "'--"]
    data = read_sheet(sheet, **GDC_SETTINGS, event_value=event_value)
    assert_outcome(data, SHEET.index[3:])
    assert ["s001", "s002", "s003"] in [note.names for note in data.notes]


def test_one_row_for_each_treatment_is_merged(read_sheet):
    sheet = pd.concat([GDC.assign(treatment=name) for name in ("radiation", "drug")])
    data = read_sheet(sheet, **GDC_SETTINGS)
    assert_outcome(data)
    assert ("left out", ["treatment"]) in [(note.kind, note.names) for note in data.notes]
    with pytest.raises(InputError, match=r'duplicate sample ids.*differ in "treatment"'):
        read_sheet(sheet, **GDC_SETTINGS, confounders="treatment")


@pytest.mark.parametrize(
    ("sheet", "settings", "message"),
    [
        (make_sheet("died", "1", ""), {"event": "died"}, "no sample is censored"),
        (SHEET, {"event": "status", "event_value": 3}, 'has only "1" and "2"'),
        (SHEET.assign(days=-SHEET.days), {"event": "status", "event_value": 2}, "negative"),
        (SHEET, {"event_value": 0}, 'Set "event"'),
        (SHEET, {"censoring_time": "days"}, 'Set "event"'),
        ("61_header_only_sheet.csv", {}, "61_header_only_sheet.csv: the sample sheet has no rows"),
    ],
)
def test_a_bad_sheet_or_setting_is_refused(sheet, settings, message, read_sheet):
    with pytest.raises(InputError, match=message):
        read_sheet(sheet, **settings)


def test_durations_are_survival_times_in_days():
    roles = outcome_roles(pd.to_timedelta(SHEET.days, "D"), IS_DEAD)
    assert_outcome(as_dataset({"x": X}, roles))


def test_event_value_reaches_evaluate_score_and_the_stored_model(tmp_path):
    model = SparseMCCA(1, folds=3, event_value=np.int64(0))
    result = scca.evaluate(model, X, SHEET.days, event=SHEET.censored, baseline=False)
    np.testing.assert_array_equal(result.prediction.outcome.events, IS_DEAD)
    assert result.settings["event_value"] == 0
    model.fit(X, SHEET.days, event=SHEET.censored).save(path := tmp_path / "model.h5")
    days, risks = SHEET.days.to_numpy(), model.predict(X)
    comparable = IS_DEAD.to_numpy()[:, None] & (days[:, None] < days)
    expected = (risks[:, None] > risks)[comparable].mean()
    assert scca.load(path).score(X, SHEET.days, event=SHEET.censored) == pytest.approx(
        expected, abs=1e-3
    )


def test_apply_reads_the_event_as_the_published_model_did(tmp_path):
    sheet = make_sheet("status", 0, 1)
    model = SparseMCCA(1, folds=3, event_value=0)
    scca.evaluate(model, X[:60], sheet.days, event=sheet.status, baseline=False).save(tmp_path)
    X[60:].to_csv(tmp_path / "new.csv")
    sheet.to_csv(tmp_path / "sheet.csv")
    options = {"samples": tmp_path / "sheet.csv", "outcome": "days", "event": "status"}
    applied = scca.apply(tmp_path / "model.h5", tmp_path / "new.csv", **options)
    assert applied.performance.value.iloc[0] > 0.6
