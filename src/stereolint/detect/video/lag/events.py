"""Seeing a lag begin and end. An eye falls behind only by showing a picture again, and catches up only by a jump."""

from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from stereolint.detect.video.lag.fit import MAX_LAG_FRAMES
from stereolint.geometry.motion import SIZE, Motion

REPEAT_RATIO = 0.42
"""A repeat differs from its original by less than this share of the usual change between frames."""
JUMP_RATIO = 1.3
"""An eye that catches up changes this many times more than the other. Raising it misses the end of short lags."""
SLOWED_RATIO = 0.6
"""An eye that changes by less than this share of the other's change has slowed down."""
_ALIKE_RATIO = 0.1
"""Two earlier frames are equally near if their distances differ by less than this share of the usual change."""
_NOISE_LEVELS, _NOISE_PX = 0.2, 0.1
_PLAIN_LEVELS = 2
"""A picture whose standard deviation is no more than this has no detail."""


@dataclass
class Seen:
    index: int
    eyes: list[np.ndarray]
    changes: np.ndarray
    """How far each eye is from the frame before, in levels."""
    lag: int = 0
    """Positive for a late right eye."""
    jumps: bool = False
    """Whether one eye changed much more than the other, and than either did of late."""
    drifts_px: tuple[complex, ...] = (0, 0)


class LagEvents:
    """Keeps count of the lag, taking it to be 0 at the start and after each cut."""

    def __init__(self) -> None:
        self._seen: deque[Seen] = deque(maxlen=MAX_LAG_FRAMES)

    def add(self, index: int, motions: tuple[Motion, Motion]) -> Seen:
        if not self._seen:
            self._seen.append(Seen(0, [motion.cells[0] for motion in motions], np.full(2, np.inf)))
        eyes, before = [motion.cells[1] for motion in motions], self._seen[-1]
        distances = np.array(
            [[_distance(eyes[eye], seen.eyes[eye]) for seen in reversed(self._seen)] for eye in (0, 1)]
        )
        now = Seen(index, eyes, distances[:, 0], before.lag, drifts_px=tuple(motion.drift_px for motion in motions))
        jumping_eye = _jumping_eye(now, before)
        longest = max((seen.changes.min() for seen in self._seen if seen.index), default=0)
        now.jumps = jumping_eye is not None and now.changes[jumping_eye] > JUMP_RATIO * longest
        for eye, sign in ((0, -1), (1, 1)):
            original = motions[1 - eye].is_moving and self._repeated(eye, distances)
            # An eye that a fault has covered changes less too, but it still moves.
            is_stalled = original is before and _is_stiller(motions[eye], motions[1 - eye])
            if original and (is_stalled or (original is not before and (before.lag or _jumps_back(eye, now, before)))):
                now.lag = original.lag + sign * (index - original.index)
                break
        else:
            late = int(before.lag > 0)
            # A fault that appears in the late eye changes it much too, but does not move it.
            moved_on = motions[late].is_cut or motions[late].travel_px > JUMP_RATIO * motions[1 - late].travel_px
            if (jumping_eye == late and moved_on) or all(motion.is_cut for motion in motions):
                now.lag = 0
        self._seen.append(now)
        return now

    def _repeated(self, eye: int, distances: np.ndarray) -> Seen | None:
        """The earlier frame that an eye shows again, while the other shows something new."""
        before, own = self._seen[-1], distances[eye]
        is_late = before.lag != 0 and (before.lag > 0) == eye
        if not is_late and before.changes[eye] < SLOWED_RATIO * before.changes[1 - eye]:
            return None  # an eye that slows down first, and then stops or turns back, is the early one
        # A fault that appears in the other eye is no measure of the usual change.
        usual = min(distances[1 - eye].min(), before.changes[1 - eye], np.inf if is_late else before.changes[eye])
        back = int(np.argmax(own <= own.min() + _ALIKE_RATIO * usual))  # of several alike, as in a stall, the latest
        return self._seen[-1 - back] if own[back] < REPEAT_RATIO * usual else None


def _jumps_back(eye: int, now: Seen, before: Seen) -> bool:
    """In an animation that loops, an eye also shows earlier frames, but it moves as it did, or as the other does."""
    alike = [(now.changes[1 - eye], now.drifts_px[1 - eye]), (before.changes[eye], before.drifts_px[eye])]
    return all(
        now.changes[eye] > JUMP_RATIO * change or abs(now.drifts_px[eye] - drift) > REPEAT_RATIO * abs(drift)
        for change, drift in alike
    )


def has_detail(eye: np.ndarray) -> bool:
    """Of a thumbnail. Its middle is free of any lens mask."""
    middle = eye[SIZE[1] // 4 : -SIZE[1] // 4, SIZE[0] // 4 : -SIZE[0] // 4]
    return bool(cv2.meanStdDev(middle)[1].max() > _PLAIN_LEVELS)


def _is_stiller(motion: Motion, other: Motion) -> bool:
    return motion.travel_px < REPEAT_RATIO * other.travel_px + _NOISE_PX


def _distance(first: np.ndarray, second: np.ndarray) -> float:
    return cv2.norm(first, second, cv2.NORM_L1) / first.size


def _jumping_eye(now: Seen, before: Seen) -> int | None:
    eye = int(now.changes.argmax())

    def over_other_eye(seen: Seen) -> float:
        return (seen.changes[eye] + _NOISE_LEVELS) / (seen.changes[1 - eye] + _NOISE_LEVELS)

    ratio = over_other_eye(now)
    # One eye may simply see more detail, but then it did so a frame ago too.
    usual_ratio = over_other_eye(before) if before.index else ratio
    return eye if ratio > JUMP_RATIO * np.clip(usual_ratio, 1, JUMP_RATIO) else None
