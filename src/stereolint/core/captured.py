"""What `capture` adds to the result of a pair that it took from a driven app."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Captured:
    pose: dict[str, Any] | None = None
    """Where the head and hands were, and what was pressed: a `capture.steps.Step` as JSON."""
    second_look_at: str | None = None
    """The picture whose finding this one was taken to confirm."""
    replay_of: str | None = None
    """The picture of an earlier run that this one repeats."""
