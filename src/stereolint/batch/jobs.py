"""What a job is, and how its failure becomes a result."""

from collections.abc import Callable

from stereolint.core.errors import explain
from stereolint.core.result import Result
from stereolint.media.sources import Source

Job = Callable[[Source], Result]
"""Judges one input. It travels to workers, so it must be picklable, and its `repr` must show all its settings."""


def attempt(job: Job, source: Source) -> Result:
    """The job's result in plain Python values, or an `error` result that names the cause."""
    try:
        return Result.from_json(job(source).to_json())
    except Exception as error:
        return Result(source.name, "error", error=explain(error))
