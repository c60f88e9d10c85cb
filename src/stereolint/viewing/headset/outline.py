"""The edge of a lens mask to the pixel, so that a new view neither moves it nor paints over it."""

import cv2
import numpy as np

from stereolint.geometry.mask import BLACK
from stereolint.geometry.working_size import brightest

_RIM_CELLS = np.ones((5, 5), np.uint8)
"""How far the true outline may lie from the one that was found in cells."""
_SPECK = np.ones((5, 5), np.uint8)
_MIN_TRACED = 0.35
"""The share of a lens's outline along which the scene is lit. Things on a black ground touch it only at corners."""
_MAX_FADE_SHARE, _FADED, _UNFADED = 0.07, 0.5, 0.85
"""A rim fades if it has under half the brightness of the view this share of the width inside, and ends at 85%."""


def trace_outline(eye: np.ndarray, area: np.ndarray) -> np.ndarray | None:
    """1 where an eye shows the scene at full brightness, or None if its `area` of cells is no mask after all."""
    brightness, size = brightest(eye), eye.shape[1::-1]
    lit = cv2.morphologyEx(np.uint8(brightness > BLACK), cv2.MORPH_OPEN, _SPECK)
    lit &= cv2.resize(cv2.dilate(area, _RIM_CELLS), size)
    if not lit.any():
        return None
    contours = cv2.findContours(lit, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    # Slivers beside the view, such as a divider or a piece of the other eye, do not belong to it.
    least = 0.05 * max(map(cv2.contourArea, contours))
    hull = cv2.convexHull(np.concatenate([contour for contour in contours if cv2.contourArea(contour) >= least]))
    inside = cv2.fillConvexPoly(np.zeros_like(lit), hull, 1)
    depth_px = cv2.distanceTransform(inside, cv2.DIST_L2, 3).clip(0, round(_MAX_FADE_SHARE * size[0])).astype(np.int32)
    counts = np.bincount(depth_px.ravel())
    if len(counts) < 8 or counts[3] == 0:
        return inside
    if lit[depth_px == 3].mean() < _MIN_TRACED:
        return None
    by_depth = np.bincount(depth_px.ravel(), brightness.ravel())[:-1] / counts[:-1].clip(1)
    fades = by_depth[2] < _FADED * by_depth[-1]
    fade_px = int(np.argmax(by_depth[1:] >= _UNFADED * by_depth[-1])) if fades else 0
    # A cut for the nose is black that reaches in from the hull.
    _, dark = cv2.connectedComponents(1 - cv2.morphologyEx(lit & inside, cv2.MORPH_CLOSE, _SPECK))
    is_mask = np.isin(dark, np.unique(dark[(inside == 0) & (dark > 0)])) & (depth_px < len(counts) - 1)
    return ((depth_px > fade_px) & ~is_mask).astype(np.uint8)
