"""The `scca` command."""

import argparse
import difflib
import io
import sys
from collections.abc import Sequence
from importlib import import_module
from types import ModuleType
from typing import Any

from scca import __version__
from scca.messages.errors import ERROR, InputError, explain, quoted

# Each command is a module with `describe` and `run`. Only the one in use is loaded.
COMMANDS = {
    "run": "Analyse the tables, from the files to the report.",
    "check": "Show how the tables are understood, and what would be done to them.",
    "apply": "Score new samples with a stored model, and predict their outcome.",
    "simulate": "Write simulated tables and their truth.",
    "example": "Copy the nutrimouse example into a folder.",
    "clean": "Delete the artifacts that the current results do not rest on.",
}


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and give bad input one line instead of a traceback."""
    arguments = sys.argv[1:] if arguments is None else list(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        module, options = _parse(arguments)
        return module.run(options) or 0
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        if (cause := explain(error)) is None:
            raise
        print(ERROR + cause, file=sys.stderr)
        return 1


def _parse(arguments: list[str]) -> tuple[ModuleType, dict[str, Any]]:
    parser = argparse.ArgumentParser("scca", description="Sparse canonical correlation analysis.")
    parser.add_argument("--version", action="version", version=f"scca {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
    if arguments and arguments[0] not in COMMANDS and not arguments[0].startswith("-"):
        close = difflib.get_close_matches(arguments[0], COMMANDS, n=1)
        cure = f"Did you mean {quoted(close)}?" if close else f"There are {quoted(COMMANDS, 9)}."
        raise InputError(f"Unknown command {quoted(arguments[:1])}. {cure}")
    name = parser.parse_args(arguments[:1]).command
    command, module = commands.choices[name], import_module(f"scca.cli.{name}")
    module.describe(command)
    from scca.cli.arguments import parse  # It loads the settings, which --version does not need.

    return module, parse(command, arguments[1:], to_snakemake=name == "run")
