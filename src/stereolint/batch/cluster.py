"""The same pool on a Dask cluster, whose machines see the inputs under the same paths."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

from stereolint.batch.pool import Crew, Pool
from stereolint.batch.worker import Assignment
from stereolint.errors import UsageError, needs_extra
from stereolint.result import Result

with needs_extra("cluster"):
    from distributed import Client, WorkerPlugin, get_worker

if TYPE_CHECKING:
    from stereolint.media import Source

CONNECT_S = 10
WAIT_FOR_WORKERS_S = 300


class CrewPlugin(WorkerPlugin):
    """Gives every Dask worker, late ones too, its own crew: a crash or a hang then never takes it down."""

    def __init__(self, assignment: Assignment) -> None:
        self.assignment = assignment

    def setup(self, worker: Any) -> None:
        self.crew = Crew(self.assignment)

    def teardown(self, worker: Any) -> None:
        self.crew.stop()


@contextmanager
def cluster_pool(assignment: Assignment, address: str) -> Iterator[Pool]:
    """The workers of the scheduler at `address`. Dask gives the inputs of a lost worker to another."""
    try:
        client = Client(address, timeout=CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"cannot reach a Dask scheduler at {address}: {error}") from error
    name = f"stereolint-{os.urandom(6).hex()}"
    with client:
        try:
            client.wait_for_workers(1, timeout=WAIT_FOR_WORKERS_S)
        except TimeoutError as error:
            raise UsageError(f"the Dask scheduler at {address} has no workers") from error
        client.register_plugin(CrewPlugin(assignment), name=name)

        @lru_cache(maxsize=1)
        def threads_at(second: int) -> int:
            """Workers come and go, but asking the scheduler for each input would slow a large cluster."""
            return max(1, sum(client.nthreads().values()))

        try:
            submit = partial(client.get_executor(pure=False).submit, _run, name)
            yield Pool(submit, lambda: 4 * threads_at(int(time.monotonic())))
        finally:
            with suppress(OSError):
                client.unregister_worker_plugin(name)


def _run(plugin_name: str, source: "Source") -> Result:
    return get_worker().plugins[plugin_name].crew.run(source)
