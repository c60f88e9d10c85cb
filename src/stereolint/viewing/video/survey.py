"""Measuring a video's depth: at a few frames a second, and at every frame where it changes."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import starmap
from typing import NamedTuple

from stereolint.core.comfort import Comfort
from stereolint.core.displays import Display
from stereolint.core.errors import InputError
from stereolint.core.pair import StereoPair
from stereolint.geometry.dense.both_eyes import shrink
from stereolint.geometry.dense.matching import Budget
from stereolint.geometry.dense.survey import NoDetailError
from stereolint.geometry.threads import map_ahead
from stereolint.media import Frame, Video
from stereolint.media.video.reading import Decoded
from stereolint.viewing.headset.lens import Lens
from stereolint.viewing.profile import DepthProfile
from stereolint.viewing.reasons import explain
from stereolint.viewing.scene import Scene
from stereolint.viewing.score import Depth
from stereolint.viewing.solver import Widest
from stereolint.viewing.video.shots import SceneMaker, in_shots
from stereolint.viewing.video.timeline import Measurement, least_jump_deg, over_time

SAMPLE_EVERY_S = 1 / 6
"""Where two such samples differ, the frames between them are measured too."""
_CLOCK_ERROR_S = 1e-3
"""A file's times are rounded, so a frame that is this early is still due."""
_DIFFERENT_SCORE = 0.5
"""Samples whose scores differ by more than this have the frames between them measured. Lower is slower."""
_MAX_FRAMES_BETWEEN = 20
"""Bounds the frames that are held between two samples, at a high frame rate."""
_MAX_HELD_BYTES = 8_000_000
"""A larger frame is shrunk before it is held, though most are never measured. Higher is quicker, and takes memory."""
_SAMPLE_PIXELS, _SAMPLE_BUDGET = 512 * 576, Budget(256 * 288, 6_000_000)
_PANORAMA_VIEWS = 6
"""A panorama is scored a view at a time, so it keeps so many times the pixels."""


class Moment(NamedTuple):
    measurement: Measurement
    scene: Scene

    def score(self) -> float:
        return self.measurement.depth.score()


_Outcome = Moment | str | None
"""What was measured in a frame, or why its eyes could not be matched, or None if it shows nothing."""
_Held = Callable[[], Frame]
"""Gives a frame at the size at which it is measured."""


class _Stretch(NamedTuple):
    """The frames since one sample, up to the next."""

    between: list[_Held]
    last: Frame
    shot: int
    scene: Scene
    """That of `last`."""


@dataclass
class Survey:
    """What was measured along a video. Of its pictures, it keeps only the worst moment's."""

    samples: list[Measurement] = field(default_factory=list)
    frames: int = 0
    cuts: set[int] = field(default_factory=set)
    lens: Lens | None = None
    unmatched: int = 0
    """How many samples had detail and could not be matched."""
    error: InputError | None = None
    """Why the video could not be read to its end."""
    worst: Moment | None = None

    def comfort(self, samples: list[Measurement] | None = None, profile: DepthProfile | None = None) -> Comfort:
        """The video's score, which is that of its worst moment. The arguments stand in for what was measured."""
        assert self.worst
        scene = self.worst.scene
        worst_frame = explain(profile) if profile else explain(scene.profile, scene.too_near)
        comfort = over_time(worst_frame, samples or self.samples, self.frames)
        if self.unmatched:
            comfort.reasons.append(
                f"The eyes could not be matched in {self.unmatched} of the frames tried, which are left out."
            )
        return comfort


