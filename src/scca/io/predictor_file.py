"""The group `predictor` of model.h5."""

from dataclasses import fields
from typing import Any

import h5py

from scca.evaluation.outcome_model import OutcomeModel, TableWeights
from scca.evaluation.predictor import Predictor
from scca.io import hdf5


def write_predictor(group: h5py.Group, predictor: OutcomeModel | Predictor) -> None:
    """Store each field of `predictor` in `group`, under its name."""
    members = {field.name: getattr(predictor, field.name) for field in fields(predictor)}
    for index, table in enumerate(members.pop("tables", ())):
        hdf5.put(group.create_group(f"tables/{index}"), **vars(table))
    hdf5.put(group, **members)


def read_predictor(group: h5py.Group) -> OutcomeModel | Predictor:
    """Read the predictor in `group`. One of format 2 has no `tables`: it uses component scores."""
    if "tables" not in group:
        return Predictor(**_read_members(group, Predictor))
    stored = [group[f"tables/{index}"] for index in range(len(group["tables"]))]
    tables = [TableWeights(**_read_members(table, TableWeights)) for table in stored]
    return OutcomeModel(tables=tables, **_read_members(group, OutcomeModel))


def _read_members(group: h5py.Group, data_class: type) -> dict[str, Any]:
    names = (field.name for field in fields(data_class) if field.name != "tables")
    return {name: hdf5.get(group, name) for name in names}
