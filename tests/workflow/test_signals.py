"""A stopped `scca run` leaves no process and no lock."""

import fcntl
import os
import signal
import subprocess
import time
from contextlib import contextmanager, suppress

import psutil
import pytest
from running import SCCA, write_tables

from scca.pipeline.folder import RUN_LOCK
from scca.pipeline.supervision import SHUTDOWN_TIMEOUT_SECONDS

pytestmark = pytest.mark.slow


def wait_until(condition, timeout):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def find_job_process(process):
    with suppress(psutil.NoSuchProcess):
        for child in psutil.Process(process.pid).children(recursive=True):
            if any(argument.endswith(".prepare.py") for argument in child.cmdline()):
                return child
    return None


@contextmanager
def start_run(directory, *command_prefix):
    write_tables(directory)
    with subprocess.Popen(
        [*command_prefix, SCCA, "run", "x.csv", "y.csv", "-o", "out", "--until", "prepare"],
        cwd=directory,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@pytest.mark.parametrize(
    ("send_signal", "stop_signal", "expected_status"),
    [
        (os.kill, signal.SIGTERM, 143),
        (os.killpg, signal.SIGHUP, 129),
        (os.kill, signal.SIGKILL, -9),
    ],
)
def test_run_stops_its_jobs_and_releases_the_lock(
    tmp_path, send_signal, stop_signal, expected_status
):
    with start_run(tmp_path) as process:
        wait_until(lambda: find_job_process(process), timeout=100).suspend()
        descendants = psutil.Process(process.pid).children(recursive=True)
        send_signal(process.pid, stop_signal)
        wait_until(lambda: not any(map(is_running, descendants)), SHUTDOWN_TIMEOUT_SECONDS)
        assert process.wait() == expected_status
        with (tmp_path / "out/artifacts" / RUN_LOCK).open() as lock_file:
            fcntl.flock(lock_file, fcntl.LOCK_EX | fcntl.LOCK_NB)


def test_run_ignores_sighup_under_nohup(tmp_path):
    with start_run(tmp_path, "nohup") as process:
        wait_until(lambda: find_job_process(process), timeout=100)
        os.killpg(process.pid, signal.SIGHUP)
        process.communicate()
    assert process.returncode == 0
