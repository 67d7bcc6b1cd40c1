"""The setting `class_prior`."""

import math
import re
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

_EXPECTED = "it should be training, uniform, or a share for each class, as case=0.1,control=0.9"
# Shares such as 0.33, 0.33 and 0.33 pass.
_SUM_TOLERANCE = 0.02


def _parse_class_prior(value: Any) -> Any:
    """Accept a mapping, or its text: `a=0.1,b=0.9` or `{a: 0.1, b: 0.9}`."""
    if isinstance(value, str):
        if value in ("training", "uniform"):
            return value
        pairs = _split_pairs(value)
    elif hasattr(value, "items"):
        pairs = list(value.items())
    else:
        raise ValueError(_EXPECTED)
    try:
        shares = {str(name): float(share) for name, share in pairs}
    except (TypeError, ValueError):
        raise ValueError(_EXPECTED) from None
    if len(shares) < len(pairs):
        raise ValueError("it should name each class once")
    if not all(share > 0 for share in shares.values()):
        raise ValueError("each share should be above 0")
    if not math.isclose(total := sum(shares.values()), 1, abs_tol=_SUM_TOLERANCE):
        raise ValueError(f"the shares should sum to 1, not to {total:g}")
    return shares


def _split_pairs(text: str) -> list[tuple[str, str]]:
    """Split `text` after each share, so that a class name may hold commas, colons and = signs."""
    pattern = re.compile(r"\s*(.+?)\s*[=:]\s*['\"]?([-+.\deE]+)['\"]?\s*(?:,|$)")
    text = text.strip().removeprefix("{").removesuffix("}")
    if not text or pattern.sub("", text).strip():
        raise ValueError(_EXPECTED)
    return [(name.strip("'\""), share) for name, share in pattern.findall(text)]


ClassPrior = Annotated[
    Literal["training", "uniform"] | dict[str, float], BeforeValidator(_parse_class_prior)
]
