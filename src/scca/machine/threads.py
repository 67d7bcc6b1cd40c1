"""Run lanes, or tiles, side by side, with results that do not depend on the number of cores."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import numpy as np
import scipy.linalg  # noqa: F401  (its BLAS must be loaded before it can be limited)
from threadpoolctl import ThreadpoolController

from scca.arrays import Matrix, column_blocks
from scca.arrays.prepared import Prepared
from scca.machine.limits import LANE_BYTES, available_memory, usable_cores
from scca.messages.progress import progress

Item = TypeVar("Item")
Result = TypeVar("Result")
# Below this many cells the work is mostly Python, and threads only contend for the interpreter.
THREADED_CELLS = 100_000
# A tile of fewer features spends its products on reading their other factor.
PRODUCT_WIDTH = 32


_BLAS = ThreadpoolController().select(user_api="blas")


def allowed_threads() -> int:
    """As many as BLAS may use. Apple's cannot be asked, so there the environment says."""
    if libraries := _BLAS.info():
        return min(library["num_threads"] for library in libraries)
    # Snakemake sets this to the job's share of --cores.
    asked = os.environ.get("OMP_NUM_THREADS", "").split(",")[0]
    return (int(asked) if asked.isdecimal() else 0) or usable_cores()


def in_threads(
    work: Callable[[Item], Result], items: Iterable[Item], cells: int, most: int | None = None
) -> Iterator[Result]:
    """As `map`, with BLAS's threads spent on items instead of inside BLAS.

    Only a few results wait at a time. `cells` says how large the whole task is.
    """
    if cells < THREADED_CELLS and most is None:
        yield from map(work, items)
        return
    threads = min(allowed_threads(), most or usable_cores()) if cells >= THREADED_CELLS else 1
    with _BLAS.limit(limits=1):
        if threads <= 1:
            yield from map(work, items)
            return
        pending: deque[Future[Result]] = deque()
        with ThreadPoolExecutor(threads) as pool:
            for item in items:
                pending.append(pool.submit(work, item))
                if len(pending) > 2 * threads:
                    yield pending.popleft().result()
            yield from (future.result() for future in pending)


def map_lanes(
    work: Callable[[Item], Result], items: Sequence[Item], cells: int, lane_bytes: int = LANE_BYTES
) -> list[Result]:
    """Apply `work` to each item, on as many threads as lanes of so many `cells` fit in memory."""
    fitting = (
        available_memory() // (lane_bytes * cells)
        if cells >= THREADED_CELLS and lane_bytes
        else len(items)
    )
    results = in_threads(work, items, cells, max(1, min(fitting, len(items))))
    return list(progress(results, len(items), "Training sets"))


def map_tiles(
    table: Prepared, work: Callable[[slice, Matrix], Result], least: int = 1
) -> Iterator[Result]:
    """Apply `work` to consecutive ranges of at `least` so many features, and their values."""
    blocks = list(column_blocks(table.shape, least=least))
    cells = len(table) * table.shape[1] * (len(blocks) > 1)
    results = in_threads(lambda block: work(block, table.columns(block)), blocks, cells)
    return progress(results, len(blocks), "A pass over a table")


def held(table: Prepared) -> Prepared:
    """`Prepared.held`, on all threads."""
    values = np.empty(table.shape, table.dtype, order="F")

    def store(block: slice, tile: Matrix) -> None:
        values[:, block] = tile

    deque(map_tiles(table, store), maxlen=0)
    return Prepared.of(values, table.out_of)
