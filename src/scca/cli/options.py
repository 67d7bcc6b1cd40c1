"""Command-line options made from the settings, so that each is defined once."""

import argparse
import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from scca.messages.errors import InputError, quoted
from scca.pipeline.configfiles import read_settings
from scca.pipeline.containers import unpacked
from scca.settings.analysis import Settings
from scca.settings.base import SettingsModel, split_commas
from scca.settings.reading import TablesModel
from scca.settings.tables import PAIR, own_settings


def add_tables(parser: argparse.ArgumentParser, settings: type[TablesModel]) -> None:
    """The files, their names, and each one's own settings."""
    for role, position in zip(PAIR, ("first", "second"), strict=True):
        text = f"The {position} table."
        parser.add_argument(
            role, nargs="?", metavar=role.upper(), default=argparse.SUPPRESS, help=text
        )
    parser.add_argument(
        "more", nargs="*", metavar="MORE", default=argparse.SUPPRESS, help="Further tables."
    )
    text = (
        "The tables' names, comma-separated. With mrna first, --mrna-transform is --x-transform. "
        "[x,y; for more tables, their files' names]"
    )
    add_option(parser, "--names", type=split_commas, help=text)
    settings.table_model.model_rebuild()
    for name in own_settings(settings.table_model):
        field = settings.table_model.model_fields[name]
        for role in PAIR:
            _add_setting(parser, f"{role}_{name}", field, f"Of {role.upper()}: ")


def add_named_option(parser: argparse.ArgumentParser, option: str, known: Iterable[str]) -> None:
    """Declare an option such as --mrna-transform if it is one. The settings check the name."""
    for setting in (name.removeprefix("--x-") for name in known if name.startswith("--x-")):
        if named := re.fullmatch(rf"--(.+)[-_]{setting.replace('-', '[-_]')}", option):
            dest = f"{named[1]}_{setting.replace('-', '_')}"
            add_option(parser, option, dest=dest, help=argparse.SUPPRESS)
            return


def add_settings(
    parser: argparse.ArgumentParser, settings: type[SettingsModel], skip: Collection[str] = ()
) -> None:
    """One option for each setting. Values stay text, for the settings themselves to check."""
    settings.model_rebuild()
    for name, field in settings.model_fields.items():
        if name not in skip and get_origin(field.annotation) is not dict:
            _add_setting(parser, name, field)


def add_analysis(parser: argparse.ArgumentParser) -> None:
    """The arguments of an analysis."""
    add_tables(parser, Settings)
    add_option(
        parser, "--configfile", type=typed_path, help="A YAML file of settings; options win."
    )
    add_settings(parser, Settings)


def _add_setting(
    parser: argparse.ArgumentParser, name: str, field: FieldInfo, lead: str = ""
) -> None:
    flags = ["-o"] * (name == "outdir") + [flag(name)]
    default = (
        ",".join(map(str, field.default)) if isinstance(field.default, tuple) else field.default
    )
    details: dict[str, Any] = {"dest": name}
    text = f"{lead}{field.description}{'' if default in (None, '') else f' [{default}]'}"
    if field.annotation is bool:
        details |= {"action": "append_const", "const": True}
    elif get_origin(field.annotation) is tuple:
        details["type"] = split_commas
    elif get_origin(field.annotation) is Literal:
        details["metavar"] = "|".join(get_args(field.annotation))
    add_option(parser, *flags, help=text, **details)
    if field.annotation is bool:
        add_option(parser, flag(f"no_{name}"), help="The opposite.", **details | {"const": False})
    if "_" in name:  # As it is spelt in a settings file.
        add_option(parser, f"--{name}", help=argparse.SUPPRESS, **details)


def add_option(parser: argparse.ArgumentParser, *flags: str, **details: Any) -> None:
    """An option that keeps every value that it is given, for `merged` to judge."""
    details.setdefault("action", "append")
    parser.add_argument(*flags, default=argparse.SUPPRESS, **details)


def merged(given: dict[str, Any]) -> dict[str, Any]:
    """Repeated lists add up. Any other option can have only one value."""
    options = {}
    for name, values in given.items():
        if name == "more" or not isinstance(values, list):
            options[name] = values
        elif isinstance(values[0], tuple):
            options[name] = [item for items in values for item in items]
        elif len(set(values)) == 1:
            options[name] = values[0]
        else:
            raise InputError(f"{flag(name)} was given as {quoted(values)}. Give it once.")
    return options


def flag(name: str) -> str:
    """A setting's option."""
    return f"--{name.replace('_', '-')}"


def typed_path(text: str) -> Path:
    """A path, with the ~ that a shell leaves alone after an equals sign."""
    return Path(text).expanduser() if text.split("/")[0] == "~" else Path(text)


def with_configfile(options: dict[str, Any]) -> dict[str, Any]:
    """The options, over the file's settings if one was given."""
    path = options.pop("configfile", None)
    return unpacked((read_settings(path) if path else {}) | options)
