"""AnnData, MuData and Cell Ranger's files."""

import gzip

import anndata
import h5py
import mudata
import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse

from scca import InputError, SparseMCCA, evaluate
from scca.data.dataset import Dataset
from scca.io import artifacts
from scca.io.reader.files import read_dataset
from scca.pipeline.containers import unpacked
from scca.settings.analysis import Settings

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning", "ignore:.*var_names")
RNG = np.random.default_rng(0)
RATES = np.exp(RNG.standard_normal((120, 1)) * (np.arange(30) < 4))
RNA, PROTEIN = RNG.poisson(2 * RATES), RNG.poisson(30 * RATES[:, :12])
CELLS, GENES = [f"c{k}" for k in range(120)], [f"g{k}" for k in range(30)]
OBS = pd.DataFrame({"donor": list("ab") * 60}, CELLS)


def annotated(values):
    var = pd.DataFrame(index=GENES[: values.shape[1]])
    return anndata.AnnData(sparse.csr_matrix(values.astype(np.float32)), OBS.copy(), var)


def h5mu(folder):
    mudata.MuData({"rna": annotated(RNA), "protein": annotated(PROTEIN)}).write(folder / "a.h5mu")
    return {"x": folder / "a.h5mu"}


def h5ad(folder):
    data = annotated(RNA + 1)
    data.layers["counts"], data.obsm["adt"], data.uns["adt_names"] = RNA, PROTEIN, GENES[:12]
    data.write_h5ad(folder / "a.h5ad")
    return dict.fromkeys("xy", folder / "a.h5ad") | {
        "names": "rna,protein",
        "x_layer": "counts",
        "y_layer": "adt",
    }


JOINED = sparse.csc_array(np.hstack([RNA, PROTEIN]).T)
NAMES, KINDS = GENES + GENES[:12], ["Gene Expression"] * 30 + ["Antibody Capture"] * 12


def cell_ranger_h5(folder):
    with h5py.File(folder / "a.h5", "w") as file:
        for part in ("data", "indices", "indptr", "shape"):
            file[f"matrix/{part}"] = getattr(JOINED, part)
        for part, texts in (
            ("barcodes", CELLS),
            ("features/name", NAMES),
            ("features/feature_type", KINDS),
        ):
            file[f"matrix/{part}"] = np.array(texts, "S")
    return {"x": folder / "a.h5"}


def cell_ranger_folder(folder):
    with gzip.open(folder / "matrix.mtx.gz", "wb") as file:
        io.mmwrite(file, JOINED)
    for name, columns in (("barcodes", [CELLS]), ("features", [range(42), NAMES, KINDS])):
        pd.DataFrame(columns).T.to_csv(
            folder / f"{name}.tsv.gz", sep="\t", header=False, index=False
        )
    return {"x": folder}


def read(**values):
    return read_dataset(Settings.parse(unpacked(values)), ordered=False)


@pytest.mark.parametrize("write", [h5mu, h5ad, cell_ranger_h5, cell_ranger_folder])
def test_each_format_gives_the_same_tables(write, tmp_path):
    data = read(**write(tmp_path), exclude="protein:g0")
    rna, protein = data.tables
    assert (rna.name, protein.name, data.samples) == ("rna", "protein", CELLS)
    assert (rna.features, protein.features) == (GENES, GENES[1:12])
    np.testing.assert_array_equal(rna.values, RNA)
    np.testing.assert_array_equal(protein.values, PROTEIN[:, 1:])


def test_obs_is_the_sample_sheet(tmp_path):
    assert read(**h5ad(tmp_path), confounders="donor").terms[:4, 0].tolist() == [0, 1, 0, 1]


def test_a_wrong_layer_is_answered_with_those_that_there_are(tmp_path):
    with pytest.raises(InputError, match='"adt", "counts" and "X"'):
        read(**h5ad(tmp_path) | {"x_layer": "count"})


def test_large_tables_stay_sparse_or_on_disk_in_their_artifact(tmp_path, monkeypatch):
    monkeypatch.setattr("scca.io.reader.table.LARGE_CELLS", 0)
    artifacts.write(tmp_path / "p.h5", "prepare", read(**h5ad(tmp_path) | {"x_layer": "X"}), {})
    rna, protein = (t.values for t in artifacts.read(tmp_path / "p.h5", "prepare", Dataset).tables)
    assert sparse.issparse(rna.base)
    assert not protein.base.flags.writeable
    np.testing.assert_array_equal(rna[:, :], RNA + 1)
    np.testing.assert_array_equal(protein[:, :], PROTEIN)


@pytest.mark.slow
def test_scores_and_loadings_go_back_where_scanpy_looks():
    data = mudata.MuData({"rna": annotated(RNA), "protein": annotated(PROTEIN)[::-1].copy()})
    found = evaluate(SparseMCCA(1), data)
    found.annotate(data)
    np.testing.assert_allclose(data["protein"].obsm["X_scca"][::-1, 0], found.scores.protein_1)
    np.testing.assert_allclose(data.obsm["X_scca"][:, 0], found.scores.mean(axis=1)[data.obs_names])
    np.testing.assert_allclose(
        data["rna"].varm["scca_loadings"][:, 0], found.features("rna").loading_1[GENES]
    )
