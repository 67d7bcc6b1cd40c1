"""Cell Ranger's feature-barcode matrices, as a directory or an HDF5 file."""

import re
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
from scipy import sparse

from scca.io.reader.modality_names import select_modality
from scca.io.reader.text import read_lines
from scca.messages.errors import InputError
from scca.settings.tables import Source, make_table_names

_TABLE_NAMES = {"Gene Expression": "rna", "Antibody Capture": "protein", "Peaks": "atac"}


def list_modalities(path: Path) -> dict[str, str]:
    """Map each table name to its feature type."""
    return _name_feature_types(_read_features(path))


def read_size(source: Source) -> tuple[tuple[int, int], int]:
    """Return the shape of the table, and the number of stored values of the whole matrix."""
    feature_count = len(_find_feature_indices(source, _read_features(source.file)))
    if source.file.is_dir():
        from scipy.io import mminfo

        _, cell_count, value_count, *_ = mminfo(_find_member(source.file, "matrix.mtx"))
        return (cell_count, feature_count), value_count
    with h5py.File(source.file, locking=False) as file:
        return (len(file["matrix/barcodes"]), feature_count), len(file["matrix/data"])


def read_values(source: Source) -> tuple[sparse.sparray, pd.Index, pd.Index]:
    """Return the counts of one feature type, the barcodes and the feature names."""
    path, features = source.file, _read_features(source.file)
    if path.is_dir():
        from scipy.io import mmread

        counts = sparse.csc_array(mmread(_find_member(path, "matrix.mtx")).T)
        barcodes = _read_tsv(_find_member(path, "barcodes.tsv"))[0]
    else:
        with h5py.File(path, locking=False) as file:
            barcodes = file["matrix/barcodes"].asstr("utf-8")[:]
            arrays = tuple(file["matrix"][name][:] for name in ("data", "indices", "indptr"))
        counts = sparse.csr_array(arrays, shape=(len(barcodes), len(features)))
        counts.check_format()
    if counts.shape != (len(barcodes), len(features)):
        raise ValueError(
            "its matrix does not have a row for each feature and a column for each cell"
        )
    indices = _find_feature_indices(source, features)
    return counts[:, indices], pd.Index(barcodes), pd.Index(features.name.iloc[indices])


def _find_feature_indices(source: Source, features: pd.DataFrame) -> np.ndarray:
    modalities = _name_feature_types(features)
    feature_type = select_modality(source, modalities, list(modalities))
    return np.flatnonzero(features.feature_type == feature_type)


def _name_feature_types(features: pd.DataFrame) -> dict[str, str]:
    feature_types = features.feature_type.unique()
    names = [_TABLE_NAMES.get(name, re.sub(r"\W+", "_", name.lower())) for name in feature_types]
    return dict(zip(make_table_names(names), feature_types, strict=True))


def _read_features(path: Path) -> pd.DataFrame:
    """Return the `name` and the `feature_type` of each feature."""
    if path.is_dir():
        table = _read_tsv(_find_member(path, "features.tsv", "genes.tsv"))
        names, feature_types = table.get(1, table[0]), table.get(2, "Gene Expression")
    else:
        with h5py.File(path, locking=False) as file:
            if "matrix/features" not in file:
                raise InputError(
                    f"{path.name}: this is HDF5, but not Cell Ranger's (version 3 or later). "
                    "Save it as h5ad."
                )
            names, feature_types = (
                file["matrix/features"][name].asstr("utf-8")[:] for name in ("name", "feature_type")
            )
    return pd.DataFrame({"name": names, "feature_type": feature_types})


def _find_member(directory: Path, *endings: str) -> Path:
    paths = [
        path
        for ending in endings
        for suffix in ("", ".gz")
        for path in directory.glob(f"[!.]*{ending[1:]}{suffix}")
    ]
    if len(paths) != 1:
        raise InputError(
            f"{directory}: a directory must be Cell Ranger's, with one {endings[0]} or "
            f"{endings[0]}.gz."
        )
    return paths[0]


def _read_tsv(path: Path) -> pd.DataFrame:
    rows = [line.rstrip("\n").split("\t") for line in read_lines(path) if line.strip()]
    return pd.DataFrame(rows, dtype=object).fillna("")
