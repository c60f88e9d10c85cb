"""What happens in each frame of a video, as its pixels and those of its neighbours show."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import cv2
import numpy as np

from stereolint.core.errors import InputError
from stereolint.core.judgement import Judgement
from stereolint.core.pair import StereoPair
from stereolint.detect.video.pops import Changes, Pops, find_pops
from stereolint.geometry.motion import GRID, SIZE, Change, Motion, thumbnail
from stereolint.geometry.threads import map_ahead

if TYPE_CHECKING:
    from stereolint.media import Frame

UNCHANGED_LEVELS = 8
"""A frame repeats an earlier one while no pixel differs from that frame's by more than this."""
MOST_REPEATS = 2
"""An app that is slower than its recorder shows each frame again. After more repeats, the picture stands still."""
_BLACK = np.zeros((*SIZE[::-1], 3), np.uint8)
_ZEROS = np.zeros(GRID[::-1], np.float32)
_STANDING_STILL = (Change(_ZEROS, np.dstack([_ZEROS, _ZEROS]), 0.0, _BLACK, _BLACK),) * 2


@dataclass(frozen=True)
class Moment:
    """A frame, and what is known of it."""

    frame: Frame
    is_new: bool
    """False if it repeats the frame before."""
    motions: tuple[Motion, Motion] | None
    """What happened in each eye since the last new frame. A repeat has none, nor has the first frame."""
    is_last: bool = False
    changes: Changes | None = None
    pops: Pops | None = None
    judgement: Judgement | None = None
    """Without one, the last judgement holds."""


_Window = tuple[Moment | None, Moment, Moment | None]


def watched(frames: Iterable[Frame], threads: int | None) -> Iterator[Moment]:
    """Every frame in order, with its motions, changes and pops."""
    changed = map_ahead(_with_changes, _with_neighbours(_with_motions(frames)), threads=threads)
    return map(_with_pops, _with_neighbours(changed))


def _with_motions(frames: Iterable[Frame]) -> Iterator[Moment]:
    last: StereoPair | None = None
    thumbnails: list[np.ndarray] = []
    for frame in frames:
        is_new, motions = last is None or _differ(frame.pair, last), None
        if is_new:
            last, before, thumbnails = frame.pair, thumbnails, [thumbnail(eye) for eye in frame.pair.eyes]
            motions = (Motion(before[0], thumbnails[0]), Motion(before[1], thumbnails[1])) if before else None
        yield Moment(frame, is_new, motions)


def _with_changes(window: _Window) -> Moment:
    before, now, after = window
    now = replace(now, is_last=after is None)
    if not now.motions:
        return now
    # The later flow comes first, since another thread may be at work on the others.
    flows = [_flows(moment) for moment in (after, before) if moment]
    left, right = (now.motions[eye].change([both[eye] for both in flows]) for eye in (0, 1))
    return replace(now, changes=(left, right))


def _flows(moment: Moment) -> list[np.ndarray]:
    return [eye.flow_cells for eye in moment.motions or _STANDING_STILL]


def _with_pops(window: _Window) -> Moment:
    before, now, after = window
    if not now.changes:
        return now
    earlier, later = ((moment.changes or _STANDING_STILL) if moment else None for moment in (before, after))
    return replace(now, pops=find_pops(now.changes, earlier, later))


def _with_neighbours(moments: Iterable[Moment]) -> Iterator[_Window]:
    """Each moment between the nearest two that move. Where there is no such one near, a repeat stands in.

    The first frame is no neighbour, since nothing is known of how it came about.
    """
    earlier: deque[Moment] = deque(maxlen=MOST_REPEATS + 1)
    waiting: list[Moment] = []

    def released(after: Moment | None) -> Iterator[_Window]:
        for at, moment in enumerate(waiting):
            yield _nearest(list(earlier)[::-1]), moment, after or _nearest(waiting[at + 1 :])
            if moment.motions or not moment.is_new:
                earlier.append(moment)
        waiting.clear()

    try:
        for moment in moments:
            if moment.motions or len(waiting) > MOST_REPEATS:
                yield from released(moment)
            waiting.append(moment)
    except InputError:  # the frames before the damage still count
        yield from released(None)
        raise
    yield from released(None)


def _nearest(moments: list[Moment]) -> Moment | None:
    return max(moments, key=lambda moment: bool(moment.motions), default=None)


def _differ(first: StereoPair, second: StereoPair) -> bool:
    return any(cv2.norm(a, b, cv2.NORM_INF) > UNCHANGED_LEVELS for a, b in zip(first.eyes, second.eyes, strict=True))
