"""Spreading inputs over workers, and putting their results back in order."""

import math
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from stereolint.batch.journal import Journal
from stereolint.batch.worker import Assignment, OnFrames, Worker
from stereolint.core.result import Result
from stereolint.media.sources import Source

BACKLOG = 2000
"""How many finished results may wait behind one slow input, such as a video."""
INPUTS_A_WORKER = 2
"""One to work on and one in waiting, so that a worker never waits for the parent."""
POLL_S = 0.25
"""The longest single wait, since on Windows Ctrl-C does not break one."""


class Pool(NamedTuple):
    """Somewhere to send inputs."""

    submit: Callable[[Source], Future[Result]]
    capacity: Callable[[], int]
    """How many inputs it should hold at once to stay busy. Raises if it can no longer work."""


class Crew:
    """A worker for each call of `run` that is under way, started when first needed and again after it dies."""

    def __init__(self, assignment: Assignment, on_frames: OnFrames | None = None, cores: int = 1) -> None:
        self._assignment, self._on_frames, self._cores = assignment, on_frames, cores
        self._idle: list[Worker] = []
        self._busy: set[Worker] = set()
        self._lock = threading.Lock()
        self._stopped = False

    def run(self, source: Source) -> Result:
        with self._lock:
            if self._stopped:
                return Result(source.name, "error", error="the run was stopped")
            self._idle = [worker for worker in self._idle if worker.alive]
            worker = self._idle.pop() if self._idle else Worker(self._assignment)
            self._busy.add(worker)
        result = worker.run(source, self._on_frames, self._core_share)
        with self._lock:
            self._busy.remove(worker)
            self._idle.append(worker)
        return result

    def _core_share(self) -> int:
        return math.ceil(self._cores / len(self._busy))

    def rest(self) -> None:
        """Give back the workers' memory, if none is busy."""
        with self._lock:
            while self._idle and not self._busy:
                self._idle.pop().stop()

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            for worker in (*self._idle, *self._busy):
                worker.stop()


@contextmanager
def local_pool(
    assignment: Assignment, workers: int, on_frames: OnFrames | None = None, cores: int = 1
) -> Iterator[Pool]:
    """Up to `workers` processes on this machine. Videos share out whichever of the `cores` are idle."""
    crew = Crew(assignment, on_frames, cores)
    with ThreadPoolExecutor(workers) as threads:
        try:
            yield Pool(lambda source: threads.submit(crew.run, source), lambda: INPUTS_A_WORKER * workers)
        finally:
            crew.stop()


def map_in_order(pool: Pool, sources: Iterable[Source], journal: Journal | None = None) -> Iterator[Result]:
    """A result for each source, in order and in bounded memory. The journal gets each as soon as it is finished."""
    queue: deque[Future[Result]] = deque()
    running: dict[Future[Result], str] = {}  # with the stamp of each

    def drain(most_running: int) -> Iterator[Result]:
        """Yield the results whose turn has come, and wait for more until there is room for another input."""
        while True:
            while queue and queue[0] not in running:
                yield queue.popleft().result()
            if len(running) <= most_running and len(queue) <= most_running + BACKLOG:
                return
            pool.capacity()  # raises if no result can come any more
            for future in wait(running, POLL_S, FIRST_COMPLETED).done:
                stamp = running.pop(future)
                if journal:
                    journal.record(stamp, future.result())

    for source in sources:
        stamp = journal.stamp(source) if journal else ""
        if journal and (known := journal.recall(source.name, stamp)):
            if not queue:
                yield known
                continue
            queue.append(Future())
            queue[-1].set_result(known)
        else:
            queue.append(pool.submit(source))
            running[queue[-1]] = stamp
        yield from drain(pool.capacity() - 1)
    yield from drain(0)


def available_cores() -> int:
    """The cores that this process may use, which in a CI container are far fewer than the host has."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        return min(cores, math.ceil(quota / period))
    return cores
