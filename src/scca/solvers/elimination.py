"""One component on ever fewer features, by backward elimination."""

from collections.abc import Iterator, Sequence

import numpy as np

from scca.arrays import Indices, Matrix, Vector
from scca.solvers.elastic_net import descend
from scca.solvers.gcca import JointMoments
from scca.solvers.jit import kernel

# The share of the features that outlasts a round.
SURVIVING = 0.8
TOLERANCE = 1e-3


def eliminate(
    moments: JointMoments,
    links: Matrix,
    start: Sequence[Vector],
    sizes: Sequence[Sequence[int]],
    threshold: float,
    ridge: float,
) -> Iterator[tuple[list[Indices], list[Vector]]]:
    """Each block's features that are left at each of the falling `sizes`, and their last weights.

    Each round regresses every block on the others' last scores, mixed by `links`, so none goes
    first; and drops the smallest weights. The regression has a `ridge`, and its covariances are
    soft-thresholded at the fraction `threshold` of the largest.
    """
    weights, counts = np.concatenate(start), np.diff(moments.edges)
    alive, firsts = np.arange(len(weights)), moments.edges[:-1]
    for size in sizes:
        _shrink(
            moments.matrix, links, weights, alive, firsts, counts, np.array(size), threshold, ridge
        )
        kept = [alive[first : first + count] for first, count in zip(firsts, counts, strict=True)]
        yield list(map(np.subtract, kept, firsts)), [weights[own] for own in kept]


@kernel
def _shrink(
    matrix: Matrix,
    links: Matrix,
    weights: Vector,
    alive: Indices,
    firsts: Indices,
    counts: Indices,
    sizes: Indices,
    threshold: float,
    ridge: float,
) -> None:
    """Block b has `counts[b]` features, listed in `alive` from `firsts[b]`. Works in place."""
    while True:
        longest = 0
        for b in range(len(counts)):
            longest = max(longest, counts[b] if counts[b] > sizes[b] else 0)
        if not longest:
            return
        crosses = _crosses(matrix, links, weights, alive, firsts, counts)
        for b in range(len(counts)):
            own = alive[firsts[b] : firsts[b] + counts[b]]
            _regress(matrix, crosses, weights, own, threshold, ridge)
            counts[b] = _keep_strongest(weights, own, max(int(SURVIVING * longest), sizes[b]))


@kernel
def _crosses(
    matrix: Matrix, links: Matrix, weights: Vector, alive: Indices, firsts: Indices, counts: Indices
) -> Vector:
    """Each living feature's covariance with the other blocks' standardised scores."""
    crosses, products = np.zeros(len(weights)), np.zeros(len(weights))
    for b in range(len(counts)):
        own = alive[firsts[b] : firsts[b] + counts[b]]
        products[:] = 0.0
        for j in own:
            for i in range(len(weights)):
                products[i] += weights[j] * matrix[j, i]
        variance = 0.0
        for j in own:
            variance += weights[j] * products[j]
        for other in range(len(counts) if variance > 0 else 0):
            for i in alive[firsts[other] : firsts[other] + counts[other]]:
                crosses[i] += links[other, b] * products[i] / np.sqrt(variance)
    return crosses


@kernel
def _regress(
    matrix: Matrix, crosses: Vector, weights: Vector, own: Indices, threshold: float, ridge: float
) -> None:
    """Write the ridge coefficients to `weights`: 0 for the features below the `threshold`."""
    largest_cross = 1e-300
    for j in own:
        largest_cross = max(largest_cross, abs(crosses[j]))
    size, active = 0, np.empty(len(own), np.int64)
    for j in own:
        if abs(crosses[j]) > threshold * largest_cross:
            active[size] = j
            size += 1
        else:
            weights[j] = 0.0
    gram, slope, values = np.empty((size, size)), np.empty((1, size)), np.empty((size, 1))
    for a in range(size):
        cross = crosses[active[a]] / largest_cross
        slope[0, a], values[a, 0] = cross - threshold * np.sign(cross), weights[active[a]]
        for b in range(size):
            gram[a, b] = matrix[active[a], active[b]]
    descend(gram, slope, values, 0.0, ridge, TOLERANCE / (1 + ridge))
    for a in range(size):
        weights[active[a]] = values[a, 0]


@kernel
def _keep_strongest(weights: Vector, own: Indices, most: int) -> int:
    """Move the features that stay to the front, in order, and count them. Ties keep the earlier."""
    sizes, count = np.empty(len(own)), 0
    for a in range(len(own)):
        sizes[a] = np.rint(abs(weights[own[a]]) * 1e12)
    for a in range(len(own)):
        place = 0
        for b in range(len(own)):
            place += sizes[b] > sizes[a] or (sizes[b] == sizes[a] and b < a)
        if place == 0 or (place < most and sizes[a] > 0):
            own[count] = own[a]
            count += 1
    return count
