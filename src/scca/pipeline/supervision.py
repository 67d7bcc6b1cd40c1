"""Run Snakemake in a child process that does not outlive `scca run`.

The child's stdin is a pipe from the parent. It is closed on a stop signal, and by the kernel if the
parent is killed. At its end of file the child stops its jobs and exits, which releases the lock.
"""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress

import psutil

# How long Snakemake may take to cancel its cluster jobs and exit.
SHUTDOWN_TIMEOUT_SECONDS = 10
POLL_INTERVAL_SECONDS = 0.1
_CHILD_CODE = (
    "import scca.pipeline.startup, scca.pipeline.supervision as supervision; "
    "supervision.start_watchdog(); from snakemake.cli import main; main()"
)
# Snakemake runs each local job from a copy of its script in this directory.
_SCRIPT_DIRECTORY = ".snakemake/scripts/"


class StopSignalError(Exception):
    """A signal stopped the run."""

    def __init__(self, signal_number: int) -> None:
        super().__init__(f"{signal.Signals(signal_number).name} stopped the run.")
        self.exit_status = 128 + signal_number


def run_snakemake(arguments: Sequence[str], handle_line: Callable[[str], None]) -> int:
    """Pass each line of Snakemake's output to `handle_line`, and return its exit status.

    After SIGINT, SIGTERM or SIGHUP, wait for Snakemake to exit and raise StopSignalError.
    """
    received_signals = []
    process = subprocess.Popen(
        [sys.executable, "-c", _CHILD_CODE, *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )

    def request_shutdown(signal_number: int, _: object) -> None:
        received_signals.append(signal_number)
        assert process.stdin
        process.stdin.close()

    with ExitStack() as handlers, process:
        for stop_signal in _list_stop_signals():
            previous_handler = signal.signal(stop_signal, request_shutdown)
            handlers.callback(signal.signal, stop_signal, previous_handler)
        for line in process.stdout or []:
            handle_line(line.rstrip())
    if received_signals:
        raise StopSignalError(received_signals[0])
    return process.returncode


def start_watchdog() -> None:
    """In the child process: shut down at the end of file on stdin."""
    if os.name != "posix":
        return
    # A signal to the process group must not end Snakemake before it has cancelled its cluster
    # jobs. Unlike SIG_IGN, a handler is not inherited by the local jobs.
    for stop_signal in _list_stop_signals():
        signal.signal(stop_signal, lambda *_: None)
    # Snakemake cancels its jobs on KeyboardInterrupt. On SIGTERM it waits for them.
    signal.signal(signal.SIGUSR1, signal.default_int_handler)
    threading.Thread(target=_shut_down_at_eof, daemon=True).start()


def _list_stop_signals() -> list[signal.Signals]:
    """List the stop signals that exist on this platform and are not ignored, as under nohup."""
    return [
        member
        for member in signal.Signals
        if member.name in ("SIGINT", "SIGTERM", "SIGHUP")
        and signal.getsignal(member) != signal.SIG_IGN
    ]


def _shut_down_at_eof() -> None:
    os.read(sys.stdin.fileno(), 1)
    # Snakemake's scheduler deadlocks if logging a job's failure raises BrokenPipeError.
    null_descriptor = os.open(os.devnull, os.O_WRONLY)
    for stream in (sys.stdout, sys.stderr):
        os.dup2(null_descriptor, stream.fileno())
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGUSR1)
    deadline = time.monotonic() + SHUTDOWN_TIMEOUT_SECONDS
    while time.monotonic() < deadline:  # A job that was already submitted can still start.
        _kill_local_jobs()
        time.sleep(POLL_INTERVAL_SECONDS)
    os._exit(1)


def _kill_local_jobs() -> None:
    """Kill the jobs among this process's descendants, but no command such as scancel."""
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if any(_SCRIPT_DIRECTORY in argument for argument in child.cmdline()):
                child.kill()
