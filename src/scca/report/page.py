"""The report: one page that needs no network."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from scca.data.names import title
from scca.messages.notes import HEADINGS
from scca.report import figures, wording
from scca.report.drawing import as_svg, style
from scca.report.view import View
from scca.settings.tables import path_keys

# What the page shows of long lists. The tables and summary.json have them whole.
LIMITS = {
    "most_discoveries": 30,
    "most_rows": 300,
    "most_dense_rows": 50,
    "most_columns": 8,
    "most_names": 5000,
}


def render(template: Path, **values: Any) -> str:
    """Fill a template, which may use those here. Every value is escaped unless marked safe."""
    loader = jinja2.FileSystemLoader([template.parent, Path(__file__).parent])
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    environment.filters |= {
        "number": wording.number,
        "p_text": wording.p_text,
        "q_text": wording.q_text,
        "table_title": title,
        "breakable": _breakable,
        "suffixed": "{}_{}".format,
    }
    return environment.get_template(template.name).render(values)


def drawn_figures(view: View) -> dict[str, str]:
    """The SVG of each figure that the results allow, by name."""
    with style():
        return {name: as_svg(draw(view)) for name, draw in figures.available(view).items()}


def page(view: View, settings: Mapping[str, Any], drawn: Mapping[str, str]) -> str:
    """The whole of report.html."""
    names = list(view.results.model.tables)
    files = {name: settings.get(key) for name, key in zip(names, path_keys(names), strict=True)}
    shares = view.results.associations
    return _filled(
        "report.html", view, settings=settings, figures=drawn, files=files, associations=shares
    )


def notebook_summary(view: View) -> str:
    """The finding and the main table, as a fragment of a page."""
    return _filled("notebook.html", view)


def _filled(name: str, view: View, **values: Any) -> str:
    shared = {"view": view, "results": view.results, "wording": wording, "headings": HEADINGS}
    return render(Path(__file__).with_name(name), **shared, **LIMITS, **values)


def _breakable(text: object) -> Markup:
    """A lineage may break between its ranks, and no name within a word."""
    return Markup("<wbr>").join(re.split(r"(?<=[|;])(?=\S)", str(text)))
