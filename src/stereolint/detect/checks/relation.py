"""The eyes have nothing in common."""

from collections.abc import Iterator

import cv2
import numpy as np

from stereolint.core.result import Finding
from stereolint.detect.subject import Subject
from stereolint.geometry.alignment.search import MIN_MATCHES
from stereolint.geometry.analysis import Geometry
from stereolint.geometry.row_matching import STRIP
from stereolint.geometry.sparse_matching import quick_matches
from stereolint.geometry.working_size import grey

UNRELATED = (
    "the halves share almost nothing: either this is not a stereo pair, or one eye shows something else entirely"
)
_FLIPS = {1: "mirrored", 0: "upside down", -1: "turned by half a circle"}


def _plainly_related(geometry: Geometry) -> bool:
    return len(geometry.points[0]) >= max(8 * MIN_MATCHES, geometry.match_count / 2)


def related(geometry: Geometry) -> bool:
    """False where both eyes have detail, and too little of it matches."""
    if _plainly_related(geometry):
        return True
    shares = []
    for side in (0, 1):
        inside = cv2.resize(cv2.erode(geometry.straight_valid[side], np.ones((7, 7))), STRIP) > 0
        detail = geometry.detail[side] & inside
        if detail.mean() < 0.005:
            return True
        shares.append(geometry.rows[side].sure[detail].mean())
    # Unrelated pictures reach 0.1, or 0.25 on a repeating texture, which gives few distinct points.
    return bool(max(shares) > (0.15 if len(geometry.points[0]) >= 2 * MIN_MATCHES else 0.35))


def check(subject: Subject) -> Iterator[Finding]:
    geometry = subject.geometry
    if _plainly_related(geometry) or not geometry.detail[0].any():
        return
    # A symmetric scene half matches its own mirror image, so flips are tried before the verdict on the rest.
    left, right = (grey(half) for half in geometry.halves)
    for axis, words in _FLIPS.items():
        in_left, in_right = quick_matches(left, cv2.flip(right, axis))
        if (np.abs(in_left - in_right)[:, 1] < 1.5).sum() >= 3 * max(2 * MIN_MATCHES, len(geometry.points[0])):
            yield subject.finding("asymmetric_angle", 1.0, f"One eye is {words}, or this is not a stereo pair.")
            return
    if not related(geometry):
        yield subject.finding("asymmetric_angle", 0.95, f"{UNRELATED.capitalize()}.")
