import csv
import gzip

import anndata
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT, named, planted

from scca import InputError, read_tables
from scca.data.names import key
from scca.io.reader.grid import read_grid
from scca.io.reader.table import make_table
from scca.machine import limits
from scca.settings.tables import Source

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
AS_FOUND = ROOT.parent / "shared" / "data" / "as-found"
X, Y = (table.round(4).rename_axis("id") for table in named(planted(n=12, p=4)))
X = X.rename(columns={"x1": "größe"}).assign(x4=(X.x4 * 5000).round(2))
CLEAN = X.to_csv()


@pytest.fixture
def read(tmp_path):
    def read(content, name="x.csv", **settings):
        if callable(content):
            content(tmp_path / name)
        else:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        Y.to_csv(tmp_path / "y.csv")
        return read_tables(tmp_path / name, tmp_path / "y.csv", **settings)[0]

    return read


def with_line(number, line):
    lines = CLEAN.splitlines()
    return "\n".join([*lines[:number], line, *lines[number:]])


SAVED = {
    "tabs": X.to_csv(sep="\t"),
    "spaces": X.to_csv(sep=" "),
    "decimal commas": X.to_csv(sep=";", decimal=","),
    "quoted decimal commas": X.to_csv(decimal=","),
    "thousands": X.to_csv(sep="\t", float_format="{:,.4f}".format),
    "exponents": X.to_csv(float_format="%.8E"),
    "minus signs": CLEAN.replace("-", "−"),
    "all quoted": X.to_csv(quoting=csv.QUOTE_ALL),
    "space after commas": CLEAN.replace(",", ", "),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "utf-8 mark": CLEAN.encode("utf-8-sig"),
    "utf-16": X.to_csv(sep="\t").encode("utf-16"),
    "title": "Liver, second run,,,\n\n" + CLEAN,
    "comments": '# made by "a, b, c, d, e\n!series\n' + CLEAN + "!end\n",
    "hash header": "# from biom\n#" + CLEAN,
    "group names": ",genes,,other,\n" + CLEAN,
    "units": with_line(1, "unit,cm,mg,mg,mg"),
    "empty rows": with_line(4, ",,,,\n \n"),
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "totals": CLEAN + "Total,1,2,3,4\n",
    "r header": X.to_csv(index_label=False),
    "row numbers": X.reset_index().to_csv(),
    "ids last": X.reset_index().iloc[:, ::-1].to_csv(index=False),
    "text column": X.assign(site="north; east").to_csv(),
    "features in rows": X.T.to_csv(),
    "annotation columns": X.T.assign(Chr=["1", "2", "X", "3"], Length=900, symbol="abc").to_csv(),
}


@pytest.mark.parametrize("way", SAVED)
def test_any_ordinary_way_of_saving_gives_the_same_table(read, way):
    pd.testing.assert_frame_equal(read(SAVED[way]), X.rename_axis(None), check_like=True)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("x.TSV.GZ", gzip.compress(SAVED["tabs"].encode(), mtime=0)),
        ("x.xlsx", lambda path: X.to_excel(path, startrow=2, startcol=1)),
        ("x.parquet", X.to_parquet),
        ("x.parquet", X.T.rename_axis("gene").reset_index().to_parquet),
        ("x.h5ad", lambda path: anndata.AnnData(X).write_h5ad(path)),
    ],
    ids=["gzip", "xlsx", "parquet", "parquet by feature", "h5ad"],
)
def test_other_formats_give_the_same_table(read, name, content):
    pd.testing.assert_frame_equal(read(content, name), X.rename_axis(None))


def test_ids_are_text_and_match_whatever_their_case_or_space(tmp_path):
    ids = ["NA", "007", "7", "1e5", "null", "Ab", "1.10", "1.1", "#9"]
    X[:9].set_axis(ids).to_csv(tmp_path / "x.csv")
    Y[:9].set_axis([f" {name.lower()} " for name in ids])[::-1].to_csv(tmp_path / "y.csv")
    x, y = read_tables(tmp_path / "x.csv", tmp_path / "y.csv")
    np.testing.assert_array_equal(x.loc[ids], X[:9])
    np.testing.assert_array_equal(y.loc[ids], Y[:9])


def with_cell(value):
    return (
        X.astype(object)
        .assign(x2=lambda table: table.x2.where(table.index != "s3", value))
        .to_csv()
    )


@pytest.mark.parametrize(
    ("cell", "codes"), [("", ""), ("NA", ""), ("-999.0", "-999"), ("<LOD", "<lod")]
)
def test_missing_values(read, cell, codes):
    table = read(with_cell(cell), missing_code=codes)
    assert np.argwhere(table.isna()).tolist() == [[3, 1]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (with_cell("0.5x"), r'"0.5x".*sample "s3", feature "x2"'),
        (with_cell("1,5"), r'"1,5".*sample "s3", feature "x2"'),
        (with_cell("inf"), r'"inf".*sample "s3"'),
        (with_cell("1e999"), r'"1e999".*sample "s3"'),
        (
            X.abs().clip(1, 9).to_csv(sep="\t", decimal=",", float_format="%.3f"),
            "decimals or thousands",
        ),
        (CLEAN.replace("s3,", "S2,"), r'duplicate sample ids: "s2" and "S2"'),
        (CLEAN.replace("\ns", "\nt"), "no shared sample ids"),
        (X[:5].to_csv(), "Too few samples: 5"),
        (X[:0].to_csv(), "empty"),
        ("", "empty"),
        (CLEAN[:-20], r'line 13 \("s11"\) has \d fields'),
        (with_line(3, "s99,1,2,3,4,5"), "line 4"),
    ],
    ids=lambda value: "" if "\n" in value else value,
)
def test_bad_input_gets_one_line_that_names_the_cause(read, content, message):
    with pytest.raises(InputError, match=message) as caught:
        read(content)
    assert "\n" not in str(caught.value)


