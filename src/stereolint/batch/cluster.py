"""The same pool on a Dask cluster, whose machines see the inputs under the same paths."""

import logging
import os
import threading
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from stereolint.batch.pool import Crew, Pool
from stereolint.batch.worker import Assignment
from stereolint.core.errors import UsageError, needs_extra
from stereolint.core.result import Result
from stereolint.core.stamps import product_digest
from stereolint.media.sources import Source

with needs_extra("cluster"):
    from distributed import Client, KilledWorker, WorkerPlugin, get_worker


CONNECT_S = 10
WAIT_FOR_WORKERS_S = 300
REST_AFTER_S = 60
INPUTS_A_THREAD = 4
"""How many are sent ahead, to hide the network's delay."""


class CrewPlugin(WorkerPlugin):
    """Gives every Dask worker, late ones too, its own crew: a crash or a hang then never takes it down.

    A run that is killed leaves its plugin on the cluster. So an idle crew rests, and `setup` refuses nothing, which
    would keep every later worker from starting.
    """

    def __init__(self, assignment: Assignment) -> None:
        self.assignment, self.version, self.rest_after_s = assignment, product_digest(), REST_AFTER_S

    def setup(self, worker: Any) -> None:
        self.crew, self.over = Crew(self.assignment), threading.Event()
        threading.Thread(target=self._rest_when_idle, daemon=True).start()

    def teardown(self, worker: Any) -> None:
        self.over.set()
        self.crew.stop()

    def _rest_when_idle(self) -> None:
        while not self.over.wait(self.rest_after_s):
            self.crew.rest()


@contextmanager
def cluster_pool(assignment: Assignment, address: str) -> Iterator[Pool]:
    """The workers of the scheduler at `address`. Dask gives the inputs of a lost worker to another."""
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # what it logs, it also raises
    try:
        client = Client(address, timeout=CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"cannot reach a Dask scheduler at {address}: {error}") from error
    lost = UsageError(f"the Dask scheduler at {address} was lost")
    name, executor = f"stereolint-{os.urandom(6).hex()}", client.get_executor(pure=False)

    @lru_cache(maxsize=1)
    def threads_at(second: int) -> int:
        """Workers come and go, but asking for each input would slow a large cluster, so it asks once a second."""
        deadline = time.monotonic() + WAIT_FOR_WORKERS_S
        try:
            while not (threads := sum(client.nthreads().values())):
                if time.monotonic() > deadline:
                    raise UsageError(f"the Dask scheduler at {address} has no workers")
                time.sleep(0.1)
        except (OSError, RuntimeError) as error:
            raise lost from error
        return threads

    def submit(source: Source) -> Future[Result]:
        outcome: Future[Result] = Future()
        executor.submit(_run, name, source).add_done_callback(partial(_settle, outcome, source, lost))
        return outcome

    with client:
        try:
            client.register_plugin(CrewPlugin(assignment), name=name)
            yield Pool(submit, lambda: INPUTS_A_THREAD * threads_at(int(time.monotonic())))
        except Exception as error:
            if client.status != "running":
                raise lost from error
            if isinstance(error, ImportError):
                raise UsageError(f"every machine of the cluster needs this version of stereolint: {error}") from error
            raise
        finally:
            if client.status == "running":
                with suppress(OSError, ValueError, KeyError):
                    client.unregister_worker_plugin(name)


def _settle(outcome: Future[Result], source: Source, lost: Exception, done: Future[Result]) -> None:
    try:
        outcome.set_result(done.result())
    except KilledWorker:  # Dask gives up on a task that it has seen on too many dying workers
        outcome.set_result(Result(source.name, "error", error="each Dask worker that was given it died"))
    except Exception as error:
        outcome.set_exception(lost if isinstance(error, CancelledError) else error)


def _run(plugin_name: str, source: Source) -> Result:
    worker = get_worker()
    plugin = worker.plugins[plugin_name]
    if plugin.version != product_digest():
        raise UsageError(f"the Dask worker at {worker.address} has another version of stereolint")
    if not Path(plugin.assignment.folder).is_dir():
        raise UsageError(f"the Dask worker at {worker.address} cannot see the folder {plugin.assignment.folder}")
    return plugin.crew.run(source)
