"""The frames in which one eye runs behind the other, from `events` and `fit` together."""

from collections import Counter, deque
from dataclasses import dataclass, field

import numpy as np

from stereolint.detect.video.lag import fit
from stereolint.detect.video.lag.events import REPEAT_RATIO, LagEvents, has_detail
from stereolint.detect.video.lag.fit import MAX_LAG_FRAMES
from stereolint.geometry.motion import Motion

STRETCH_FRAMES = 90
"""How many frames are fitted at once."""
SAMPLE_EVERY = 8
SLOW_PX = 2
JOIN_FRAMES = 10
"""Lags this close together are one fault, as when the eyes are drawn in turn."""


@dataclass
class Lag:
    """A run of frames with a late eye."""

    first: int
    last: int
    sizes: Counter[int] = field(default_factory=Counter)
    """How many frames had each lag, which is positive for a late right eye."""

    @classmethod
    def steady(cls, first: int, last: int, frames: int) -> "Lag":
        return cls(first, last, Counter({frames: last - first + 1}))

    @property
    def frames(self) -> int:
        return max(self.sizes, key=lambda size: (self.sizes[size], abs(size)))

    @property
    def is_steady(self) -> bool:
        """Whether one delay undoes it. An eye that falls behind by stalling goes through each smaller lag once."""
        others = self.sizes.total() - self.sizes[self.frames] - (abs(self.frames) - 1)
        return abs(self.frames) <= MAX_LAG_FRAMES and others <= self.sizes.total() / 10


class LagWatch:
    """Takes every frame in which something changed."""

    def __init__(self) -> None:
        self._events = LagEvents()
        self._counted: list[Lag] = []
        self._fitted: list[Lag] = []
        self._run: Lag | None = None
        self._change_to_confirm = 0.0
        """In a clip's first frames, an eye that faces a bare wall looks stalled. A lag that starts there counts only
        once that eye has changed by this many levels in one frame. It is 0 when nothing waits to be confirmed."""
        self._samples_start = self._rhythm_start = 0
        self._samples: list[fit.MovingPoints] = []
        self._earlier: deque[tuple[int, tuple[Motion, Motion]]] = deque(maxlen=3)
        self._rhythm: dict[int, np.ndarray] = {}

    def add(self, index: int, motions: tuple[Motion, Motion]) -> None:
        if not all(has_detail(eye) for motion in motions for eye in (motion.before, motion.after)):
            return  # a blank eye repeats itself and jumps, and is not late
        now, is_first = self._events.add(index, motions), not (self._rhythm or self._rhythm_start)
        late_change = now.changes[int(now.lag > 0)]
        if now.lag and is_first:
            self._change_to_confirm = max(late_change / REPEAT_RATIO, now.changes.max() / 2)
        if now.lag and late_change >= self._change_to_confirm:
            self._change_to_confirm = 0.0
        elif self._run and now.lag in self._run.sizes:  # the stall is over, and the eye changes no more than it did
            now.lag = 0
        if now.lag:
            self._run = self._run or Lag(index, index)
            self._run.sizes[int(np.clip(now.lag, -MAX_LAG_FRAMES - 1, MAX_LAG_FRAMES + 1))] += 1
        else:
            self._end_run(index)

        if now.lag or now.jumps or motions[0].is_cut or index - self._samples_start >= STRETCH_FRAMES:
            self._fit_samples(index)
        elif motions[0].is_moving and (index % SAMPLE_EVERY == 0 or len(self._samples) < fit.MIN_SAMPLES):
            self._sample(index, motions)
        self._earlier.append((index, motions))
        if index - self._rhythm_start >= STRETCH_FRAMES:
            self._fit_rhythm(index)
        self._rhythm[index] = now.changes

    def finish(self, frame_count: int) -> list[Lag]:
        self._end_run(frame_count)
        self._fit_samples(frame_count)
        self._fit_rhythm(frame_count)
        # The count starts from 0, so it goes astray where the lag was there before anything showed it.
        counted = [
            lag
            for lag in self._counted
            if not any(other.first <= lag.first <= other.last and other.frames != lag.frames for other in self._fitted)
        ]
        joined: list[Lag] = []
        for lag in sorted(self._fitted + counted, key=lambda lag: lag.first):
            if joined and lag.first - joined[-1].last <= JOIN_FRAMES:
                joined[-1].last = max(joined[-1].last, lag.last)
                joined[-1].sizes += lag.sizes
            else:
                joined.append(lag)
        return joined

    def _sample(self, index: int, motions: tuple[Motion, Motion]) -> None:
        """Slow motion is measured over several frames, since noise in a velocity shortens the fitted lag."""
        frames = 1
        if self._earlier and self._earlier[0][0] > self._samples_start and motions[0].travel_px < SLOW_PX:
            start, (left, right) = self._earlier[0]
            frames = index - start + 1
            motions = Motion(left.before, motions[0].after), Motion(right.before, motions[1].after)
        self._samples += filter(None, [fit.sample(*motions, frames)])

    def _end_run(self, index: int) -> None:
        if self._run and not self._change_to_confirm:
            self._run.last = index - 1
            self._counted.append(self._run)
        self._run, self._change_to_confirm = None, 0.0

    def _fit_samples(self, index: int) -> None:
        frames = fit.from_heights(self._samples)
        if 0 < abs(frames) < index - self._samples_start:  # a few frames can fit a long lag by chance
            self._fitted.append(Lag.steady(self._samples_start, index - 1, frames))
        self._samples_start, self._samples = index, []

    def _fit_rhythm(self, index: int) -> None:
        start = self._rhythm_start
        changes = [self._rhythm.get(at, (0, 0)) for at in range(max(start, 1), min(index, start + STRETCH_FRAMES))]
        if frames := fit.from_rhythm(np.array(changes)):
            self._fitted.append(Lag.steady(start, index - 1, frames))
        self._rhythm_start, self._rhythm = index, {}
