"""What judging an input gives."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    import numpy as np

    from stereolint.pair import Box, Eye

Verdict = Literal["ok", "fault", "error"]


@dataclass(frozen=True)
class Finding:
    """One disagreement between the eyes."""

    category: str
    confidence: float
    boxes: "dict[Eye, Box]"
    """A box for each eye, in the pixels of the picture that the eye came from."""
    message: str
    frames: tuple[int, int] | None = None
    """In a video, the first and last frame, counted from 0."""
    extra: dict[str, Any] = field(default_factory=dict)
    """Further fields, which stand beside the others in JSON."""


@dataclass(frozen=True)
class Evidence:
    """Pictures that show why a pair was judged as it was. All have the left eye's shape, at any size."""

    left: "np.ndarray"
    aligned_right: "np.ndarray"
    """The right eye, moved onto the left, so that a blink between the two shows only what differs."""
    heat: "tuple[np.ndarray, np.ndarray]"
    """For each eye, how suspect each place is: float32, from 0 to 1."""


@dataclass(frozen=True)
class Judgement:
    """What a method says of one pair. Findings come strongest first."""

    score: float
    findings: list[Finding]
    evidence: Callable[[], Evidence]
    """Draws the evidence, which only a report needs."""


@dataclass(frozen=True)
class Result:
    """The outcome for one input."""

    source: str
    verdict: Verdict
    score: float | None = None
    findings: list[Finding] = field(default_factory=list)
    error: str | None = None
    extra: dict[str, Any] = field(default_factory=dict)
    """Further fields, which stand beside the others in JSON."""

    @property
    def ok(self) -> bool:
        return self.verdict == "ok"
