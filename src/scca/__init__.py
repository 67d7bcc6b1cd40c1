"""Sparse canonical correlation analysis with held-out correlations and p-values."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from scca.api.applying import apply
    from scca.api.estimator import SparseCCA
    from scca.api.evaluation import evaluate
    from scca.api.files import read_tables
    from scca.api.loading import load
    from scca.api.multi import SparseMCCA
    from scca.messages.errors import InputError

__version__ = "0.2.0"
__all__ = ["InputError", "SparseCCA", "SparseMCCA", "apply", "evaluate", "load", "read_tables"]
_HOMES = {
    "InputError": "messages.errors",
    "SparseCCA": "api.estimator",
    "SparseMCCA": "api.multi",
    "load": "api.loading",
    "evaluate": "api.evaluation",
    "apply": "api.applying",
    "read_tables": "api.files",
}


def __getattr__(name: str) -> Any:
    # Every workflow job imports this package, and scikit-learn alone takes a second to load.
    if name not in _HOMES:
        raise AttributeError(f"module 'scca' has no attribute {name!r}")
    return getattr(import_module(f"scca.{_HOMES[name]}"), name)
