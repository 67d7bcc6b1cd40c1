"""The pages of the site that are made from other files: the settings, README and changelog."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from mkdocs.structure.files import File
from pydantic import BaseModel

from scca.pipeline.plan import STAGES
from scca.settings.analysis import Settings
from scca.settings.design import SeededDesign
from scca.settings.reading import ApplySettings
from scca.settings.tables import TableSettings

ROOT = Path(__file__).parents[1]


def on_files(files: Any, config: Any) -> Any:
    """Add the pages that stand at the root of the repository."""
    for name, source in (("index.md", "README.md"), ("changelog.md", "CHANGELOG.md")):
        text = (ROOT / source).read_text().replace("](docs/", "](")
        files.append(File.generated(config, name, content=text))
    return files


def on_page_markdown(markdown: str, **_: Any) -> str:
    """Fill in the tables of settings. Links to the repository's other files become plain text."""
    groups = {
        "analysis": _rows(Settings, skip=["tables"]),
        "table": _rows(TableSettings, skip=["name"]),
        "apply": _rows(ApplySettings, skip=Settings.model_fields),
        "simulate": _rows(SeededDesign, skip=[]),
    }
    for name, rows in groups.items():
        header = "| setting | default | meaning | first stage to rerun |\n|---|---|---|---|\n"
        markdown = markdown.replace(f"<!-- settings: {name} -->", header + "\n".join(rows))
    return re.sub(r"\[([^]]+)\]\((?:\.\./|config/|example/|LICENSE)[^)]*\)", r"\1", markdown)


def _rows(model: type[BaseModel], skip: Any) -> Iterator[str]:
    model.model_rebuild()
    stages = {name.removeprefix("{}_"): stage for stage, own in STAGES.items() for name in own}
    for name, field in model.model_fields.items():
        if name not in skip:
            choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
            among = f" One of {', '.join(f'`{choice}`' for choice in choices)}." * bool(choices)
            default = (
                "" if field.is_required() or field.default in (None, ()) else f"`{field.default}`"
            )
            stage = stages.get(name, "") if model in (Settings, TableSettings) else ""
            yield f"| `{name}` | {default} | {field.description}{among} | {stage} |"
