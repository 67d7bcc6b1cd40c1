"""The settings of one table, and the ways in which users can spell them."""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import chain, repeat
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from scca.messages.errors import InputError, counted, quoted
from scca.settings.base import Count, SettingsModel, split_commas

Orientation = Literal["auto", "rows", "columns"]
Separator = Literal["auto", "tab", "semicolon", "comma", "bar", "space"]
TransformName = Literal["auto", "none", "log", "lognorm", "logcpm", "clr", "rank"]
Imputation = Literal["mean", "floor"]
# What two tables are called unless they have names. These always mean the first and the second.
PAIR = ("x", "y")
# A name goes into the names of files, of HDF5 groups and of worksheets, which take 31 characters.
MAX_NAME_LENGTH = 22
_NAME = re.compile(rf"\w[\w.-]{{0,{MAX_NAME_LENGTH - 1}}}")
_RESERVED = ("samples", "confounders", "names", "outcome")


class Source(SettingsModel):
    """A file, and how to read it."""

    name: str = "x"
    """What the names of its settings, and of its results, start or end with."""
    path: Path | None = None
    """The file."""
    features_in: Orientation = "auto"
    """Where it has its features; auto looks for the axis that shares ids with the other files."""
    id_column: str | None = None
    """The column that names its rows, by its name or its number; or a header row's label."""
    feature_column: str | None = None
    """In a long table: the column with the feature names, if several could serve."""
    value_column: str | None = None
    """In a long table: the column with the values, if several could serve."""
    separator: Separator = "auto"
    """What stands between its cells."""
    decimal: Literal["auto", "point", "comma"] = "auto"
    """Its decimal mark."""
    worksheet: str | None = None
    """The worksheet that holds it; by default the first visible one."""
    layer: str | None = None
    """In an h5ad or h5mu file: the layer, the entry of obsm, or raw, to read instead of X."""
    modality: str | None = None
    """In an h5mu or Cell Ranger file: the modality or feature type; by default the table's name."""

    @property
    def file(self) -> Path:
        """The path of a table that is read from a file."""
        assert self.path, "settings for reading require every table's path"
        return self.path

    def setting(self, name: str) -> str:
        """One of its settings, as a message spells it."""
        return f'"{self.name}_{name}"'


class TableSettings(Source):
    """How one table is read and prepared."""

    transform: TransformName = "auto"
    """Its transform; auto takes logarithms of skewed values and removes depth or dilution."""
    min_prevalence: Annotated[float, Field(ge=0, le=1)] | None = None
    """Drop features that are non-zero in a smaller fraction of the samples; 0 disables this."""
    impute: Imputation = "mean"
    """What fills its gaps: the expected value, or a floor, for values below detection."""
    max_features: Count | None = None
    """The most features that it may use."""


def own_settings(table: type[Source]) -> list[str]:
    """The settings that can be spelt NAME_SETTING."""
    return [name for name in table.model_fields if name not in ("name", "path")]


def nested(values: Mapping[str, Any], settings: Collection[str]) -> dict[str, Any]:
    """Gather `names`, the files and every NAME_SETTING under `tables`, over what that holds.

    The files are `x`, `y`, and those under `more`, in the tables' order.
    """
    rest = dict(values)
    if not isinstance(more := rest.pop("more", None), list | tuple | None):
        raise InputError(f'"more" should be a list of files, as [z.csv], not {quoted([more])}.')
    paths = [*(rest.pop(role, None) for role in PAIR), *(more or ())]
    tables = _declared(
        rest.pop("tables", None), rest.pop("names", None), _default_names(paths, rest)
    )
    if (count := sum(path is not None for path in paths)) > len(tables):
        raise InputError(
            f"There are {count} files, and {counted(len(tables), 'name')}: {quoted(tables)}."
        )
    for table, path in zip(tables.values(), chain(paths, repeat(None)), strict=False):
        if (path := rest.pop(f"{table['name']}_path", path)) is not None:
            table["path"] = path
    by_position = dict(zip(PAIR, tables.values(), strict=False))
    for setting in settings:
        spellings = {f"{name}_{setting}": table for name, table in (by_position | tables).items()}
        seen: dict[str, str] = {}
        for spelling in (spelling for spelling in spellings if spelling in rest):
            table = spellings[spelling]
            if (other := seen.setdefault(table["name"], spelling)) != spelling:
                raise InputError(f"{quoted([other, spelling])} are the same setting. Give one.")
            table[setting] = rest.pop(spelling)
    return rest | {"tables": tables}


