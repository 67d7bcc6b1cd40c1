"""Tell which of a model's tables each new file holds."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from scca.data.names import key, positions
from scca.io.reader.grid import read_grid
from scca.io.reader.preview import preview
from scca.messages.errors import InputError, quoted
from scca.model.model import Model
from scca.settings.base import split_commas
from scca.settings.tables import Source, file_stem


def table_names(model: Model, files: Sequence[str | Path], given: Any) -> list[str]:
    """The names that were `given`; for two tables, their order; and else what the features say.

    Where tables have the same features, a file's name tells them apart.
    """
    names = list(split_commas(given) if isinstance(given, str) else given or ())
    if (
        len(files) > len(model.tables)
        or (names and len(names) != len(files))
        or set(names) - set(model.tables)
    ):
        raise InputError(f'"names" must name one of {quoted(model.tables)} for each file.')
    if names or model.is_pair or len(model.tables) == 1:
        return names or list(model.tables)[: len(files)]
    for path in map(Path, files):
        fitting = _fitting(model, path.expanduser())
        named = [name for name in fitting if key(name) in key(file_stem(path))]
        if len(found := fitting if len(fitting) == 1 else named) != 1 or found[0] in names:
            raise InputError(
                f"{path.name}: it is not clear which of the model's tables this is. Set "
                f'"names" to one of {quoted(model.tables)} for each file.'
            )
        names += found
    return names


def _fitting(model: Model, path: Path) -> list[str]:
    """The tables that have at least half as many of the file's names as the best has."""
    source = Source(path=path)
    grid = preview(source)[0] or read_grid(source)
    seen = {key(name) for axis in (grid.columns, *map(grid.names_in, grid.labels)) for name in axis}
    counts = {
        name: len(seen & positions(own.features).keys()) for name, own in model.tables.items()
    }
    return [name for name, count in counts.items() if count and 2 * count >= max(counts.values())]
