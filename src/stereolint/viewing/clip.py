"""Comfort along a video: a timeline, the worst moments, and jumps in depth."""

import math
from collections import deque
from collections.abc import Callable, Container, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise, starmap
from typing import NamedTuple

import cv2
import numpy as np

from stereolint.core.comfort import EDGE_OF_COMFORT, TOLERANCE, Comfort, DepthJump, TimelinePoint, WorstMoment
from stereolint.core.displays import Display
from stereolint.core.errors import InputError
from stereolint.core.pair import StereoPair
from stereolint.geometry.dense.both_eyes import shrink
from stereolint.geometry.dense.matching import Budget
from stereolint.geometry.dense.survey import NoDetailError
from stereolint.geometry.motion import is_cut, thumbnail
from stereolint.geometry.threads import map_ahead
from stereolint.media import Frame, Video
from stereolint.media.video.reading import Decoded
from stereolint.viewing.framing import Framing
from stereolint.viewing.headset.lens import Lens
from stereolint.viewing.reasons import explain
from stereolint.viewing.scene import Scene
from stereolint.viewing.score import Depth, DepthProfile
from stereolint.viewing.solver import Widest
from stereolint.viewing.window import Edges

SAMPLE_EVERY_S = 1 / 6
"""Where two such samples differ, the frames between them are measured too."""
JUMP_SHARE = 0.25
"""A jump is a change of more than this share of the zone from one sample to the next (our own default)."""
_DIFFERENT_SCORE = 0.5
"""Samples whose scores differ by more than this have the frames between them measured. Lower is slower."""
_MAX_FRAMES_BETWEEN = 20
"""Bounds the frames that are held between two samples, at a high frame rate."""
_MAX_HELD_BYTES = 8_000_000
"""A larger frame is shrunk before it is held, though most are never measured. Higher is quicker, and takes memory."""
_FRAMING_EVERY_S = 0.5
_SAMPLE_PIXELS, _SAMPLE_BUDGET = 512 * 576, Budget(256 * 288, 6_000_000)
_MAX_TIMELINE, _MAX_WORST, _MAX_JUMPS = 1000, 5, 100


class Measurement(NamedTuple):
    frame: int
    time_s: float
    shot: int
    depth: Depth
    edges: Edges = Edges()
    widest: Widest = Widest()
    """Measured only for `adjust`."""


_Outcome = tuple[Measurement, Scene] | str | None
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


def in_shots(video: Video, cuts: Container[int] | None = None) -> Iterator[tuple[Decoded, int]]:
    """Each frame with the number of its shot. `cuts` are the frames that begin one, if they are known."""
    shot, before = 0, None
    for frame in video.decoded():
        if cuts is None:
            now = cv2.cvtColor(thumbnail(frame.grey_eye()), cv2.COLOR_GRAY2RGB)
            shot, before = shot + (before is not None and is_cut(before, now)), now
        else:
            shot += frame.index in cuts
        yield frame, shot


