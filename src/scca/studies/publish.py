"""Write each study's table and figure, and their page."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from scca.io.atomic import write_text
from scca.report.drawing import as_svg, style
from scca.report.page import render
from scca.studies import figures
from scca.studies.claims import CLAIMS, Claim
from scca.studies.records import Trials
from scca.studies.statistics import (
    FOUND,
    needs_by_sparsity,
    over_the_oracle,
    resampled,
    rows_needed,
    slope_of,
    slopes,
    with_interval,
)


def publish(trials: Mapping[str, list[Trials]], seed: int, outdir: Path) -> None:
    """Each study's blocks must come in the order of their replicates."""
    sections, fitted = [], {}
    for name, blocks in trials.items():
        claim = CLAIMS[name]
        parts = (pd.DataFrame({"method": b.method, **b.labels, **b.numbers}) for b in blocks)
        table = pd.concat(parts, ignore_index=True)
        with style():
            if claim.rate:
                figure = figures.rate_figure(table, claim)
                measured = fitted[name] = slopes(table, claim)
            elif name == "barrier":
                figure, measured = figures.barrier_figure(table), _needs(table)
            elif name == "barrier_law":
                figure, measured = figures.law_figure(table), _laws(table)
            elif name == "logarithm":
                figure, measured = figures.logarithm_figure(table, claim), _logarithms(table, claim)
            else:
                examples = {b.method: b.example for b in blocks if b.numbers["seed"][0] == seed}
                figure = figures.weights_figure(table, examples, seed)
                measured = _medians(table, claim)
            svg = as_svg(figure)
        write_text(outdir / f"{name}.tsv", table.to_csv(sep="\t", index=False))
        write_text(outdir / f"{name}.svg", svg)
        sections.append((name, claim, svg, measured, table.seed.nunique()))
    all_slopes = pd.concat(fitted, names=["study"]).droplevel(1)
    write_text(outdir / "slopes.tsv", all_slopes.to_csv(sep="\t"))
    page = render(Path(__file__).with_name("studies.html"), sections=sections, found=FOUND)
    write_text(outdir / "index.html", page)


def _medians(table: pd.DataFrame, claim: Claim) -> pd.DataFrame:
    rows = [
        (sweep, method, *with_interval(resampled(own, "n", claim.loss)[1])[:, 0])
        for (sweep, method), own in table.groupby(["sweep", "method"], sort=False)
    ]
    columns = ["sweep", "method", f"median {claim.loss} loss", "low", "high"]
    return pd.DataFrame(rows, columns=columns)


def _needs(table: pd.DataFrame) -> pd.DataFrame:
    groups = table[table.axis == "n"].groupby(["sweep", "s", "method"], sort=False)
    rows = [
        (sweep, method, s, *with_interval(rows_needed(own)), 1 - own.converged.mean())
        for (sweep, s, method), own in groups
    ]
    columns = ["sweep", "method", "s", "n needed", "low", "high", "unconverged"]
    return pd.DataFrame(rows, columns=columns)


def _laws(table: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for method, own in table.groupby("method", sort=False):
        s, needs = needs_by_sparsity(own)
        listed = "; ".join(f"{size:g}: {n:.0f}" for size, n in zip(s, needs[0], strict=True))
        rows.append((method, listed, *slope_of(np.log(s), np.log(needs))))
    return pd.DataFrame(rows, columns=["method", "n needed at each s", "slope in s", "low", "high"])


def _logarithms(table: pd.DataFrame, claim: Claim) -> pd.DataFrame:
    rows = []
    for (sweep, method), own in table[table.method != "oracle"].groupby(
        ["sweep", "method"], sort=False
    ):
        x, ratios = over_the_oracle(table[table.sweep == sweep], method, claim.loss)
        rows.append(
            (sweep, method, *ratios[0, [0, -1]], *slope_of(x, ratios), 1 - own.converged.mean())
        )
    columns = [
        "sweep",
        "method",
        "first ratio",
        "last ratio",
        "slope in log(p/s)",
        "low",
        "high",
        "unconverged",
    ]
    return pd.DataFrame(rows, columns=columns)
