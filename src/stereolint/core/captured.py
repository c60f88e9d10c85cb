"""What `capture` adds to the result of a pair that it took from a driven app."""

from dataclasses import dataclass, field
from typing import Any, Literal

from stereolint.core.boxes import Box


@dataclass(frozen=True)
class Named:
    """A thing in view, by the app's own name for it."""

    box: Box
    """In the left eye."""
    name: str


@dataclass(frozen=True)
class Trouble:
    """Something that went wrong in a driven app, apart from what it drew."""

    message: str
    spoils_run: bool = False
    """Whether what the app then showed is not what was to be tested, as when its model did not load."""


@dataclass(frozen=True)
class Captured:
    pose: dict[str, Any] | None = None
    """Where the head and hands were, and what was pressed: a `capture.steps.Step` as JSON."""
    second_look_at: str | None = None
    """The picture whose finding this one was taken to confirm."""
    replay_of: str | None = None
    """The picture of an earlier run that this one repeats."""
    app: str | None = None
    """The app's name, which is the same in every run and on every machine."""
    replay: list[str] | None = None
    """The words of the command that takes this picture again, unquoted."""
    judged_by: Literal["twin", "picture"] | None = None
    """What the verdict rests on."""
    troubles: list[Trouble] = field(default_factory=list)
    """What has gone wrong in the app since the pair before."""