def survey(
    video: Video,
    display: Display,
    mend: Callable[[StereoPair], StereoPair] | None = None,
    widest: Callable[[Scene], Widest] = lambda _: Widest(),
) -> Survey:
    """Measure a video's depth. Raises InputError if that fails in most frames."""
    found, make_scene = Survey(), SceneMaker(display, _SAMPLE_BUDGET, seeks_lens=True)
    recent: deque[Moment] = deque(maxlen=3)
    failure: InputError = NoDetailError("the video shows too little detail to measure its depth")

    def mended(frame: Frame) -> StereoPair:
        return mend(frame.pair) if mend else frame.pair

    def prepare(held: list[_Held], shot: int) -> _Stretch:
        last = held[-1]()
        return _Stretch(held[:-1], last, shot, make_scene(mended(last), last.time_s, shot))

    def measure_last(stretch: _Stretch) -> tuple[_Stretch, _Outcome]:
        return stretch, _measure(stretch.last, stretch.shot, stretch.scene, widest)

    def measure_between(stretch: _Stretch) -> Iterator[_Outcome]:
        def measure(frame: Frame) -> _Outcome:
            return _measure(frame, stretch.shot, replace(stretch.scene, pair=mended(frame)), widest)

        return map_ahead(measure, (held() for held in stretch.between))

    for stretch, last in map_ahead(measure_last, starmap(prepare, _stretches(video, found))):
        changed = isinstance(last, Moment) and recent and _differ(found.samples[-1].depth, last.measurement.depth)
        for outcome in [*measure_between(stretch), last] if changed else [last]:
            if isinstance(outcome, Moment):
                found.samples.append(outcome.measurement)
                recent.append(outcome)
                found.worst = _worst_so_far(found, recent)
            elif outcome:
                failure = InputError(outcome)
                found.unmatched += 1
    if not found.samples or found.unmatched > len(found.samples):
        raise found.error or failure
    found.lens = make_scene.lens
    return found


def _measure(frame: Frame, shot: int, scene: Scene, widest: Callable[[Scene], Widest]) -> _Outcome:
    try:
        profile = scene.profile
        return Moment(Measurement(frame.index, frame.time_s, shot, profile.brief, profile.edges, widest(scene)), scene)
    except NoDetailError:
        return None
    except InputError as error:
        return str(error)


def _differ(before: Depth, after: Depth) -> bool:
    change_deg = max(abs(after.near_deg - before.near_deg), abs(after.far_deg - before.far_deg))
    return change_deg > least_jump_deg(after) or abs(after.score() - before.score()) > _DIFFERENT_SCORE


def _worst_so_far(found: Survey, last_three: deque[Moment]) -> Moment:
    """As in the timeline, only the median of three samples counts, so that one mismatch is not the worst moment."""
    ranked = sorted(last_three, key=Moment.score)
    if len(ranked) < 3:
        return ranked[0]
    assert found.worst
    return ranked[1] if len(found.samples) == 3 else min(ranked[1], found.worst, key=Moment.score)


def _stretches(video: Video, found: Survey) -> Iterator[tuple[list[_Held], int]]:
    """Runs of frames and their shot. Each ends in a frame to sample: a shot's first and last, and some in between."""
    waiting: list[_Held] = []
    current, sampled_s = 0, -math.inf
    try:
        for frame, shot in in_shots(video):
            if shot != current:
                if waiting:
                    yield waiting, current
                found.cuts.add(frame.index)
                waiting, current, sampled_s = [], shot, -math.inf
            waiting.append(_held(frame))
            found.frames += 1
            if frame.time_s - sampled_s >= SAMPLE_EVERY_S - _CLOCK_ERROR_S or len(waiting) >= _MAX_FRAMES_BETWEEN:
                yield waiting, shot
                waiting, sampled_s = [], frame.time_s
    except InputError as error:
        found.error = error
    if waiting:
        yield waiting, current


def _held(decoded: Decoded) -> _Held:
    if decoded.size_bytes <= _MAX_HELD_BYTES:
        return lambda: _shrunken(decoded.frame())
    frame = _shrunken(decoded.frame())
    return lambda: frame


def _shrunken(frame: Frame) -> Frame:
    pair = frame.pair
    pixels = _SAMPLE_PIXELS * (_PANORAMA_VIEWS if pair.projection else 1)
    zoom = min(1, math.sqrt(pixels / math.prod(pair.size)))
    left, right = (shrink(eye, zoom) for eye in pair.eyes)
    first, second = (at._replace(scale_x=at.scale_x / zoom, scale_y=at.scale_y / zoom) for at in pair.placements)
    small = replace(pair, left=left, right=right, placements=(first, second), deep=None, alpha=None, pictures=())
    return replace(frame, pair=small)
