import threading

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from scca.machine import threads as parallel
from scca.machine.limits import LANE_BYTES

CELLS = 10**6


@pytest.mark.parametrize(("allowed", "room", "threads"), [(1, 9, 1), (2, 9, 2), (2, 1, 1)])
def test_lanes_stay_within_the_threads_and_the_memory(monkeypatch, allowed, room, threads):
    monkeypatch.setattr(parallel, "available_memory", lambda: room * LANE_BYTES * CELLS)
    together = threading.Barrier(threads, timeout=30)

    def work(_):
        together.wait()
        blas = [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]
        return threading.get_ident(), max(blas)

    with threadpool_limits(allowed):
        workers, blas_threads = zip(*parallel.map_lanes(work, range(6), CELLS), strict=True)
    assert (len(set(workers)), max(blas_threads)) == (threads, 1)


@pytest.mark.parametrize(("asked", "threads"), [("3", 3), ("", 4)])
def test_lanes_use_the_cores_where_no_blas_is_seen(monkeypatch, asked, threads):
    monkeypatch.setattr(parallel, "_BLAS", parallel._BLAS.select(user_api="none"))
    monkeypatch.setattr(parallel, "usable_cores", lambda: 4)
    monkeypatch.setenv("OMP_NUM_THREADS", asked)
    together = threading.Barrier(threads, timeout=30)

    def work(_):
        together.wait()
        return threading.get_ident()

    assert len(set(parallel.map_lanes(work, range(12), CELLS))) == threads
