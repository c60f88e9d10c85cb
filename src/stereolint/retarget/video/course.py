"""Planning a video: a baseline that changes smoothly within each shot, and bars that stand still."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby

import cv2
import numpy as np

from stereolint.retarget.goal import Plan
from stereolint.retarget.masking import common_window
from stereolint.retarget.render import framed
from stereolint.viewing.headset.lens import Lens
from stereolint.viewing.scene import Scene
from stereolint.viewing.solver import best_scale, best_shift
from stereolint.viewing.video.timeline import Measurement
from stereolint.viewing.window import Window

EASE_S = 0.5
"""The standard deviation in time over which the baseline and the screen plane change."""
_STEP_S = 0.05
_AHEAD_S = 1.5 * EASE_S
"""Each moment takes the narrowest baseline within this time of it, so that easing does not widen a deep one again."""


@dataclass(frozen=True)
class Course:
    """The plan for every moment of a video."""

    shots: dict[int, np.ndarray]
    """For each shot, rows of times, scales and shifts."""
    otherwise: Plan
    """For the shots that `shots` lacks."""
    cuts: set[int] | None = None
    """The frames that begin a shot, if the video has been measured."""
    lens: Lens | None = None
    windows: dict[int, Window] = field(default_factory=dict)
    """The bars of the shots that need any."""
    blur_shares: dict[int, float] = field(default_factory=dict)
    """For the shots that were checked, as in `Plan`."""
    is_held_back: bool = False
    """Whether a baseline had to stay nearer the original, for the render to be sound."""

    def at(self, shot: int, time_s: float) -> Plan:
        if shot not in self.shots:
            return self.otherwise
        times_s, scales, shifts = self.shots[shot]
        scale, shift = (float(np.interp(time_s, times_s, values)) for values in (scales, shifts))
        return Plan(scale, shift, window=self.windows.get(shot), blur_share=self.blur_shares.get(shot, 0.0))


def plan_shots(samples: list[Measurement], target: float, *, converge: bool) -> dict[int, np.ndarray]:
    """The baseline narrows ahead of a deep moment and widens slowly after it. It changes at once only at a cut."""
    return {shot: _plan_shot(own, target, converge) for shot, own in _by_shot(samples)}


def _plan_shot(samples: list[Measurement], target: float, converge: bool) -> np.ndarray:
    sampled_s = [sample.time_s for sample in samples]
    times_s = np.arange(min(sampled_s), max(sampled_s) + _STEP_S, _STEP_S)
    shifts = [best_shift(sample.depth) if converge else 0.0 for sample in samples]
    planes = _eased(np.interp(times_s, sampled_s, shifts))

    depths = (sample.depth.moved(shift=float(np.interp(sample.time_s, times_s, planes))) for sample in samples)
    best = np.minimum([best_scale(depth, target) for depth in depths], [sample.widest.scale for sample in samples])
    logs = cv2.medianBlur(np.log([best], dtype=np.float32), 3)[0]  # so that one mismatched sample moves nothing
    nearby = np.ones((1, 2 * round(_AHEAD_S / _STEP_S) + 1), np.uint8)
    narrowest = cv2.erode(np.interp(times_s, sampled_s, logs)[None], nearby)[0]
    scales = np.exp(_eased(narrowest))
    return np.array([times_s, scales, scales * planes])


def with_windows(course: Course, samples: list[Measurement], like: Scene) -> Course:
    """The course with the bars that each shot needs. `like` is one of the video's scenes."""
    windows = {}
    for shot, own in _by_shot(samples):
        needed = (framed(like, course.at(shot, sample.time_s), sample.edges).window for sample in own)
        if some := [window for window in needed if window]:
            windows[shot] = common_window(some)
    return replace(course, windows=windows)


def _by_shot(samples: list[Measurement]) -> Iterator[tuple[int, list[Measurement]]]:
    return ((shot, list(own)) for shot, own in groupby(samples, lambda sample: sample.shot))


def _eased(values: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(values[None], (0, 1), EASE_S / _STEP_S, borderType=cv2.BORDER_REFLECT)[0]
