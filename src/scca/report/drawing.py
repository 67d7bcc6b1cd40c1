"""The look that all figures share, and their SVG."""

import io
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
from matplotlib.axis import XAxis, YAxis
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, LogLocator, NullLocator

from scca.messages.errors import printable

# Okabe and Ito's colours, which stay apart under colour blindness.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#8C6D31")
MARKERS = "os^Dv<>P"
GREY = "#8A8F98"
LONGEST_LABEL = 34
WIDTH, COMPONENTS_DRAWN = 9.5, 6
_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": f"cycler(color={COLOURS})",
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
    # Names stay text: not outlines, and not formulas when they hold a $.
    "svg.fonttype": "none",
    "text.parse_math": False,
    "svg.hashsalt": "scca",
}


@contextmanager
def style() -> Iterator[None]:
    """Draw and save inside this."""
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        # The reader's browser has the fonts that matplotlib lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def as_svg(figure: Figure) -> str:
    """SVG that can stand alone or inside a page."""
    # `savefig` would draw everything twice, the first time only to lay it out.
    canvas, text = FigureCanvasSVG(figure), io.StringIO()
    if layout := figure.get_layout_engine():
        layout.execute(figure)
    figure.set_dpi(200)  # Of the marks that are drawn as an image.
    figure.set_layout_engine("none")
    canvas.print_svg(text, metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return text.getvalue()[text.getvalue().index("<svg") :]


def table_marks(side: int) -> dict[str, Any]:
    """The marker and the colour of a table's features."""
    return {"marker": MARKERS[side % len(MARKERS)], "color": COLOURS[side % len(COLOURS)], "ls": ""}


def log_scale(axis: XAxis | YAxis, ticks: Iterable[float] = ()) -> None:
    """Make an axis logarithmic, with labels in plain text, at `ticks` if any are given."""
    axis.axes.set(**{f"{axis.axis_name}scale": "log"})
    low, high = sorted(axis.get_view_interval())
    rounds = LogLocator(subs=(1,) if high > 300 * low else (1, 3) if high > 20 * low else (1, 2, 5))
    axis.set_major_locator(FixedLocator(fixed) if (fixed := list(ticks)) else rounds)
    axis.set_major_formatter("{x:g}")
    axis.set_minor_locator(NullLocator())


def shortened(name: str) -> str:
    """A name on one line. A long one keeps its end, and loses whole words where it can."""
    name = printable(name)
    if len(name) <= LONGEST_LABEL:
        return name
    end = name[1 - LONGEST_LABEL :]
    cut = re.search(r"[ _|;/-]+", end[: LONGEST_LABEL // 2])
    return f"…{end[cut.end() if cut else 0 :]}"
