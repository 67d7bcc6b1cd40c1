"""What a block of replicates leaves behind."""

from dataclasses import dataclass

from scca.arrays import Matrix, Vector


@dataclass(frozen=True)
class Trials:
    """A table with one row for each design and replicate.

    `example` has the true and the estimated first weights of X, as columns, in its first row.
    """

    method: str
    labels: dict[str, list[str]]
    numbers: dict[str, Vector]
    example: Matrix
