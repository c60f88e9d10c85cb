"""What a video's samples add up to: a timeline, the worst moments, and jumps in depth."""

from dataclasses import replace
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from stereolint.core.comfort import EDGE_OF_COMFORT, TOLERANCE, Comfort, DepthJump, TimelinePoint, WorstMoment
from stereolint.viewing.score import Depth
from stereolint.viewing.solver import Widest
from stereolint.viewing.window import Edges

JUMP_SHARE = 0.25
"""A jump is a change of more than this share of the zone from one sample to the next (our own default)."""
_AS_LOW_SCORE = 0.05
"""In a comfortable video, the worst moment lasts while the score stays this near its lowest."""
_MAX_TIMELINE, _MAX_WORST, _MAX_JUMPS = 1000, 5, 100


class Measurement(NamedTuple):
    """One sampled frame."""

    frame: int
    time_s: float
    shot: int
    depth: Depth
    edges: Edges = Edges()
    widest: Widest = Widest()
    """Measured only for `adjust`."""


def over_time(worst_frame: Comfort, samples: list[Measurement], frames: int) -> Comfort:
    """The comfort of a video with so many `frames`: that of its worst one, with the story of the rest."""
    scores = _steady([sample.depth.score() for sample in samples])
    worst, jumps = _worst_moments(samples, scores), _jumps(samples)
    by_frame = np.interp(np.arange(frames), [sample.frame for sample in samples], scores)
    below = by_frame < EDGE_OF_COMFORT - TOLERANCE
    reasons = [
        f"The worst moment is at {worst[0].time_s:.2f} s (frame {worst[0].frame}). The median score is "
        f"{np.median(scores):.1f}, and {below.mean():.0%} of the video is clearly uncomfortable.",
        *worst_frame.reasons,
    ]
    if jumps:
        largest = max(jumps, key=lambda jump: abs(jump.change_deg))
        how = f"{largest.change_deg:+.1f}° at {largest.time_s:.2f} s"
        reasons.append(f"Jumps in depth: {len(jumps)}, the largest by {how}.")
    score, timeline = round(float(scores.min()), 3), _timeline(samples, scores)
    return replace(worst_frame, score=score, reasons=reasons, timeline=timeline, worst=worst, jumps=jumps)


def least_jump_deg(depth: Depth) -> float:
    return JUMP_SHARE * (depth.zone.near_deg - depth.zone.far_deg)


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
    limit = max(EDGE_OF_COMFORT, scores.min() + _AS_LOW_SCORE)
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
        if abs(change) > least_jump_deg(after.depth) and after.frame == before.frame + 1
    ]
    largest = sorted(jumps, key=lambda jump: -abs(jump.change_deg))[:_MAX_JUMPS]
    return sorted(largest, key=lambda jump: jump.frame)
