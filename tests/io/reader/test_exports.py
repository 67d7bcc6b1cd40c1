"""One table in the shapes that tools export, and ids that match in more than one way."""

import bz2
import gzip
import lzma
import zipfile
from datetime import date

import anndata
import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from scca import InputError
from scca.io.reader.files import read_dataset, read_new_tables
from scca.settings.reading import ApplySettings, Reading

RNG = np.random.default_rng(0)
IDS = [f"S{k}" for k in range(1, 91)]
X = pd.DataFrame(RNG.integers(0, 90_000, (90, 6)), IDS, ["BID", "g2", "g3", "g4", "g5", "MAX"])
Y = pd.DataFrame(RNG.normal(size=(90, 3)).round(4), IDS, ["u", "v", "w"])
T = X.T.rename_axis("gene")


def tsv(frame, **options):
    return frame.to_csv(sep="\t", **options)


def before(frame, **columns):
    return pd.concat([pd.DataFrame(columns, frame.index), frame], axis=1)


@pytest.fixture
def read(tmp_path):
    def read(x, y=Y, sheet=None, name="x.txt", **settings):
        files = {"x": (name, x), "y": ("y.csv", y), "samples": ("sheet.txt", sheet)}
        for role, (file, content) in files.items():
            if isinstance(content, pd.DataFrame):
                content = content.to_csv()
            if callable(content):
                content(tmp_path / file)
            elif content is not None:
                data = content.encode() if isinstance(content, str) else content
                (tmp_path / file).write_bytes(data)
            if content is not None:
                settings[role] = tmp_path / file
        return read_dataset(Reading.parse(settings), ordered=True)

    return read


def across(first, cell):
    return "\t".join([first, *[cell] * 90]) + "\n"


EXPORTS = {
    "geo": '!Series_title\t"A 5" tube, and more"\n'
    + across("!Sample_protocol", f'"{"Cells were washed, dried; " * 20}"') * 400
    + "!series_matrix_table_begin\n"
    + tsv(T.rename_axis("ID_REF"), quoting=2)
    + "!series_matrix_table_end\n",
    "long comments": "# a; b, c\n" * 5000 + tsv(T),
    "long prose": "Run on Monday, by Kim\n" * 400 + tsv(T),
    "key and value lines": "Instrument,QTOF\n" * 400 + T.to_csv(),
    "mwtab": "#METABOLOMICS WORKBENCH\nVERSION   \t1\n"
    + "SUBJECT_SAMPLE_FACTORS\t-\tS1\tArm:a | Sex:f\tRAW=a; b\n" * 90
    + "MS_METABOLITE_DATA_START\n"
    + tsv(T).replace("\n", "\n" + across("Factors", "Arm:a | Sex:f"), 1)
    + "MS_METABOLITE_DATA_END\nMETABOLITES_START\nname\tmz\ng2\t1\nMETABOLITES_END\n#END\n",
    "featurecounts": '# Program:featureCounts; Command:"fc" "-a\n'
    + tsv(before(T, Chr="1;" * 99 + "1", Start="5;" * 99 + "5", Strand="+;-", Length=900)),
    "star": tsv(pd.concat([T[:2].set_axis(["N_unmapped", "N_noFeature"]), T])),
    "salmon": tsv(before(T, gene_name=list("aabcde"))),
    "cbioportal": tsv(before(T.rename_axis("Hugo_Symbol"), Entrez_Gene_Id=range(70, 76))),
    "metaphlan": "#mpa_v30\n" + tsv(before(T, NCBI_tax_id="2|1239|91061")),
    "humann": tsv(T.rename_axis("# Gene Family")),
    "qiime": "# Constructed from biom file\n"
    + tsv(T.rename_axis("#OTU ID").assign(taxonomy="k__A; p__B; c__C")),
    "taxonomy in a csv": T.assign(lineage="k__A;p__B;c__C;o__D").to_csv(),
    "bed": tsv(before(T.reset_index(), chr=list("112233"), start=range(5, 11)), index=False),
    "ms-dial": "".join("\t\t" + across(a, b) for a, b in [("Class", "a"), ("Batch ID", "1")])
    + tsv(before(T, rt=1.5, mz=200.25)),
    "groups above": across("Group", "ctrl") + across("Sex", "f") + tsv(T),
    "groups below": tsv(T).replace("\n", "\n" + across("Label", "ctrl"), 1),
    "total column": tsv(T.assign(Total=1, Mean=2.5)),
    "footnote": tsv(X) + "Mean\t1\t1\t1\t1\t1\t1\nSEM\t1\t1\t1\t1\t1\t1\nValues are raw counts\n",
    "plink 2": tsv(before(X, FID=0, IID=IDS, PAT=0, MAT=0, SEX="NA", PHENOTYPE="NA"), index=False),
    "aligned with spaces": X.rename_axis("id").reset_index().to_string(index=False),
    "subject first": before(X, who=[f"p{k // 2}" for k in range(90)], tube=IDS).to_csv(index=False),
    "turned in a spreadsheet": X.rename_axis("gene").to_csv(),
    "two ids": before(X, lab=[f"L{k}" for k in range(90)], tube=IDS).to_csv(index=False),
    "numeric lab id": before(X, LabID=range(700, 790), tube=IDS).to_csv(index=False),
    "shuffled row numbers": X.reset_index(names="id").sample(frac=1, random_state=0).to_csv(),
    "empty margin": "".join(f",,{line}\n" for line in X.rename_axis("id").to_csv().splitlines()),
    "excel's hint": "sep=;\n" + X.to_csv(sep=";"),
    "line break in a cell": X.assign(note="a,\nb").to_csv(),
    "line break in the header": before(X, a="x")
    .assign(z="y")
    .to_csv()
    .replace(",a,", ',"a\nb",', 1),
    "stray quote and blank lines": tsv(before(T, note='"5 prime'), quoting=3).replace("\n", "\n\n"),
    "pasted from markdown": f"```csv\n{X.to_csv()}```\n",
    "inches": X.assign(a="b, c", tube="INCH").to_csv().replace("INCH", '5"'),
    "very long cell": tsv(T.assign(peptides='"' + "AK;" * 60_000)),
}


