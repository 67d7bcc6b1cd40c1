"""Say how far a long loop has come, on the logger "scca" at the level INFO."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")
LOGGER = logging.getLogger("scca")
SECONDS_BETWEEN = 10.0


def progress(items: Iterable[Item], total: int, what: str) -> Iterator[Item]:
    """The items. A loop that ends within `SECONDS_BETWEEN` says nothing."""
    start = said = time.monotonic()
    for done, item in enumerate(items, start=1):
        if done < total and (now := time.monotonic()) - said >= SECONDS_BETWEEN:
            said, left = now, (now - start) * (total - done) / done
            LOGGER.info("%s: %d%% done, about %d s to go.", what, 100 * done // total, left)
        yield item


def report_progress(say: Callable[[str], None]) -> None:
    """Have every line of progress said."""
    handler = logging.Handler()
    handler.emit = lambda record: say(record.getMessage())  # type: ignore[method-assign]
    LOGGER.handlers, LOGGER.propagate = [handler], False
    LOGGER.setLevel(logging.INFO)
