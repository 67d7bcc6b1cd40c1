"""Locks that end with their process, so that a killed run leaves nothing to unlock."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from scca.messages.errors import SAYS

_held = ExitStack()


@contextmanager
def locked(path: Path) -> Iterator[bool]:
    """Wait for the lock, and say whether it is held: some NFS and Lustre mounts have no locks."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        try:
            _lock(file.fileno())
            held = True
        except (OSError, ImportError):
            # A marker file in the lock's place would outlive a killed run, and hang the next.
            held = False
        yield held


def hold(path: Path) -> bool:
    """Keep the lock until this process ends."""
    return _held.enter_context(locked(path))


def _lock(descriptor: int) -> None:
    import fcntl  # Windows has none.

    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        print(f"{SAYS}Waiting for another run in this folder to end.", file=sys.stderr, flush=True)
        fcntl.flock(descriptor, fcntl.LOCK_EX)