@pytest.mark.parametrize("kind", EXPORTS)
def test_every_export_gives_the_same_table(read, kind):
    found = read(EXPORTS[kind])
    assert (found.samples, found.tables[0].features) == (IDS, list(X.columns))
    np.testing.assert_array_equal(found.tables[0].values, X)


def zipped(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("x.csv", X.to_csv())


@pytest.mark.parametrize("ending", ["gz", "bz2", "xz", "zst", "zip"])
def test_compressed_text_is_read(read, ending):
    packers = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress}
    pack = packers.get(ending, lambda data: pa.compress(data, "zstd", asbytes=True))
    content = zipped if ending == "zip" else pack(X.to_csv().encode())
    np.testing.assert_array_equal(read(content, name=f"x.csv.{ending}").tables[0].values, X)


@pytest.mark.parametrize(("name", "cure"), [("x.rds", "readRDS"), ("x.qza", "qiime tools export")])
def test_a_format_that_is_not_read_is_named_with_its_cure(read, name, cure):
    with pytest.raises(InputError, match=cure):
        read(b"\x1f\x8b\x08\0\0", name=name)


def test_the_layers_of_an_h5ad_are_not_touched(read):
    def save(path):
        anndata.AnnData(X.astype(float), layers={"raw": X.to_numpy()}).write_h5ad(path)
        with h5py.File(path, "a") as file:
            file["layers/raw"].attrs["encoding-type"] = "unreadable"

    np.testing.assert_array_equal(read(save, name="x.h5ad").tables[0].values, X)


def barcoded(frame, tail):
    return frame.set_axis([f"TCGA-OR-A{k:03}-01A-{tail}" for k in range(90)]).T


def test_shared_genes_are_not_taken_for_samples(read):
    genes = pd.DataFrame(RNG.normal(size=(90, 30))).add_prefix("gene")
    x, y = barcoded(genes, "11R-07"), barcoded(genes + 1, "11D-01")
    with pytest.raises(InputError, match=r'"gene0".*"TCGA-OR-A000-01A-11R-07".*id_pattern'):
        read(x, y)
    sheet = pd.DataFrame({"age": range(90)}, [name[:12] for name in x.columns])
    found = read(x, y, sheet, id_pattern="^.{12}")
    assert found.samples == list(sheet.index)
    np.testing.assert_array_equal(found.tables[1].values, genes + 1)


@pytest.mark.parametrize(
    "form", ["out/{}.sorted.bam", "{}_counts", "Abundance: {}", "run/{0}/{0}.bam", "{}_S{}_L001"]
)
def test_the_pattern_that_an_error_suggests_works(read, form):
    x = T.set_axis([form.format(name, 90 - k) for k, name in enumerate(IDS)], axis=1)
    with pytest.raises(InputError, match="no shared sample ids") as caught:
        read(x)
    np.testing.assert_array_equal(
        read(x, id_pattern=str(caught.value).split("'")[1]).tables[0].values, X
    )


def test_each_measure_in_a_header_gets_a_pattern(read):
    x = pd.concat([T.add_prefix(f"{measure} ") for measure in ("Peptides", "iBAQ")], axis=1)
    with pytest.raises(InputError, match=r"'\^Peptides \(\.\+\)' or '\^iBAQ \(\.\+\)'"):
        read(x)


def test_two_cohorts_on_the_same_genes_are_refused(read):
    with pytest.raises(InputError, match="no shared sample ids"):
        read(T, T.set_axis([f"p{k}" for k in range(200, 290)], axis=1))


