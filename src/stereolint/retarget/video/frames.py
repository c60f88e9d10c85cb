"""Rendering a video's frames along a course, without flicker."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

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
from stereolint.retarget.render import player_shift_after, render_eyes
from stereolint.retarget.video.course import Course
from stereolint.viewing.scene import Scene
from stereolint.viewing.video.shots import SceneMaker, in_shots

_LEAST_PIXELS, _MOST_PIXELS = 256 * 288, 250_000
_DISPARITIES = 64
_KEY_EVERY = 3
"""One frame in so many is searched. Those between take their disparity from both sides, if it fits them."""
_STILL_LEVELS = 5
"""A pixel stands still while its grey changes by no more than this. Higher holds disparity through more noise."""
_MAX_MISSES = 5
"""For how many frames in a row that cannot be matched the last disparity serves."""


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
        pair = mend(frame.pair) if mend else frame.pair
        plan = course.at(shot, frame.time_s)
        make_scene = make_scene or SceneMaker(display, frame_budget(pair), course.lens)
        yield _Take(frame, shot, plan, make_scene(pair, frame.time_s, shot) if plan.moves else Scene(pair))


def frame_budget(pair: StereoPair) -> Budget:
    """A frame is searched at half its size, unless it is small or very large."""
    halved = math.prod(side // 2 + 1 for side in pair.size)
    pixels = min(max(halved, _LEAST_PIXELS), _MOST_PIXELS)
    return Budget(pixels, pixels * _DISPARITIES)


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
            self._seen, self._seen_shot = looks, take.shot
            take.changed = [np.full_like(looks[0], 255)] * 2
            return take
        reach_px = take.scene.pair.size[0] // 100 + 2  # A change also upsets the matches around it.
        reach = np.ones((2 * reach_px + 1,) * 2, np.uint8)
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
