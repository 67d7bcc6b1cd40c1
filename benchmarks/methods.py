"""The accuracy of colar and capit, and the speed of the solvers, on one thread.

uv run python benchmarks/methods.py [--seeds 20] [--first-seed 0] [PART ...]
"""

import argparse

import numpy as np
from common import COVARIANCES, SIZES, loss, standardised, timed, warm_up
from sklearn.linear_model import MultiTaskElasticNet
from threadpoolctl import threadpool_limits

from scca.methods.exhaustive import search
from scca.simulation import Design, simulate
from scca.solvers.admm import convex_programme
from scca.solvers.cca import Moments
from scca.solvers.elastic_net import group_elastic_net


def moments_of(design: Design, seed: int) -> Moments:
    drawn = simulate(design, seed)
    return Moments.of(standardised(drawn.x), standardised(drawn.y))


def colar(seeds: range) -> None:
    for n, p in SIZES:
        for name in COVARIANCES[:4]:
            design = Design(n=n, p=p, covariance=name)
            median = np.median([loss(simulate(design, seed), method="colar") for seed in seeds])
            print(f"colar ({n}, {p}) {name}: median loss {median:.4f}", flush=True)


def capit(seeds: range) -> None:
    pair = {"correlations": (0.9,), "weights": "equal", "shuffle": False}
    for design, settings in [
        (Design(n=1500, p=200, covariance="ar0.3", **pair), {"method": "capit", "refit": False}),
        (Design(n=1000, p=400, covariance="sparse_inverse", **pair), {"method": "capit"}),
        (Design(n=1000, p=400, covariance="sparse_inverse", **pair), {"method": "pmd"}),
    ]:
        median = np.median([loss(simulate(design, seed), "angle", **settings) for seed in seeds])
        print(f"{settings} ({design.n}, {design.p}): median angle loss {median:.4f}", flush=True)


def convex(seeds: range) -> None:
    penalty = 0.55 * np.sqrt(np.log(300) / 500)
    for name in COVARIANCES[:4]:
        problems = [moments_of(Design(covariance=name), seed) for seed in seeds[:5]]
        runs = [timed(lambda m=m: convex_programme(m, 2, penalty)) for m in problems]
        converged, seconds = sum(done for (_, done), _ in runs), [time for _, time in runs]
        print(
            f"whole convex programme, {name}: median {np.median(seconds):.2f} s, "
            f"slowest {max(seconds):.2f} s, {converged} converged"
        )


def exhaustive(seeds: range) -> None:
    problems = [moments_of(Design(p=100, covariance="ar0.3"), seed) for seed in seeds]
    runs = [timed(lambda m=m: search(m, 500, 2, (5, 5), 20_000)) for m in problems]
    certified, median = sum(run.certified for run, _ in runs), np.median([t for _, t in runs])
    print(f"exhaustive search: median {median:.2f} s, {certified} of {len(runs)} certified")


def elastic_net(seeds: range) -> None:
    """Why scca has its own kernel: it works on a Gram matrix that a lane's fits share."""
    drawn, l1, l2 = simulate(Design(covariance="ar0.8"), seeds[0]), 0.02, 0.03
    x, targets = standardised(drawn.x), standardised(drawn.y @ drawn.truth.y_weights)
    gram, theirs = x.T @ x / 500, MultiTaskElasticNet(l1 + l2, l1_ratio=l1 / (l1 + l2))
    own = min(timed(lambda: group_elastic_net(gram, x.T @ targets / 500, l1, l2))[1] for _ in seeds)
    other = min(timed(lambda: theirs.fit(x, targets))[1] for _ in seeds)
    print(f"group elastic net: {other / own:.0f} times as fast as scikit-learn's")


def main() -> None:
    parts = {part.__name__: part for part in (convex, exhaustive, elastic_net, colar, capit)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--seeds", type=int, default=12)
    parser.add_argument("--first-seed", type=int, default=0)
    args = parser.parse_args()
    warm_up()
    with threadpool_limits(1):
        for name in args.parts:
            parts[name](range(args.first_seed, args.first_seed + args.seeds))


if __name__ == "__main__":
    main()
