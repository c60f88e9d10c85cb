"""Adjusting a video: a baseline that changes smoothly within each shot, rendered without flicker."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby

import cv2
import numpy as np

from stereolint.displays import Display
from stereolint.errors import InputError
from stereolint.geometry.dense import Both
from stereolint.geometry.warp_rows import partner_columns, sample_rows
from stereolint.media import Frame, Video
from stereolint.pair import StereoPair
from stereolint.retarget.methods import Plan
from stereolint.retarget.render import render, stored_eyes
from stereolint.viewing.clip import Sample, SceneMaker, in_shots
from stereolint.viewing.scene import Scene
from stereolint.viewing.solver import best_scale, best_shift

EASE_S = 0.5
"""The standard deviation in time over which the baseline and the screen plane change."""
_STEP_S = 0.05
_FRAME_BUDGET = 16_000_000
_STILL_LEVELS = 5
_MAX_MISSES = 5


@dataclass(frozen=True)
class Course:
    """The plan for every moment of a video."""

    shots: dict[int, np.ndarray]
    """For each shot, rows of times, scales and shifts."""
    otherwise: Plan

    def at(self, shot: int, time_s: float) -> Plan:
        if shot not in self.shots:
            return self.otherwise
        times_s, scales, shifts = self.shots[shot]
        return Plan(float(np.interp(time_s, times_s, scales)), float(np.interp(time_s, times_s, shifts)))


def plan_course(samples: list[Sample], target: float, *, converge: bool) -> Course:
    """The baseline narrows ahead of a deep moment and widens slowly after it. It changes at once only at a cut."""
    shots = {}
    for shot, group in groupby(samples, lambda sample: sample.shot):
        own = list(group)
        sampled_s = [sample.time_s for sample in own]
        times_s = np.arange(min(sampled_s), max(sampled_s) + _STEP_S, _STEP_S)
        planes = _eased(np.interp(times_s, sampled_s, [converge * best_shift(sample.depth) for sample in own]))
        depths = (sample.depth.moved(shift=float(np.interp(sample.time_s, times_s, planes))) for sample in own)
        wanted = cv2.medianBlur(np.log([[best_scale(depth, target) for depth in depths]], dtype=np.float32), 3)
        ahead = np.ones((1, 2 * round(1.5 * EASE_S / _STEP_S) + 1), np.uint8)
        scales = np.exp(_eased(cv2.erode(np.interp(times_s, sampled_s, wanted[0])[None], ahead)[0]))
        shots[shot] = np.array([times_s, scales, scales * planes])
    return Course(shots, Plan(1.0))


def _eased(values: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(values[None], (0, 1), EASE_S / _STEP_S, borderType=cv2.BORDER_REFLECT)[0]


def render_clip(
    video: Video, display: Display | None, course: Course, mend: Callable[[StereoPair], StereoPair] | None = None
) -> Iterator[tuple[Frame, Both, bool]]:
    """Each frame, its new eyes, and whether they follow the plan. One that cannot be matched stays as it is."""
    make_scene, steadier = SceneMaker(display, _FRAME_BUDGET), _Steadier()
    for frame, shot in in_shots(video):
        pair, plan = mend(frame.pair) if mend else frame.pair, course.at(shot, frame.time_s)
        (left, right), done = stored_eyes(pair), (plan.scale, plan.shift) == (1, 0)
        if not done:
            with suppress(InputError):
                scene = make_scene(pair, frame.time_s, shot)
                left, done = render(scene, plan, steadier.disparity(scene, shot)), True
        yield frame, (left, right), done


class _Steadier:
    """Holds disparity wherever both eyes stand still, since matching afresh would make outlines shimmer."""

    def __init__(self) -> None:
        self._shot, self._misses = -1, 0
        self._held: list[np.ndarray] = []
        self._seen: list[np.ndarray] = []
        """Each eye as it looked when its disparity there was last measured, so that slow change adds up."""

    def disparity(self, scene: Scene, shot: int) -> Both:
        looks = [cv2.blur(cv2.cvtColor(eye, cv2.COLOR_RGB2GRAY), (3, 3)) for eye in scene.eyes]
        if shot != self._shot:
            self._held, self._seen, self._shot = list(scene.match.disparity), looks, shot
            return scene.match.disparity
        reach = np.ones((2 * (scene.pair.size[0] // 100) + 5,) * 2, np.uint8)
        changed = [
            cv2.dilate(cv2.compare(cv2.absdiff(now, then), _STILL_LEVELS, cv2.CMP_GT), reach)
            for now, then in zip(looks, self._seen, strict=True)
        ]
        if any(map(cv2.countNonZero, changed)) and (fresh := self._match(scene)):
            for eye, sign in enumerate((1, -1)):
                stale = changed[eye] | sample_rows(changed[1 - eye], partner_columns(sign * self._held[eye]))
                cv2.copyTo(fresh[eye], stale, self._held[eye])
                cv2.copyTo(looks[eye], changed[eye], self._seen[eye])
        return self._held[0], self._held[1]

    def _match(self, scene: Scene) -> Both | None:
        """Over a flash or a blur the last disparity serves, since a frame left as it was would leap out."""
        try:
            disparity, self._misses = scene.match.disparity, 0
        except InputError:
            self._misses += 1
            if self._misses > _MAX_MISSES:
                raise
            return None
        return disparity
