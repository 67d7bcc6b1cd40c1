from types import SimpleNamespace

import psutil
import pytest

from scca.io.atomic import write_text
from scca.machine import limits
from scca.machine.limits import GIB

V1 = "5:cpu:/other\n4:cpuset,memory:/slurm/job/step\n0::/"


@pytest.fixture(autouse=True)
def large_machine(tmp_path, monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=999 * GIB))
    monkeypatch.setattr(psutil.Process, "memory_info", lambda _: SimpleNamespace(rss=GIB, vms=0))
    monkeypatch.setattr(limits, "CGROUPS", tmp_path)
    monkeypatch.setattr(limits, "OWN_CGROUPS", tmp_path / "own")
    for name in ("MEM_PER_NODE", "MEM_PER_CPU", "CPUS_ON_NODE", "CPUS_PER_TASK"):
        monkeypatch.delenv(f"SLURM_{name}", raising=False)


@pytest.mark.parametrize(
    "files",
    [
        {"memory.max": 4 * GIB},
        {"own": "0::/a/b", "a/b/memory.max": "max", "a/memory.max": 4 * GIB, "memory.max": 9 * GIB},
        {"own": "0::/a", "a/memory.max": 5 * GIB, "a/memory.stat": f"file 9\nanon {2 * GIB}"},
        {"own": V1, "memory/memory.limit_in_bytes": 4 * GIB},
        {
            "own": V1,
            "memory/slurm/job/step/memory.limit_in_bytes": 2**63 - 4096,
            "memory/slurm/job/memory.limit_in_bytes": 4 * GIB,
            "memory/other/memory.limit_in_bytes": GIB,
        },
    ],
)
def test_the_tightest_cgroup_above_the_process_counts(tmp_path, files):
    for name, value in files.items():
        write_text(tmp_path / name, f"{value}\n")
    assert limits.available_memory() == 3 * GIB


@pytest.mark.parametrize(
    "variables",
    [
        {"MEM_PER_NODE": "4096"},
        {"MEM_PER_CPU": "4G"},
        {"MEM_PER_CPU": "1024", "CPUS_ON_NODE": "4", "CPUS_PER_TASK": "2"},
        {"MEM_PER_CPU": "2048", "CPUS_PER_TASK": "2", "MEM_PER_NODE": ""},
    ],
)
def test_slurms_grant_counts(monkeypatch, variables):
    for name, value in variables.items():
        monkeypatch.setenv(f"SLURM_{name}", value)
    assert limits.available_memory() == 3 * GIB
