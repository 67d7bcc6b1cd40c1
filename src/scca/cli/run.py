"""`scca run`."""

import argparse
import sys
from typing import Any

from scca.cli.options import add_analysis, add_option, with_configfile
from scca.messages.errors import SAYS, InputError
from scca.pipeline.launch import launch
from scca.settings.analysis import Settings


def describe(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    add_analysis(parser)
    add_option(parser, "-c", "--cores", type=int, help="Cores to use. [all]")
    add_option(parser, "--profile", help="slurm, or any Snakemake profile.")
    parser.epilog = (
        "Snakemake's options for running jobs go to it, such as --executor or --dry-run."
    )


def run(options: dict[str, Any]) -> int:
    """Check the settings, then run the workflow."""
    cores, profile = options.pop("cores", 0), options.pop("profile", None)
    extra = options.pop("extra", [])
    if cores < 0:
        raise InputError(f"--cores cannot be {cores}: it should be at least 1.")
    settings = Settings.parse(with_configfile(options))
    status = launch(settings, cores, profile, extra)
    if not status and not extra:
        print(f"{SAYS}The report is {settings.outdir / 'report.html'}", file=sys.stderr)
    return status
