"""What the benchmarks share."""

import argparse
import os
import time
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import scca
from scca.simulation import Design, Simulation, losses, oracle, simulate

T = TypeVar("T")
Args = argparse.Namespace
COVARIANCES = ("identity", "ar0.3", "ar0.8", "sparse_inverse", "dense", "blocks")
SIZES = ((500, 300), (200, 600))
CONTRAST = Design(covariance="ar0.8", weights="contrast", sparsity=4, correlations=(0.9,))


def timed(work: Callable[[], T]) -> tuple[T, float]:
    start = time.perf_counter()
    result = work()
    return result, time.perf_counter() - start


@cache
def real_table(name: str) -> pd.DataFrame:
    """A table of the folder that SCCA_DATA names."""
    path = Path(os.environ.get("SCCA_DATA", "data")) / name
    return pd.read_csv(path, index_col=0, sep="\t" if ".tsv" in name else ",")


def standardised(table: np.ndarray) -> np.ndarray:
    return np.asfortranarray((table - table.mean(axis=0)) / table.std(axis=0))


def loss(drawn: Simulation, name: str = "prediction", **settings: Any) -> float:
    model = scca.SparseCCA(drawn.truth.rank, **settings).fit(drawn.x, drawn.y)
    return losses(drawn.truth, model.x_weights_, model.y_weights_)[name]


def oracle_loss(drawn: Simulation) -> float:
    return losses(drawn.truth, *oracle(drawn.truth, drawn.x, drawn.y))["prediction"]


def warm_up() -> None:
    """Load the compiled kernels, so that no timing includes that."""
    loss(simulate(Design(n=60, p=10)))


def seeds(args: Args, count: int) -> range:
    return range(args.first_seed, args.first_seed + (args.seeds or count))


def show(title: str, rows: dict[str, dict[str, float]]) -> None:
    table = pd.DataFrame(rows).T
    table.loc["mean"] = table.mean()
    print(f"\n{title}\n{table.round(4).to_string()}", flush=True)


def run_parts(parts: Sequence[Callable[[Args], None]], description: str) -> None:
    """The command line of a benchmark on real tables. Its parts run on one thread."""
    by_name = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=list(by_name))
    parser.add_argument("--tuning", action="store_true", help="lists.py: the tables for tuning")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--seeds", type=int, help="by default, each part has its own number")
    parser.add_argument("--rscript", default="Rscript")
    parser.add_argument("--cache", type=Path, default=Path("results/peers"))
    args = parser.parse_args()
    threadpool_limits(1)
    warm_up()
    for name in args.parts:
        by_name[name](args)
