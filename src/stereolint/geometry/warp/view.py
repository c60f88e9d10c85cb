"""Rendering the left eye from another place on the baseline, out of both eyes and their disparity.

A disparity d becomes `pivot_px + scale * (d - pivot_px) + shift_px`, and the right eye stays as it is. The pivot is
the disparity that moving a camera does not change: 0 on a screen, the frustum offset in a headset. Where it varies,
as with canted displays, it is an array over the right eye's columns.
"""

import itertools
import math

import cv2
import numpy as np

from stereolint.geometry.dense.both_eyes import Both
from stereolint.geometry.dense.refine import spread
from stereolint.geometry.threads import for_both_eyes
from stereolint.geometry.warp.blend import blend
from stereolint.geometry.warp.paint import paint_holes
from stereolint.geometry.warp.rows import NOTHING, partner_columns, project

Pivot = float | np.ndarray

_TEAR_PX = 4.0
"""Neighbours whose disparities differ by more than this belong to different surfaces."""
_WIDTH_PER_FRINGE_PX = 512
"""In a larger picture, outlines are softer and known less exactly."""
_STRIP_PIXELS = 4_000_000
"""Rows are rendered in strips of about this size, which bounds the memory."""


def render_left(
    left: np.ndarray,
    right: np.ndarray,
    disparity: Both,
    scale: float,
    *,
    shift_px: float = 0.0,
    pivot_px: Pivot = 0.0,
    valid: Both | None = None,
    blur_share: float = 0.0,
    steady: bool = False,
) -> np.ndarray:
    """The left eye at `scale` times the baseline. The eyes are uint8 or uint16, and RGB or RGBA.

    Pixels outside `valid`, such as lens masks, are neither moved nor painted over. With `blur_share`, the right eye is
    stretched over a depth that is blurred by this share of the width: that cannot tear, but things no longer pass in
    front of each other. `steady` is for a video's frames, whose holes must be filled alike.
    """
    if scale == 1 and shift_px == 0:
        return left.copy()
    right_share = max(0.0, 1 - scale)
    if blur_share:
        disparity, right_share = (_blurred(disparity[0], blur_share), _blurred(disparity[1], blur_share)), 1.0
    height, width = left.shape[:2]
    rendered = np.empty(left.shape, left.dtype)
    bounds = np.linspace(0, height, math.ceil(height * width / _STRIP_PIXELS) + 1).astype(int)
    for rows in itertools.starmap(slice, itertools.pairwise(bounds)):
        eyes, maps = ((both[0][rows], both[1][rows]) for both in ((left, right), disparity))
        areas = valid and (valid[0][rows], valid[1][rows])
        rendered[rows] = _render_strip(eyes, maps, areas, scale, shift_px, pivot_px, right_share, steady)
    return rendered


def _render_strip(
    eyes: Both,
    disparity: Both,
    valid: Both | None,
    scale: float,
    shift_px: float,
    pivot_px: Pivot,
    right_share: float,
    steady: bool,
) -> np.ndarray:
    eyes = np.ascontiguousarray(eyes[0]), np.ascontiguousarray(eyes[1])
    everywhere = np.ones(disparity[0].shape, bool)
    reach = max(1, round(eyes[0].shape[1] / _WIDTH_PER_FRINGE_PX))
    # An eye that hardly moves keeps its outlines as they are.
    tears_px = [max(_TEAR_PX, 1 / max(travel, 1e-6)) for travel in (abs(1 - scale), scale)]

    def warp(eye: int) -> Both:
        # The pixels next to a mask are darkened by it.
        usable = everywhere if valid is None else _eroded(valid[eye], reach)
        moving, usable = _without_fringes(disparity[eye], eyes[eye], usable, reach, tears_px[eye])
        return _land(eye, moving, usable, scale, shift_px, pivot_px, tears_px[eye])

    sources, depths = zip(*for_both_eyes(warp), strict=True)
    picture, depth = blend(eyes, sources, depths, right_share, _TEAR_PX)
    wanted = everywhere if valid is None else valid[0]
    paint_holes(picture, depth, wanted, _TEAR_PX * reach, steady)
    # A camera blurs an outline into what lies behind it; without this, moved outlines look cut out.
    outlines = cv2.compare(spread(depth), max(tears_px), cv2.CMP_GT)
    cv2.copyTo(cv2.GaussianBlur(picture, (3, 3), 0.65, sigmaY=0.45), outlines, picture)
    kept = ~wanted | (depth == NOTHING)
    return cv2.copyTo(eyes[0], kept.view(np.uint8), picture)


def _blurred(disparity: np.ndarray, share: float) -> np.ndarray:
    """Near things are widened first, so that they keep their shape and the background takes the stretch."""
    height, width = disparity.shape
    cells = round(2 / share)
    small = cv2.resize(disparity, (cells, max(1, cells * height // width)), interpolation=cv2.INTER_AREA)
    small = cv2.dilate(cv2.medianBlur(small, 3), np.ones((5, 5), np.uint8))
    return cv2.resize(cv2.GaussianBlur(small, (0, 0), 2), (width, height), interpolation=cv2.INTER_CUBIC)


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


def _eroded(mask: np.ndarray, reach: int) -> np.ndarray:
    """Only along the rows, since a row that lost all its pixels would have nothing to be filled from."""
    return cv2.erode(np.ascontiguousarray(mask).view(np.uint8), np.ones((1, 2 * reach + 1), np.uint8)).view(bool)
