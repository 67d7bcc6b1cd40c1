"""The sizes that scca accepts, and the memory that they need."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

import psutil

from scca.messages.errors import InputError

MIN_SAMPLES = 9
MAX_SIDE = 2_000_000
MAX_LONG_ROWS = 100_000_000
MAX_CELLS, MAX_SPARSE_CELLS = 4_000_000_000, 40_000_000_000
# The most cells of a table that the shared passes hold in memory, in float32 and twice.
HELD_CELLS = 150_000_000
# A larger table of text is read in float32, which keeps seven digits.
SINGLE_PRECISION_CELLS = 200_000_000
GIB = 2**30
# What a lane takes for each cell: its rows, two float32 copies to screen, and a mask.
LANE_BYTES = 17
CGROUPS, OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
# For cgroup v2 and v1: the controller, the file of the limit, and the count of what is in use.
_CGROUP_VERSIONS = (("", "memory.max", "anon"), ("memory", "memory.limit_in_bytes", "total_rss"))


def reading_memory(cells: int) -> int:
    """Bytes for reading a table of text: its numbers, and masks of them."""
    return cells * (7 if cells > SINGLE_PRECISION_CELLS else 12)


def working_memory(cells: int, lane_bytes: int = LANE_BYTES, lanes: int = 1) -> int:
    """Bytes beside the data, for some lanes. With `lane_bytes` 0 they share their passes."""
    if lane_bytes:
        return lanes * lane_bytes * cells
    return min(12 * cells, 16 * HELD_CELLS) + lanes * min(LANE_BYTES * cells, GIB // 2)


def available_memory() -> int:
    """Bytes that this process can still take, under the machine's, the job's and its own limits."""
    process = psutil.Process()
    used = process.memory_info()
    room = [psutil.virtual_memory().available]
    if hasattr(psutil, "RLIMIT_AS") and (cap := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        room.append(cap - used.vms)
    room += [limit - max(taken, used.rss) for limit, taken in _cgroup_limits()]
    if granted := _slurm_memory():
        room.append(granted - used.rss)
    return max(min(room), 0)


def usable_cores() -> int:
    """The cores that this process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _cgroup_limits() -> Iterator[tuple[int, int]]:
    """The limit of this process's cgroup and of each above it, with what its members hold."""
    lines = re.findall(r"^\d+:([^:]*):/(.*)$", _system_text(OWN_CGROUPS), re.M)
    own = {name: Path(path) for names, path in lines for name in names.split(",")}
    for controller, limit_file, counter in _CGROUP_VERSIONS:
        path = own.get(controller, Path())
        for group in (CGROUPS / controller / part for part in (path, *path.parents)):
            if (limit := _system_text(group / limit_file).strip()).isdecimal():
                # Cached files are given back on demand, so they do not count.
                taken = re.search(rf"^{counter} (\d+)", _system_text(group / "memory.stat"), re.M)
                yield int(limit), int(taken[1]) if taken else 0


def _system_text(path: Path) -> str:
    try:
        return path.read_text(errors="replace")
    except OSError:
        return ""


def _slurm_memory() -> int:
    """Bytes that Slurm gave this job on this node; 0 if it set no limit."""
    cpus = _slurm_number("CPUS_ON_NODE") or _slurm_number("CPUS_PER_TASK") or 1
    return 2**20 * (_slurm_number("MEM_PER_NODE") or cpus * _slurm_number("MEM_PER_CPU"))


def _slurm_number(name: str) -> int:
    """A count, or megabytes, which some sites write with a unit."""
    found = re.fullmatch(r"(\d+)([MGT]?)B?", os.environ.get(f"SLURM_{name}", "").strip().upper())
    return int(found[1]) * 1024 ** "MGT".index(found[2] or "M") if found else 0


def require_memory(needed: float, task: str, cure: str = "") -> None:
    """Refuse a task that cannot fit. The default cure suits a need that follows the features."""
    if needed > (room := available_memory()):
        share = min(100 * room / needed, 99)
        cure = cure or f"Use more memory, or under {share:.2g}% of the features."
        raise InputError(
            f"{task} needs about {needed / GIB:.1f} GiB of memory, "
            f"and {room / GIB:.1f} GiB is free. {cure}"
        )


def require_shape(name: str, rows: int, columns: int, is_sparse: bool = False) -> None:
    """Refuse a table past the limits on size."""
    most = MAX_SPARSE_CELLS if is_sparse else MAX_CELLS
    if max(rows, columns) > MAX_SIDE or rows * columns > most:
        raise InputError(
            f"{name}: about {rows:,} × {columns:,} is past the limit of {MAX_SIDE:,} samples or "
            f"features and {most:,} cells. Keep the most variable features."
        )


def require_room(name: str, rows: int, columns: int) -> None:
    """Refuse a table past the limits on size, or too large to read into the free memory."""
    require_shape(name, rows, columns)
    require_memory(reading_memory(rows * columns), f"Reading {name}")