class SceneMaker:
    """Makes the scenes of successive frames. They share a framing for a while, which is quicker and steadier.

    They also share one lens: the one given or, with `seeks_lens`, the first that a frame shows.
    """

    def __init__(
        self, display: Display | None, budget: Budget, lens: Lens | None = None, *, seeks_lens: bool = False
    ) -> None:
        self._display, self._budget, self.lens, self._seeks_lens = display, budget, lens, seeks_lens
        self._framing: Framing | None = None
        self._period: tuple[int, int] | None = None

    def __call__(self, pair: StereoPair, time_s: float, shot: int) -> Scene:
        period = shot, int(time_s / _FRAMING_EVERY_S)
        scene = Scene(pair, self._display, budget=self._budget)
        if period != self._period:
            self._framing = None
            first = scene if self._seeks_lens and not self.lens else self._with_lens(scene)
            with suppress(InputError):  # whoever measures the scene meets the error again
                self.lens = first.lens
                self._framing, self._period = first.framing, period
        return replace(self._with_lens(scene), known_framing=self._framing)

    def _with_lens(self, scene: Scene) -> Scene:
        lens = self.lens
        return replace(scene, find_lens=lambda _: lens)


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
    worst: tuple[Measurement, Scene] | None = None

    def comfort(self, samples: list[Measurement] | None = None, profile: DepthProfile | None = None) -> Comfort:
        """The clip's score, which is that of its worst moment. The arguments stand in for what was measured."""
        assert self.worst
        samples = samples or self.samples
        scores = _steady([sample.depth.score() for sample in samples])
        timeline, worst, jumps = _timeline(samples, scores), _worst_moments(samples, scores), _jumps(samples)
        moment = explain(profile) if profile else explain(self.worst[1].profile, self.worst[1].too_near)
        by_frame = np.interp(np.arange(self.frames), [sample.frame for sample in samples], scores)
        below = by_frame < EDGE_OF_COMFORT - TOLERANCE
        reasons = [
            f"The worst moment is at {worst[0].time_s:.2f} s (frame {worst[0].frame}). The median score is "
            f"{np.median(scores):.1f}, and {below.mean():.0%} of the video is clearly uncomfortable.",
            *moment.reasons,
        ]
        if jumps:
            largest = max(jumps, key=lambda jump: abs(jump.change_deg))
            how = f"{largest.change_deg:+.1f}° at {largest.time_s:.2f} s"
            reasons.append(f"Jumps in depth: {len(jumps)}, the largest by {how}.")
        if self.unmatched:
            reasons.append(
                f"The eyes could not be matched in {self.unmatched} of the frames tried, which are left out."
            )
        return replace(
            moment, score=round(float(scores.min()), 3), reasons=reasons, timeline=timeline, worst=worst, jumps=jumps
        )


