"""Tune a precision class, or pick one, on rows held out from those given."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from scca.arrays import Indices
from scca.arrays.prepared import Prepared
from scca.data.groups import partition
from scca.messages.errors import InputError
from scca.precision import bandable, graphical, spiked, thresholded, toeplitz
from scca.precision.estimate import Precision
from scca.settings.analysis import FitSettings
from scca.solvers.condensed import condense

FEWEST_ROWS = 8
CLASSES = {
    "bandable": bandable,
    "toeplitz": toeplitz,
    "sparse": thresholded,
    "graphical": graphical,
    "spiked": spiked,
}


def require_estimable(n: int, widths: Sequence[int], settings: FitSettings) -> None:
    """The check of the methods that estimate precision."""
    if settings.precision == "sparse" and max(widths) > thresholded.MAX_FEATURES:
        raise InputError(
            f"The sparse precision class takes at most {thresholded.MAX_FEATURES:,} features. "
            "Use graphical or spiked."
        )


def estimate_precision(table: Prepared, name: str, groups: Indices, seed: int) -> Precision:
    """Fit on all rows the class and level with the least risk on a held-out quarter of them.

    `auto` tries the classes that need no order among the features.
    """
    if len(table) < FEWEST_ROWS:
        return Precision("identity", sparse.eye_array(table.shape[1], format="csc"))
    too_wide = table.shape[1] > thresholded.MAX_FEATURES
    unordered = ["graphical", "spiked"] + ([] if too_wide else ["sparse"])
    fitted = partition(groups, 4, seed) > 0
    (training,) = condense([table.centred(fitted).held()])
    (held_out,) = condense([table.take(np.flatnonzero(~fitted)).held()])
    risks: dict[tuple[str, float], float] = {}
    for option in unordered if name == "auto" else [name]:
        path = CLASSES[option].path(training, int(fitted.sum()))
        risks |= {(option, level): path(level).risk(held_out) for level in CLASSES[option].LEVELS}
    # Several classes can give the same diagonal estimate; rounding must not pick among them.
    option, level = min(risks, key=lambda key: round(risks[key], 8))
    return CLASSES[option].path(condense([table])[0], len(table))(level)
