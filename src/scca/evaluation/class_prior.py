"""Turn the setting `class_prior` into probabilities of the outcome's classes."""

import numpy as np

from scca.arrays import Indices, Matrix, Vector
from scca.data.names import key
from scca.data.outcome import Outcome
from scca.messages.errors import InputError, quoted
from scca.settings.class_prior import ClassPrior


def check_class_prior(class_prior: ClassPrior, outcome: Outcome | None) -> None:
    """Raise InputError unless `class_prior` is the default, or suits the classes of `outcome`."""
    if class_prior == "training":
        return
    if not (outcome and outcome.classes):
        raise InputError('"class_prior" needs an outcome of classes. Leave it out.')
    if class_prior != "uniform" and sorted(map(key, class_prior)) != sorted(
        map(key, outcome.classes)
    ):
        raise InputError(
            f'"class_prior" names {quoted(class_prior)}, and the outcome "{outcome.name}" has the '
            f"classes {quoted(outcome.classes)}. Give one share for each class."
        )


def resolve_class_prior(class_prior: ClassPrior, classes: list[str], counts: Indices) -> Vector:
    """Return the prior of each of `classes`, which have `counts` training samples."""
    if isinstance(class_prior, str):
        # A training fold of a series can lack a class.
        shares = counts.clip(1) if class_prior == "training" else np.ones(len(classes))
    else:
        by_key = {key(name): share for name, share in class_prior.items()}
        shares = np.array([by_key[key(name)] for name in classes])
    return shares / shares.sum()


def remove_prior(probabilities: Matrix, prior: Vector) -> Matrix:
    """Return the `probabilities` that a uniform prior would give in place of `prior`."""
    likelihoods = probabilities / prior
    # Without evidence the classes tie, and rounding errors must not order them.
    return (likelihoods / likelihoods.sum(axis=1, keepdims=True)).round(14)
