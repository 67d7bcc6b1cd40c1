"""Account for every word of a command line: it is used, or refused with the nearest name."""

import argparse
import re
from collections.abc import Sequence
from itertools import takewhile
from typing import Any, NoReturn

from scca.cli.options import add_named_option, flag, merged, typed_path
from scca.messages.errors import InputError, printable, quoted
from scca.pipeline.plan import STAGES
from scca.settings.base import nearest, split_commas

# Only Snakemake's options for running jobs are handed on. Others, such as --groups, --batch and
# --report, read like settings of an analysis, or would undo what `scca run` tells Snakemake.
_TAKE_STAGES = ("--until", "--omit-from", "--forcerun", "--prioritize")
_HANDED_ON = (
    *_TAKE_STAGES,
    *("--dry-run", "--forceall", "--force", "--keep-going", "--rerun-incomplete", "--retries"),
    *("--executor", "--jobs", "--local-cores", "--max-threads", "--latency-wait", "--envvars"),
    *("--resources", "--default-resources", "--set-resources", "--set-threads", "--set-scatter"),
    *("--jobname", "--jobscript", "--max-jobs-per-timespan", "--max-status-checks-per-second"),
    *("--seconds-between-status-checks", "--shared-fs-usage", "--scheduler", "--precommand"),
    *("--quiet", "--verbose", "--printshellcmds", "--show-failed-logs", "--nocolor", "--notemp"),
    *("--dag", "--rulegraph", "--unlock", "--nolock", "--rerun-triggers", "--config"),
)
_TAKE_PAIRS = ("--config", "--resources", "--default-resources", "--set-resources", "--set-threads")


def parse(
    parser: argparse.ArgumentParser, arguments: Sequence[str], to_snakemake: bool
) -> dict[str, Any]:
    """A command's options, with Snakemake's words, if there are any, as `extra`."""
    _fail_in_one_line(parser)
    known, words = _options(parser), list(arguments)
    own: list[str] = []
    handed: list[list[str]] = []
    while words and words[0] != "--":
        word = words.pop(0)
        name = word.partition("=")[0]
        if name not in known:
            add_named_option(parser, name, list(known))
        if name in known and name == word and known[name].nargs != 0 and words:
            # argparse would take a value such as -999,-99 for an option.
            has_value = words[0] == "--" or not _is_option(words[0])
            own.append(f"{word}={words.pop(0)}" if has_value else word)
        elif not _is_option(word) or name in known or _has_its_value(word, known):
            own.append(word)
        elif to_snakemake and (taken := _for_snakemake(word, words)):
            handed.append(taken)
        else:
            raise InputError(f"Unknown option {quoted([name])}. {_cure(name.lstrip('-'), parser)}")
    given, stray = parser.parse_known_intermixed_args(own + words)
    _restore_double_dashes(given, parser)
    # A word is a further table only if it looks like a file.
    stray += [word for word in vars(given).get("more", []) if not _is_a_file(word)]
    if stray:
        raise InputError(f"Unexpected word {quoted(stray[:1])}. {_place(stray[0], own, parser)}")
    options = merged(vars(given))
    return options | ({"extra": _joined(handed, options)} if handed else {})


def _restore_double_dashes(given: argparse.Namespace, parser: argparse.ArgumentParser) -> None:
    """Restore an option's value "--", which argparse replaces with [] before Python 3.13."""
    for action in _options(parser).values():
        if isinstance(values := getattr(given, action.dest, None), list):
            convert = action.type if callable(action.type) else str
            values[:] = [convert("--") if value == [] else value for value in values]


def _joined(handed: list[list[str]], options: dict[str, Any]) -> list[str]:
    """Snakemake's words, each option once, as it would keep only the last of two."""
    values: dict[str, list[str]] = {}
    for word, *rest in handed:
        name, equals, value = word.partition("=")
        rest = [value] if equals else rest
        if name in _TAKE_STAGES + _TAKE_PAIRS:
            values.setdefault(name, []).extend(rest)
        elif values.setdefault(name, rest) != rest:
            raise InputError(f"{name} was given as {quoted(values[name] + rest)}. Give it once.")
    for pair in values.get("--config", []):
        if (name := pair.partition("=")[0]) in (*options, "outdir"):
            raise InputError(f"--config {printable(pair)}: give this only as {flag(name)}.")
    words = []
    for name, rest in values.items():
        # A lone value may start with a dash, as an executor's own options do.
        words += [f"{name}={rest[0]}"] if len(rest) == 1 and _is_option(rest[0]) else [name, *rest]
    return words


