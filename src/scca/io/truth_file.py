"""truth.h5, whose layout docs/files.md describes. Format 2 only adds `names`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import h5py
from scipy import sparse

from scca.io import hdf5
from scca.settings.tables import PAIR
from scca.simulation.covariances import Covariance
from scca.simulation.population import Population

KIND, FORMAT_VERSION = "truth", 2


def write_truth(path: str | Path, truth: Population, design: Mapping[str, Any]) -> None:
    """Write a whole file or none, with the design that the population was drawn from."""
    with hdf5.created(path, KIND, FORMAT_VERSION, design) as file:
        content = file.create_group("content")
        hdf5.put(content, correlations=truth.correlations, rank=truth.rank, names=truth.names)
        for name, covariance, directions in zip(
            truth.names, truth.covariances, truth.directions, strict=True
        ):
            hdf5.put(content, **{f"{name}_directions": directions})
            _write_covariance(content.create_group(f"{name}_covariance"), covariance)


def read_truth(path: str | Path) -> Population:
    """The population that a simulation was drawn from."""
    with hdf5.opened(path, KIND, FORMAT_VERSION) as file:
        content = file["content"]
        names = hdf5.get(content, "names", PAIR)
        return Population(
            covariances=[_read_covariance(content[f"{name}_covariance"]) for name in names],
            directions=[hdf5.get(content, f"{name}_directions") for name in names],
            correlations=hdf5.get(content, "correlations"),
            rank=hdf5.get(content, "rank"),
        )


def _write_covariance(group: h5py.Group, covariance: Covariance) -> None:
    factor = covariance.factor
    hdf5.put(group, bands=covariance.bands, scale=covariance.scale, order=covariance.order)
    hdf5.put(
        group.create_group("factor"),
        data=factor.data,
        indices=factor.indices,
        indptr=factor.indptr,
        shape=factor.shape,
    )


def _read_covariance(group: h5py.Group) -> Covariance:
    data, indices, indptr, shape = (
        hdf5.get(group["factor"], name) for name in ("data", "indices", "indptr", "shape")
    )
    return Covariance(
        factor=sparse.csr_array((data, indices, indptr), shape=shape),
        bands=hdf5.get(group, "bands"),
        scale=hdf5.get(group, "scale"),
        order=hdf5.get(group, "order"),
    )
