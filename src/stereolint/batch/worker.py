"""A process that runs a job for its parent, which can outlive its crash and end its hang.

This is a plain subprocess because `multiprocessing` would import the caller's main module in every worker, and
cannot start one inside a Dask worker at all. Pickles pass only over the two private pipes.
"""

import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO, Any, NamedTuple

from stereolint.batch.jobs import Job, attempt
from stereolint.batch.memory import collect_seldom
from stereolint.core import files, progress
from stereolint.core.result import Result
from stereolint.media.sources import Source

OnFrames = Callable[[str, int, int | None], None]
"""Takes a video's name, the frames done and the frames in all."""

THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")
BEAT_S = 0.2
"""A worker reports a video's progress no more often than this."""
GRACE_S = 2.0
"""How long to wait for a process that is ending."""
COMPILE_TIMEOUT_S = 600
"""While a worker compiles, this stands in for a shorter time limit."""
KILLED_STATUS = -9
# Ctrl-C reaches the whole process group, and is the parent's to handle.
BOOT = "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN); from stereolint.batch.worker import serve; serve()"


@dataclass(frozen=True)
class Assignment:
    """All that a worker needs to know."""

    job: Job
    timeout_s: float
    """How long an input may go without a result or a new video frame."""
    threads: int = 1
    folder: str | None = None
    """The working directory, against which relative paths are read."""


class _Frames(NamedTuple):
    done: int
    total: int | None


class _Compiling(NamedTuple):
    begins: bool


class Worker:
    """The parent's handle on one process.

    The process sends any number of `_Frames`, `_Compiling` and the `Path` of each scratch file, and then a `Result`.
    """

    def __init__(self, assignment: Assignment) -> None:
        self._timeout_s = assignment.timeout_s
        self._unsent: list[Any] = [assignment.job]
        threads = dict.fromkeys(THREAD_VARIABLES, str(assignment.threads)) | {"OPENBLAS_NUM_THREADS": "1"}
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", BOOT],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=assignment.folder,
            env=os.environ | threads | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        )
        self._messages: SimpleQueue[Any] = SimpleQueue()
        self._listener = threading.Thread(target=self._listen, args=[self._process.stdout], daemon=True)
        self._listener.start()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def run(self, source: Source, on_frames: OnFrames | None, core_share: Callable[[], int]) -> Result:
        """The job's result, or an `error` result if the process dies or falls silent.

        Each report of a video's progress is answered with the worker's present share of the cores.
        """
        self._send(*self._unsent, source)
        self._unsent = []
        compiles = 0
        while True:
            limit_s = max(self._timeout_s, COMPILE_TIMEOUT_S) if compiles else self._timeout_s
            try:
                message = self._messages.get(timeout=limit_s)
            except Empty:
                self.stop()
                cause = f"the worker made no progress for {limit_s:g} s and was stopped (see --timeout)"
                return Result(source.name, "error", error=cause)
            match message:
                case Result():
                    return message
                case _Frames(done, total):
                    self._send(core_share())
                    if on_frames:
                        on_frames(source.name, done, total)
                case _Compiling(begins):
                    compiles += 1 if begins else -1
                    progress.announce_compiling(begins)
                case None:  # the process has ended
                    self.stop()
                    status = self._process.returncode
                    fate = "was killed, perhaps for lack of memory" if status == KILLED_STATUS else "crashed"
                    return Result(source.name, "error", error=f"the worker {fate} (exit status {status})")

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()
        self._listener.join(GRACE_S)
        with suppress(OSError):
            self._process.stdin.close()  # type: ignore[union-attr]

    def _send(self, *messages: Any) -> None:
        with suppress(OSError, ValueError):  # the listener reports a dead process
            _write(self._process.stdin, *messages)

    def _listen(self, pipe: IO[bytes]) -> None:
        """Pass on the worker's messages until it dies, and then remove what it left half-written."""
        scratch_files: list[Path] = []
        with pipe, suppress(Exception):  # a pickle that is cut off may raise anything
            while True:
                if isinstance(message := pickle.load(pipe), Path):
                    scratch_files.append(message)
                    continue
                if isinstance(message, Result):
                    scratch_files.clear()
                self._messages.put(message)
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(GRACE_S)  # for its own exit status, and since Windows cannot remove an open file
        for path in scratch_files:
            with suppress(OSError):
                path.unlink()
        self._messages.put(None)


def serve() -> None:
    """The worker's own side: take a job, then answer each source with a result until the parent goes."""
    collect_seldom()
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not land among the answers
    last_beat = 0.0

    def answer(message: Any) -> None:
        try:
            _write(answers, message)
        except OSError:
            sys.exit()  # with the parent gone, only unwinding can remove half-written files

    def hear() -> Any:
        try:
            return pickle.load(sys.stdin.buffer)
        except (EOFError, pickle.UnpicklingError):
            sys.exit()

    def beat(done: int, total: int | None) -> None:
        nonlocal last_beat
        if time.monotonic() - last_beat > BEAT_S:
            last_beat = time.monotonic()
            answer(_Frames(done, total))
            progress.core_share = hear()

    progress.listeners.append(beat)
    progress.compile_listeners.append(lambda begins: answer(_Compiling(begins)))
    files.scratch_listeners.append(answer)
    with suppress(SystemExit):
        job = hear()
        while True:
            progress.core_share = None
            answer(attempt(job, hear()))
    os._exit(0)  # tearing the libraries down would only keep the parent waiting


def _write(pipe: Any, *messages: Any) -> None:
    """In one call, so that two threads' messages never mix."""
    pipe.write(b"".join(map(pickle.dumps, messages)))
    pipe.flush()
