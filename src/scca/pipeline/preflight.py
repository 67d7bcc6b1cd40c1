"""Refusals that should not wait for large files to be hashed and read, or for a whole analysis."""

from collections.abc import Callable
from contextlib import suppress

from scca.arrays.stored import LARGE_CELLS
from scca.io.reader.grid import Grid
from scca.io.reader.matching import match_tables, readings
from scca.io.reader.matrices import is_matrix
from scca.io.reader.preview import preview
from scca.machine.limits import reading_memory, require_memory, working_memory
from scca.messages.errors import InputError
from scca.pipeline.matrix_memory import estimate_matrix_bytes
from scca.pipeline.resources import Inputs
from scca.settings.analysis import Settings
from scca.settings.tables import Source

# An estimate of a file's rows is right to well within this factor.
MARGIN = 2


def check_tables(settings: Settings, in_this_memory: bool) -> Inputs:
    """Refuse what the limits, the method or the memory rule out."""
    previews = [preview(source) for source in settings.sources]
    cells = sum(rows * columns for _, (rows, columns) in previews)
    lane_bytes = 0
    if cells < LARGE_CELLS or not settings.nominates:
        from scca.methods.registry import METHODS  # The default takes any size, and need not wait.

        lane_bytes = METHODS[settings.method].lane_bytes
        if sizes := _sizes(previews, settings):
            _require_suitable(METHODS[settings.method].check, sizes, settings)
    stored = sum(map(_stored_bytes, settings.sources, (shape for _, shape in previews)))
    inputs = Inputs(cells, lane_bytes, stored)
    if in_this_memory:
        needed = max(stored, working_memory(inputs.cells, inputs.lane_bytes))
        names = " and ".join(source.file.name for source in settings.sources)
        require_memory(needed, f"Analysing {names}")
    return inputs


def _stored_bytes(source: Source, shape: tuple[int, int]) -> int:
    """What reading a table takes."""
    if is_matrix(source.file):
        return estimate_matrix_bytes(source)
    return reading_memory(shape[0] * shape[1])


def _sizes(
    previews: list[tuple[Grid | None, tuple[int, int]]], settings: Settings
) -> tuple[int, ...] | None:
    """Samples, and features of each table; None if the ids seen do not show the orientation."""
    options = [
        readings(source, grid, settings.id_pattern)
        for source, (grid, _) in zip(settings.sources, previews, strict=True)
        if grid
    ]
    if len(options) == len(previews):
        with suppress(InputError):
            shapes = [
                shape[::-1] if ids.column is None else shape
                for (_, shape), ids in zip(previews, match_tables(options), strict=True)
            ]
            return min(samples for samples, _ in shapes), *(features for _, features in shapes)
    return None


def _require_suitable(
    check: Callable[..., object], sizes: tuple[int, ...], settings: Settings
) -> None:
    """Leave near cases to the jobs, which know the exact sizes."""
    n, *widths = sizes
    excluded = len(settings.exclude)
    try:
        check(n * MARGIN, [max(p // MARGIN - excluded, 1) for p in widths], settings)
    except InputError:
        check(n, widths, settings)
