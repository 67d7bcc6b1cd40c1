"""The one error that is the user's to mend, and the wording that its messages share."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

# How scca's own lines start, which tells them from Snakemake's.
SAYS, ERROR = "scca: ", "scca: error: "


class InputError(ValueError):
    """Bad input or settings. The message is one line that names the place and the cure."""


def explain(error: Exception) -> str | None:
    """One line for a failure that is no fault of scca's, and None for any other."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, MemoryError):
        return "Out of memory. Use more memory, fewer cores or fewer features."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}{f': {error.filename}' if error.filename else ''}."
    return None


@contextmanager
def one_line_exit() -> Iterator[None]:
    """End the process with one line if what fails inside is no fault of scca's."""
    try:
        yield
    except Exception as error:
        if (cause := explain(error)) is None:
            raise
        sys.exit(ERROR + cause)


def printable(name: str) -> str:
    """A name on one line, without the control codes that a terminal would act on."""
    return name if name.isprintable() else "".join(c if c.isprintable() else " " for c in name)


def quoted(names: Iterable[object], most: int = 5) -> str:
    """List names for a message: `"a", "b" and 3 more`."""
    items = [f'"{printable(str(name))}"' for name in names]
    if len(items) > most:
        items[most:] = [f"{len(items) - most:,} more"]
    return listed(items)


def listed(items: Iterable[object]) -> str:
    """`a, b and c`."""
    words = list(map(str, items))
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(count: int, noun: str) -> str:
    """`1 sample`, `1,200 samples`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
