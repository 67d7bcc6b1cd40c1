"""Time and peak memory of each method and feature, through each interface, on every core.

    uv run --group benchmarks python benchmarks/scale.py [--shapes …] [--cases …] [--through …]

Each case runs in a new process. The command's and the workflow's times go from the files to the
report; Python's are of the call alone. The peak is that of the largest single process, and counts
the input. `--beside DIR` times a checkout of another version too, in its own .venv.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import astuple, dataclass, replace
from itertools import product
from pathlib import Path

from common import timed
from large_tables import Shape

HERE = Path(__file__).parent
SHAPES = {
    "small": Shape(40, 100, 100),
    "square": Shape(500, 20_000, 20_000),
    "wide": Shape(300, 200_000, 200),
    "tall": Shape(50_000, 1000, 200),
    "middle": Shape(2000, 6000, 3000),
    "long": Shape(20_000, 400, 100),
    "broad": Shape(120, 60_000, 500),
    "arrays": Shape(1000, 850_000, 200, "float32"),
    "large_square": Shape(500, 100_000, 100_000, "float32"),
    "few_cells": Shape(10_000, 20_000, 200, "counts"),
    "cells": Shape(100_000, 20_000, 200, "counts"),
    "multiome": Shape(10_000, 20_000, 100_000, "counts"),
}
ANALYSES = {
    "default": {},
    # The files have three decimals, so these codes leave gaps in about 1 cell of 1,400.
    "adjusted": {"samples": "sheet.csv", "confounders": "age,site", "missing_code": "0.5,-0.5"},
    "short_lists": {"features_per_component": 10},
    "outcome": {"samples": "sheet.csv", "outcome": "class"},
    "survival": {"samples": "sheet.csv", "outcome": "survived", "event": "died"},
    "within": {"samples": "sheet.csv", "group": "subject", "within_groups": True},
    "series": {"samples": "sheet.csv", "time": "day"},
    "three_tables": {"more": ["z.csv"]},
    "colar": {"method": "colar", "rank": 2},
    "pmd": {"method": "pmd", "rank": 2},
    "capit": {"method": "capit", "rank": 1},
    "classical": {"method": "classical", "rank": 2, "ridge": 1.0},
}
CASES = (*ANALYSES, "check", "apply", "mofa")
INTERFACES = ("python", "cli", "workflow")
COMMAND = "import sys; from scca.cli import main; sys.exit(main())"


@dataclass(frozen=True)
class Measure:
    """What a process took, and the last line of its output."""

    seconds: float
    gibibytes: float
    remark: str = ""


@dataclass(frozen=True)
class Bench:
    """A folder with the files of one shape, and the other checkout that is timed, if any."""

    folder: Path
    shape: Shape
    checkout: Path | None = None

    @property
    def files(self) -> list[str]:
        """Those of X and Y."""
        return [f"{name}.{'csv' if self.shape.kind == 'standard' else 'h5ad'}" for name in "xy"]

    def python(self, *words: object) -> Measure:
        """Run the interpreter."""
        interpreter = (
            self.checkout.resolve() / ".venv/bin/python" if self.checkout else sys.executable
        )
        with tempfile.TemporaryFile("w+") as output:
            command = [interpreter, *map(str, words)]
            process = subprocess.Popen(command, stdout=output, stderr=output, cwd=self.folder)
            (_, status, usage), seconds = timed(lambda: os.wait4(process.pid, 0))
            output.seek(0)
            last = output.read().splitlines()[-1]
        return Measure(seconds, usage.ru_maxrss / 2**20, f"failed: {last}" if status else last)

    def step(self, name: str, argument: object = None) -> Measure:
        """One of scale_steps.py."""
        whole = self.python(
            HERE / "scale_steps.py", name, *map(json.dumps, (astuple(self.shape), argument))
        )
        seconds, _, remark = whole.remark.partition(" ")
        return whole if seconds == "failed:" else Measure(float(seconds), whole.gibibytes, remark)

    def analysis(self, settings: dict[str, object], interface: str) -> Measure:
        """From the files to the report."""
        out, config = self.folder / "results", self.folder / "settings.json"
        shutil.rmtree(out, ignore_errors=True)
        config.write_text(json.dumps(dict(zip("xy", self.files, strict=True)) | settings))
        workflow = [
            "-m",
            "snakemake",
            "-s",
            (self.checkout or HERE.parent).resolve() / "Snakefile",
            "-c",
            "all",
        ]
        found = self.python(
            *(["-c", COMMAND, "run"] if interface == "cli" else workflow), "--configfile", config
        )
        if found.remark.startswith("failed"):
            return found
        stages = (log.read_text().splitlines()[-1].split() for log in out.glob("logs/*.log"))
        times = ", ".join(sorted(f"{words[0]} {words[2]}" for words in stages))
        return replace(
            found, remark=f"{times}; report {(out / 'report.html').stat().st_size / 1e6:.1f} MB"
        )

    def run(self, case: str, interface: str) -> list[Measure]:
        """Nothing where the interface has no such step. `apply` needs a default run before it."""
        if case in ANALYSES:
            settings = ANALYSES[case]
            return [
                self.step("fit", settings)
                if interface == "python"
                else self.analysis(settings, interface)
            ]
        if case == "mofa":
            return [
                self.step("beside_mofa", tool) for tool in ("scca", "mofa") if interface == "python"
            ]
        if interface == "cli":
            words = ["check"] if case == "check" else ["apply", "-o", "applied", "results/model.h5"]
            return [replace(self.python("-c", COMMAND, *words, *self.files), remark="")]
        return [self.step("transform")] if (case, interface) == ("apply", "python") else []


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--cases", nargs="+", choices=CASES, default=["default"])
    parser.add_argument("--through", nargs="+", choices=INTERFACES, default=INTERFACES[:2])
    parser.add_argument("--beside", type=Path, nargs="*", default=[])
    parser.add_argument(
        "--keep", type=Path, help="a folder in which the tables stay, to be used again"
    )
    args = parser.parse_args()
    for name in args.shapes:
        with tempfile.TemporaryDirectory() as temporary:
            bench = Bench((args.keep or Path(temporary)).resolve() / name, SHAPES[name])
            bench.folder.mkdir(parents=True, exist_ok=True)
            if not (bench.folder / "sheet.csv").exists():
                bench.step("write")
            unit = bench.step("product").seconds
            print(f"\n{name}, {bench.shape}: one float32 X'Y product takes {unit:.3g} s")
            for case, interface, checkout in product(
                args.cases, args.through, [*args.beside, None]
            ):
                for found in replace(bench, checkout=checkout).run(case, interface):
                    print(
                        f"  {case:13}{interface:9}{checkout.name if checkout else '':8}",
                        f"{found.seconds:8.2f} s",
                        f"{found.seconds / unit:9.1f} products {found.gibibytes:5.1f} GiB ",
                        found.remark,
                        flush=True,
                    )


if __name__ == "__main__":
    main()
