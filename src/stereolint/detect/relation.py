"""The eyes have nothing in common."""

from collections.abc import Iterator

import cv2
import numpy as np

from stereolint.detect.subject import Subject
from stereolint.errors import NotStereoError
from stereolint.geometry.analysis import MIN_MATCHES, Geometry
from stereolint.geometry.frame import grey
from stereolint.geometry.matches import quick_matches
from stereolint.result import Finding

UNRELATED = (
    "the halves share almost nothing: either this is not a stereo pair, or one eye shows something else entirely"
)
_FLIPS = {1: "mirrored", 0: "upside down", -1: "turned by half a circle"}


def related(geometry: Geometry) -> bool:
    """False where both eyes have detail, and neither distinct points nor whole rows of it match."""
    if len(geometry.points[0]) >= max(2 * MIN_MATCHES, geometry.match_count / 4):
        return True
    shares = []
    for side in (0, 1):
        detail = geometry.detail[side] & (
            cv2.resize(cv2.erode(geometry.straight_valid[side], np.ones((7, 7))), geometry.detail[side].shape[::-1]) > 0
        )
        if detail.mean() < 0.005:
            return True
        shares.append(geometry.rows[side].sure[detail].mean())
    return bool(max(shares) > 0.35)


def require_related(geometry: Geometry) -> None:
    if not related(geometry):
        raise NotStereoError(UNRELATED)


def check(subject: Subject) -> Iterator[Finding]:
    geometry = subject.geometry
    if related(geometry):
        return
    left, right = (grey(eye) for eye in geometry.eyes)
    for axis, words in _FLIPS.items():
        in_left, in_right = quick_matches(left, cv2.flip(right, axis))
        if (np.abs(in_left - in_right)[:, 1] < 1.5).sum() >= 5 * MIN_MATCHES:
            yield subject.finding("asymmetric_angle", 1.0, f"One eye is {words}, or this is not a stereo pair.")
            return
    yield subject.finding("asymmetric_angle", 0.95, f"{UNRELATED.capitalize()}.")
