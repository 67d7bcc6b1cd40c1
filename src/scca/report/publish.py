"""Write all of an analysis's files."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from scca.io.atomic import whole_file, write_text
from scca.io.model_file import write_model
from scca.io.recognition_file import write_prints
from scca.report import formats, tables
from scca.report.page import drawn_figures, page
from scca.report.view import View
from scca.settings.analysis import FitSettings, names_a_file

# What the stages are told beside the settings that a user gives.
DERIVED = ("ordered", "top_rank")


def publish(view: View, settings: Mapping[str, Any], outdir: Path) -> None:
    """Write them into an empty folder, from which the whole set is then moved into place."""
    # Results get passed on, and should not show where their maker keeps files.
    settings = {k: Path(v).name if names_a_file(k) and v else v for k, v in settings.items()}
    settings = {name: value for name, value in settings.items() if name not in DERIVED}
    results, sheets = view.results, tables.tables(view)
    with ThreadPoolExecutor(1) as pool:  # Long tables leave the interpreter free for the figures.
        texts = pool.map(formats.as_tsv, sheets.values())
        drawn = drawn_figures(view)
    for name, text in zip(sheets, texts, strict=True):
        write_text(outdir / f"{name}.tsv", text)
    for name, svg in drawn.items():
        write_text(outdir / "figures" / f"{name}.svg", svg)
    with whole_file(outdir / "results.xlsx") as partial:
        partial.write_bytes(formats.as_workbook(sheets))
    shaping = [*FitSettings.spellings(settings), "outcome_kind", "event", "event_value"]
    fit_settings = {name: value for name, value in settings.items() if name in shaping}
    write_model(outdir / "model.h5", results.model, fit_settings)
    write_prints(outdir / "model.h5", results.model)
    write_text(outdir / "report.html", page(view, settings, drawn))
    write_text(outdir / "summary.json", formats.as_json(tables.summary(results, settings)))
