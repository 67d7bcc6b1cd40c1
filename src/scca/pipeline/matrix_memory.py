"""The memory that reading a table of an AnnData, MuData or Cell Ranger file takes."""

import h5py

from scca.io.hdf5 import mapped
from scca.io.reader.matrices import BYTES_A_VALUE, matrix_size
from scca.settings.tables import Source


def estimate_matrix_bytes(source: Source) -> int:
    """Return 0 for an array that is memory-mapped, and the uncompressed size for any other."""
    shape, value_count = matrix_size(source)
    if source.file.suffix.lower() not in (".h5ad", ".h5mu"):
        return BYTES_A_VALUE * value_count
    with h5py.File(source.file, "r", locking=False) as file:
        paths: list[str] = []
        file.visit(paths.append)
        datasets = [node for path in paths if isinstance(node := file[path], h5py.Dataset)]
        layer = source.layer or "X"
        dense_sizes = [
            dataset.nbytes if mapped(dataset) is None else 0
            for dataset in datasets
            if dataset.shape == shape and dataset.name.endswith((f"/{layer}", f"/{layer}/X"))
        ]
        # A file from before anndata 0.7 is read whole.
        is_legacy = isinstance(file.get("obs"), h5py.Dataset)
        legacy_bytes = sum(dataset.nbytes for dataset in datasets) if is_legacy else 0
    return legacy_bytes + max(dense_sizes, default=BYTES_A_VALUE * value_count)
