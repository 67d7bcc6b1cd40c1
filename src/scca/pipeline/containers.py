"""A single file that holds several tables, or the sample sheet too."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any


def holds_tables(path: object) -> bool:
    """Whether a file is of a kind that can hold several."""
    path = Path(str(path)).expanduser()
    return path.suffix.lower() in (".h5mu", ".h5") or path.is_dir()


def unpacked(values: Mapping[str, Any]) -> dict[str, Any]:
    """Settings in which a lone MuData or Cell Ranger file stands for its tables.

    The `obs` of a first table that has one is the sample sheet, unless another is given.
    """
    values, first = dict(values), values.get("x")
    if not isinstance(first, str | Path) or values.get("tables"):
        return values
    path = Path(first).expanduser()
    if path.suffix.lower() in (".h5ad", ".h5mu") and not values.get("samples"):
        values["samples"] = first
    is_alone = not any(values.get(name) for name in ("y", "more", "x_modality", "names"))
    if is_alone and holds_tables(path):
        from scca.io.reader.matrices import modalities

        if len(names := modalities(path)) > 1:
            values |= {"y": first, "more": [first] * (len(names) - 2), "names": names}
            values |= {f"{name}_modality": name for name in names}
    return values
