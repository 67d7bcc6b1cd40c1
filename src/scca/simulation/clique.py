"""The reduction from planted clique, through the single spike model, to a canonical pair."""

from dataclasses import dataclass

import numpy as np

from scca.arrays import Indices, Mask, Matrix, Vector
from scca.simulation.covariances import low_rank_update
from scca.simulation.population import Population

EDGE_MEAN = 0.25


@dataclass(frozen=True)
class CliqueBlock:
    """An off-diagonal block of a graph's adjacency matrix, and the clique's vertices in it."""

    edges: Mask
    rows: Indices
    columns: Indices

    @property
    def strength(self) -> float:
        """The spike τ that the reduction gives."""
        return EDGE_MEAN**2 * len(self.rows) * len(self.columns) / len(self.edges)


def planted_clique(
    shape: tuple[int, int], clique: tuple[int, int], rng: np.random.Generator
) -> CliqueBlock:
    """A block of G(N, ½) with a clique that has the given numbers of row and column vertices."""
    edges = rng.random(shape) < 0.5
    rows, columns = (np.sort(rng.permutation(n)[:k]) for n, k in zip(shape, clique, strict=True))
    edges[np.ix_(rows, columns)] = True
    return CliqueBlock(edges, rows, columns)


def reduce_to_spike(edges: Mask, n: int, rng: np.random.Generator) -> Matrix:
    """Turn a block into `n` rows close to N(0, I + τθθ'), where θ marks the clique's columns."""
    values = rng.normal(EDGE_MEAN, 1, edges.shape)
    pending = np.flatnonzero(~edges)
    while len(pending):
        # Rejection sampling from (2φ₀ − φ_μ)₊, so that an even mixture with φ_μ is φ₀.
        draws = rng.standard_normal(len(pending))
        accepted = rng.random(len(pending)) < 1 - np.exp(EDGE_MEAN * draws - EDGE_MEAN**2 / 2) / 2
        values.flat[pending[accepted]] = draws[accepted]
        pending = pending[~accepted]
    # A random rotation of values = QR is a random frame times R, which spares the rotation itself.
    factor = np.linalg.qr(values, mode="r")
    frame, triangle = np.linalg.qr(rng.standard_normal((len(edges), len(factor))))
    return frame[:n] * np.sign(triangle.diagonal()) @ factor


def spike_samples(n: int, direction: Vector, strength: float, rng: np.random.Generator) -> Matrix:
    """Draw from the single spike model N(0, I + strength · θθ') for a unit vector θ."""
    return low_rank_update(np.sqrt(strength) * direction[:, None]).sample(n, rng)


def split_spike(spiked: Matrix, rng: np.random.Generator) -> tuple[Matrix, Matrix]:
    """Make two tables with a single canonical pair from samples of the spike model."""
    noise = rng.standard_normal(spiked.shape)
    return (spiked + noise) / np.sqrt(2), (spiked - noise) / np.sqrt(2)


def spike_population(direction: Vector, strength: float) -> Population:
    """The law of the tables that `split_spike` makes: λ = (τ/2)/(1 + τ/2)."""
    half = strength / 2
    covariance = low_rank_update(np.sqrt(half) * direction[:, None])
    weights = direction[:, None] / np.sqrt(1 + half)
    return Population([covariance] * 2, [weights] * 2, np.array([half / (1 + half)]), 1)
