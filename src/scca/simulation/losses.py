"""How far estimated weights are from the truth."""

import numpy as np
from scipy.linalg import block_diag, eigh, orth

from scca.arrays import Matrix, column_dots, safe_ratio
from scca.simulation.covariances import Covariance
from scca.simulation.population import Population
from scca.solvers.cca import whitener
from scca.solvers.gcca import JointMoments


def losses(truth: Population, *weights: Matrix) -> dict[str, float]:
    """The four losses, and support recovery, of weights in the tables' own units.

    - angle: sin²∠(θ̂, θ) + sin²∠(η̂, η) for the first pair.
    - product: ‖ÛV̂' − UV'‖²_F, of the first two tables.
    - projector: ‖P_Û − P_U‖²_F, averaged over the tables.
    - prediction: the least ‖Σ^½ (ÛW − U)‖²_F over W, averaged over the tables.
    - support_recall, support_precision: the share of true features that were selected, and of
      selected features that are true.

    Tables of pure noise count only towards the last.
    """
    selected, true = (np.vstack(w).any(axis=1) for w in (weights, truth.weights))
    true_weights = [own for own in truth.weights if own.any()]
    estimates = list(weights[: len(true_weights)])
    firsts = (_overlap(a[:, :1], b[:, :1]) for a, b in zip(estimates, true_weights, strict=True))
    found = {
        "angle": len(estimates) - sum(firsts),
        "product": _inner(estimates, estimates)
        - 2 * _inner(estimates, true_weights)
        + _inner(true_weights, true_weights),
        "projector": np.mean(list(map(_projector, estimates, true_weights))),
        "prediction": np.mean(list(map(_prediction, estimates, true_weights, truth.covariances))),
        "support_recall": (selected & true).sum() / true.sum(),
        "support_precision": (selected & true).sum() / max(selected.sum(), 1),
    }
    return {name: max(float(value), 0.0) for name, value in found.items()}


def oracle(truth: Population, *tables: Matrix) -> tuple[Matrix, ...]:
    """The weights of classical CCA when it is told the true features.

    For more tables they are the leading eigenvectors of the joint covariance against its blocks.
    """
    supports = [weights.any(axis=1) for weights in truth.weights]
    blocks = [table[:, support] for table, support in zip(tables, supports, strict=True)]
    moments = JointMoments.of([block - block.mean(axis=0) for block in blocks])
    within = block_diag(*(moments.matrix[span, span] for span in moments.spans))
    vectors = eigh(moments.matrix, within)[1][:, ::-1][:, : truth.rank]
    found = tuple(np.zeros_like(weights) for weights in truth.weights)
    for weights, support, span in zip(found, supports, moments.spans, strict=True):
        own = vectors[span]
        weights[support] = safe_ratio(own, np.sqrt(column_dots(own, within[span, span] @ own)))
    return found


def _inner(first: list[Matrix], second: list[Matrix]) -> float:
    """⟨AB', CD'⟩ for (A, B) and (C, D), without either product."""
    (a, b), (c, d) = (own[:2] if len(own) > 1 else own * 2 for own in (first, second))
    return float(np.sum((a.T @ c) * (b.T @ d)))


def _overlap(a: Matrix, b: Matrix) -> float:
    """⟨P_A, P_B⟩ for the projectors on two spans."""
    return float(np.sum((orth(a).T @ orth(b)) ** 2))


def _projector(estimate: Matrix, true: Matrix) -> float:
    return _overlap(estimate, estimate) + _overlap(true, true) - 2 * _overlap(estimate, true)


def _prediction(estimate: Matrix, true: Matrix, covariance: Covariance) -> float:
    if not estimate.size:
        return true.shape[1]
    loadings = covariance.times(estimate)
    return true.shape[1] - float(np.sum((true.T @ loadings @ whitener(estimate.T @ loadings)) ** 2))
