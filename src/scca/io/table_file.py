"""A table of samples by features, as CSV."""

from collections.abc import Sequence
from pathlib import Path

from scca.arrays import Matrix
from scca.io.atomic import whole_file


def write_table(path: Path, table: Matrix, features: Sequence[str], form: str = "%.7g") -> None:
    """Write samples s1, s2, … in rows, each through one format, as pandas is slow on wide ones.

    A sample that lacks the table has no row.
    """
    row_format = ",".join(["s%d", *[form] * len(features)]) + "\n"
    with whole_file(path) as partial, partial.open("w") as file:
        file.write(",".join(["sample", *features]) + "\n")
        rows = ((i, *row.tolist()) for i, row in enumerate(table, start=1))
        file.writelines(row_format % row for row in rows if not all(v != v for v in row[1:]))
