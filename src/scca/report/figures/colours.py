"""A colour for each sample, from a column of the sample sheet."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from scca.arrays import Matrix
from scca.data.metadata import Column
from scca.data.names import name_order
from scca.report.drawing import COLOURS, GREY, shortened

OTHER = "other or missing"


def palette(column: Column, first: int = 0) -> dict[str, str]:
    """The commonest levels' colours, from the `first` on; none for a continuous column."""
    if column.numbers is not None and len(set(column.labels)) > len(COLOURS):
        return {}
    commonest = [
        level for level, _ in Counter(filter(None, column.labels)).most_common(len(COLOURS))
    ]
    colours = COLOURS[first % len(COLOURS) :] + COLOURS
    found = dict(zip((commonest[k] for k in name_order(commonest)), colours, strict=False))
    return found | ({OTHER: GREY} if set(column.labels) - set(found) else {})


def coloured(column: Column, levels: dict[str, str]) -> tuple[Matrix, ScalarMappable]:
    """Each sample's colour under a `palette`, and the scale of a column that has none."""
    scale = ScalarMappable(cmap=colormaps["viridis"].with_extremes(bad=GREY))
    if column.numbers is not None and not levels:
        return scale.to_rgba(column.numbers), scale
    colours = {level: to_rgba(levels.get(level, GREY)) for level in set(column.labels)}
    return np.array([colours[level] for level in column.labels]), scale


def handles(levels: dict[str, str], marker: str = "o") -> tuple[list[Line2D], list[str]]:
    """The entries of a legend."""
    marks = [Line2D([], [], marker=marker, ls="", color=colour) for colour in levels.values()]
    return marks, list(map(shortened, levels))


def with_legend(figure: Figure, panels: Sequence[Axes], column: Column | None, n: int) -> Matrix:
    """The colours of `n` samples, whose legend goes beside the panels."""
    if column is None:
        return np.tile(to_rgba(COLOURS[0]), (n, 1))
    colours, scale = coloured(column, levels := palette(column))
    if levels:
        figure.legend(*handles(levels), title=shortened(column.name), loc="outside right upper")
    else:
        figure.colorbar(scale, ax=list(panels), label=shortened(column.name))
    return colours