def _is_a_file(word: str) -> bool:
    return typed_path(word).exists() or bool(re.search(r"\.[A-Za-z]\w*$", word) and "=" not in word)


def _is_option(word: str) -> bool:
    return bool(re.match(r"--|-[A-Za-z]", word))


def _has_its_value(word: str, known: dict[str, argparse.Action]) -> bool:
    """Whether it is like -c2, and not a long option that lacks a dash."""
    return word[:2] in known and not any(len(word) > 3 and o.startswith(f"-{word}") for o in known)


def _for_snakemake(word: str, rest: list[str]) -> list[str]:
    """The option, and its values, which are taken from `rest`; nothing if it is not handed on."""
    from snakemake.cli import get_argument_parser

    parser = get_argument_parser()
    _fail_in_one_line(parser)
    options, name = _options(parser), word.partition("=")[0]
    allowed = {options[option] for option in _HANDED_ON if option in options}
    for group in parser._action_groups:
        if str(group.title).endswith("executor plugin settings"):
            allowed.update(group._group_actions)
    # Short options may be run together, as in -np, and the last may have its value, as in -j4.
    while name[1] != "-" and name[2:] and (first := options.get(name[:2])) in allowed:
        name = f"-{name[2:]}" if first and first.nargs == 0 else name[:2]
    if (action := options.get(name)) is None or action not in allowed:
        return []
    values = []
    if action.nargs != 0 and "=" not in word and word.endswith(name[1:]):
        values = list(takewhile(lambda value: _suits(value, action), rest))
        values = values if action.nargs in ("*", "+") else values[:1]
    if "--config" in action.option_strings and not values:
        return []
    del rest[: len(values)]
    parsed = getattr(parser.parse_args([word, *values]), action.dest)
    if set(action.option_strings) & set(_TAKE_STAGES):
        for stage in (stage for stage in parsed if stage not in STAGES):
            close = nearest(stage, STAGES)
            cure = f'Did you mean "{close}"?' if close else f"There are {quoted(STAGES, 9)}."
            raise InputError(f"{name}: there is no stage {quoted([stage])}. {cure}")
    if word.partition("=")[0] in options:  # Under one name, so that a repeat can be seen.
        word = word.replace(name, next(o for o in action.option_strings if o[1] == "-"), 1)
    return [word, *values]


def _suits(value: str, action: argparse.Action) -> bool:
    if set(action.option_strings) & set(_TAKE_PAIRS) and "=" not in value:
        return False
    if action.choices and action.nargs in ("*", "?"):
        return value in map(str, action.choices)
    return not _is_option(value)


def _cure(name: str, parser: argparse.ArgumentParser) -> str:
    names = [option[2:].replace("-", "_") for option in _options(parser) if option[1] == "-"]
    names += [option[2:].replace("-", "_") for option in _HANDED_ON if parser.prog == "scca run"]
    if close := nearest(name, [known for known in names if known != "config"]):
        return f'Did you mean "{close}"? Write {flag(close)}.'
    return f"`{parser.prog} --help` lists the options."


def _place(word: str, own: list[str], parser: argparse.ArgumentParser) -> str:
    """Where a stray word may belong."""
    options = _options(parser)
    before = own[own.index(word) - 1].partition("=")[0] if word in own else ""
    for option, action in options.items():
        if word in str(action.metavar).split("|"):
            return f"Did you mean {option} {word}?"
    if before in options and options[before].type is split_commas:
        return f"Separate the values of {before} with commas, and quote a name with spaces."
    if word in STAGES and parser.prog == "scca run":
        return f"Did you mean --until {word}?"
    return _cure(word.partition("=")[0], parser)


def _options(parser: argparse.ArgumentParser) -> dict[str, argparse.Action]:
    return parser._option_string_actions  # argparse has no public list of them.


def _fail_in_one_line(parser: argparse.ArgumentParser) -> None:
    def fail(message: str) -> NoReturn:
        raise InputError(f"{printable(message)}. See `{parser.prog} --help`.")

    parser.error = fail  # type: ignore[method-assign]
