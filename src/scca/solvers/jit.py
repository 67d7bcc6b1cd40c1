"""How the few loops that BLAS cannot do are compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, ParamSpec, TypeVar

import numba

from scca.solvers.kernel_cache import KernelCache

P = ParamSpec("P")
T = TypeVar("T")


def kernel(function: Callable[P, T]) -> Callable[P, T]:
    """Compile a loop that releases the GIL, and cache the machine code on disk."""
    dispatcher: Any = numba.njit(
        function, nogil=True, fastmath={"reassoc", "contract"}, error_model="numpy"
    )
    # RuntimeError: no cache directory is writable. OSError: a source file is unreadable.
    with suppress(RuntimeError, OSError):
        dispatcher._cache = KernelCache(function)
    return dispatcher
