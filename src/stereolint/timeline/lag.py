"""Finding the frames in which one eye runs behind the other.

An eye can only fall behind by showing a picture again, and only catch up by a jump, so those give a lag's exact
frames and size. So does a cut that reaches one eye first. Between such events, `lag_fit` looks for a steady lag.
"""

from collections import Counter, deque
from dataclasses import dataclass, field

import cv2
import numpy as np

from stereolint.geometry.frame import resize
from stereolint.timeline import lag_fit
from stereolint.timeline.lag_fit import MAX_LAG_FRAMES
from stereolint.timeline.shots import GRID, Step

STRETCH_FRAMES = 90
"""The longest stretch that is fitted at once."""
SAMPLE_EVERY = 4
JOIN_FRAMES = 10
"""Lags this close together are one fault, as when the eyes are drawn in turn."""
MOVING_LEVELS = 1.0
"""The view is moving when a fifth of it changes by more than this."""
REPEAT_RATIO = 0.35
"""A repeat differs from its original by less than this share of a usual step between frames."""
JUMP_RATIO = 1.3


@dataclass
class Lag:
    """A run of frames with a late eye."""

    first: int
    last: int
    sizes: Counter[int] = field(default_factory=Counter)
    """How many frames had each lag, which is positive for a late right eye."""

    @property
    def frames(self) -> int:
        return max(self.sizes, key=lambda size: (self.sizes[size], abs(size)))


@dataclass
class _Seen:
    index: int
    eyes: list[np.ndarray]
    steps: np.ndarray
    """How far each eye is from the frame before."""
    lag: int = 0


class LagWatch:
    """Takes every frame in which something changed."""

    def __init__(self) -> None:
        self._lags: list[Lag] = []
        self._seen: deque[_Seen] = deque(maxlen=MAX_LAG_FRAMES)
        self._lone_cut: tuple[int, int] | None = None
        self._run: Lag | None = None
        self._proof = 0.0
        """The step that the late eye has still to take, to show that it stalled and did not merely see little."""
        self._stretch_start = 0
        self._samples: list[lag_fit.Sample] = []

    def add(self, index: int, steps: tuple[Step, Step]) -> None:
        if not self._seen:
            self._seen.append(_Seen(0, [resize(step.before, GRID) for step in steps], np.full(2, np.inf)))
        eyes, before = [resize(step.after, GRID) for step in steps], self._seen[-1]
        distances = np.array([[_distance(eyes[side], seen.eyes[side]) for seen in self._seen] for side in (0, 1)])[
            :, ::-1
        ]
        now = _Seen(index, eyes, distances[:, 0])
        moving = [bool(np.quantile(step.changes[0], 0.8) > MOVING_LEVELS) for step in steps]
        now.lag = self._lag_now(now, distances, moving, [step.is_cut for step in steps])

        is_event = now.lag != before.lag or any(step.is_cut for step in steps) or _jumping_eye(now, before) is not None
        if is_event or index - self._stretch_start >= STRETCH_FRAMES:
            self._end_stretch(index)
        elif any(moving) and not now.lag and (index % SAMPLE_EVERY == 0 or len(self._samples) < lag_fit.MIN_SAMPLES):
            self._samples += filter(None, [lag_fit.sample(*steps)])
        if now.lag:
            self._run = self._run or Lag(index, index)
            self._run.sizes[int(np.clip(now.lag, -MAX_LAG_FRAMES - 1, MAX_LAG_FRAMES + 1))] += 1
            self._proof *= bool(now.steps[int(now.lag > 0)] < self._proof)
        else:
            self._end_run(index)
        self._seen.append(now)

    def finish(self, frame_count: int) -> list[Lag]:
        self._end_stretch(frame_count)
        self._end_run(frame_count)
        joined: list[Lag] = []
        for lag in sorted(self._lags, key=lambda lag: lag.first):
            if joined and lag.first - joined[-1].last <= JOIN_FRAMES:
                joined[-1].last = max(joined[-1].last, lag.last)
                joined[-1].sizes += lag.sizes
            else:
                joined.append(lag)
        return joined

    def _lag_now(self, now: _Seen, distances: np.ndarray, moving: list[bool], cuts: list[bool]) -> int:
        """`distances` holds, for each eye, how far it is from each earlier frame, the latest first."""
        before = self._seen[-1]
        for eye, sign in ((0, -1), (1, 1)):
            own, other = distances[eye], distances[1 - eye]
            # A fault that appears in the other eye is no measure of a usual step.
            usual = min(other.min(), before.steps.max(), before.steps[1 - eye] if not before.lag else np.inf)
            back = int(np.argmax(own <= own.min() + 0.1 * usual))  # of several alike, as in a stall, the latest
            was_live = before.lag * sign > 0 or own[back] < REPEAT_RATIO * before.steps[eye]
            if moving[1 - eye] and own[back] < REPEAT_RATIO * usual and was_live and _has_detail(now.eyes[eye]):
                if np.isinf(before.steps[eye]):
                    self._proof = max(own[back] / REPEAT_RATIO, usual / 2)
                original = self._seen[-1 - back]
                return original.lag + sign * (now.index - original.index)
        if cuts[0] != cuts[1]:
            eye, earlier = cuts.index(True), self._lone_cut
            self._lone_cut = now.index, eye
            if earlier and earlier[1] != eye and now.index - earlier[0] <= MAX_LAG_FRAMES:
                lag, self._lone_cut = (now.index - earlier[0]) * (2 * eye - 1), None
                self._lags.append(Lag(earlier[0], now.index - 1, Counter({lag: abs(lag)})))
                return lag
        return 0 if all(cuts) or _jumping_eye(now, before) == (before.lag > 0) else before.lag

    def _end_run(self, index: int) -> None:
        if self._run and not self._proof:
            self._run.last = index - 1
            self._lags.append(self._run)
        self._run, self._proof = None, 0.0

    def _end_stretch(self, index: int) -> None:
        if lag := lag_fit.steady_lag(self._samples):
            self._lags.append(Lag(self._stretch_start, index - 1, Counter({lag: index - self._stretch_start})))
        self._stretch_start, self._samples = index, []


def _has_detail(eye: np.ndarray) -> bool:
    """A blank eye repeats itself too. The middle is free of any lens mask."""
    return bool(eye[GRID[1] // 4 : -GRID[1] // 4, GRID[0] // 4 : -GRID[0] // 4].std(axis=(0, 1)).max() > 2)


def _distance(first: np.ndarray, second: np.ndarray) -> float:
    return cv2.norm(first, second, cv2.NORM_L1) / first.size


def _jumping_eye(now: _Seen, before: _Seen) -> int | None:
    """The eye whose step is much longer than the other's."""
    eye = int(now.steps.argmax())
    ratio = (now.steps[eye] + 0.2) / (now.steps[1 - eye] + 0.2)
    # One eye may simply see more detail, but then it did so a frame ago too.
    usual_ratio = (before.steps[eye] + 0.2) / (before.steps[1 - eye] + 0.2) if before.index else ratio
    return eye if ratio > JUMP_RATIO * np.clip(usual_ratio, 1, JUMP_RATIO) else None
