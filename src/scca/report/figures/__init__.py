"""The figures of a result, by the names of their files."""

from collections.abc import Callable

import numpy as np
from matplotlib.figure import Figure

from scca.report.figures import features, outcome, samples, strength
from scca.report.view import View


def available(view: View) -> dict[str, Callable[[View], Figure]]:
    """The figures that the results allow."""
    results = view.results
    found: dict[str, Callable[[View], Figure]] = {"correlations": strength.correlations}
    if not np.isnan(results.heldout_correlation).all():
        found |= {"sparsity": strength.sparsity}
        found |= {"scores": samples.scores} if len(results.profiles) > 1 else {}
    if results.n_components:
        found |= {"samples": samples.components, "clusters": samples.clusters}
        found |= {"weights": features.weights, "circle": features.circle}
    if sum(len(profile.leading) > 0 for profile in results.profiles.values()) > 1:
        found |= {"heat_map": features.heat_map, "network": features.network}
    if results.prediction and not np.isnan(results.prediction.held_out).all():
        found |= outcome.BY_KIND[results.prediction.outcome.kind]
    return found
