"""`scca simulate`."""

import argparse
from typing import Any

import numpy as np

from scca.cli.options import add_option, add_settings, typed_path
from scca.io.atomic import require_absent
from scca.io.table_file import write_table
from scca.machine.limits import require_memory, require_shape
from scca.settings.design import SeededDesign
from scca.settings.tables import numbered_names


def describe(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    add_settings(parser, SeededDesign)
    text = "The folder for x.csv, y.csv, …, truth.h5 and, with an outcome, samples.csv."
    add_option(parser, "-o", "--outdir", type=typed_path, required=True, help=text)


def run(options: dict[str, Any]) -> None:
    """Draw and write the tables."""
    outdir = options.pop("outdir")
    design = SeededDesign.parse(options)
    names = numbered_names(design.tables + design.noise_tables)
    table_paths = [outdir / f"{name}.csv" for name in names]
    truth_path, sheet_path = outdir / "truth.h5", outdir / "samples.csv"
    require_absent(paths := [*table_paths, *[sheet_path] * (design.outcome != "none"), truth_path])
    width = max(design.p, design.m or 0)
    require_shape("The simulation", design.n, width)
    rows = design.graph_rows if design.model == "clique" else design.n
    require_memory(
        24 * len(names) * rows * width, "The simulation", "Use fewer samples or features."
    )
    from scca.io.truth_file import write_truth
    from scca.simulation import simulate

    drawn = simulate(design, design.seed)
    for path, table, features in zip(
        table_paths, drawn.tables.values(), drawn.truth.feature_names, strict=True
    ):
        write_table(path, table, features)
    if drawn.outcome is not None:
        columns = {"outcome": drawn.outcome} | (
            {} if drawn.event is None else {"event": 1 * drawn.event}
        )
        write_table(sheet_path, np.array([*columns.values()], object).T, list(columns), "%s")
    write_truth(truth_path, drawn.truth, design.model_dump(mode="json"))
    print(*paths, sep="\n")
