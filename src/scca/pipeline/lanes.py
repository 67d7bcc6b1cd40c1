"""Load a job's analysis from artifacts."""

from typing import TypeVar

from scca.pipeline.job import Job
from scca.analysis import Analysis, Steering, require_feasible
from scca.arrays.prepared import EVERY
from scca.data.dataset import Dataset
from scca.io import artifacts
from scca.lanes.split import Split
from scca.methods.base import Candidate, Precisions
from scca.pipeline.plan import analysis_settings

LaneStarts = dict[str, list[Candidate]]
T = TypeVar("T")


def read_data(job: Job) -> Dataset:
    """The dataset, once it is clear that the whole analysis can be done on it."""
    data = artifacts.read(job.input.data, "prepare", Dataset)
    require_feasible(data, analysis_settings(job.config))
    return data


def read_analysis(job: Job) -> Analysis:
    """The analysis of all lanes, or of this job's share of them."""
    share = slice(int(job.wildcards.get("share", 1)) - 1, None, int(job.wildcards.get("shares", 1)))
    split = artifacts.read(job.input.split, "split", Split)
    return Analysis(
        read_data(job), split, job.settings, share=share if job.wildcards.get("share") else EVERY
    )


def read_steered(job: Job) -> tuple[Analysis, dict[str, Precisions]]:
    """The analysis once `precision` has been done, and each lane's estimates."""
    steering = artifacts.read(job.input.precisions, "precision", Steering)
    return read_analysis(job).with_lanes(steering.shared), steering.precisions


def read_shares(job: Job, annotation: type[T]) -> list[T]:
    """What other jobs did for this one."""
    return [artifacts.read(path, job.stage, annotation) for path in job.input.get("shares", [])]


def gathered(job: Job, annotation: type[dict[str, T]]) -> dict[str, T]:
    """The lanes that other jobs fitted for this one; empty if there were none."""
    return {name: lane for share in read_shares(job, annotation) for name, lane in share.items()}
