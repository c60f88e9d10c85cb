"""Rendering the left eye from another place on the baseline, out of both eyes and their disparity.

A disparity d becomes `pivot_px + scale * (d - pivot_px) + shift_px`, and the right eye stays as it is. The pivot is
the disparity that moving a camera does not change: 0 on a screen, the frustum offset in a headset. Where it varies,
as with canted displays, it is an array over the right eye's columns.
"""

import cv2
import numpy as np

from stereolint.geometry.dense.matching import Both
from stereolint.geometry.dense.refine import spread
from stereolint.geometry.threads import for_both_eyes
from stereolint.geometry.warp.blend import blend
from stereolint.geometry.warp.rows import NOTHING, fill_gaps, partner_columns, project

Pivot = float | np.ndarray

_TEAR_PX = 4.0
"""Neighbours whose disparities differ by more than this belong to different surfaces."""
_WIDTH_PER_FRINGE_PX = 512
"""In a larger picture, outlines are softer and known less exactly."""


def render_left(
    left: np.ndarray,
    right: np.ndarray,
    disparity: Both,
    scale: float,
    *,
    shift_px: float = 0.0,
    pivot_px: Pivot = 0.0,
    valid: Both | None = None,
) -> np.ndarray:
    """The left eye at `scale` times the baseline. The eyes are uint8 or uint16, and RGB.

    Pixels outside `valid`, such as lens masks, are neither moved nor painted over.
    """
    if scale == 1 and shift_px == 0:
        return left.copy()
    eyes = np.ascontiguousarray(left), np.ascontiguousarray(right)
    reach = max(1, round(left.shape[1] / _WIDTH_PER_FRINGE_PX))

    # An eye that hardly moves keeps its outlines as they are.
    tears_px = [max(_TEAR_PX, 1 / max(travel, 1e-6)) for travel in (abs(1 - scale), scale)]

    def warp(eye: int) -> Both:
        # The pixels next to a mask are darkened by it.
        usable = np.ones(left.shape[:2], bool) if valid is None else _eroded(valid[eye])
        moving, usable = _without_fringes(disparity[eye], eyes[eye], usable, reach, tears_px[eye])
        return _land(eye, moving, usable, scale, shift_px, pivot_px, tears_px[eye])

    sources, depths = zip(*for_both_eyes(warp), strict=True)
    picture, depth = blend(eyes, sources, depths, max(0.0, 1 - scale), _TEAR_PX)
    wanted = np.ones(depth.shape, bool) if valid is None else valid[0]
    _fill_holes(picture, depth, wanted)
    # A camera blurs an outline into what lies behind it; without this, moved outlines look cut out.
    outlines = cv2.compare(spread(depth), max(tears_px), cv2.CMP_GT)
    cv2.copyTo(cv2.GaussianBlur(picture, (3, 3), 0.65, sigmaY=0.45), outlines, picture)
    kept = ~wanted | (depth == NOTHING)
    return cv2.copyTo(eyes[0], kept.view(np.uint8), picture)


def _moved(eye: int, disparity: np.ndarray, scale: float, shift_px: float, pivot_px: Pivot) -> np.ndarray:
    if isinstance(pivot_px, np.ndarray) and not eye:
        pivot_px = np.take(pivot_px, partner_columns(disparity).astype(np.int32), mode="clip")
    return np.float32(scale) * disparity + np.asarray((1 - scale) * pivot_px + shift_px, np.float32)


def _land(
    eye: int, disparity: np.ndarray, valid: np.ndarray, scale: float, shift_px: float, pivot_px: Pivot, tear_px: float
) -> Both:
    in_right_eye = np.arange(disparity.shape[1], dtype=np.float32) if eye else partner_columns(disparity)
    return project(in_right_eye + _moved(eye, disparity, scale, shift_px, pivot_px), disparity, valid, tear_px)


def _without_fringes(
    disparity: np.ndarray, picture: np.ndarray, usable: np.ndarray, reach: int, tear_px: float
) -> Both:
    """The disparity to move by, and the pixels to move, so that no part of an outline stays behind as a halo.

    The half-covered pixel beside an outline goes with the nearer surface. The next, up to `reach`, are dropped.
    """
    green, visible = cv2.extractChannel(picture, 1), np.iinfo(picture.dtype).max // 8

    def fringe(width: int) -> Both:
        beside = np.ones((1, 2 * width + 1), np.uint8)
        nearest = cv2.dilate(disparity, beside)
        contrast = cv2.morphologyEx(green, cv2.MORPH_GRADIENT, beside)
        return nearest, (nearest - disparity > tear_px) & (contrast > visible)

    nearest, inner = fringe(1)
    moving = cv2.copyTo(nearest, inner.view(np.uint8), disparity.copy())
    return moving, usable & (inner | ~fringe(reach)[1]) if reach > 1 else usable


def _fill_holes(picture: np.ndarray, depth: np.ndarray, wanted: np.ndarray) -> None:
    """Continue the background into what neither eye saw, blurred so that the rows do not show as streaks."""
    known = depth > NOTHING
    fill_gaps(depth, known, picture)
    rows = 2 * max(2, len(picture) // 200) + 1
    cv2.copyTo(cv2.blur(picture, (1, rows)), (wanted & ~known).view(np.uint8), picture)


def _eroded(mask: np.ndarray) -> np.ndarray:
    return cv2.erode(np.ascontiguousarray(mask).view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
