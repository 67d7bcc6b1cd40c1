"""What a job asks a cluster for. It follows the size of the data, and doubles on retry."""

from dataclasses import dataclass, field
from typing import Any

from scca.machine.limits import LANE_BYTES, reading_memory, working_memory

# The most threads that a job can use: one for each lane of five folds.
LANES = 16
BASE_MB = 800
MB = 2**20


@dataclass(frozen=True)
class Inputs:
    """The user's files.

    Attributes:
        cells: about how many the tables have.
        lane_bytes: what a lane takes for each; 0 if the lanes share their passes.
        reading: the bytes that reading them takes, if that was worked out.
        digests: each file's hash, by its path.
    """

    cells: int
    lane_bytes: int = LANE_BYTES
    reading: int | None = None
    digests: dict[str, str] = field(default_factory=dict)

    def memory_for_reading(self, attempt: int) -> int:
        """Megabytes for reading the files."""
        return _megabytes(
            2 * reading_memory(self.cells) if self.reading is None else self.reading, attempt
        )

    def memory_for_lanes(self, artifacts_mb: float, threads: int, attempt: int) -> int:
        """Megabytes for the job's artifacts, and a lane in each thread."""
        needed = int(artifacts_mb * MB) + working_memory(self.cells, self.lane_bytes, threads)
        return _megabytes(needed, attempt)

    def minutes(self, attempt: int) -> int:
        """A time limit several times what two slow cores take."""
        return _doubled(20 + self.cells // (1_000_000 if self.lane_bytes else 10_000_000), attempt)


def trial_memory(wildcards: Any, attempt: int) -> int:
    """Megabytes for a job of the simulation studies."""
    return _doubled(2 * BASE_MB, attempt)


def trial_minutes(wildcards: Any, attempt: int) -> int:
    """A time limit for a job of the simulation studies."""
    return _doubled(60, attempt)


def _megabytes(needed: int, attempt: int) -> int:
    # The extra tenth covers names, recipes and a rough count of cells.
    return _doubled(BASE_MB + int(1.1 * needed / MB), attempt)


def _doubled(first: int, attempt: int) -> int:
    return first * 2 ** (attempt - 1)
