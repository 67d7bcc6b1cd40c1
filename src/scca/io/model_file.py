"""model.h5, whose layout docs/files.md describes."""

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from scca.data.confounders import Confounder
from scca.io import hdf5
from scca.io.predictor_file import read_predictor, write_predictor
from scca.io.recognition_file import read_prints
from scca.model.model import Model, TableModel
from scca.preparation.recipe import Recipe
from scca.preparation.transforms import Transform
from scca.settings.tables import PAIR

KIND, FORMAT_VERSION = "model", 3
# The groups and datasets of `content` that are not tables.
_RESERVED_MEMBERS = ("names", "predictor", "confounders")


def write_model(path: str | Path, model: Model, settings: Mapping[str, Any]) -> None:
    """Write a whole file or none, with the settings that made the model and without its prints."""
    with hdf5.created(path, KIND, FORMAT_VERSION, settings) as file:
        content = file.create_group("content")
        hdf5.put(content, names=list(model.tables), within_groups=model.within)
        content.attrs["class_labels"] = json.dumps(model.class_labels)
        for name, fitted in model.tables.items():
            _write_table(content.create_group(_get_group_name(name)), fitted)
        if model.predictor:
            write_predictor(content.create_group("predictor"), model.predictor)
        confounders = content.create_group("confounders")
        for position, confounder in enumerate(model.confounders):
            hdf5.put(
                confounders.create_group(str(position)),
                name=confounder.name,
                levels=confounder.levels,
                knots=confounder.knots,
                degree=confounder.degree,
                times=confounder.times,
            )


def read_model(path: str | Path) -> tuple[Model, dict[str, Any]]:
    """A model of any format so far, and the settings that made it.

    Its tables have `prints` if the file is of format 2, or if its recognition file is beside it.
    """
    with hdf5.opened(path, KIND, FORMAT_VERSION) as file:
        content = file["content"]
        stored = content["confounders"]
        confounders = [_read_confounder(stored[str(position)]) for position in range(len(stored))]
        version = file.attrs["format_version"]
        group_names = {
            name: _get_group_name(name) if version >= 3 else name
            for name in hdf5.get(content, "names", PAIR)
        }
        tables = {name: _read_table(content[group]) for name, group in group_names.items()}
        has_predictor = "predictor" in content and "predictor" not in group_names.values()
        predictor = read_predictor(content["predictor"]) if has_predictor else None
        within = json.loads(content.attrs.get("within_groups", "false"))
        class_labels = json.loads(content.attrs.get("class_labels", "null"))
        settings = json.loads(file.attrs["settings"])
    if version < 3:
        # In these formats, a min_prevalence of 0 stands for the default.
        settings |= {
            name: value or None
            for name, value in settings.items()
            if name.endswith("_min_prevalence")
        }
    for name, prints in read_prints(Path(path)).items():
        tables[name] = replace(tables[name], prints=prints)
    return Model(tables, confounders, within, predictor, class_labels), settings


def _get_group_name(table_name: str) -> str:
    """Return a name that is unique in `content`, as table names cannot contain spaces."""
    return f"table {table_name}" if table_name in _RESERVED_MEMBERS else table_name


def _write_table(group: h5py.Group, fitted: TableModel) -> None:
    recipe, transform = fitted.recipe, fitted.recipe.transform
    hdf5.put(
        group,
        features=fitted.features,
        kept_weights=fitted.kept_weights,
        columns=fitted.columns,
    )
    hdf5.put(
        group.create_group("recipe"),
        kept=recipe.kept,
        floor=recipe.floor,
        mean=recipe.mean,
        slopes=recipe.slopes,
        scale=recipe.scale,
    )
    hdf5.put(
        group.create_group("recipe/transform"),
        name=transform.name,
        level=transform.level,
        by_smallest=transform.by_smallest,
        reference=transform.quantiles if transform.name == "rank" else transform.pseudocounts[None],
        centre=transform.centre,
        total=transform.total,
        depth=transform.depth,
        whole=transform.whole,
    )


def _read_table(group: h5py.Group) -> TableModel:
    stored = group["recipe"]
    recipe = Recipe(
        kept=hdf5.get(stored, "kept"),
        transform=_read_transform(stored["transform"]),
        mean=hdf5.get(stored, "mean"),
        slopes=hdf5.get(stored, "slopes"),
        scale=hdf5.get(stored, "scale"),
        floor=hdf5.get(stored, "floor", None),
    )
    return TableModel(
        features=hdf5.get(group, "features"),
        recipe=recipe,
        kept_weights=hdf5.get(group, "kept_weights"),
        prints=hdf5.get(group, "prints", None),
        columns=hdf5.get(group, "columns", None),
    )


def _read_transform(group: h5py.Group) -> Transform:
    """The defaults are what format 1 meant: only logcpm had a depth, its total, to adjust for."""
    name, reference = hdf5.get(group, "name"), hdf5.get(group, "reference")
    depth = hdf5.get(group, "depth") or 1.0
    return Transform(
        name=name,
        level=hdf5.get(group, "level", "adjusted" if name == "logcpm" else "none"),
        by_smallest=hdf5.get(group, "by_smallest", False),
        centre=hdf5.get(group, "centre", np.empty(0)),
        total=hdf5.get(group, "total", depth),
        depth=depth,
        whole=hdf5.get(group, "whole", reference.tolist() == [[0.5]]),
        **({"quantiles": reference} if name == "rank" else {"pseudocounts": reference.ravel()}),
    )


def _read_confounder(group: h5py.Group) -> Confounder:
    return Confounder(
        name=hdf5.get(group, "name"),
        levels=hdf5.get(group, "levels"),
        knots=hdf5.get(group, "knots", None),
        degree=hdf5.get(group, "degree", 1),
        times=hdf5.get(group, "times", None),
    )
