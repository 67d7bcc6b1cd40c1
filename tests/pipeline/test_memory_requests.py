"""A job asks for the memory that its inputs take once uncompressed."""

import gzip

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from running import write_tables
from support import load_plan

ROW_COUNT, COLUMN_COUNT = 20_000, 50_000


def write_empty_h5ad(path, dtype, **dataset_options):
    """Write a dense table whose chunks are not allocated, so the file stays small."""
    obs, var = (pd.DataFrame(index=np.arange(n).astype(str)) for n in (ROW_COUNT, COLUMN_COUNT))
    anndata.AnnData(obs=obs, var=var).write_h5ad(path, compression="gzip")
    with h5py.File(path, "a") as file:
        file.pop("X", None)
        file.create_dataset("X", (ROW_COUNT, COLUMN_COUNT), dtype, **dataset_options)


@pytest.mark.parametrize(
    ("dtype", "dataset_options"),
    [("float32", {"compression": "gzip"}), ("float64", {"chunks": True})],
)
def test_prepare_requests_the_size_of_a_chunked_h5ad(tmp_path, monkeypatch, dtype, dataset_options):
    monkeypatch.chdir(tmp_path)
    write_tables(tmp_path)
    write_empty_h5ad(tmp_path / "x.h5ad", dtype, **dataset_options)
    inputs = load_plan({"x": "x.h5ad", "y": "y.csv"}, local=False).inputs
    array_megabytes = ROW_COUNT * COLUMN_COUNT * np.dtype(dtype).itemsize / 2**20
    assert array_megabytes < inputs.memory_for_reading(attempt=1) < 1.5 * array_megabytes


def test_prepare_requests_no_memory_for_a_mapped_h5ad(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    anndata.AnnData(np.ones((200, 100))).write_h5ad("x.h5ad")
    assert load_plan({"x": "x.h5ad", "y": "x.h5ad"}, local=False).inputs.reading == 0


def test_requests_follow_the_shape_of_highly_compressed_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_tables(tmp_path)
    with gzip.open("x.csv.gz", "wt") as file:
        file.write("id," + ",".join(f"g{index}" for index in range(2000)) + "\n")
        file.writelines(f"s{index}" + ",0" * 2000 + "\n" for index in range(2000))
    inputs = load_plan({"x": "x.csv.gz", "y": "y.csv"}, local=False).inputs
    assert inputs.cells == pytest.approx(2000 * 2000, rel=0.5)
