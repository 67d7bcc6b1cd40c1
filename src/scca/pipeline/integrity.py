"""Have Snakemake rebuild the artifacts that are corrupt."""

import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from scca.io.checksum import has_valid_checksum
from scca.messages.errors import SAYS


def force_corrupt_artifacts(workflow: Any, *patterns: str) -> Callable[[Any], list[str]]:
    """Return an input function that verifies artifacts while Snakemake builds the DAG.

    `patterns` are the artifacts' paths, with the wildcards of the rule that takes the function.
    The function adds no input. It forces the job of each corrupt artifact, as `--forcerun` does,
    so nothing is deleted in a dry run or without the lock.
    """

    @cache
    def verify_artifact(path: str) -> None:
        if Path(path).is_file() and not has_valid_checksum(Path(path)):
            print(f"{SAYS}{path} is corrupt, and will be rebuilt.", file=sys.stderr, flush=True)
            workflow.dag.forcefiles.add(path)

    def verify_artifacts(wildcards: Any) -> list[str]:
        if workflow.is_main_process:
            for pattern in patterns:
                verify_artifact(pattern.format_map(dict(wildcards.items())))
        return []

    return verify_artifacts
