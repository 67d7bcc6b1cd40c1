"""Read tables from files, as the workflow does."""

import warnings
from pathlib import Path
from typing import Any

import pandas as pd

from scca.io.reader.files import read_dataset
from scca.settings.reading import Reading


def read_tables(
    x: str | Path, y: str | Path, *more: str | Path, **settings: Any
) -> tuple[pd.DataFrame, ...]:
    """DataFrames with the same samples in their rows. What is left out comes as a warning.

    Args:
        x: The first table's file.
        y: The second's.
        *more: Further ones. A sample's row is then empty in a table that lacks it.
        **settings: Those for reading, such as `exclude` or `id_pattern`.
    """
    data = read_dataset(Reading.parse({"x": x, "y": y, "more": more, **settings}), ordered=True)
    for note in data.notes:
        warnings.warn(str(note), stacklevel=2)
    return tuple(
        pd.DataFrame(table.values[:, :], data.samples, table.features) for table in data.tables
    )