def test_two_columns_that_pair_the_samples_differently_need_the_setting(read):
    x = before(X, control=IDS[::-1]).rename_axis("case")
    with pytest.raises(InputError, match=r'column "case".*column "control".*"x_id_column"'):
        read(x)
    np.testing.assert_array_equal(read(x, x_id_column="control").tables[0].values, X[::-1])


def test_row_numbers_do_not_stand_in_for_names_that_differ(read):
    with pytest.raises(InputError, match="no shared sample ids"):
        read(X.reset_index(), Y.add_prefix("other", axis=0).reset_index())


def test_numeric_ids_beat_row_numbers(read):
    x, y = (t.set_axis(range(501, 591)).reset_index(names="Mouse") for t in (X, Y))
    found = read(x, y[::-1].reset_index(drop=True))
    np.testing.assert_array_equal(found.tables[0].values, X)
    np.testing.assert_array_equal(found.tables[1].values, Y)


def test_two_numeric_columns_of_a_sheet_need_the_setting(read):
    x, y = (table.set_axis(range(1, 91)) for table in (X, Y))
    sheet = pd.DataFrame({"tube": range(1, 91), "animal": range(90, 0, -1), "dose": range(90)})
    with pytest.raises(InputError, match="samples_id_column"):
        read(x, y, tsv(sheet, index=False))
    found = read(x, y, tsv(sheet, index=False), samples_id_column="animal")
    assert found.columns[-1].labels[0] == "89"


@pytest.mark.parametrize("name", ["x.csv", "x.xlsx"])
def test_counts_without_a_header_are_refused(read, name):
    write = X.to_excel if name == "x.xlsx" else X.to_csv
    with pytest.raises(InputError, match="no header"):
        read(lambda path: write(path, header=False), name=name)


@pytest.mark.parametrize(
    "names", [[0.5, 0.54, 0.58, 0.62, 0.66, 0.7], [780, 59, 3310, 7, 99, 1000]]
)
def test_numbers_can_be_names(read, names):
    found = read(X.set_axis(names, axis=1).rename_axis("sample"))
    assert found.tables[0].features == list(map(str, names))


SHEET = pd.DataFrame({"site": ["gut", "skin"] * 45, "who": [f"p{k // 3}" for k in range(90)]}, IDS)
SHEETS = {
    "qiime": tsv(SHEET.rename_axis("#SampleID")).replace("\n", "\n#q2:types\ta\tb\n", 1),
    "qiime 2": tsv(SHEET.rename_axis("sample-id")).replace("\n", "\n#q2:types\ta\tb\n", 1),
    "cbioportal": "#Sample\tSite\tWho\n#a\tb\tc\n#STRING\tSTRING\tSTRING\n#1\t1\t1\n"
    + tsv(SHEET.rename_axis("SAMPLE_ID")),
    "isa": tsv(before(SHEET, source=IDS), quoting=1, header=["Sample Name", "site", "Sample Name"]),
    "mostly empty": tsv(SHEET.assign(a="", b="", c="", d="")),
    "mostly empty qiime": tsv(SHEET.assign(a="", b="", c="").rename_axis("#SampleID")),
    "qiime with a blank first": tsv(SHEET.rename_axis("#SampleID")).replace(
        "\n", "\nneg\tkit\tnobody\n", 1
    ),
    "sideways": SHEET.T.to_csv(),
    "row numbers": SHEET.reset_index().to_csv(sep=";"),
}


@pytest.mark.parametrize("kind", SHEETS)
def test_every_export_gives_the_same_sheet(read, kind):
    found = read(X, Y, SHEETS[kind])
    assert next(c.labels for c in found.columns if c.name == "site") == list(SHEET.site)


def test_a_workbooks_dates_become_iso_text(read, tmp_path):
    days = [date(2024, 1 + k // 28, 1 + k % 28) for k in range(90)]
    pd.DataFrame({"day": pd.to_datetime(days)}, IDS).to_excel(tmp_path / "sheet.xlsx")
    found = read(X, samples=tmp_path / "sheet.xlsx")
    assert found.columns[0].labels == [day.isoformat() for day in days]


def test_an_exclude_that_matches_no_feature_is_an_error(read):
    with pytest.raises(InputError, match='no table has: "S3"'):
        read(X, exclude=["g2", "u", "S3"])


def test_new_tables_are_read_by_the_models_features(tmp_path):
    before(T, symbol=list("abcdef")).add_prefix("LFQ ").to_csv(tmp_path / "x.csv")
    settings = ApplySettings(model="m.h5", names="x", x=tmp_path / "x.csv", id_pattern="LFQ (S.+)")
    (table,), _ = read_new_tables(settings, [["a", "b", "c"]])
    assert (table.samples, table.features) == (IDS, list("abcdef"))
    np.testing.assert_array_equal(table.values(np.arange(90), np.arange(6)), X)
