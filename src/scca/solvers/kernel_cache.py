"""The on-disk cache of compiled kernels.

A kernel's machine code includes the kernels and constants that it imports, but numba's cache only
checks the file that defines it. numba also propagates every I/O error of the cache.
"""

import ast
import hashlib
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile


class KernelCache(FunctionCache):
    """A cache that tracks imported source files, and treats any failure as a cache miss."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        kernel_name = f"{function.__module__}.{function.__name__}"
        source_hash = _hash_sources(function.__module__)
        self._cache_file = _KernelFiles(self.cache_path, kernel_name, source_hash)

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        """Return the compiled kernel for `signature`, or None to have it compiled."""
        with suppress(Exception):  # Unpickling a corrupt file can raise any exception type.
            return super().load_overload(signature, target_context)
        return None

    def save_overload(self, signature: Any, compile_result: Any) -> None:
        """Store `compile_result`, unless the cache directory is full or read-only."""
        with suppress(OSError):
            super().save_overload(signature, compile_result)


class _KernelFiles(IndexDataCacheFile):
    """One file for each key, named by its hash.

    numba's index of numbered files points to the wrong machine code if a write fails after the
    index is updated, or if two processes write at once.
    """

    def __init__(self, cache_directory: str, kernel_name: str, source_hash: str) -> None:
        super().__init__(cache_directory, kernel_name, source_hash)
        self.cache_directory = Path(cache_directory)
        self.kernel_name = kernel_name
        self.source_hash = source_hash

    def load(self, key: Any) -> Any:
        return self._load_data(self._get_file_name(key))

    def save(self, key: Any, data: Any) -> None:
        for path in self.cache_directory.glob(f"{self.kernel_name}-*.nbc"):
            if self.source_hash not in path.name:
                path.unlink(missing_ok=True)
        self._save_data(self._get_file_name(key), data)

    def _get_file_name(self, key: Any) -> str:
        key_hash = _hash_value((key, numba.__version__, sys.implementation.cache_tag))
        return f"{self.kernel_name}-{self.source_hash}-{key_hash}.nbc"


def _hash_sources(module_name: str) -> str:
    """Hash a module's source, and that of every module of its package that it imports."""
    package_name = module_name.partition(".")[0]
    sources: dict[str, bytes] = {}
    pending_names = [module_name]
    while pending_names:
        name = pending_names.pop()
        path = getattr(sys.modules.get(name), "__file__", None)
        if path and name not in sources and name.partition(".")[0] == package_name:
            sources[name] = Path(path).read_bytes()
            pending_names += _list_imports(sources[name], sys.modules[name].__package__)
    return _hash_value(sorted(sources.items()))


@cache
def _list_imports(source: bytes, package_name: str) -> list[str]:
    """List the absolute names in the top-level imports of `source`; not all are modules."""
    names = []
    for statement in ast.parse(source).body:
        if isinstance(statement, ast.Import):
            names += [alias.name for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom):
            parent = resolve_name("." * statement.level + (statement.module or ""), package_name)
            names += [parent, *(f"{parent}.{alias.name}" for alias in statement.names)]
    return names


def _hash_value(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]
