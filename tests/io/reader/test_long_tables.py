"""Long tables, against pandas' pivot."""

import numpy as np
import pandas as pd
import pytest
from support import ROOT

from scca import InputError, read_tables
from scca.io.reader.files import read_new_tables
from scca.io.reader.preview import preview
from scca.machine import limits
from scca.settings.reading import ApplySettings
from scca.settings.tables import Source

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
CASES = ROOT / "tests/fixtures/faults_0_2"
PARTNER = pd.read_csv(CASES / "partner.csv", index_col=0).rename_axis(None)
LONG = pd.read_csv(CASES / "55_olink_long.csv")
WIDE = LONG.pivot(index="SampleID", columns="Assay", values="NPX").rename_axis(
    index=None, columns=None
)
PLAIN = LONG.drop(columns="Index")
CONTROLS = pd.concat([PLAIN[PLAIN.SampleID == "s01"].assign(SampleID="CONTROL")] * 4)


@pytest.fixture
def read_long(tmp_path):
    def read_long(table, partner=None, suffix="csv", csv_options=None, **settings):
        path, partner_path = tmp_path / f"x.{suffix}", tmp_path / "y.csv"
        write = {"csv": table.to_csv, "xlsx": table.to_excel, "parquet": table.to_parquet}[suffix]
        write(path, **{"index": False, **(csv_options or {})})
        partner = PARTNER.reset_index() if partner is None else partner
        partner.to_csv(partner_path, index=False)
        return read_tables(path, partner_path, **settings)

    return read_long


def assert_wide(table, expected=WIDE):
    pd.testing.assert_frame_equal(table, expected, check_like=True, check_dtype=False)


