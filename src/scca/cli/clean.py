"""`scca clean`."""

import argparse
from pathlib import Path
from typing import Any

from scca.pipeline.cleaning import clean


def describe(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    parser.add_argument("outdir", type=Path, metavar="DIR", help="An output folder.")
    parser.add_argument("--all", action="store_true", help="Delete the current artifacts too.")


def run(options: dict[str, Any]) -> None:
    """Clear the cache. The results themselves always stay."""
    print(f"Freed {clean(options['outdir'], options['all']) / 2**20:,.1f} MiB.")
