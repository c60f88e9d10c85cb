"""Choosing the frames to judge. Most of a frame was judged a moment ago, and a fault that begins shows as a pop."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import cv2
import numpy as np

from stereolint.core.errors import InputError
from stereolint.core.judgement import Judgement
from stereolint.core.pair import StereoPair
from stereolint.detect.video.pops import strongest_pop
from stereolint.geometry.motion import Motion, thumbnail
from stereolint.geometry.threads import map_ahead

if TYPE_CHECKING:
    from stereolint.media import Frame

STRIDE_FRAMES = 5
"""While nothing pops and nothing is found, one frame in so many is judged."""
LOOK_POP = 2.5
"""A frame that pops this strongly anywhere is judged. Raising it is faster, and misses faint faults that are brief."""
UNCHANGED_LEVELS = 8
"""A frame repeats an earlier one while no pixel differs from that frame's by more than this."""


@dataclass(frozen=True)
class Moment:
    """A frame, and what is known of it."""

    frame: Frame
    is_new: bool
    """False if it repeats the frame before."""
    motions: tuple[Motion, Motion] | None
    """For a new frame but the first: what happened in each eye since the last new one."""
    is_due: bool
    """Whether it is to be judged, and has not been yet."""
    judgement: Judgement | None = None
    """Without one, the last judgement holds."""


def judged(
    frames: Iterable[Frame], judge: Callable[[StereoPair], Judgement], *, stride: int, threads: int | None
) -> Iterator[Moment]:
    """Every frame, in order. Those that were passed over are judged after all if a neighbour shows anything."""

    def work(moment: Moment) -> Moment:
        return replace(moment, is_due=False, judgement=judge(moment.frame.pair)) if moment.is_due else moment

    sampled = map_ahead(work, _sampled(frames, stride), threads=threads)
    return map_ahead(work, _around_findings(sampled), threads=threads)


def _sampled(frames: Iterable[Frame], stride: int) -> Iterator[Moment]:
    last: StereoPair | None = None
    thumbnails: list[np.ndarray] = []
    earlier = None
    unjudged = 0
    for frame in frames:
        is_new, is_sudden, motions = last is None or _differ(frame.pair, last), last is None, None
        if is_new:
            last, before, thumbnails = frame.pair, thumbnails, [thumbnail(eye) for eye in frame.pair.eyes]
            motions = (Motion(before[0], thumbnails[0]), Motion(before[1], thumbnails[1])) if before else None
        changes = np.stack([motion.changes for motion in motions]) if motions else None
        if motions and changes is not None:
            is_sudden = motions[0].is_cut or motions[1].is_cut or strongest_pop(changes, earlier) > LOOK_POP
        earlier, unjudged = changes, unjudged + 1 if is_new or unjudged else 0
        is_due = is_sudden or unjudged >= stride
        unjudged = 0 if is_due else unjudged
        yield Moment(frame, is_new, motions, is_due)


def _around_findings(moments: Iterable[Moment]) -> Iterator[Moment]:
    """Holds back the frames that were passed over, until the next judgement says whether they matter."""
    held: list[Moment] = []
    shows_something = False

    def released(matter: bool) -> list[Moment]:
        moments = [replace(moment, is_due=matter and moment.is_new) for moment in held]
        held.clear()
        return moments

    try:
        for moment in moments:
            if moment.judgement:
                yield from released(shows_something or bool(moment.judgement.findings))
                shows_something = bool(moment.judgement.findings)
                yield moment
            elif held or moment.is_new:
                held.append(moment)
            else:
                yield moment
    except InputError:  # the frames before the damage still count
        yield from released(True)
        raise
    yield from released(True)


def _differ(first: StereoPair, second: StereoPair) -> bool:
    return any(cv2.norm(a, b, cv2.NORM_INF) > UNCHANGED_LEVELS for a, b in zip(first.eyes, second.eyes, strict=True))
