"""The best subsets of two tables' features for CCA, by branch and bound."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scca.arrays import Indices, Matrix, Supports, Vector
from scca.solvers.cca import Moments, cca, leading_singular, whitener

# Supports whose objectives differ by less than this are equally good.
TIE = 1e-10


@dataclass(frozen=True)
class Search:
    """The best supports found. No others reach an objective above `value + gap`."""

    supports: Supports
    value: float
    gap: float
    nodes: int

    @property
    def certified(self) -> bool:
        """Whether the supports are proved optimal."""
        return self.gap == 0


@dataclass(frozen=True)
class _Side:
    """One table at a node: the features not yet excluded, of which the first `fixed` are in."""

    allowed: Indices
    fixed: int
    white: Matrix


def best_subsets(
    moments: Moments, rank: int, sizes: Sequence[int], incumbent: Supports, budget: int
) -> Search:
    """Maximise the sum of the top `rank` canonical correlations over supports of the given sizes.

    A node's bound is the objective on all features not yet excluded. The search starts from
    `incumbent`, which must fit the sizes, and stops after `budget` bounds.
    """
    grams = moments.grams

    def side(table: int, allowed: Indices, fixed: int) -> _Side:
        return _Side(allowed, fixed, whitener(grams[table].take(allowed, 0).take(allowed, 1)))

    best, value = incumbent, float(cca(moments.block(*incumbent), rank).correlations.sum())
    root = [side(table, np.arange(len(grams[table])), 0) for table in (0, 1)]
    # An entry is the parent's bound, the parent's sides, and the table and features that differ.
    stack = [(float(rank), root, 0, root[0].allowed, 0)]
    nodes = 0
    while stack and nodes < budget:
        ceiling, sides, table, allowed, fixed = stack.pop()
        if ceiling <= value + TIE:
            continue
        nodes += 1
        sides = sides.copy()
        sides[table] = side(table, allowed, fixed)
        bound, costs = _bound(moments.xy, sides, rank)
        if bound <= value + TIE:
            continue
        undecided = [t for t in (0, 1) if len(sides[t].allowed) > sizes[t]]
        if not undecided:
            best, value = (np.sort(sides[0].allowed), np.sort(sides[1].allowed)), bound
            continue
        # Filling the fuller table first shrinks it to its support, which tightens every bound.
        table = max(undecided, key=lambda t: (sides[t].fixed - sizes[t], costs[t].max()))
        current = sides[table]
        free = current.allowed[current.fixed :]
        ranked = free[np.argsort(-costs[table][current.fixed :], kind="stable")]
        order = np.concatenate([current.allowed[: current.fixed], ranked])
        for position in range(current.fixed, sizes[table]):
            stack.append((bound, sides, table, np.delete(order, position), position))
        stack.append((bound, sides, table, order[: sizes[table]], sizes[table]))
    gap = max((entry[0] - value for entry in stack if entry[0] > value + TIE), default=0.0)
    return Search(best, value, gap, nodes)


def _bound(cross: Matrix, sides: list[_Side], rank: int) -> tuple[float, list[Vector]]:
    """The objective on the allowed features, and about how much it falls without each of them."""
    x, y = sides
    whitened = x.white.T @ cross.take(x.allowed, 0).take(y.allowed, 1) @ y.white
    left, values, right = leading_singular(whitened, rank)
    costs = [
        (side.white @ vectors) ** 2 @ values / ((side.white**2).sum(axis=1) + TIE)
        for side, vectors in ((x, left), (y, right))
    ]
    return float(values.sum()), costs
