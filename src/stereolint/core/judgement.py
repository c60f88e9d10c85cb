"""What a method says of a pair, with the pixels behind it. Unlike a result, none of this leaves the process."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from stereolint.core.pair import StereoPair
from stereolint.core.result import Finding, Result


@dataclass(frozen=True)
class Evidence:
    """Pictures that show why a pair was judged as it was. All have the left eye's shape, at any size."""

    left: np.ndarray
    aligned_right: np.ndarray
    """The right eye, moved onto the left, so that a blink between the two shows only what differs."""
    heat: tuple[np.ndarray, np.ndarray]
    """For each eye, how suspect each place is: float32, from 0 to 1."""
    twin: tuple[np.ndarray, np.ndarray] | None = None
    """From a driven app: what both eyes drew from one point, cut to where they overlap."""


@dataclass(frozen=True)
class Judgement:
    """What a method says of one pair. Findings come strongest first."""

    score: float
    findings: list[Finding]
    evidence: Callable[[], Evidence]
    """Draws the evidence, which only a report needs."""
    summary: str | None = None
    """What else there is to say of the pair, in sentences."""


class Judge(Protocol):
    """A method of `check` with its options. `hints` are what a video's other frames showed, and may be ignored."""

    def __call__(self, pair: StereoPair, **hints: object) -> Judgement: ...


class Exhibit(NamedTuple):
    """A pair in which findings can be shown."""

    frame: int | None
    """In a video, the `best_frame` of those findings."""
    pair: StereoPair
    judgement: Judgement


class Examination(NamedTuple):
    """A judged picture or video."""

    result: Result
    exhibits: Callable[[], Iterable[Exhibit]]
    """For a video, this decodes the frames again, so that none is kept meanwhile."""
