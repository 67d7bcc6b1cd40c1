"""Read settings files with every value as it was typed, for the settings themselves to check.

YAML alone reads the names 007, 1.10 and no as 7, 1.1 and false, and keeps the last of two keys.
"""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from scca.messages.errors import InputError, one_line_exit, quoted
from scca.pipeline.containers import holds_tables
from scca.settings.tables import PAIR

_TEXT, _NULL, _MERGE = (f"tag:yaml.org,2002:{name}" for name in ("str", "null", "merge"))


def read_settings(path: Path) -> dict[str, Any]:
    """The settings in a YAML or JSON file."""
    content = path.read_bytes()

    def distinct(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        _require_distinct((str(path), name) for name, _ in pairs)
        return dict(pairs)

    try:
        values = json.loads(content, parse_int=str, parse_float=str, object_pairs_hook=distinct)
    except (json.JSONDecodeError, UnicodeDecodeError):
        values = _read_yaml(content, path)
    if not isinstance(values, dict):
        raise InputError(f"{path}: it should hold lines of the form `name: value`.")
    return values


def restore_text(config: dict[str, Any], defaults: Path, given: Any) -> set[str]:
    """Undo Snakemake's reading of names as numbers, and refuse a setting that it got twice.

    `given` is Snakemake's account of --configfile and --config. Returns the settings in the files.
    """
    from snakemake.common.configfile import load_configfile

    restored: dict[str, Any] = {}
    own: set[str] = set()
    with one_line_exit():
        for path in (defaults, *given.configfiles):
            typed, read = read_settings(Path(path)), load_configfile(path)
            if "__use_yte__" not in typed:  # A template's values are not in its text.
                restored |= {
                    k: v
                    for k, v in typed.items()
                    if k in read and read[k] == config.get(k) and k != "studies"
                }
            own |= set() if path is defaults else typed.keys()
        pairs = [argument.partition("=")[::2] for argument in given.config_args or ()]
        _require_distinct(("--config", name) for name, _ in pairs)
    restored |= {name: text for name, text in pairs if isinstance(config.get(name), int | float)}
    config.update({name: value for name, value in restored.items() if name in config})
    if config.get("tables"):  # They take the place of the example's.
        for name in set(PAIR) - own:
            config.pop(name, None)
    elif "x" in own and "y" not in own and (config.get("outcome") or holds_tables(config["x"])):
        config.pop("y", None)
    return own


def _read_yaml(content: bytes, path: Path) -> Any:
    try:
        if (root := yaml.compose(content, yaml.SafeLoader)) is None:
            return {}
        _keep_text(root, path, set())
        return yaml.SafeLoader("").construct_document(root)
    except yaml.reader.ReaderError:
        raise InputError(f"{path}: this is not plain UTF-8 text. Save it as UTF-8.") from None
    except yaml.MarkedYAMLError as error:
        place = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(
            f"{path}{place}: this is not YAML: {error.problem}. Write `name: value`, "
            "indent with spaces, and put a value with \\ : # { or [ in single quotes."
        ) from None


def _keep_text(node: yaml.Node, path: Path, seen: set[yaml.Node]) -> None:
    if node in seen:
        return
    seen.add(node)
    if isinstance(node, yaml.MappingNode):
        keys = [key for key, _ in node.value if key.tag != _MERGE]
        _require_distinct((f"{path}, line {k.start_mark.line + 1}", str(k.value)) for k in keys)
        # A lone ~ is YAML's null, except for the folder, which cannot be null.
        values = [
            value
            for key, value in node.value
            if value.tag != _NULL or (key.value, value.value) == ("outdir", "~")
        ]
        children = keys + values
    elif isinstance(node, yaml.SequenceNode):
        children = node.value
    else:
        node.tag, children = _TEXT, []
    for child in children:
        _keep_text(child, path, seen)


def _require_distinct(keys: Iterable[tuple[str, str]]) -> None:
    seen = set()
    for place, name in keys:
        if name in seen:
            raise InputError(
                f"{place}: {quoted([name])} is set twice. Set it once; a list is written [a, b]."
            )
        seen.add(name)
