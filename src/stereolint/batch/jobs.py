"""What a job is, and how its failure becomes a result."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from stereolint.errors import explain
from stereolint.result import Result

if TYPE_CHECKING:
    from stereolint.media import Source

Job = Callable[["Source"], Result]
"""Judges one input. It travels to workers, so it must be picklable, and its `repr` must show all its settings."""


def attempt(job: Job, source: "Source") -> Result:
    """The job's result in plain Python values, or an `error` result that names the cause."""
    try:
        return Result.from_json(job(source).to_json())
    except Exception as error:
        return Result(source.name, "error", error=explain(error))
