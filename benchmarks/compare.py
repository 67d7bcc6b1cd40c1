"""scca's methods beside their peers, tuning included, on one thread each.

    uv run --group benchmarks python benchmarks/compare.py [PART ...]

`simulated` draws loss against time. `large` times 500 × 2,000 × 2,000.
"""

import argparse
import os
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from common import COVARIANCES, standardised, timed, warm_up
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from peers import Fitted, Fitter, peers
from threadpoolctl import threadpool_limits

import scca
from scca.report.drawing import as_svg, log_scale, style
from scca.simulation import Design, losses, oracle, simulate

ROOT = Path(__file__).parents[1]
# Exhaustive search cannot take the standard design, and CAPIT finds one pair, so this has both.
SMALL = {"p": 100, "correlations": (0.9,)}
PANELS = {"n = 500, p = m = 300, two pairs": {}, "n = 500, p = m = 100, one pair": SMALL}
SETTINGS = {"auto": {}, "colar": {}, "pmd": {}, "classical": {"ridge": 1.0}}
SMALL_SETTINGS = {"capit": {}, "exhaustive": {"max_features": 5}, "classical": {}}


def ours(x: np.ndarray, y: np.ndarray, rank: int, **settings: object) -> Fitted:
    model, seconds = timed(lambda: scca.SparseCCA(rank, **settings).fit(x, y))
    return Fitted(model.x_weights_, model.y_weights_, seconds)


def record(name: str, found: Fitted) -> dict[str, object]:
    return {"method": name, "seconds": found.seconds, "tuned": found.tuned}


def on_design(fitters: dict[str, Fitter], design: Design, seed: int) -> list[dict]:
    drawn = simulate(design, seed)
    best = losses(drawn.truth, *oracle(drawn.truth, drawn.x, drawn.y))["prediction"]
    rows = []
    for name, fit in fitters.items():
        found = fit(standardised(drawn.x), standardised(drawn.y), design.rank)
        weights = found.x / drawn.x.std(axis=0)[:, None], found.y / drawn.y.std(axis=0)[:, None]
        loss = losses(drawn.truth, *weights)["prediction"]
        rows.append(record(name, found) | {"loss": loss, "oracle": best})
    return rows


def summarise(title: str, runs: list[list[dict]]) -> pd.DataFrame:
    table = pd.DataFrame([row for run in runs for row in run])
    by_method = table.groupby("method", sort=False)
    summary = by_method[["loss", "oracle", "seconds"]].median()
    summary["times auto's"] = summary.seconds / summary.seconds["scca auto"]
    summary["lost a pair"] = by_method.loss.agg(lambda losses: f"{sum(losses > 0.5)}/{len(losses)}")
    summary["tuned"] = by_method.tuned.agg(lambda values: dict(Counter(values.dropna())))
    print(f"\n{title}\n{summary.round(4).to_string()}", flush=True)
    return table


def draw(axes: Axes, table: pd.DataFrame, title: str) -> None:
    for name, rows in table.groupby("method"):
        point = rows.seconds.median(), rows.loss.median()
        colour = f"C{int('scca' not in name)}"
        axes.vlines(point[0], *rows.loss.quantile([0.25, 0.75]), color=colour, lw=1)
        axes.plot(*point, "o", color=colour)
        left = name == "scca exhaustive"  # It lies on top of auto.
        place = {"xytext": (-4 if left else 4, 3), "ha": "right" if left else "left"}
        axes.annotate(name, point, textcoords="offset points", color=colour, fontsize=8, **place)
    best = table.oracle.median()
    axes.axhline(best, color="grey", ls="--")
    axes.text(1, best, "oracle", transform=axes.get_yaxis_transform(), ha="right", va="bottom")
    axes.set(title=title, xlabel="seconds, with tuning")
    axes.set(ylabel="loss: median and quartiles", xmargin=0.3)
    log_scale(axes.xaxis)
    log_scale(axes.yaxis)


def simulated(pool: ProcessPoolExecutor, args: argparse.Namespace) -> None:
    with style():
        figure = Figure((9.5, 3.8))
        for axes, (title, shape) in zip(figure.subplots(1, 2), PANELS.items(), strict=True):
            settings = SETTINGS | (SMALL_SETTINGS if shape else {})
            fitters = {
                f"scca {name}": partial(ours, method=name, **s) for name, s in settings.items()
            }
            cases = product(COVARIANCES, range(args.first_seed, args.first_seed + args.seeds))
            designs, seeds = zip(
                *((Design(covariance=c, **shape), seed) for c, seed in cases), strict=True
            )
            table = summarise(
                title, list(pool.map(partial(on_design, fitters | peers()), designs, seeds))
            )
            draw(axes, table, title)
        args.figure.write_text(as_svg(figure))


def large(pool: ProcessPoolExecutor, args: argparse.Namespace) -> None:
    fitters = {"scca auto": ours, "IPLSCCA": peers()["IPLSCCA"]}
    run = partial(on_design, fitters, Design(p=2000, covariance="ar0.3"))
    summarise("n = 500, p = m = 2,000", list(pool.map(run, [args.first_seed, args.first_seed + 1])))


def one_thread() -> None:
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"  # For R.
    threadpool_limits(1)
    warm_up()


def main() -> None:
    parts = {part.__name__: part for part in (simulated, large)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--seeds", type=int, default=3, help="for each covariance")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--figure", type=Path, default=ROOT / "docs/figures/comparison.svg")
    args = parser.parse_args()
    with ProcessPoolExecutor(initializer=one_thread) as pool:
        for name in args.parts:
            parts[name](pool, args)


if __name__ == "__main__":
    main()
