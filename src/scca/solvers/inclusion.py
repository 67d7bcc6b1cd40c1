"""Regression in which each feature counts by the probability that it belongs."""

import numpy as np
from scipy.linalg import lapack
from scipy.special import expit

from scca.arrays import Matrix, Vector

ROUNDS = 3
# A feature that is less likely than this gets no weight.
LEAST_PROBABLE = 0.2
TINY = 1e-6


def estimate_inclusion(
    gram: Matrix, cross: Matrix, noise: Vector, inclusion: Vector, features: int
) -> tuple[Vector, Vector]:
    """Return the inclusion probabilities under a spike-and-slab prior, and the ridges they imply.

    `gram` and `cross` are for a pool out of `features` standardised features. `noise` is each
    target's residual variance over the number of rows, and `inclusion` is the start. A ridge for
    each feature shrinks its coefficient, given the others, by its probability.
    """
    unshared = np.ones(len(gram))
    for round_ in range(ROUNDS):
        ridges = _ridges(inclusion, unshared)
        root = lapack.dtrtri(lapack.dpotrf(gram + np.diag(ridges))[0])[0]
        inverse = root @ root.T
        unshared = (1 / inverse.diagonal() - ridges).clip(TINY)
        z_squared = (inverse @ cross) ** 2 / np.outer(inverse.diagonal() ** 2 * unshared, noise)
        updated = expit(_log_odds(z_squared, inclusion, features))
        # Half steps keep near-duplicates from leaving and entering together.
        inclusion = updated if round_ == ROUNDS - 1 else (inclusion + updated) / 2
    kept = inclusion >= min(LEAST_PROBABLE, np.sort(inclusion)[-cross.shape[1] :][0])
    return inclusion * kept, _ridges(inclusion, unshared)


def _ridges(inclusion: Vector, unshared: Vector) -> Vector:
    return unshared * (1 / inclusion.clip(TINY) - 1) + TINY


def _log_odds(z_squared: Matrix, inclusion: Vector, features: int) -> Vector:
    """The prior's rate and spread are those of the features now included.

    The slab is a moment prior (Johnson and Rossell 2010), which has no mass at 0: beside a few
    strong features a faint one is doubted, and among many faint ones it is not.
    """
    rank, count = z_squared.shape[1], max(inclusion.sum(), TINY)
    spread = (inclusion @ z_squared / count - 1).clip(1) / (1 + 2 / rank)
    explained = z_squared * spread / (1 + spread)
    normal = (explained.sum(axis=1) - np.log1p(spread).sum()) / 2
    moment = np.log(((1 + explained) / (1 + spread)).mean(axis=1))
    return np.log(count / (features - count + 1)) + normal + moment
