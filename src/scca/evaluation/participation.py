"""Which tables take part in a component: a test of each link, on held-out rows."""

import numpy as np

from scca.arrays import Mask, Matrix
from scca.evaluation.heldout import HeldOut
from scca.evaluation.links import joined, link_p_value, links
from scca.evaluation.significance import LEVEL


def link_tests(folds: list[HeldOut], members: Mask) -> Matrix:
    """P-values of shape (blocks, blocks, components); 1 unless both blocks have features.

    The folds' components are in the order of the final ones.
    """
    p_values = np.ones((len(members), *members.shape))
    for k, column in enumerate(members.T):
        alone = [fold.only([k]) for fold in folds]
        for i, j in links(np.flatnonzero(column).tolist()):
            p_values[i, j, k] = p_values[j, i, k] = link_p_value(alone, (i, j))
    return p_values


def confirmed(p_values: Matrix, members: Mask) -> Mask:
    """The members, less those whose links fail together. A component keeps at least two."""
    kept = members.copy()
    for k, column in enumerate(members.T):
        others = column & ~np.eye(len(column), dtype=bool)
        failed = np.array([joined(p_values[i, own, k]) > LEVEL for i, own in enumerate(others)])
        if (column & ~failed).sum() > 1:
            kept[:, k] &= ~failed
    return kept
