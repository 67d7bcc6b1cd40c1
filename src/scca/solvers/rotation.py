"""Rotations of a few columns."""

import numpy as np

from scca.arrays import Matrix

MAX_STEPS = 100


def nearest_rotation(matrix: Matrix) -> Matrix:
    """The orthogonal Q that maximises tr(Q' matrix)."""
    left, _, right = np.linalg.svd(matrix)
    return left @ right


def varimax(loadings: Matrix) -> Matrix:
    """Return the rotation under which the squared `loadings` vary most within each column."""
    rotation: Matrix = np.eye(loadings.shape[1])
    for _ in range(MAX_STEPS):
        previous, rotated = rotation, loadings @ rotation
        squares = rotated**2
        rotation = nearest_rotation(loadings.T @ (rotated * (squares - squares.mean(axis=0))))
        if np.abs(rotation - previous).max() < 1e-6:
            break
    return rotation


def make_oblique(loadings: Matrix, rotation: Matrix) -> Matrix:
    """Return the unit directions that best reproduce each row's largest rotated loading alone.

    Drivers that are correlated in the sample have no orthogonal rotation that separates them.
    `rotation` itself is returned if some column has no row's largest loading.
    """
    rotated = loadings @ rotation
    is_largest = np.abs(rotated) == np.abs(rotated).max(axis=1, keepdims=True)
    if not is_largest.any(axis=0).all():
        return rotation
    directions = np.linalg.lstsq(loadings, rotated * is_largest)[0]
    return directions / np.linalg.norm(directions, axis=0)