def survey(
    video: Video,
    display: Display,
    mend: Callable[[StereoPair], StereoPair] | None = None,
    widest: Callable[[Scene], Widest] = lambda _: Widest(),
) -> Survey:
    """Measure a video's depth. Raises InputError if that fails in every frame."""
    found, make_scene = Survey(), SceneMaker(display, _SAMPLE_BUDGET, seeks_lens=True)
    recent: deque[tuple[Measurement, Scene]] = deque(maxlen=3)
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
        changed = isinstance(last, tuple) and recent and _differ(recent[-1][0].depth, last[0].depth)
        for outcome in [*measure_between(stretch), last] if changed else [last]:
            if isinstance(outcome, tuple):
                found.samples.append(outcome[0])
                recent.append(outcome)
                # The median of three samples, as in the timeline, so that one mismatch is not the worst moment.
                middle = sorted(recent, key=_score)[len(recent) // 3]
                found.worst = min(middle, found.worst or middle, key=_score) if len(found.samples) > 3 else middle
            elif outcome:
                failure, found.unmatched = InputError(outcome), found.unmatched + 1
    if not found.samples or found.unmatched > len(found.samples):
        raise found.error or failure
    found.lens = make_scene.lens
    return found


def _measure(frame: Frame, shot: int, scene: Scene, widest: Callable[[Scene], Widest]) -> _Outcome:
    try:
        profile = scene.profile
        return Measurement(frame.index, frame.time_s, shot, profile.brief, profile.edges, widest(scene)), scene
    except NoDetailError:
        return None
    except InputError as error:
        return str(error)


def _stretches(video: Video, found: Survey) -> Iterator[tuple[list[_Held], int]]:
    """Runs of frames, each ending in one to sample: a shot's first and last, and some in between."""
    waiting: list[_Held] = []
    current, sampled_s = -1, -math.inf
    try:
        for frame, shot in in_shots(video):
            if waiting and shot != current:
                yield waiting, current
                waiting = []
            waiting.append(_held(frame))
            found.frames += 1
            if 0 <= current != shot:
                found.cuts.add(frame.index)
            is_due = frame.time_s - sampled_s >= SAMPLE_EVERY_S - 1e-3 or len(waiting) >= _MAX_FRAMES_BETWEEN
            if shot != current or is_due:
                yield waiting, shot
                waiting, current, sampled_s = [], shot, frame.time_s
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
    # A panorama is seen a sixth at a time.
    zoom = min(1, math.sqrt(_SAMPLE_PIXELS * (6 if pair.projection else 1) / math.prod(pair.size)))
    left, right = (shrink(eye, zoom) for eye in pair.eyes)
    first, second = (at._replace(scale_x=at.scale_x / zoom, scale_y=at.scale_y / zoom) for at in pair.placements)
    small = replace(pair, left=left, right=right, placements=(first, second), deep=None, alpha=None, pictures=())
    return replace(frame, pair=small)


def _score(moment: tuple[Measurement, Scene]) -> float:
    return moment[0].depth.score()


def _jump_deg(depth: Depth) -> float:
    return JUMP_SHARE * (depth.zone.near_deg - depth.zone.far_deg)


def _differ(before: Depth, after: Depth) -> bool:
    change_deg = max(abs(after.near_deg - before.near_deg), abs(after.far_deg - before.far_deg))
    return change_deg > _jump_deg(after) or abs(after.score() - before.score()) > _DIFFERENT_SCORE


def _steady(values: list[float]) -> np.ndarray:
    """The median of each three, so that one frame's mismatch is no event."""
    if len(values) < 3:
        return np.array(values)
    return np.pad(np.median([values[:-2], values[1:-1], values[2:]], axis=0), 1, mode="edge")


def _when(sample: Measurement) -> tuple[int, float]:
    return sample.frame, round(sample.time_s, 3)


def _timeline(samples: list[Measurement], scores: np.ndarray) -> list[TimelinePoint]:
    """In a long video, each point is the worst of its stretch."""
    stretches = np.array_split(np.arange(len(samples)), min(len(samples), _MAX_TIMELINE))
    return [
        TimelinePoint(
            *_when(samples[index]),
            score=round(float(scores[index]), 3),
            near_deg=round(samples[index].depth.near_deg, 3),
            far_deg=round(samples[index].depth.far_deg, 3),
        )
        for index in (stretch[scores[stretch].argmin()] for stretch in stretches)
    ]


def _worst_moments(samples: list[Measurement], scores: np.ndarray) -> list[WorstMoment]:
    """The uncomfortable stretches, worst first, or else the one that comes closest."""
    limit = max(EDGE_OF_COMFORT, scores.min() + 0.05)
    moments = []
    for is_low, group in groupby(range(len(samples)), lambda index: scores[index] < limit):
        if is_low:
            run = list(group)
            low = run[scores[run].argmin()]
            frames = samples[run[0]].frame, samples[run[-1]].frame
            moments.append(WorstMoment(*_when(samples[low]), score=round(float(scores[low]), 3), frames=frames))
    return sorted(moments, key=lambda moment: moment.score)[: _MAX_WORST if limit == EDGE_OF_COMFORT else 1]


def _jumps(samples: list[Measurement]) -> list[DepthJump]:
    """Positive is towards the viewer. A change across a fade or a blank is no jump, as the eyes have time for it."""
    near = np.diff(_steady([sample.depth.near_deg for sample in samples]))
    far = np.diff(_steady([sample.depth.far_deg for sample in samples]))
    jumps = [
        DepthJump(*_when(after), change_deg=round(float(change), 2), cut=after.shot != before.shot)
        for (before, after), change in zip(pairwise(samples), np.where(abs(near) > abs(far), near, far), strict=True)
        if abs(change) > _jump_deg(after.depth) and after.frame == before.frame + 1
    ]
    largest = sorted(jumps, key=lambda jump: -abs(jump.change_deg))[:_MAX_JUMPS]
    return sorted(largest, key=lambda jump: jump.frame)
