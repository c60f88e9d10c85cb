"""An eye has some of the other eye's picture mixed into it, as when both share one history buffer.

Where one eye has a strong edge and the other has none of its own, the ghost shows there as a fixed share of that edge.
In a correct pair the other eye shows the whole edge, or nothing of it, or a share that varies with the depth.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from stereolint.core.result import Finding
from stereolint.detect.subject import Subject, beyond
from stereolint.geometry.analysis import Geometry
from stereolint.geometry.quantiles import median
from stereolint.geometry.working_size import grey

GHOST_LIMIT = 0.1
"""The share of the other eye's picture. Lowering it flags fainter ghosts."""
SHARP_PEAK = 1.9
"""A ratio of edges needs no other proof if, in both eyes, it is this many times as common as its neighbours, and as the
ratios 0 and 1 that a correct pair has. Lowering it flags smooth walls at a small disparity."""
BETTER_MATCH = 0.8
"""Else, taking the ghost out must leave less than this share of the mismatch. Raising it flags correct pairs."""
_STEP = 0.04
_RATIOS = np.arange(-5, 31) * _STEP
_AT_0_AND_1 = np.isclose(_RATIOS, 0) | np.isclose(_RATIOS, 1)
_NEIGHBOURS = np.add.outer([-4, 4], np.arange(len(_RATIOS)))
"""For each of `_RATIOS`, the two that it must stand out from."""
_GHOSTLY = (_RATIOS > 0.06) & (_RATIOS < 0.86)
"""The ratios that can be told from 0 and 1."""
_CHANCE_COUNT = 7
"""Added to the neighbours, so that a few edges make no peak."""
_OVER_NOTHING, _OF_COMMONEST = 1.5, 0.8
"""A ghost's ratio is this many times as common as 0, and at least this share as common as any that is well below 1."""
_WELL_BELOW_1 = _RATIOS < 0.8
_FAINTEST_EDGE = 12
_STRONGEST = 0.04
"""The share of an eye's pixels that count as its strong edges."""


class Peak(NamedTuple):
    """How strong the other eye's edges usually are in an eye, or 0 if no such ratio stands out."""

    ratio: float = 0.0
    sharpness: float = 0.0


def check(subject: Subject) -> Iterator[Finding]:
    geometry = subject.geometry
    left, right = _peaks(geometry)
    ratio = max(left.ratio, right.ratio)
    share = ratio / (1 + ratio)
    if share < GHOST_LIMIT / 2:
        return
    is_sharp = min(left.sharpness, right.sharpness) > SHARP_PEAK
    if is_sharp or undo(geometry).mismatch < BETTER_MATCH * geometry.mismatch:
        where = "each eye" if left.ratio and right.ratio else "the left eye" if left.ratio else "the right eye"
        yield subject.finding(
            "post_processing",
            beyond(share, GHOST_LIMIT),
            f"About {share:.0%} of the other eye's picture is mixed into {where}, as a ghost.",
            quantity="ghost_share",
            size=round(share, 4),
            unjudged="faint faults under the ghost",
        )


def undo(geometry: Geometry) -> Geometry:
    eyes = geometry.pair.eyes
    left, right = (
        cv2.addWeighted(eyes[side], 1 / (1 - ratio), eyes[1 - side], -ratio / (1 - ratio), 0)
        for side, (ratio, _) in enumerate(_peaks(geometry))
    )
    return replace(geometry, pair=replace(geometry.pair, left=left, right=right))


def _peaks(geometry: Geometry) -> tuple[Peak, Peak]:
    left, right = (cv2.Sobel(grey(half[::3]), cv2.CV_16S, 1, 0, ksize=1).ravel() for half in geometry.halves)
    return _peak(left, right), _peak(right, left)


def _peak(own: np.ndarray, other: np.ndarray) -> Peak:
    strength = np.abs(other)
    at_least = np.cumsum(np.bincount(strength[::5])[::-1])[::-1]  # how many edges reach each strength
    least_strong = np.count_nonzero(at_least > _STRONGEST * at_least[0])
    strong = np.flatnonzero(strength > max(least_strong, _FAINTEST_EDGE))
    ratios = own[strong] / other[strong]
    steps = np.rint((ratios - _RATIOS[0]) / _STEP).astype(int).clip(0, len(_RATIOS) - 1)
    counts = np.convolve(np.bincount(steps, minlength=len(_RATIOS)) * (_RATIOS[0] < _RATIOS), [1, 1, 1], "same")
    neighbours = counts.take(_NEIGHBOURS, mode="wrap").max(0)
    sharpness = counts / (neighbours + _CHANCE_COUNT) * _GHOSTLY
    best = int(sharpness.argmax())
    # A small parallax also gives ratios between 0 and 1, but ever more of them toward 1.
    at_0, at_1 = counts[_AT_0_AND_1] + 1
    is_usual = counts[best] > _OVER_NOTHING * at_0 and counts[best] > _OF_COMMONEST * counts[_WELL_BELOW_1].max()
    if sharpness[best] < 1 or not is_usual:
        return Peak()
    ratio = median(ratios[np.abs(ratios - _RATIOS[best]) < 2 * _STEP])
    return Peak(float(ratio), float(min(sharpness[best], counts[best] / max(at_0, at_1))))
