"""Spreading inputs over workers, and putting their results back in order."""

import math
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from stereolint.batch.worker import Assignment, OnFrames, Worker
from stereolint.result import Result

if TYPE_CHECKING:
    from stereolint.batch.journal import Journal
    from stereolint.media import Source

BACKLOG = 2000
"""How many finished results may wait behind one slow input, such as a video."""


class Pool(NamedTuple):
    """Somewhere to send inputs."""

    submit: Callable[["Source"], Future[Result]]
    capacity: Callable[[], int]
    """How many inputs it should hold at once to stay busy."""


class Crew:
    """A worker for each thread that calls `run`, started when first needed and again after it dies."""

    def __init__(self, assignment: Assignment, on_frames: OnFrames | None = None) -> None:
        self._assignment, self._on_frames = assignment, on_frames
        self._workers: dict[int, Worker] = {}
        self._lock = threading.Lock()
        self._stopped = False

    def run(self, source: "Source") -> Result:
        with self._lock:
            if self._stopped:
                return Result(source.name, "error", error="the run was stopped")
            worker = self._workers.get(threading.get_ident())
            if worker is None or not worker.alive:
                worker = self._workers[threading.get_ident()] = Worker(self._assignment)
        return worker.run(source, self._on_frames)

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
        for worker in self._workers.values():
            worker.stop()


@contextmanager
def local_pool(assignment: Assignment, workers: int, on_frames: OnFrames | None = None) -> Iterator[Pool]:
    """Up to `workers` processes on this machine."""
    crew = Crew(assignment, on_frames)
    with ThreadPoolExecutor(workers) as threads:
        try:
            yield Pool(lambda source: threads.submit(crew.run, source), lambda: 2 * workers)
        finally:
            crew.stop()


def map_in_order(pool: Pool, sources: Iterable["Source"], journal: "Journal | None" = None) -> Iterator[Result]:
    """A result for each source, in order and in bounded memory. The journal gets each as soon as it is finished."""
    queue: deque[Future[Result]] = deque()
    running: dict[Future[Result], str] = {}

    def drain(most_running: int) -> Iterator[Result]:
        while True:
            while queue and queue[0] not in running:
                yield queue.popleft().result()
            if len(running) <= most_running and len(queue) <= most_running + BACKLOG:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                stamp = running.pop(future)
                if journal:
                    journal.record(stamp, future.result())

    for source in sources:
        stamp = journal.stamp(source) if journal else ""
        if journal and (known := journal.recall(source.name, stamp)):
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
