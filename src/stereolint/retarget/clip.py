"""Adjusting a video: a baseline that changes smoothly within each shot, rendered without flicker."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import groupby

import cv2
import numpy as np

from stereolint.core.displays import Display
from stereolint.core.errors import InputError
from stereolint.core.pair import StereoPair
from stereolint.geometry.dense.between import KeyFrame, match_between
from stereolint.geometry.dense.both_eyes import Both
from stereolint.geometry.dense.matching import Budget, refine
from stereolint.geometry.threads import map_ahead
from stereolint.geometry.warp.rows import partner_columns, sample_rows
from stereolint.geometry.working_size import grey
from stereolint.media import Frame, Video
from stereolint.retarget.goal import Plan
from stereolint.retarget.masking import common_window
from stereolint.retarget.render import framed, player_shift_after, render_eyes
from stereolint.viewing.clip import Measurement, SceneMaker, in_shots
from stereolint.viewing.headset.lens import Lens
from stereolint.viewing.scene import Scene
from stereolint.viewing.solver import best_scale, best_shift
from stereolint.viewing.window import Window

EASE_S = 0.5
"""The standard deviation in time over which the baseline and the screen plane change."""
_STEP_S = 0.05
_FRAME_PIXELS, _FRAME_DISPARITIES, _FRAME_CELLS = 256 * 288, 64, 16_000_000
_KEY_EVERY = 3
"""One frame in so many is searched. Those between take their disparity from both sides, if it fits them."""
_STILL_LEVELS = 5
"""A pixel stands still while its grey changes by no more than this. Higher holds disparity through more noise."""
_MAX_MISSES = 5
"""For how many frames in a row that cannot be matched the last disparity serves."""


@dataclass(frozen=True)
class Course:
    """The plan for every moment of a video."""

    shots: dict[int, np.ndarray]
    """For each shot, rows of times, scales and shifts."""
    otherwise: Plan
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


def plan_course(samples: list[Measurement], target: float, *, converge: bool) -> Course:
    """The baseline narrows ahead of a deep moment and widens slowly after it. It changes at once only at a cut."""
    shots = {}
    for shot, own in _by_shot(samples):
        sampled_s = [sample.time_s for sample in own]
        times_s = np.arange(min(sampled_s), max(sampled_s) + _STEP_S, _STEP_S)
        planes = _eased(np.interp(times_s, sampled_s, [converge * best_shift(sample.depth) for sample in own]))
        depths = (sample.depth.moved(shift=float(np.interp(sample.time_s, times_s, planes))) for sample in own)
        best = np.minimum([best_scale(depth, target) for depth in depths], [sample.widest.scale for sample in own])
        wanted = cv2.medianBlur(np.log([best], dtype=np.float32), 3)
        # Each moment takes the narrowest baseline near it, so that easing does not widen a deep one again.
        ahead = np.ones((1, 2 * round(1.5 * EASE_S / _STEP_S) + 1), np.uint8)
        scales = np.exp(_eased(cv2.erode(np.interp(times_s, sampled_s, wanted[0])[None], ahead)[0]))
        shots[shot] = np.array([times_s, scales, scales * planes])
    return Course(shots, Plan(1.0))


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


def render_clip(
    video: Video, display: Display | None, course: Course, mend: Callable[[StereoPair], StereoPair] | None = None
) -> Iterator[tuple[Frame, Both, bool]]:
    """Each frame, its new eyes, and whether they follow the plan. One that cannot be matched stays as it is.

    Frames are matched and rendered side by side. Only what one frame takes from the last is done in order.
    """
    steadier = _Steadier()
    takes = map(steadier.compare, _takes(video, display, course, mend))
    searched = map_ahead(_search_if_key, takes, least_ahead=_KEY_EVERY + 1)  # so that the next key frame is in hand
    matched = map_ahead(_match, _between_keys(searched))
    return map_ahead(_render, map(steadier.hold, matched))


@dataclass
class _Take:
    """A frame on its way to being rendered."""

    frame: Frame
    shot: int
    plan: Plan
    scene: Scene
    changed: list[np.ndarray] = field(default_factory=list)
    """Where each eye differs from when its disparity was last measured. It is empty if that is nowhere."""
    key: KeyFrame | None = None
    """Its own, if it is a key frame and could be matched."""
    keys_around: tuple[KeyFrame, KeyFrame] | None = None
    disparity: Both | None = None

    @property
    def since_key(self) -> int:
        return self.frame.index % _KEY_EVERY


def _takes(
    video: Video, display: Display | None, course: Course, mend: Callable[[StereoPair], StereoPair] | None
) -> Iterator[_Take]:
    make_scene = None
    for decoded, shot in in_shots(video, course.cuts):
        frame = decoded.frame()
        pair, plan = mend(frame.pair) if mend else frame.pair, course.at(shot, frame.time_s)
        make_scene = make_scene or SceneMaker(display, frame_budget(pair), course.lens)
        yield _Take(frame, shot, plan, make_scene(pair, frame.time_s, shot) if plan.moves else Scene(pair))


def frame_budget(pair: StereoPair) -> Budget:
    """A frame is searched at half its size, unless it is small."""
    pixels = max(_FRAME_PIXELS, math.prod(side // 2 + 1 for side in pair.size))
    pixels = min(pixels, _FRAME_CELLS // _FRAME_DISPARITIES)
    return Budget(pixels, pixels * _FRAME_DISPARITIES)


def _search_if_key(take: _Take) -> _Take:
    if take.changed and not take.since_key:
        with suppress(InputError):
            take.key = KeyFrame.of(take.scene.reduced, take.scene.eyes)
    return take


def _between_keys(takes: Iterator[_Take]) -> Iterator[_Take]:
    """Hold frames back until the next key frame has come, and tell them of the two if both are of their shot."""
    waiting: list[_Take] = []
    earlier, earlier_shot = None, -1
    for take in takes:
        if take.since_key:
            waiting.append(take)
            continue
        if earlier and take.key and take.shot == earlier_shot:
            for between in waiting:
                between.keys_around = earlier, take.key
        yield from (*waiting, take)
        waiting, earlier, earlier_shot = [], take.key, take.shot
    yield from waiting


def _match(take: _Take) -> _Take:
    if take.changed:
        scene, progress = take.scene, take.since_key / _KEY_EVERY
        between = take.keys_around and match_between(*take.keys_around, scene.eyes, progress)
        with suppress(InputError):
            take.disparity = refine(between or scene.reduced, *scene.eyes).disparity
    return take


def _render(take: _Take) -> tuple[Frame, Both, bool]:
    plan = take.plan if take.disparity else Plan(1.0, window=take.plan.window)
    pair = replace(take.frame.pair, player_shift=player_shift_after(take.frame.pair, plan))
    eyes = render_eyes(take.scene, plan, take.disparity)
    return replace(take.frame, pair=pair), eyes, plan.moves == take.plan.moves


class _Steadier:
    """Holds disparity wherever both eyes stand still, since matching afresh would make outlines shimmer.

    `compare` runs a few frames ahead of `hold`, so they share nothing.
    """

    def __init__(self) -> None:
        self._seen_shot = self._held_shot = -1
        self._seen: list[np.ndarray] = []
        """Each eye as it looked when its disparity there was last measured, so that slow change adds up."""
        self._held: Both | None = None
        self._misses = 0

    def compare(self, take: _Take) -> _Take:
        """Find what has changed."""
        if not take.plan.moves:
            return take
        looks = [cv2.blur(grey(eye), (3, 3)) for eye in take.scene.pair.eyes]
        if take.shot != self._seen_shot:
            self._seen, self._seen_shot, take.changed = looks, take.shot, [np.full_like(looks[0], 255)] * 2
            return take
        reach = np.ones((2 * (take.scene.pair.size[0] // 100) + 5,) * 2, np.uint8)
        changed = [
            cv2.dilate(cv2.compare(cv2.absdiff(now, then), _STILL_LEVELS, cv2.CMP_GT), reach)
            for now, then in zip(looks, self._seen, strict=True)
        ]
        for now, where, seen in zip(looks, changed, self._seen, strict=True):
            cv2.copyTo(now, where, seen)
        take.changed = changed if any(map(cv2.countNonZero, changed)) else []
        return take

    def hold(self, take: _Take) -> _Take:
        """Keep the last disparity where nothing has changed."""
        if not take.plan.moves:
            return take
        if take.shot != self._held_shot:
            self._held, self._held_shot = None, take.shot
        if fresh := take.disparity:
            if self._held and not self._misses:
                for eye, sign in enumerate((1, -1)):
                    partners = partner_columns(sign * self._held[eye])
                    stale = take.changed[eye] | sample_rows(take.changed[1 - eye], partners, cv2.INTER_NEAREST)
                    cv2.copyTo(self._held[eye], ~stale, fresh[eye])
            self._held, self._misses = fresh, 0
        elif take.changed or self._misses:
            self._misses += 1
        # Over a flash or a blur the last disparity serves, since a frame left as it was would leap out.
        take.disparity = self._held if self._misses <= _MAX_MISSES else None
        return take
