"""Models with a known answer, and the losses that measure an estimate against it."""

from scca.simulation.clique import planted_clique, reduce_to_spike, spike_samples, split_spike
from scca.simulation.designs import Design, Simulation, simulate
from scca.simulation.losses import losses, oracle
from scca.simulation.population import Population

__all__ = [
    "Design",
    "Population",
    "Simulation",
    "losses",
    "oracle",
    "planted_clique",
    "reduce_to_spike",
    "simulate",
    "spike_samples",
    "split_spike",
]