LAYOUTS = {
    "row numbers": LONG,
    "shuffled": LONG.sample(frac=1, random_state=0),
    "by sample": PLAIN.sort_values("SampleID"),
    "values first": PLAIN.iloc[:, ::-1],
    "other headings": PLAIN.set_axis(["a", "b", "c"], axis=1),
    "record ids": PLAIN.assign(record=[f"r{index}" for index in LONG.Index]).iloc[:, ::-1],
    "repeated controls": pd.concat([PLAIN, CONTROLS]),
    "footer": pd.concat([PLAIN, pd.DataFrame({"SampleID": ["Total"], "NPX": [9.5]})]),
    "row numbers as floats": LONG.astype({"Index": float}),
    "total of row numbers": pd.concat([LONG, pd.DataFrame({"Index": ["Total"], "NPX": [9.5]})]),
    "annotation": LONG.assign(
        Panel="Inflammation",
        PlateID=np.where(LONG.SampleID < "s16", "plate1", "plate2"),
        QC=np.where(LONG.Index % 7, "Pass", "Warning"),
        LOD=LONG.Assay.str[-1].astype(int) / 7,
        Age=LONG.SampleID.str[1:].astype(int) + 20,
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_long_table_is_pivoted(read_long, layout):
    assert_wide(read_long(LAYOUTS[layout])[0])


@pytest.mark.parametrize("suffix", ["xlsx", "parquet"])
def test_long_table_is_pivoted_in_typed_formats(read_long, suffix):
    table = LONG.assign(NPX=(LONG.NPX + 0.001).round(3))
    assert_wide(read_long(table, suffix=suffix, x_decimal="comma")[0], WIDE + 0.001)


def test_long_table_has_decimal_commas_and_missing_codes(read_long):
    table = LONG.assign(NPX=LONG.NPX.mask(LONG.Index == 2, -99))
    pivoted = read_long(table, csv_options={"sep": ";", "decimal": ","}, missing_code="-99")[0]
    assert_wide(pivoted, WIDE.assign(Prot1=WIDE.Prot1.mask(WIDE.index == "s02")))


def test_two_long_tables_match_on_samples_and_not_on_row_numbers(read_long):
    other = LONG.assign(NPX=LONG.NPX + 1)[::-1].assign(Index=LONG.Index.to_numpy())
    first, second = read_long(LONG, other)
    assert_wide(first)
    assert_wide(second, WIDE + 1)
    with pytest.raises(InputError, match="no shared sample ids"):
        read_long(LONG, other.assign(SampleID="other_" + other.SampleID))


def test_sparse_counts_with_numeric_ids_are_pivoted_with_a_note(read_long):
    counts = pd.DataFrame(
        np.random.default_rng(0).poisson(1.5, (30, 6)), range(101, 131), WIDE.columns
    )
    table = counts.stack().rename_axis(["mouse", "taxon"]).reset_index(name="reads")
    partner = PARTNER.set_axis(counts.index).reset_index(names="mouse")
    with pytest.warns(UserWarning, match=f"no row for {(table.reads == 0).sum()} combinations"):
        pivoted = read_long(table[table.reads > 0], partner)[0]
    assert_wide(pivoted, counts.where(counts > 0).rename(index=str))


def test_several_candidate_columns_need_their_settings(read_long):
    table = LONG.assign(OlinkID="OID" + LONG.Assay.str[-1], Raw=LONG.NPX * 2)
    with pytest.raises(InputError, match='"x_feature_column" to one of "Assay" and "OlinkID"'):
        read_long(table)
    with pytest.raises(InputError, match='"x_value_column" to one of "NPX" and "Raw"'):
        read_long(table, x_feature_column="Assay")
    assert_wide(read_long(table, x_feature_column="assay", x_value_column="Raw")[0], 2 * WIDE)
    with pytest.raises(InputError, match='no column "value" for "x_value_column"'):
        read_long(table, x_value_column="value")


def test_repeated_measurement_of_a_matched_sample_is_an_error(read_long):
    with pytest.raises(InputError, match='"s03" has several rows for "Prot1"'):
        read_long(pd.concat([PLAIN, PLAIN[2:3]]))
    with pytest.raises(InputError, match='"s01" has several rows for "Prot1"'):
        read_long(pd.concat([PLAIN.assign(visit="a"), PLAIN.assign(visit="b", NPX=PLAIN.NPX + 1)]))


def test_text_value_names_its_sample_and_feature(read_long):
    with pytest.raises(InputError, match=r'"<LOD".*sample "s02", feature "Prot1"'):
        read_long(LONG.assign(NPX=LONG.NPX.astype(object).mask(LONG.Index == 2, "<LOD")))


@pytest.mark.parametrize(
    ("heading", "ids"), [("tube", WIDE.index), ("tube", range(501, 531)), ("", range(1, 31))]
)
def test_wide_table_with_crossed_annotation_stays_wide(read_long, heading, ids):
    design = {"subject": [f"p{index // 3}" for index in range(30)], "visit": list("abc") * 10}
    table, partner = (frame.set_axis(list(map(str, ids))) for frame in (WIDE, PARTNER))
    for expected in (table, table.iloc[:, : 1 if heading else 2]):
        annotated = expected.assign(**design).reset_index(names=heading)
        assert_wide(read_long(annotated, partner.reset_index(names="id"))[0], expected)


def test_wide_table_of_mostly_controls_stays_wide(read_long):
    controls = pd.concat([WIDE, WIDE]).set_axis(["QC", "blank"] * 30)
    table = pd.concat([WIDE, controls]).assign(plate=list("abc") * 30)
    assert_wide(read_long(table.reset_index(names="tube"))[0])


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_long_table_may_have_more_rows_than_a_wide_one(read_long, tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(limits, "MAX_SIDE", 100)
    assert_wide(read_long(LONG, suffix=suffix)[0])
    assert preview(Source(path=tmp_path / f"x.{suffix}"))[0] is None


@pytest.mark.parametrize("sample_count", [1, 2, 30])
def test_new_long_table_is_read_by_the_features_of_the_model(tmp_path, sample_count):
    table = LONG.assign(OlinkID="OID" + LONG.Assay.str[-1])
    table[table.SampleID.isin(WIDE.index[:sample_count])].to_csv(tmp_path / "x.csv", index=False)
    settings = ApplySettings(model="model.h5", names="x", x=tmp_path / "x.csv")
    (raw,), _ = read_new_tables(settings, [list(WIDE)])
    values = raw.values(np.arange(sample_count), np.arange(6))
    assert_wide(pd.DataFrame(values, raw.samples, raw.features), WIDE[:sample_count])
