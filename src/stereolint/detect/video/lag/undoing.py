"""Putting a late eye back in step, so that what else differs between the eyes can be seen."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import cv2

from stereolint.detect.video.lag.events import REPEAT_RATIO
from stereolint.detect.video.lag.watch import Lag

if TYPE_CHECKING:
    from stereolint.media import Frame


def in_step(frames: Iterable[Frame], lags: list[Lag]) -> Iterator[Frame]:
    """The frames, with the early eye held back during each lag. They keep the numbers and times of the late eye."""
    recent: dict[int, Frame] = {}
    # At the start of a clip, the late eye shows moments that the other lacks. These wait for the first whole pair.
    waiting: list[Frame] = []
    for frame in frames:
        near = [lag for lag in lags if lag.first - abs(lag.frames) - 1 <= frame.index <= lag.last]
        reach = max((abs(lag.frames) for lag in near), default=0)
        recent = {at: earlier for at, earlier in recent.items() if at >= frame.index - reach} | {frame.index: frame}
        if not near or frame.index < near[0].first:
            yield from (*waiting, frame)
            waiting.clear()
            continue
        late = int(near[0].frames > 0)
        waiting.append(frame)
        if source := _shown_again(recent, near[0], frame) or recent.get(frame.index - abs(near[0].frames)):
            left, right = (source.pair.left, frame.pair.right) if late else (frame.pair.left, source.pair.right)
            yield from (replace(each, pair=replace(frame.pair, left=left, right=right)) for each in waiting)
            waiting.clear()


def _shown_again(recent: dict[int, Frame], lag: Lag, frame: Frame) -> Frame | None:
    """An eye that falls behind by stalling goes on showing the frame from before the lag."""
    before, late = recent.get(lag.first - 1), int(lag.frames > 0)
    if before is None:
        return None
    own, other = (cv2.norm(frame.pair.eyes[side], before.pair.eyes[side], cv2.NORM_L1) for side in (late, 1 - late))
    return before if own < REPEAT_RATIO * other else None
