"""Fit one method to simulated tables, and measure it against their truth."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from scca.analysis import Analysis
from scca.arrays import Matrix, Vector, correlations, largest
from scca.arrays.prepared import EVERY, Prepared
from scca.data.dataset import Dataset
from scca.lanes.split import ALL
from scca.methods.base import Weights
from scca.precision.estimate import Precision
from scca.preparation.recipe import Recipe
from scca.settings.design import Design
from scca.settings.studies import Estimator, TrialSettings
from scca.simulation import Simulation, losses, oracle, simulate
from scca.simulation.covariances import Covariance
from scca.solvers.cca import likelihood
from scca.studies.records import Trials


def run_trials(settings: TrialSettings, replicates: Iterable[int]) -> Trials:
    """Run every point of the study on each replicate's seed."""
    rows, points, examples = [], [], []
    for replicate in replicates:
        for point in settings.points:
            design, seed = point.design, settings.seed + replicate
            drawn = simulate(design, seed)
            truth = drawn.truth
            weights, extra = _estimate(settings.estimator, design, drawn)
            shape = {"n": design.n, "p": design.p, "m": drawn.y.shape[1], "s": design.sparsity}
            shape |= {"r": truth.rank, "λ": truth.correlations[: truth.rank].min(), "seed": seed}
            shape["λ₂"] = truth.correlations[truth.rank :].max(initial=0)
            recovery = np.mean(list(map(_recovery, weights, truth.weights)))
            rows.append(shape | losses(truth, *weights) | {"recovery": recovery} | extra)
            points.append(point)
            examples.append(np.column_stack([truth.x_weights[:, 0], weights[0][:, :1].sum(axis=1)]))
    labels = {"sweep": [p.sweep for p in points], "axis": [str(p.axis) for p in points]}
    numbers = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    return Trials(settings.method, labels, numbers, examples[0])


def _estimate(
    estimator: Estimator, design: Design, drawn: Simulation
) -> tuple[Sequence[Matrix], dict[str, float]]:
    """Weights in the tables' units, whether the solver converged, and CAPIT's precision error."""
    truth = drawn.truth
    if estimator.stage in ("oracle", "bound"):
        weights = oracle(truth, drawn.x, drawn.y)
        counts = estimator.stage == "oracle" or _pays_for_a_search(drawn, weights, design.sparsity)
        return [own * counts for own in weights], {"converged": 1}
    settings, known = estimator.fit_settings(design), []
    if "precision" in estimator.told:
        known = [np.linalg.inv(c.times(np.eye(len(c.order)))) for c in truth.covariances]
    data = Dataset.of(x=drawn.x, y=drawn.y)
    analysis = Analysis.start(data, settings, assessed=False, known=known)
    # The all-rows lane comes first, and alone gives a start or CAPIT's precisions.
    final = replace(analysis, share=slice(1))
    if estimator.stage == "start":
        (found,) = final.initialize(final.precision().precisions)[ALL]
        converged = found.converged
    else:
        selection = analysis.fit()
        found, converged = selection.candidate, not selection.unconverged
    recipes, extra = analysis.split.whole.recipes, {"converged": float(converged)}
    if settings.method == "capit":
        estimates = next(iter(final.precision().precisions[ALL].values()))
        directions = (weights[:, 0] for weights in truth.weights)
        errors = map(_precision_error, estimates, truth.covariances, directions, recipes)
        extra["precision_error"] = sum(errors)
    return list(map(_raw, found.weights, recipes)), extra


def _pays_for_a_search(drawn: Simulation, weights: Sequence[Matrix], s: int) -> bool:
    """Whether the true support's likelihood ratio passes what the best of the others can reach."""
    found = correlations(drawn.x @ weights[0], drawn.y @ weights[1])
    price = sum(2 * s * np.log(np.e * len(own) / s) for own in weights)
    return bool(len(drawn.x) * likelihood(found) > price)


def _raw(weights: Weights, recipe: Recipe) -> Matrix:
    """Simulated features are never filtered, so the recipe keeps them all."""
    return recipe.in_raw_units(weights.dense(len(recipe.scale)))


def _precision_error(
    estimate: Precision, covariance: Covariance, direction: Vector, recipe: Recipe
) -> float:
    """‖(Ω̂Σ − I)θ‖², for an estimate that was made on standardised features."""
    loadings = Prepared.of(covariance.times(direction[:, None]).T / recipe.scale)
    return float(np.sum((estimate.adjust(loadings).columns(EVERY) / recipe.scale - direction) ** 2))


def _recovery(estimate: Matrix, true: Matrix) -> float:
    """The share of the s true features among the s largest weights."""
    support, sizes = (true**2).sum(axis=1) > 0, (estimate**2).sum(axis=1)
    top = largest(sizes, int(support.sum()))
    return float(np.mean(support[top] & (sizes[top] > 0)))
