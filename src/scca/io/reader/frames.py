"""Take tables from Python: by name where they have names, and else by position."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse
from sklearn.utils import check_array

from scca.data.names import all_names, key, made_distinct, repeated
from scca.io.reader.grid import frame_grid, matrix_grid
from scca.io.reader.matrices import NamedMatrix
from scca.io.reader.numbers import Spelling, strings
from scca.io.reader.records import cell_text
from scca.io.reader.table import RawTable, make_table
from scca.machine.limits import require_shape
from scca.messages.errors import InputError, quoted
from scca.settings.tables import numbered_names

# Numbers of these types are not copied. Any others become the first.
_KEPT_TYPES = (np.float64, np.float32, np.int64, np.int32, np.int16, np.int8, np.uint16, np.uint8)
# The name of an index that only counts the rows of a table that came without ids.
POSITION = "(position)"


def two_tables(X: Any, Y: Any) -> dict[str, Any]:
    """The tables of `SparseCCA`, checked, by their names."""
    return {"x": checked(X, "X"), "y": checked(Y, "y")}


def either(y: Any, Y: Any) -> Any:
    """An argument that has two spellings."""
    if y is not None and Y is not None:
        raise InputError("y and Y are two spellings of the second table. Give only one.")
    return Y if y is None else y


def named_tables(tables: Any, names: Sequence[str] = ()) -> dict[str, Any]:
    """The tables of `SparseMCCA`, checked. Those of a list, or a lone one, go by position."""
    if isinstance(getattr(tables, "mod", None), Mapping):  # MuData. DataFrame.mod is a method.
        tables = tables.mod
    if not isinstance(tables, Mapping):
        several = isinstance(tables, list | tuple) and all(
            len(np.shape(table)) == 2 for table in tables
        )
        given = tables if several else [tables]
        if names and len(given) != len(names):
            raise InputError(f"Give the tables by name, in a dict: the model has {quoted(names)}.")
        tables = dict(zip(names or numbered_names(len(given)), given, strict=True))
    if not tables:
        raise InputError("There is no table. Give them in a dict, by name.")
    return {str(name): checked(table, str(name)) for name, table in tables.items()}


def checked(value: Any, name: str) -> Any:
    """A DataFrame, or a float matrix; a one-dimensional second table is a single feature."""
    if value is None:
        raise InputError("SparseCCA requires y to be passed, but the target y is None.")
    value = as_pandas(value)
    if isinstance(value, NamedMatrix):
        return value
    if has_ids(value) or has_names(value):
        return pd.DataFrame(value)
    options = {"ensure_all_finite": "allow-nan", "ensure_2d": name == "X", "input_name": name}
    array = check_array(value, ("csc", "csr"), dtype=_KEPT_TYPES, **options)
    return array.reshape(-1, 1) if array.ndim == 1 else array


def as_pandas(value: Any, tables: Sequence[Any] | None = None) -> Any:
    """Another library's named table as a DataFrame, and a masked array with NaN in its gaps.

    Such a table may keep its ids in a column. For metadata, that is one with the ids of `tables`.
    """
    if value is None or isinstance(value, pd.DataFrame | pd.Series | NamedMatrix):
        return value
    if hasattr(value, "obs_names") and hasattr(value, "X"):  # AnnData, whose matrix may be sparse.
        matrix = value.to_memory().X if value.isbacked else value.X
        if matrix is None:
            raise InputError("An AnnData has no X. Set it, from a layer if need be.")
        return NamedMatrix(
            matrix if sparse.issparse(matrix) else np.asarray(matrix),
            value.obs_names,
            value.var_names,
        )
    frame = _converted(value)
    if frame is None:
        return _unmasked(value)
    if isinstance(frame.index, pd.RangeIndex):
        frame = frame.rename_axis(POSITION)
        if (ids := _id_column(frame, tables)) is not None:
            frame = frame.set_index(ids)
    return frame


def has_ids(value: Any) -> bool:
    """Whether rows can be matched by their labels."""
    return isinstance(value, pd.DataFrame | pd.Series | NamedMatrix) and value.index.names != [
        POSITION
    ]


def has_names(table: Any) -> bool:
    """Whether columns can be matched by their labels."""
    return isinstance(table, pd.DataFrame | NamedMatrix)


def labels(axis: pd.Index) -> list[str]:
    """An axis's labels, as they would stand in a file."""
    return [cell_text(label).strip() for label in axis]


def get_feature_names(columns: pd.Index) -> list[str]:
    """Return the distinct names that `as_table` gives to `columns`, such as "Glc (2)"."""
    names = (unicodedata.normalize("NFC", label) for label in labels(columns))
    return made_distinct([name or f"column {number}" for number, name in enumerate(names, 1)])


def column_names(table: Any) -> list[str]:
    """A DataFrame's feature names, or a matrix's positions."""
    if has_names(table):
        return get_feature_names(table.columns)
    return list(map(str, range(table.shape[1])))


def for_scikit_learn(table: Any) -> Any:
    """A table of a kind whose features scikit-learn can count and name."""
    if not has_names(table):
        return table
    columns = table.columns if table.columns.is_unique else column_names(table)
    return pd.DataFrame(np.zeros((1, table.shape[1])), columns=columns)


