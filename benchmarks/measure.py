"""Timing commands and calls."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import psutil

USERS_ENVIRONMENT = dict(os.environ)
"""As it was before the benchmark held its own process to one thread."""
STEREOLINT = (sys.executable, "-m", "stereolint")


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    parent_mb: float
    worker_mb: float
    """The peak of the largest worker."""


def time_command(*command: Any, repeats: int = 1) -> float:
    """The shortest wall time of a whole command, start-up included."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        _require_success(command, _start(command).wait())
        times.append(time.perf_counter() - began)
    return min(times)


def watch_command(*command: Any) -> Usage:
    """A command's time and its peak resident memory, sampled ten times a second."""
    began, process, peaks, cpu = time.perf_counter(), _start(command), {}, {}
    while process.poll() is None:
        with suppress(psutil.Error):
            for one in (process, *process.children(recursive=True)):
                peaks[one.pid] = max(peaks.get(one.pid, 0), one.memory_info().rss / 1e6)
                cpu[one.pid] = sum(one.cpu_times()[:2])
        time.sleep(0.1)
    _require_success(command, process.returncode)
    seconds = time.perf_counter() - began
    return Usage(seconds, sum(cpu.values()), peaks.pop(process.pid), max(peaks.values(), default=0))


def time_calls(call: Callable[[Any], Any], arguments: Sequence[Any], *, warm: bool = True) -> float:
    """The mean wall time of a call. A first call, to load models and compile, is left out unless `warm` is false."""
    if warm:
        call(arguments[0])
    began = time.perf_counter()
    for argument in arguments:
        call(argument)
    return (time.perf_counter() - began) / len(arguments)


def _start(command: Sequence[Any]) -> psutil.Popen:
    return psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, env=USERS_ENVIRONMENT)


def _require_success(command: Sequence[Any], status: int) -> None:
    if status not in (0, 1):  # an input that is refused would be quick, and would flatter the figure
        sys.exit(f"exit status {status} from: {' '.join(map(str, command))}")
