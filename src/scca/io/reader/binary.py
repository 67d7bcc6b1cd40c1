"""Parquet and BIOM files, which hold their types and their shape."""

import warnings
from pathlib import Path

import h5py
import pandas as pd
from scipy import sparse

from scca.io.reader.text import readable
from scca.machine.limits import require_room
from scca.messages.errors import InputError

_DAMAGED = (ValueError, KeyError, TypeError)


def is_binary(path: Path) -> bool:
    """Whether a library reads the file. A table of text may be named .biom too."""
    if path.suffix.lower() == ".biom":
        with readable(path), path.open("rb") as file:
            start = file.read(4)
        if start.startswith(b"{"):
            raise InputError(
                f"{path.name}: this is BIOM 1.0 (JSON), which scca does not read. Run "
                "`biom convert -i FILE -o table.tsv --to-tsv`."
            )
        return start == b"\x89HDF"
    return path.suffix.lower() in (".parquet", ".pq")


def stored_shape(path: Path) -> tuple[int, int]:
    """Rows and columns, without making a dense table of the cells."""
    with readable(path, *_DAMAGED):
        if path.suffix.lower() == ".biom":
            with h5py.File(path, locking=False) as file:
                return len(file["observation/ids"]), len(file["sample/ids"])
        from pyarrow import parquet

        metadata = parquet.read_metadata(path)
        return metadata.num_rows, metadata.num_columns


def read_frame(path: Path) -> pd.DataFrame:
    """The table as it would stand in a text file, with a stored index as its first column."""
    require_room(path.name, *stored_shape(path))
    with readable(path, *_DAMAGED):
        read = _read_biom if path.suffix.lower() == ".biom" else _read_parquet
        frame = read(path)
    if isinstance(frame.index, pd.RangeIndex) and not frame.index.name and not frame.empty:
        first = frame.iloc[:, 0]
        if first.dtype.kind not in "fb" and (first.dtype.kind == "O" or first.is_unique):
            return frame
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", pd.errors.PerformanceWarning)
        for level in reversed(range(frame.index.nlevels)):
            ids = frame.index.get_level_values(level)
            frame.insert(0, ids.name or "", ids, allow_duplicates=True)
    return frame


def _read_parquet(path: Path) -> pd.DataFrame:
    from pyarrow import parquet

    frame = pd.read_parquet(path)
    # Arrow restores only the categoricals of strings.
    columns = (parquet.read_schema(path).pandas_metadata or {}).get("columns", [])
    names = [column["name"] for column in columns if column["pandas_type"] == "categorical"]
    for name in frame.columns.intersection(names):
        frame[name] = frame[name].astype("category")
    return frame


def _read_biom(path: Path) -> pd.DataFrame:
    with h5py.File(path, locking=False) as file:
        rows, columns = (
            file[f"{axis}/ids"].asstr("utf-8")[:] for axis in ("observation", "sample")
        )
        parts = tuple(file["observation/matrix"][part][:] for part in ("data", "indices", "indptr"))
    cells = sparse.csr_array(parts, shape=(len(rows), len(columns)))
    cells.check_format()
    return pd.DataFrame(cells.toarray(), rows, columns, copy=False)