def check_repeated_names(name: str, table: Any, fitted_columns: list[str]) -> None:
    """Raise InputError if `table` repeats a fitted name and has another order of columns.

    Only their order tells features with the same name apart.
    """
    if not has_names(table) or table.columns.is_unique:
        return
    given = column_names(table)
    shared = set(given) & set(fitted_columns)
    ambiguous = [label for label in repeated(labels(table.columns)) if label in shared]
    if ambiguous and [c for c in given if c in shared] != [
        c for c in fitted_columns if c in shared
    ]:
        raise InputError(
            f"{name} repeats the feature names {quoted(ambiguous)}, and its columns are not in the "
            "order of the fit. Restore that order, or make the names unique and fit again."
        )


def with_columns(name: str, table: Any, fitted: list[str]) -> Any:
    """New rows for a fitted model. Unless both have names, their columns go by position."""
    by_position = list(map(str, range(len(fitted))))
    if has_names(table) and fitted != by_position:
        return table
    if table.shape[1] != len(fitted):
        raise InputError(
            f"{name} has {table.shape[1]} features, but SparseCCA is expecting {len(fitted)} "
            "features as input."
        )
    if has_names(table) and sorted(column_names(table)) == sorted(fitted):
        return table
    if isinstance(table, pd.DataFrame):
        return table.set_axis(fitted, axis=1)
    if isinstance(table, NamedMatrix):
        return replace(table, columns=pd.Index(fitted))
    return NamedMatrix(table, pd.RangeIndex(table.shape[0], name=POSITION), pd.Index(fitted))


def as_table(name: str, value: Any, samples: list[str] | None = None) -> RawTable:
    """A table that was `checked`. `samples` replaces its own ids, by position."""
    if samples is not None:
        require_length(name, value, samples)
    is_sparse = sparse.issparse(value.values if isinstance(value, NamedMatrix) else value)
    require_shape(name, value.shape[0], value.shape[1], is_sparse)
    if isinstance(value, pd.DataFrame):
        grid = frame_grid(name, value if samples is None else value.set_axis(samples))
    else:
        value = value if has_names(value) else NamedMatrix(value, *map(pd.RangeIndex, value.shape))
        grid = matrix_grid(
            name, value if samples is None else replace(value, index=pd.Index(samples))
        )
    return make_table(grid, features_in_rows=False)


def all_samples(tables: Sequence[Any]) -> tuple[list[str], bool]:
    """The samples that any table has, and whether they go by id."""
    by_id = all(has_ids(table) and table.index.is_unique for table in tables)
    if not by_id:
        return sample_names(tables[0], by_id), by_id
    return all_names(labels(table.index) for table in tables), by_id


def sample_names(table: Any, by_id: bool) -> list[str]:
    """A table's ids, or its rows' positions."""
    return labels(table.index) if by_id else [str(k) for k in range(table.shape[0])]


def _converted(value: Any) -> pd.DataFrame | None:
    """By the table's own conversion or Arrow's protocol; None if it has no names."""
    if isinstance(value, np.ndarray):
        if not value.dtype.names:
            return None
        return pd.DataFrame({name: _unmasked(value[name]) for name in value.dtype.names})
    if isinstance(value, dict) and not hasattr(value, "shape"):  # SciPy's dok_array is a dict.
        return pd.DataFrame(value)
    if hasattr(value, "collect"):  # A lazy frame.
        value = value.collect()
    if hasattr(value, "to_pandas"):  # polars, pyarrow, xarray and astropy.
        return pd.DataFrame(value.to_pandas())
    if hasattr(value, "__arrow_c_stream__"):
        return pa.table(value).to_pandas()
    if hasattr(value, "__dataframe__"):
        return pd.api.interchange.from_dataframe(value)
    return None


def _unmasked(value: Any) -> Any:
    if isinstance(value, list | tuple) and any(map(np.ma.isMaskedArray, value)):
        value = np.ma.stack(value)
    if isinstance(value, np.ndarray) and value.dtype.kind == "S":
        value = value.astype(str)
    if not np.ma.isMaskedArray(value):
        return value
    if value.dtype.kind in "mM":
        return np.ma.filled(value, value.dtype.type("NaT"))
    return np.ma.filled(value.astype(float if value.dtype.kind in "fiub" else object), np.nan)


def _id_column(frame: pd.DataFrame, tables: Sequence[Any] | None) -> Any:
    """The first column of distinct texts; in metadata, of texts that are ids of a table."""
    known = {key(sample) for t in tables or () if has_ids(t) for sample in labels(t.index)}
    texts = [name for name, dtype in frame.dtypes.items() if dtype.kind == "O"]
    for name in texts if frame.shape[1] > 1 else []:
        cells = frame[name].tolist()
        if not (all(isinstance(cell, str) for cell in cells) and frame[name].is_unique):
            continue
        if tables is not None and known.isdisjoint(map(key, cells)):
            continue
        # Digits, such as "007", are ids only as the first column and the only one stored as text.
        if texts == [frame.columns[0]] or Spelling.of(cells, ()).parse(strings(cells))[1].all():
            return name
    return None


def require_length(name: str, value: Any, samples: list[str]) -> None:
    """Refuse an argument that goes by position and has another number of rows."""
    if value.shape[0] != len(samples):
        raise InputError(
            f"Inconsistent numbers of samples: {name} has {value.shape[0]} rows and X has "
            f"{len(samples)}. To match samples by id, pass DataFrames."
        )
