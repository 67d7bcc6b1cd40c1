"""Draw tables and their truth from a short description."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from scca.arrays import Indices, Mask, Matrix, Vector
from scca.settings.design import Design
from scca.simulation import clique
from scca.simulation.covariances import Covariance, covariance
from scca.simulation.population import Population

__all__ = ["Design", "Simulation", "simulate"]
SPACING = 5


@dataclass(frozen=True)
class Simulation:
    """Tables by name, the population that they came from, and any outcome.

    `event` marks the outcome's times that are not censored.
    """

    tables: dict[str, Matrix]
    truth: Population
    outcome: np.ndarray | None = None
    event: Mask | None = None

    @classmethod
    def of(cls, tables: Sequence[Matrix], truth: Population) -> "Simulation":
        """With the names that the population gives its tables."""
        return cls(dict(zip(truth.names, tables, strict=True)), truth)

    @property
    def x(self) -> Matrix:
        """The first table."""
        return self.tables["x"]

    @property
    def y(self) -> Matrix:
        """The second table."""
        return self.tables["y"]


def simulate(design: Design, seed: int = 0) -> Simulation:
    """Draw a population that fits the design, and then its samples.

    Examples:
        >>> drawn = simulate(Design(n=50, p=20, covariance="ar0.8"), seed=1)
        >>> drawn.x.shape, drawn.truth.x_weights.shape
        ((50, 20), (20, 2))
    """
    rng = np.random.default_rng(seed)
    if design.model == "canonical":
        truth = _population(design, rng)
        if design.is_pair:
            return Simulation.of(truth.sample(design.n, rng), truth)
        shared = rng.standard_normal((design.n, len(truth.correlations)))
        tables = truth.sample_around(shared, rng)
        tables[design.tables - 1][rng.permutation(design.n)[: round(design.absent * design.n)]] = (
            np.nan
        )
        return _with_outcome(Simulation.of(tables, truth), design.outcome, shared[:, 0], rng)
    if design.model == "spike":
        direction = _indicator(design.p, rng.permutation(design.p)[: design.sparsity])
        strength = design.spike
        spiked = clique.spike_samples(design.n, direction, strength, rng)
    else:
        shape, size = (design.graph_rows, design.p), (design.clique_rows, design.sparsity)
        block = clique.planted_clique(shape, size, rng)
        direction, strength = _indicator(design.p, block.columns), block.strength
        spiked = clique.reduce_to_spike(block.edges, design.n, rng)
    return Simulation.of(
        clique.split_spike(spiked, rng), clique.spike_population(direction, strength)
    )


def _with_outcome(
    drawn: Simulation, kind: str, factor: Vector, rng: np.random.Generator
) -> Simulation:
    """The factor explains 90% of a number, whose tertiles are the classes; or it sets a hazard."""
    number = np.sqrt(0.9) * factor + np.sqrt(0.1) * rng.standard_normal(len(factor))
    if kind == "time":
        times, ends = rng.exponential(np.exp(-factor)), rng.exponential(2, len(factor))
        return replace(drawn, outcome=np.minimum(times, ends), event=times <= ends)
    classes = np.array(["low", "middle", "high"])[np.searchsorted(ndtri([1 / 3, 2 / 3]), number)]
    return replace(drawn, outcome={"none": None, "number": number, "classes": classes}[kind])


def _indicator(p: int, support: Indices) -> Vector:
    return np.isin(np.arange(p), support) / np.sqrt(len(support))


def _population(design: Design, rng: np.random.Generator) -> Population:
    family_seed = rng.integers(2**32)

    def side(p: int) -> tuple[Covariance, Matrix]:
        sigma = covariance(design.covariance, p, np.random.default_rng(family_seed))
        weights = _sparse_weights(design, p, rng)
        values, vectors = np.linalg.eigh(weights.T @ sigma.times(weights))
        weights = weights @ (vectors / np.sqrt(values)) @ vectors.T
        directions = np.hstack([weights, rng.standard_normal((p, len(design.residual)))])
        # A triangular factor makes the residual directions orthogonal and leaves the sparse ones.
        factor = np.linalg.cholesky(directions.T @ sigma.times(directions))
        directions = directions @ np.triu(np.linalg.inv(factor.T))
        order = rng.permutation(p) if design.shuffle else np.arange(p)
        return sigma.shuffled(order), directions[order]

    others = [design.m or design.p] * (design.tables + design.noise_tables - 1)
    sides = [side(p) for p in (design.p, *others)]
    covariances = [sigma for sigma, _ in sides]
    directions = [own * (k < design.tables) for k, (_, own) in enumerate(sides)]
    correlations = np.array(design.correlations + design.residual)
    return Population(covariances, directions, correlations, len(design.correlations))


def _sparse_weights(design: Design, p: int, rng: np.random.Generator) -> Matrix:
    s, rank = design.sparsity, len(design.correlations)
    weights, index = np.zeros((p, rank)), np.arange(s)
    rows = index * min(SPACING, p // s)
    if design.weights == "contrast":
        weights[index // 2 * min(4 * SPACING, 2 * (p // s)) + index % 2, 0] = (-1.0) ** index
    elif design.weights == "faint":
        # Given the others, such a feature has a z of √(2 log(p/s)), as the best of the noise has.
        squared = max(design.correlations[0] ** 2, 1e-9)
        share = min(2 * np.log(p / s) * (1 - squared) / (design.n * squared), 1 / s)
        weights[rows, 0] = np.sqrt([1 - (s - 1) * share, *[share] * (s - 1)])
    elif design.weights == "equal":
        weights[rows, index % rank] = 1.0
    else:
        while np.linalg.matrix_rank(weights[rows]) < rank:
            weights[rows] = 0
            while len(empty := rows[~weights[rows].any(axis=1)]):
                weights[empty] = rng.integers(-2, 3, (len(empty), rank))
    return weights
