"""Seeing a lag begin and end. An eye falls behind only by showing a picture again, and catches up only by a jump."""

from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from stereolint.detect.video.lag.fit import MAX_LAG_FRAMES
from stereolint.geometry.motion import GRID, Motion
from stereolint.geometry.working_size import resize

REPEAT_RATIO = 0.42
"""A repeat differs from its original by less than this share of a usual step between frames."""
JUMP_RATIO = 1.3


@dataclass
class Seen:
    index: int
    eyes: list[np.ndarray]
    steps: np.ndarray
    """How far each eye is from the frame before, in levels."""
    lag: int = 0
    """Positive for a late right eye."""
    jumps: bool = False
    """Whether one eye took a much longer step than the other, and than any of late."""


class LagEvents:
    """Keeps count of the lag, taking it to be 0 at the start and after each cut."""

    def __init__(self) -> None:
        self._seen: deque[Seen] = deque(maxlen=MAX_LAG_FRAMES)

    def add(self, index: int, steps: tuple[Motion, Motion]) -> Seen:
        if not self._seen:
            self._seen.append(Seen(0, [resize(step.before, GRID) for step in steps], np.full(2, np.inf)))
        eyes, before = [resize(step.after, GRID) for step in steps], self._seen[-1]
        distances = np.array(
            [[_distance(eyes[eye], seen.eyes[eye]) for seen in reversed(self._seen)] for eye in (0, 1)]
        )
        now = Seen(index, eyes, distances[:, 0], before.lag)
        jumping_eye = _jumping_eye(now, before)
        longest = max((seen.steps.min() for seen in self._seen if seen.index), default=0)
        now.jumps = jumping_eye is not None and now.steps[jumping_eye] > JUMP_RATIO * longest
        for eye, sign in ((0, -1), (1, 1)):
            original = steps[1 - eye].is_moving and self._repeated(eye, distances)
            # An eye that a fault has covered changes less too, but still moves.
            if (
                original
                and _has_detail(eyes[eye])
                and (original is not before or _is_stiller(steps[eye], steps[1 - eye]))
            ):
                now.lag = original.lag + sign * (index - original.index)
                break
        else:
            if jumping_eye == (before.lag > 0) or all(step.is_cut for step in steps):
                now.lag = 0
        self._seen.append(now)
        return now

    def _repeated(self, eye: int, distances: np.ndarray) -> Seen | None:
        """The earlier frame that an eye shows again, while the other shows something new."""
        before, own = self._seen[-1], distances[eye]
        is_late = before.lag != 0 and (before.lag > 0) == eye
        if not is_late and before.steps[eye] < 0.6 * before.steps[1 - eye]:
            return None  # an eye that slows down first, and then stops or turns back, is the early one
        # A fault that appears in the other eye is no measure of a usual step.
        usual = min(distances[1 - eye].min(), before.steps[1 - eye], np.inf if is_late else before.steps[eye])
        back = int(np.argmax(own <= own.min() + 0.1 * usual))  # of several alike, as in a stall, the latest
        return self._seen[-1 - back] if own[back] < REPEAT_RATIO * usual else None


def _has_detail(eye: np.ndarray) -> bool:
    """A blank eye repeats itself too. The middle is free of any lens mask."""
    return bool(eye[GRID[1] // 4 : -GRID[1] // 4, GRID[0] // 4 : -GRID[0] // 4].std(axis=(0, 1)).max() > 2)


def _is_stiller(step: Motion, other: Motion) -> bool:
    own, others = (np.abs(each.flow[::8, ::8]).mean() for each in (step, other))
    return bool(own < REPEAT_RATIO * others + 0.1)


def _distance(first: np.ndarray, second: np.ndarray) -> float:
    return cv2.norm(first, second, cv2.NORM_L1) / first.size


def _jumping_eye(now: Seen, before: Seen) -> int | None:
    eye = int(now.steps.argmax())
    ratio = (now.steps[eye] + 0.2) / (now.steps[1 - eye] + 0.2)
    # One eye may simply see more detail, but then it did so a frame ago too.
    usual_ratio = (before.steps[eye] + 0.2) / (before.steps[1 - eye] + 0.2) if before.index else ratio
    return eye if ratio > JUMP_RATIO * np.clip(usual_ratio, 1, JUMP_RATIO) else None
