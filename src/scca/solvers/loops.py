"""Vector steps for the selection kernels, which compile faster than array expressions."""

from scca.arrays import Vector
from scca.solvers.jit import kernel

# A feature that others explain up to this share of its variance adds nothing of its own.
REDUNDANT = 1e-7


@kernel
def subtract(target: Vector, factor: float, source: Vector) -> None:
    """target −= factor · source."""
    for i in range(len(target)):
        target[i] -= factor * source[i]


@kernel
def dot(a: Vector, b: Vector) -> float:
    """The inner product."""
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@kernel
def copy(target: Vector, source: Vector) -> None:
    """Fill the start of `target`."""
    for i in range(len(source)):
        target[i] = source[i]
