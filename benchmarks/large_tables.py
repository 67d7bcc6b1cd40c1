"""Large tables with a planted signal, made without any float64 copy of them."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy import sparse

from scca.simulation import Design, simulate

MODULE, FACTORS, DENSITY = 20, 2, 0.05


@dataclass(frozen=True)
class Shape:
    """Samples, and each table's features.

    "standard" is the standard design under ar0.3; "float32" has factors on a few features; and
    "counts" has sparse counts of uneven depth, with a dense Y if that is narrow.
    """

    n: int
    p: int
    m: int
    kind: Literal["standard", "float32", "counts"] = "standard"


def tables(shape: Shape, seed: int = 0) -> tuple[Any, Any, np.ndarray]:
    """X, Y, and the features of X that carry the signal."""
    if shape.kind == "standard":
        drawn = simulate(
            Design(n=shape.n, p=shape.p, m=shape.m, sparsity=3, covariance="ar0.3"), seed
        )
        return drawn.x, drawn.y, np.flatnonzero(drawn.truth.x_weights.any(axis=1))
    rng = np.random.default_rng(seed)
    factors, depth = rng.standard_normal((shape.n, FACTORS)), rng.lognormal(0, 0.4, shape.n)
    planted = [rng.choice(width, (FACTORS, MODULE), replace=False) for width in (shape.p, shape.m)]
    found = []
    for width, modules in zip((shape.p, shape.m), planted, strict=True):
        if shape.kind == "counts":
            found.append(_counts(rng, width, modules, factors, depth))
        else:
            found.append(rng.standard_normal((shape.n, width), np.float32))
            found[-1][:, modules] += 0.7 * factors[:, :, None]
    return *found, planted[0].ravel()


def _counts(
    rng: np.random.Generator,
    width: int,
    modules: np.ndarray,
    factors: np.ndarray,
    depth: np.ndarray,
) -> Any:
    is_narrow, blocks = width <= 1000, []
    means = rng.lognormal(2, 1, width) if is_narrow else DENSITY * rng.lognormal(-0.4, 1, width)
    means[modules] = means[modules].clip(0.5)
    for rows in np.array_split(np.arange(len(depth)), 1 + len(depth) * width // 10**7):
        rates = np.outer(depth[rows], means)
        rates[:, modules] *= np.exp(0.8 * factors[rows, :, None] - 0.32)
        counts = rng.poisson(rates).astype(np.float32)
        blocks.append(counts if is_narrow else sparse.csr_array(counts))
    return np.vstack(blocks) if is_narrow else sparse.vstack(blocks, format="csr")
