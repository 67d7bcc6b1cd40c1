"""Modalities, layers, annotations and old layouts of AnnData, MuData and Cell Ranger files."""

import shutil

import anndata
import h5py
import mudata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from support import ROOT

from scca import InputError, SparseMCCA, apply, read_tables
from scca.io.reader.binary import read_frame
from scca.io.reader.files import read_dataset
from scca.io.reader.matrices import modalities, read_annotation, read_matrix
from scca.pipeline.containers import unpacked
from scca.settings.analysis import Settings
from scca.settings.tables import Source

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::UserWarning")
CASES = ROOT / "tests/fixtures/faults_0_2"
PARTNER = CASES / "partner.csv"
SAMPLES = [f"s{index:02}" for index in range(1, 31)]
VALUES = np.random.default_rng(0).normal(size=(30, 4))


def read_container(path, **settings):
    return read_dataset(Settings.parse(unpacked({"x": path, **settings})), ordered=True)


def make_anndata(prefix="g", **obs):
    var = pd.DataFrame(index=[f"{prefix}{index}" for index in range(4)])
    return anndata.AnnData(VALUES.copy(), pd.DataFrame(obs, SAMPLES), var)


@pytest.mark.parametrize("column", ["donor", "rna:donor"])
def test_column_of_one_modality_is_in_the_sheet(column):
    path = CASES / "46_donor_in_modality.h5mu"
    data = read_container(path, group=column)
    labels = next(candidate.labels for candidate in data.columns if candidate.name == column)
    with h5py.File(path) as file:
        assert labels == list(anndata.io.read_elem(file["mod/rna/obs"]).donor[data.samples])
    assert len(set(data.groups)) == 10
    assert [candidate.name for candidate in data.columns if "donor" in candidate.name] == [column]


def test_read_annotation_aligns_modalities_and_omits_conflicting_columns(tmp_path):
    donors = pd.Categorical(list("123") * 10)
    rna = make_anndata("g", donor=donors, depth=range(30))[:20].copy()
    protein = make_anndata("p", donor=donors, depth=range(100, 130))[:9:-1].copy()
    with h5py.File(tmp_path / "a.h5mu", "w") as file:
        anndata.io.write_elem(file, "mod", {"rna": rna, "protein": protein})
        anndata.io.write_elem(file, "obs", pd.DataFrame(index=SAMPLES))
    obs = read_annotation(tmp_path / "a.h5mu").loc[SAMPLES]
    assert obs.donor.dtype == "category"
    assert list(obs.donor) == list(donors)
    assert "depth" not in obs
    assert list(obs["protein:depth"][10:]) == list(range(110, 130))


def test_modality_without_x_is_left_out_and_named():
    data = read_container(CASES / "51_modality_without_x.h5mu")
    assert [(table.name, len(table.features)) for table in data.tables] == [
        ("rna", 6),
        ("protein", 5),
    ]
    assert [note.names for note in data.notes if "without X" in note.text] == [["airr"]]


def test_h5ad_without_x_names_its_layers(tmp_path):
    data = make_anndata()
    data.layers["counts"], data.X = VALUES, None
    data.write_h5ad(tmp_path / "a.h5ad")
    with pytest.raises(InputError, match=r'no "X".*"x_layer" to one of "counts"'):
        read_tables(tmp_path / "a.h5ad", PARTNER)


@pytest.mark.parametrize("name", ["58_old_with_obsm.h5ad", "58_old_categories.h5ad"])
def test_legacy_h5ad_is_read_with_its_categories(name):
    with h5py.File(CASES / name) as file:
        values, codes = file["X"][:], file["obs"]["cell_type"]
    np.testing.assert_array_equal(read_tables(CASES / name, PARTNER)[0], values)
    cell_types = read_annotation(CASES / name).cell_type
    assert cell_types.dtype == "category"
    assert list(cell_types) == [["B", "NK", "T"][code] for code in codes]


def test_legacy_h5ad_has_obsm_and_sparse_raw(tmp_path):
    path, raw = shutil.copy(CASES / "58_old_with_obsm.h5ad", tmp_path), sparse.csr_array(VALUES)
    with h5py.File(path, "a") as file:
        expected = file["obsm"]["X_pca"]
        for name in ("data", "indices", "indptr"):
            file[f"raw.X/{name}"] = getattr(raw, name)
        file["raw.X"].attrs.update(h5sparse_format="csr", h5sparse_shape=raw.shape)
        file["raw.var"] = np.array([(name,) for name in "abcd"], [("index", "S1")])
    np.testing.assert_array_equal(read_tables(path, PARTNER, x_layer="X_pca")[0], expected)
    table = read_tables(path, PARTNER, x_layer="raw")[0]
    pd.testing.assert_frame_equal(table, pd.DataFrame(VALUES, SAMPLES, list("abcd")))