def test_what_is_left_out_is_named(read):
    table = X.assign(site="north", x3=np.where(X.index == "s1", np.nan, X.x3)).rename({"s0": "odd"})
    table.loc["s5", X.columns] = np.nan
    with pytest.warns(UserWarning) as caught:
        found = read(table.to_csv(), exclude="X2")
    assert found.shape == (10, 3)
    for name in ("site", "x2", "odd", "s0", "s5"):
        assert any(f'"{name}"' in str(warning.message) for warning in caught)


def test_ids_shared_on_both_axes_need_the_setting(read):
    same_features = X.set_axis(Y.columns, axis=1).to_csv()
    with pytest.raises(InputError, match="x_features_in"):
        read(same_features)
    assert read(same_features, x_features_in="columns").shape == X.shape


@pytest.mark.parametrize(
    ("limit", "value", "message"),
    [("MAX_CELLS", 20, "limit"), ("available_memory", lambda: 99, "memory")],
)
def test_a_table_past_a_limit_is_refused(read, monkeypatch, limit, value, message):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match=message):
        read(CLEAN)


NAMES = st.text('ab1 ,;"<$=/é\t', min_size=1, max_size=5).map(lambda name: f"n{name}".strip())


@settings(max_examples=150)
@given(
    samples=st.lists(NAMES, min_size=3, max_size=6, unique_by=key),
    features=st.lists(NAMES, min_size=2, max_size=5, unique=True),
    dialect=st.sampled_from([(",", "."), ("\t", "."), (";", "."), (";", ","), ("\t", ",")]),
    encoding=st.sampled_from(["utf-8", "utf-16", "cp1252"]),
    seed=st.integers(0, 99),
)
def test_generated_tables_are_read_back(
    tmp_path_factory, samples, features, dialect, encoding, seed
):
    rng, path = np.random.default_rng(seed), tmp_path_factory.mktemp("table") / "x.txt"
    values = rng.standard_normal((len(samples), len(features))) * 10.0 ** rng.integers(
        -9, 9, len(features)
    )
    values[-1, -1] = np.nan
    pd.DataFrame(values, samples, features).to_csv(
        path, sep=dialect[0], decimal=dialect[1], encoding=encoding
    )
    table = make_table(read_grid(Source(path=path)), features_in_rows=False)
    assert (table.samples, table.features) == (samples, features)
    np.testing.assert_array_equal(
        table.values(np.arange(len(samples)), np.arange(len(features))), values
    )


@settings(max_examples=400)
@given(
    content=st.binary(max_size=60) | st.text('a1.,;"#\t\n -', max_size=60).map(str.encode),
    name=st.sampled_from(["x.csv"] * 6 + ["x.csv.gz", "x.xlsx", "x.parquet", "x.h5ad"]),
)
def test_any_bytes_are_a_table_or_one_line(tmp_path_factory, content, name):
    path = tmp_path_factory.mktemp("bytes") / name
    path.write_bytes(content)
    try:
        table = make_table(read_grid(Source(path=path)), features_in_rows=False)
    except InputError as error:
        assert name in str(error)
        assert "\n" not in str(error)
    else:
        assert all(table.samples + table.features)


@pytest.mark.skipif(not AS_FOUND.exists(), reason="other projects' files are not in the repository")
@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("halla_gene.txt", (40, 120)),
        ("halla_lipid.txt", (40, 21)),
        ("cmap_p100.gct", (96, 96)),
        ("cmap_v1_2.gct", (5, 10)),
        ("biom_tiny_otu_table.txt", (10, 20)),
        ("featurecounts_merged.out", (6, 198)),
        ("r_write_table_counts.csv", (9, 3674)),
        ("semicolon_statloc.csv", (100, 22)),
        ("GSE99709_series_matrix.txt.gz", None),
    ],
)
def test_files_as_found_have_their_true_shape(name, shape):
    grid = read_grid(Source(path=AS_FOUND / name))
    if shape is None:
        with pytest.raises(InputError, match="empty: 12 samples × 0 features"):
            make_table(grid, features_in_rows=True)
        return
    table = make_table(grid, features_in_rows="statloc" not in name)
    values = table.values(np.arange(len(table.samples)), np.arange(len(table.features)))
    assert values.shape == shape
    assert np.isnan(values).mean() < 0.01


def test_blocks_that_are_parsed_side_by_side_keep_their_rows_and_places(read, monkeypatch):
    whole = read(CLEAN)
    monkeypatch.setattr("scca.io.reader.records.BLOCK_CHARACTERS", 50)
    pd.testing.assert_frame_equal(read(CLEAN), whole)
    with pytest.raises(InputError, match='at sample "s9", feature "x2"'):
        read(X.assign(x2=X.x2.astype(object).mask(X.index == "s9", "1.O")).to_csv())


@pytest.mark.parametrize("form", ["({:.2f})", "{:.2f}-"])
def test_a_feature_of_accountants_negatives_is_not_taken_for_text(read, form):
    with pytest.raises(InputError, match=r'feature "x2".*minus sign in front'):
        read(X.assign(x2=X.x2.abs().map(form.format)).to_csv())


def test_a_table_behind_a_cover_sheet_is_found(read):
    def save(path):
        with pd.ExcelWriter(path, engine="xlsxwriter") as book:
            pd.Series(["See the next sheet"]).to_excel(book, sheet_name="a", index=False)
            X.to_excel(book, sheet_name="b")

    assert read(save, "x.xlsx").shape == X.shape
    with pytest.raises(InputError, match='"x_worksheet" could choose "b"'):
        read(save, "x.xlsx", x_worksheet="A")
