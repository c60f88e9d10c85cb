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
_MAX_FADE_SHARE = 0.07
"""The widest rim over which a view may fade to its mask, as a share of the width."""
_FADED, _UNFADED = 0.5, 0.85
"""A rim fades if it starts below the first share of the view's brightness. It ends where it reaches the second."""
_SLIVER_SHARE = 0.05
"""A lit patch below this share of the largest is no part of the view, but a divider or a piece of the other eye."""
_PROBE_PX, _LEAST_RADIUS_PX = 3, 7
"""How far inside the outline the scene must be lit, and the smallest view of which that can be asked."""


def trace_outline(eye: np.ndarray, area: np.ndarray) -> np.ndarray | None:
    """1 where an eye shows the scene at full brightness, or None if its `area` of cells is no mask after all."""
    brightness, size = brightest(eye), eye.shape[1::-1]
    lit = cv2.morphologyEx(np.uint8(brightness > BLACK), cv2.MORPH_OPEN, _SPECK)
    lit &= cv2.resize(cv2.dilate(area, _RIM_CELLS), size)
    if not lit.any():
        return None
    inside = _hull(lit)
    # How far inside the hull each pixel lies. All that is beyond the widest rim counts alike, as the middle.
    inset_px = cv2.distanceTransform(inside, cv2.DIST_L2, 3).clip(0, round(_MAX_FADE_SHARE * size[0])).astype(np.int32)
    middle_px, probed = inset_px.max(), inset_px == _PROBE_PX
    if middle_px < _LEAST_RADIUS_PX or not probed.any():
        return inside
    if lit[probed].mean() < _MIN_TRACED:
        return None
    # A cut for the nose is black that reaches in from the hull.
    _, dark = cv2.connectedComponents(1 - cv2.morphologyEx(lit & inside, cv2.MORPH_CLOSE, _SPECK))
    is_mask = np.isin(dark, np.unique(dark[(inside == 0) & (dark > 0)])) & (inset_px < middle_px)
    return ((inset_px > _fade_px(brightness, inset_px)) & ~is_mask).astype(np.uint8)


def _hull(lit: np.ndarray) -> np.ndarray:
    contours = cv2.findContours(lit, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    least = _SLIVER_SHARE * max(map(cv2.contourArea, contours))
    hull = cv2.convexHull(np.concatenate([contour for contour in contours if cv2.contourArea(contour) >= least]))
    return cv2.fillConvexPoly(np.zeros_like(lit), hull, 1)


def _fade_px(brightness: np.ndarray, inset_px: np.ndarray) -> int:
    """The width of the rim over which the view fades to black, or 0 for a hard edge."""
    means = np.bincount(inset_px.ravel(), brightness.ravel()) / np.bincount(inset_px.ravel()).clip(1)
    rings = means[1:-1]  # from the outline inward, without the outside and the middle
    return int(np.argmax(rings >= _UNFADED * rings[-1])) if rings[1] < _FADED * rings[-1] else 0
