"""Recognise scca's files where there is no record of them: logs, and the folders of 0.1.0."""

import json
import re
from pathlib import Path
from typing import Any

# What 0.1.0 published. These lists do not follow what is published now.
_TABLES = "weights_x weights_y scores features_x features_y pairs heldout_scores associations"
_FIGURES = "correlations scores weights heat_map sparsity"
_STUDIES = "capit_vs_pmd capit_rate minimax_rate colar_rate barrier"
ANALYSIS = (
    *(f"{name}.tsv" for name in _TABLES.split()),
    *(f"figures/{name}.svg" for name in _FIGURES.split()),
    *("results.xlsx", "model.h5", "report.html", "summary.json"),
)
APPLICATION = ("scores.tsv", "summary.json")
STUDIES = (
    *(f"{name}.{suffix}" for name in _STUDIES.split() for suffix in ("tsv", "svg")),
    *("slopes.tsv", "index.html"),
)
_MARKER = "[0-9a-f]" * 16 + ".published"
_LAST_LOG_LINE = re.compile(rb"scca: .*|\w+ took \d+\.\d s\.")


def unrecorded_names(folder: Path) -> tuple[str, ...]:
    """The names that scca published under, if the folder shows that it did."""
    summary = _json_object(folder / "summary.json")
    versions = summary.get("versions")
    if isinstance(versions, dict) and "scca" in versions and "n_components" in summary:
        return ANALYSIS
    if any(folder.glob(f"artifacts/report-{_MARKER}")):
        return ANALYSIS
    if folder.name == "studies" and any(folder.parent.glob(f"artifacts/studies/{_MARKER}")):
        return STUDIES
    return APPLICATION if _is_application(summary, folder / "scores.tsv") else ()


def is_log(path: Path) -> bool:
    """Whether a file is empty, or ends as every job's log does."""
    if not path.is_file():
        return False
    lines = path.read_bytes().splitlines()
    return not lines or bool(_LAST_LOG_LINE.fullmatch(lines[-1]))


def _is_application(summary: dict[str, Any], scores: Path) -> bool:
    keys = list(summary)
    if keys[:1] + keys[-1:] != ["n_samples", "notes"] or not isinstance(summary["notes"], list):
        return False
    if not scores.is_file():
        return "p_value" in summary
    with scores.open("rb") as file:
        return file.readline().startswith(b"sample\tx_1")


def _json_object(path: Path) -> dict[str, Any]:
    try:
        value = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return value if isinstance(value, dict) else {}
