"""The command line: the only part that prints and exits."""

import atexit
import gc
import os
import sys
from collections.abc import Sequence

from stereolint.batch.memory import collect_seldom
from stereolint.cli.statuses import INTERRUPTED_STATUS


def main(args: Sequence[str] | None = None) -> None:
    """Run the command line, and exit."""
    # Nothing here gains from BLAS threads, and starting them slows numpy's import.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    collect_seldom()
    atexit.register(gc.freeze)  # spares the search for garbage at exit
    # Under pythonw, as in a scheduled task on Windows, there are no standard streams.
    sys.stdout, sys.stderr = (stream or open(os.devnull, "w") for stream in (sys.stdout, sys.stderr))  # noqa: PTH123, SIM115
    try:
        from stereolint.cli.app import run

        run(args)
    except KeyboardInterrupt:  # before Typer is there to catch it
        sys.exit(INTERRUPTED_STATUS)
