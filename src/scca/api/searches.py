"""Keep scikit-learn's searches from scoring a model without what it was fitted with."""

import inspect
import traceback
from typing import Any

from sklearn import get_config

from scca.messages.errors import InputError


def is_cross_validated() -> bool:
    """Whether scikit-learn is fitting or scoring one fold."""
    return bool(_callers("_fit_and_score"))


def require_routing(confounders: Any) -> None:
    """Without routing, scikit-learn keeps confounders from `score`, and groups from `fit`."""
    if get_config()["enable_metadata_routing"]:
        return
    cure = "Call sklearn.set_config(enable_metadata_routing=True)"
    if confounders is not None and is_cross_validated():
        raise InputError(
            f"scikit-learn would score the folds without their confounders. {cure} first."
        )
    if any(search.get("params", {}).get("groups") is not None for search in _callers("fit")):
        raise InputError(
            f"The search would fit the model without its groups. {cure}, and "
            "set_fit_request(groups=True) on the model."
        )


def _callers(function: str) -> list[dict[str, Any]]:
    """The variables of each running call of a function of scikit-learn's model selection.

    It has no public way to tell an estimator that it is being cross-validated.
    """
    return [
        frame.f_locals
        for frame, _ in traceback.walk_stack(inspect.currentframe())
        if frame.f_code.co_name == function
        and frame.f_globals.get("__name__", "").startswith("sklearn.model_selection")
    ]
