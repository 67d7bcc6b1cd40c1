"""AnnData and MuData files.

Only the requested elements are read, because anndata loads every layer even in backed mode. Files
from before anndata 0.7 have no such elements, and anndata reads them whole.
"""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd

from scca.io.hdf5 import mapped
from scca.io.reader.modality_names import select_modality
from scca.machine.limits import require_memory
from scca.messages.errors import InputError, quoted
from scca.settings.tables import Source, make_table_names


def list_modalities(path: Path, has_matrix: bool = True) -> dict[str, str]:
    """Map the table name of each modality with X to its key; or without X, unless `has_matrix`."""
    if path.suffix.lower() != ".h5mu":
        return {}
    with h5py.File(path, locking=False) as file:
        return {
            name: modality
            for name, modality in _name_modalities(file).items()
            if _is_matrix(file["mod"][modality].get("X")) == has_matrix
        }


def read_size(source: Source) -> tuple[tuple[int, int], int]:
    """Return the shape of the table and its number of stored values."""
    with h5py.File(source.file, locking=False) as file:
        _, element = _select_matrix(_open_root(file, source), source)
        if isinstance(element, h5py.Group) and "shape" in element.attrs:
            row_count, column_count = map(int, element.attrs["shape"])
            return (row_count, column_count), len(element["data"])
        matrix = _read_element(element) if isinstance(element, h5py.Group) else element
        return matrix.shape, matrix.size


def read_values(source: Source) -> tuple[Any, pd.Index, pd.Index]:
    """Return the table, its sample ids and its feature names. A contiguous array is mapped."""
    with h5py.File(source.file, locking=False) as file:
        root = _open_root(file, source)
        path, element = _select_matrix(root, source)
        values = mapped(element) if isinstance(element, h5py.Dataset) else None
        if values is None and isinstance(element, h5py.Dataset):
            task = f"Reading {source.file.name}"
            require_memory(element.nbytes, task, "Save it without compression.")
        values = _read_element(element) if values is None else values
        samples = _read_element(root["obs"]).index
        if isinstance(values, pd.DataFrame):
            dtype = np.float32 if set(values.dtypes) == {np.dtype(np.float32)} else float
            return values.to_numpy(dtype), samples, values.columns
        if path.startswith("obsm/"):
            return values, samples, _find_names_in_uns(root, values.shape[1])
        return values, samples, _read_element(root["raw/var" if path == "raw/X" else "var"]).index


def read_obs(path: Path) -> pd.DataFrame:
    """Return `obs` with its dtypes.

    A MuData's also has each modality's columns: as `rna:donor`, and as `donor` unless the
    modalities disagree on a sample.
    """
    with h5py.File(path, locking=False) as file:
        if path.suffix.lower() != ".h5mu":
            return _read_element(_open_root(file, Source(path=path))["obs"])
        obs = _read_element(file["obs"])
        columns = dict(obs.items())
        versions: dict[str, list[pd.Series]] = {}
        for modality in _name_modalities(file).values():
            frame = _read_element(file["mod"][modality]["obs"])
            for name, column in frame[~frame.index.duplicated()].items():
                versions.setdefault(name, []).append(column)
                columns.setdefault(f"{modality}:{name}", column.reindex(obs.index))
    for name, modality_columns in versions.items():
        if name not in columns and (merged := _merge_columns(modality_columns)) is not None:
            columns[name] = merged.reindex(obs.index)
    return pd.DataFrame(columns, obs.index)


def _merge_columns(columns: list[pd.Series]) -> pd.Series | None:
    """Return the union of `columns`, or None if they have different values for a sample."""
    values = pd.concat([column.astype(object) for column in columns]).dropna()
    merged = values[~values.index.duplicated()]
    if (merged.reindex(values.index) != values).any():
        return None
    is_categorical = any(column.dtype == "category" for column in columns)
    return merged.astype("category") if is_categorical else merged.infer_objects()


def _name_modalities(file: h5py.File) -> dict[str, str]:
    keys = list(map(str, file["mod"].attrs.get("mod-order", list(file["mod"]))))
    return dict(zip(make_table_names(keys), keys, strict=True))


