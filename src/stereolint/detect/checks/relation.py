"""The eyes have nothing in common as they are: one is flipped, or they show different things."""

from collections.abc import Iterator

import cv2
import numpy as np

from stereolint.core.result import Finding
from stereolint.detect.subject import Subject
from stereolint.geometry.alignment.search import MIN_MATCHES
from stereolint.geometry.analysis import Geometry
from stereolint.geometry.rows.strips import STRIP
from stereolint.geometry.sparse_matching import quick_matches
from stereolint.geometry.working_size import grey

UNRELATED = (
    "The halves share almost nothing: either this is not a stereo pair, or one eye shows something else entirely. "
    "If this file is one eye, give both with --left and --right. If the eyes lie in a window, give --crop."
)
SOUND_MISMATCH = 0.3
"""A pair whose rows match this well is not flipped. Raising it passes more mirrored, nearly symmetric scenes."""
MATCHED_SHARE, MATCHED_SHARE_WITH_FEW_POINTS = 0.15, 0.35
"""How much of an eye's detail must match. Unrelated pictures reach 0.1, or 0.25 on a repeating texture, which gives few
distinct points."""
_LEAST_DETAIL = 0.005
_SAME_ROW_PX = 1.5
_TIMES_MORE_FLIPPED = 3
_FLIPS = {(-1, 1): "mirrored", (1, -1): "upside down", (-1, -1): "turned by half a circle"}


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
        if detail.mean() < _LEAST_DETAIL:
            return True
        shares.append(geometry.rows[side].sure[detail].mean())
    has_points = len(geometry.points[0]) >= 2 * MIN_MATCHES
    return bool(max(shares) > (MATCHED_SHARE if has_points else MATCHED_SHARE_WITH_FEW_POINTS))


def check(subject: Subject) -> Iterator[Finding]:
    if not related(subject.geometry):
        yield subject.finding("asymmetric_angle", 0.95, UNRELATED, unjudged="everything else in the view")


def check_flip(subject: Subject) -> Iterator[Finding]:
    if flip := _flip(subject.geometry):
        # Flipping the other eye instead gives the same pair, seen in a mirror or upside down.
        message = f"One eye is {_FLIPS[flip]}, or this is not a stereo pair."
        yield subject.finding("asymmetric_angle", 1.0, message, unjudged="the order of the eyes")


def undo_flip(geometry: Geometry) -> Geometry:
    return geometry.flipped(*_flip(geometry) or (1, 1))


def _flip(geometry: Geometry) -> tuple[int, int] | None:
    """A symmetric scene matches its own mirror image, so the pair must match badly as it is, and far better flipped."""
    if _plainly_related(geometry) or not geometry.detail[0].any() or geometry.mismatch < SOUND_MISMATCH:
        return None
    left, right = (grey(half) for half in geometry.halves)
    for x, y in _FLIPS:
        in_left, in_right = quick_matches(left, right[::y, ::x])
        on_row = np.abs(in_left - in_right)[:, 1] < _SAME_ROW_PX
        if on_row.sum() >= _TIMES_MORE_FLIPPED * max(2 * MIN_MATCHES, len(geometry.points[0])):
            return x, y
    return None
