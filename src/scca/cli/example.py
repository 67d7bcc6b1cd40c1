"""`scca example`."""

import argparse
import shutil
from pathlib import Path
from typing import Any

from scca.io.atomic import require_absent, whole_file
from scca.pipeline.fingerprints import HOME


def describe(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    parser.add_argument("folder", type=Path, metavar="DIR", help="Where to put the files.")


def run(options: dict[str, Any]) -> None:
    """Copy the tables, their sample sheet and their credit."""
    copies = {
        options["folder"] / f.name: f for f in sorted((HOME / "example/nutrimouse").iterdir())
    }
    require_absent(copies)
    for copy, source in copies.items():
        with whole_file(copy) as partial:
            shutil.copyfile(source, partial)
        print(copy)
