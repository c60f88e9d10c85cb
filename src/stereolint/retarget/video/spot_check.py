"""Backing off within a shot of a video, where our own detector finds that a few sampled frames are damaged."""

import math
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from statistics import median_high, median_low
from typing import NamedTuple

import numpy as np

from stereolint.core.displays import Display
from stereolint.core.errors import InputError
from stereolint.core.pair import StereoPair
from stereolint.media import Video
from stereolint.retarget.goal import Plan
from stereolint.retarget.mending import Mend
from stereolint.retarget.soundness import Confidences, confidences, first_sound, is_swapped
from stereolint.retarget.video.course import Course
from stereolint.retarget.video.frames import frame_budget
from stereolint.viewing.video.shots import SceneMaker
from stereolint.viewing.video.timeline import Measurement


class Probe(NamedTuple):
    """A sampled frame, and what the detector finds in it before it is adjusted."""

    time_s: float
    pair: StereoPair
    before: Confidences


class _Restraint(NamedTuple):
    """What keeps a render sound."""

    narrowest: float = 0.0
    widest: float = math.inf
    """Bounds on the baseline, over the original one."""
    blur_share: float = 0.0


def find_probes(video: Video, mend: Mend | None) -> list[Probe]:
    pairs = map(mend, video.samples()) if mend else video.samples()
    return [Probe(time_s, pair, confidences(pair)) for time_s, pair in zip(video.sample_times_s, pairs, strict=True)]


def are_mostly_swapped(probes: list[Probe]) -> bool:
    return 2 * sum(is_swapped(probe.before) for probe in probes) > len(probes)


def restrained(course: Course, probes: list[Probe], samples: list[Measurement], display: Display) -> Course:
    """The course with each shot as gentle as most of its probes need. A shot without a probe stays as it is."""
    needs: dict[int, list[_Restraint]] = defaultdict(list)
    for probe in probes:
        shot = min(samples, key=lambda sample: abs(sample.time_s - probe.time_s)).shot
        scene = SceneMaker(display, frame_budget(probe.pair), course.lens)(probe.pair, probe.time_s, shot)
        wanted = course.at(shot, probe.time_s)
        with suppress(InputError):  # a frame that cannot be matched says nothing of its shot
            sound, _ = first_sound(scene, wanted, probe.before, disparity=scene.match.disparity)
            needs[shot].append(_restraint(wanted, sound))
    for shot, restraints in needs.items():
        narrowest, widest, blur_shares = zip(*restraints, strict=True)
        course = _with(course, shot, _Restraint(median_low(narrowest), median_high(widest), median_low(blur_shares)))
    return course


def _restraint(wanted: Plan, sound: Plan) -> _Restraint:
    if sound.limit != "detector":
        return _Restraint(blur_share=sound.blur_share)
    return _Restraint(widest=sound.scale) if wanted.scale > 1 else _Restraint(narrowest=sound.scale)


def _with(course: Course, shot: int, restraint: _Restraint) -> Course:
    times_s, scales, shifts = course.shots[shot]
    bounded = scales.clip(restraint.narrowest, restraint.widest)
    return replace(
        course,
        shots=course.shots | {shot: np.array([times_s, bounded, shifts * bounded / scales])},
        blur_shares=course.blur_shares | {shot: restraint.blur_share},
        is_held_back=course.is_held_back or bool((bounded != scales).any()),
    )