def test_ambiguous_layer_is_selected_by_its_path():
    path = CASES / "77_raw_layer.h5ad"
    with pytest.raises(InputError, match='"layers/raw" and "raw/X"'):
        read_tables(path, PARTNER, x_layer="raw")
    assert read_tables(path, PARTNER, x_layer="layers/raw")[0].iloc[0, 0] == 24
    assert read_tables(path, PARTNER, x_layer="raw/X")[0].iloc[0, 0] == pytest.approx(110.2)


@pytest.mark.parametrize(
    ("name", "setting"),
    [
        ("77_raw_layer.h5ad", "x_modality"),
        ("77_raw_layer.h5ad", "x_worksheet"),
        ("77_raw_layer.h5ad", "x_id_column"),
        ("partner2.csv", "x_modality"),
        ("76_float32.parquet", "x_layer"),
        ("80_cell_ranger", "x_layer"),
    ],
)
def test_setting_that_the_format_lacks_is_refused(name, setting):
    with pytest.raises(InputError, match=f'{name} has no .*Remove "{setting}"'):
        read_tables(CASES / name, PARTNER, **{setting: "protein"})


@pytest.mark.parametrize("stored_name", ["crispr_guide_capture", "crispr_guide_captur"])
def test_modalities_finds_each_table_of_a_model(stored_name):
    path = CASES / "80_cell_ranger_new"
    assert unpacked({"x": path})["names"] == ["rna", "crispr_guide_capture"]
    assert modalities(path, ["rna", stored_name]) == ["rna", stored_name]
    guides = read_matrix(Source(name=stored_name, path=path))
    assert list(guides.columns) == [f"guide{index}" for index in range(1, 7)]


def test_apply_scores_a_table_stored_under_its_truncated_name(tmp_path):
    tables = read_container(CASES / "80_cell_ranger").tables
    frames = [pd.DataFrame(table.values, columns=table.features) for table in tables]
    model = SparseMCCA(1, folds=3).fit({"rna": frames[0], "crispr_guide_captur": frames[1]})
    model.save(tmp_path / "model.h5")
    applied = apply(tmp_path / "model.h5", CASES / "80_cell_ranger_new")
    assert list(applied.scores) == ["rna_1", "crispr_guide_captur_1"]
    assert applied.scores.notna().all(axis=None)
    assert applied.pairs.p_value.notna().all()


def test_modality_named_like_a_feature_type_is_read():
    data = read_container(CASES / "82_peaks.h5mu")
    assert [(table.name, table.values.shape) for table in data.tables] == [
        ("rna", (30, 6)),
        ("Peaks", (30, 5)),
    ]


def test_any_modality_name_gives_a_table(tmp_path):
    keys = ["Gene Expression", "samples", "a" * 25 + "1", "a" * 25 + "2", "rna.raw", "rna.norm"]
    parts = {key: make_anndata(f"f{index}_") for index, key in enumerate(keys)}
    mudata.MuData(parts).write(tmp_path / "a.h5mu")
    tables = read_container(tmp_path / "a.h5mu").tables
    assert [table.features[0] for table in tables] == [f"f{index}_0" for index in range(6)]
    assert modalities(tmp_path / "a.h5mu") == [table.name for table in tables]


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_obsm_takes_its_names_from_uns_in_any_encoding(tmp_path, dtype):
    data, names = make_anndata(), ["CD4", "CD8", "CD3", "CD19"]
    data.obsm["adt"] = VALUES
    data.uns.update(adt_names=pd.Series(names, dtype=dtype).values, sizes=np.arange(4))
    with anndata.settings.override(allow_write_nullable_strings=True):
        data.write_h5ad(tmp_path / "a.h5ad")
    assert list(read_tables(tmp_path / "a.h5ad", PARTNER, x_layer="adt")[0]) == names


@pytest.mark.parametrize(
    "path",
    [
        CASES / "68_clusters.h5ad",
        CASES / "58_old_categories.h5ad",
        CASES / "82_peaks.h5mu",
        ROOT / "tests/fixtures/faults/14_hdf5.biom",
    ],
    ids=lambda path: path.name,
)
def test_hdf5_input_opens_where_it_cannot_be_locked(tmp_path, path):
    fcntl = pytest.importorskip("fcntl")
    path = tmp_path / shutil.copy(path, tmp_path)
    with path.open("rb") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        if path.suffix == ".biom":
            assert read_frame(path).shape == (3, 21)
        else:
            assert len(read_matrix(Source(name="rna", path=path))) == len(read_annotation(path))


def test_read_frame_and_read_annotation_keep_label_dtypes(tmp_path):
    sheet = pd.DataFrame({"code": pd.Categorical([1, 2] * 15), "text": list("01") * 15}, SAMPLES)
    sheet.to_parquet(tmp_path / "a.parquet")
    frame = read_frame(tmp_path / "a.parquet")
    assert (frame.code.dtype, list(frame.text)) == ("category", list(sheet.text))
    assert read_annotation(CASES / "68_clusters.h5ad").cluster.dtype == "category"
