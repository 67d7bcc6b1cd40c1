"""The default method's loss over the oracle's, on the standard design and on others.

uv run python benchmarks/accuracy.py [--seeds 20] [--first-seed 0]
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from common import CONTRAST, COVARIANCES, SIZES, loss, oracle_loss
from threadpoolctl import threadpool_limits

from scca.simulation import Design, simulate

OTHERS = {
    "contrast": CONTRAST,
    "rank 1, equal weights, (200, 600)": Design(n=200, p=600, correlations=(0.9,), weights="equal"),
    "rank 3, separate supports": Design(sparsity=15, correlations=(0.9, 0.8, 0.7), weights="equal"),
    "15 features, ar0.8": Design(sparsity=15, covariance="ar0.8"),
    "30 features, dense": Design(sparsity=30, covariance="dense"),
    "λ = (0.6, 0.5), ar0.3": Design(correlations=(0.6, 0.5), covariance="ar0.3"),
    "residual directions, spiked": Design(residual=(0.4, 0.4), covariance="spiked"),
    "ar0.95": Design(covariance="ar0.95"),
}


def both_losses(design: Design, seed: int) -> tuple[float, float]:
    drawn = simulate(design, seed)
    return loss(drawn), oracle_loss(drawn)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=0)
    args = parser.parse_args()
    seeds = range(args.first_seed, args.first_seed + args.seeds)
    with ProcessPoolExecutor(initializer=threadpool_limits, initargs=(1,)) as pool:

        def measure(name: str, design: Design) -> float:
            ours, best = np.array(list(pool.map(partial(both_losses, design), seeds))).T
            ratio = np.median(ours) / np.median(best)
            print(
                f"{name:36} loss {np.median(ours):.4f}  ratio {ratio:.2f}",
                f" lost a pair {sum(ours > 0.5)}",
                flush=True,
            )
            return ratio

        for n, p in SIZES:
            ratios = [
                measure(f"({n}, {p}) {c}", Design(n=n, p=p, covariance=c)) for c in COVARIANCES
            ]
            print(f"({n}, {p}) mean ratio {np.mean(ratios):.2f}\n")
        for name, design in OTHERS.items():
            measure(name, design)


if __name__ == "__main__":
    main()