def flattened(values: Mapping[str, Any]) -> dict[str, Any]:
    """The inverse of `nested`."""
    tables, rest = values["tables"], {k: v for k, v in values.items() if k != "tables"}
    roles = path_keys(list(tables))
    paths = {role: t["path"] for role, t in zip(roles, tables.values(), strict=False) if t["path"]}
    own = {
        f"{name}_{setting}": value
        for name, table in tables.items()
        for setting, value in table.items()
        if setting not in ("name", "path")
    }
    return paths | {"names": list(tables)} | own | rest


def path_keys(names: Sequence[str]) -> list[str]:
    """The flat setting that holds each table's file."""
    return [*PAIR, *(f"{name}_path" for name in names[len(PAIR) :])][: len(names)]


def numbered_names(count: int) -> list[str]:
    """x, y, z, t4, t5, …, for tables that have nothing else to be called by."""
    return [*PAIR, "z", *(f"t{k}" for k in range(4, count + 1))][:count]


def file_stem(path: str | Path) -> str:
    """A file's name up to its first dot, as far as it can name a table."""
    return re.sub(r"[^\w-]+", "_", Path(path).name.split(".")[0]).strip("-")[:19] or "table"


def make_table_names(labels: Sequence[str]) -> list[str]:
    """Return a valid table name for each label. Repeated and reserved names get their position."""
    names = [re.sub(r"[^\w.-]+", "_", label).lstrip(".-") or "table" for label in labels]
    names = [name[:MAX_NAME_LENGTH] for name in names]
    folded = [*map(str.casefold, names), *_RESERVED]
    return [
        f"{name[: MAX_NAME_LENGTH - 3]}-{position}" if folded.count(name.casefold()) > 1 else name
        for position, name in enumerate(names, 1)
    ]


def _default_names(paths: Sequence[Any], values: Mapping[str, Any]) -> Sequence[str]:
    """Two tables are x and y, and more take their files' names."""
    if len(paths) == len(PAIR):
        return PAIR[:1] if paths[0] and not paths[1] and values.get("outcome") else PAIR
    return make_table_names([file_stem(str(path)) for path in paths])


def _declared(tables: Any, names: Any, default: Sequence[str]) -> dict[str, dict[str, Any]]:
    if not isinstance(tables, Mapping | None):
        raise InputError('"tables" should map each name to its settings: {mrna: {path: a.csv}, …}.')
    if not isinstance(names, list | tuple):
        names = () if names is None else split_commas(str(names))
    names = [*map(str, names)]
    given = {str(name): table for name, table in (tables or {}).items()}
    if given and names and list(given) != list(names):
        raise InputError(f'"tables" calls the tables {quoted(given)} already. Leave out "names".')
    names = names or list(given) or default
    for name in names:
        if not _NAME.fullmatch(name) or name.casefold() in _RESERVED:
            raise InputError(
                f"{quoted([name])} cannot name a table. Use up to 22 letters, digits, dots or "
                f"dashes, other than {quoted(_RESERVED)}."
            )
    if len({name.casefold() for name in names}) < len(names):
        raise InputError(f"The tables are named {quoted(names)}. Give each its own name.")
    return {name: _as_mapping(given.get(name)) | {"name": name} for name in names}


def _as_mapping(table: Any) -> dict[str, Any]:
    """A table may be given as its path alone."""
    return dict(table) if isinstance(table, Mapping | Source) else {"path": table}