def _open_root(file: h5py.File, source: Source) -> Mapping[str, Any]:
    """Return the elements of the AnnData of `source` by path, as HDF5 nodes or already read."""
    if source.file.suffix.lower() == ".h5mu":
        defaults = list(list_modalities(source.file))
        return file["mod"][select_modality(source, _name_modalities(file), defaults)]
    return _read_legacy_file(source.file) if isinstance(file["obs"], h5py.Dataset) else file


def _read_legacy_file(path: Path) -> dict[str, Any]:
    require_memory(path.stat().st_size, f"Reading {path.name}", "Use more memory.")
    # HDF5 does not lock a file object.
    with path.open("rb") as stream, warnings.catch_warnings(action="ignore"):
        data = _import_anndata(path).read_h5ad(stream)
    raw = {"raw/X": data.raw.X, "raw/var": data.raw.var} if data.raw is not None else {}
    return raw | {
        name: getattr(data, name) for name in ("X", "obs", "var", "obsm", "layers", "uns")
    }


def _select_matrix(root: Mapping[str, Any], source: Source) -> tuple[str, Any]:
    """Return the path and the element that `source.layer` names, by its name or by that path."""
    elements = {
        f"{group}/{name}": element
        for group in ("obsm", "layers")
        for name, element in root.get(group, {}).items()
        if name is not None  # anndata 0.13 lists X as the layer None.
    }
    elements |= {path: root.get(path) for path in ("X", "raw/X")}
    names = {
        path: "raw" if path == "raw/X" else path.split("/", 1)[-1]
        for path, element in elements.items()
        if _is_matrix(element)
    }
    requested, setting = source.layer or "X", source.setting("layer")
    paths = [requested] if requested in names else [p for p in names if names[p] == requested]
    if len(paths) > 1:
        raise InputError(
            f"{source.file.name}: {quoted([requested])} is ambiguous. "
            f"Set {setting} to one of {quoted(paths)}."
        )
    if not paths:
        choices = quoted(dict.fromkeys(names.values()), 12)
        hint = f"Set {setting} to one of {choices}." if names else "It has no other matrix."
        raise InputError(f"{source.file.name}: it has no {quoted([requested])}. {hint}")
    return paths[0], elements[paths[0]]


def _is_matrix(element: Any) -> bool:
    """Return whether `element` has two dimensions and a column. X may be null or absent."""
    if isinstance(element, h5py.Group):
        if element.attrs.get("encoding-type") == "dataframe":
            return True
        shape = element.attrs.get("shape", element.attrs.get("h5sparse_shape"))
    else:
        shape = getattr(element, "shape", None)
    return shape is not None and len(shape) == 2 and bool(shape[1] > 0)


def _find_names_in_uns(root: Mapping[str, Any], count: int) -> pd.Index:
    """Return the only list of `count` strings in `uns`, or else the numbers from 1."""
    lists = []
    for name, element in root.get("uns", {}).items():
        # A nullable string array, as pandas 3 writes, and a categorical are groups.
        is_group = isinstance(element, h5py.Group) and element.attrs.get("encoding-type") != "dict"
        array = element.get("values", element.get("codes")) if is_group else element
        if getattr(array, "shape", None) == (count,) and not name.endswith("colors"):
            lists.append(np.asarray(_read_element(element)).tolist())
    lists = [names for names in lists if all(isinstance(name, str | bytes) for name in names)]
    names = lists[0] if len(lists) == 1 else range(1, count + 1)
    return pd.Index([name.decode() if isinstance(name, bytes) else str(name) for name in names])


def _read_element(element: Any) -> Any:
    if not isinstance(element, h5py.Group | h5py.Dataset):
        return element
    anndata = _import_anndata(Path(element.file.filename))
    with warnings.catch_warnings(action="ignore", category=anndata.OldFormatWarning):
        return anndata.io.read_elem(element)


def _import_anndata(path: Path) -> Any:
    try:
        import anndata
    except ImportError:
        raise InputError(f"{path.name}: reading it needs scca's h5ad extra. Install it.") from None
    return anndata
