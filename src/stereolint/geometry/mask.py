"""Which part of each eye shows the scene, and which is lens mask, hidden-area mesh or a viewer's icons."""

import cv2
import numpy as np

from stereolint.geometry.working_size import CELLS, brightest, resize

BLACK = 9
"""The brightest level that a compressed mask has. Raising it takes dark scenes for masks."""
_WHOLE_SHARE = 0.97
"""An eye with more of it valid has no corners cut off."""
_LENS_SHARE, _TRACED_SHARE = 0.25, 0.3
"""A lens fills at least the first share of its eye, and both eyes are lit along the second share of its outline."""
_LOPSIDED = 1.15
"""An outline that grows by more than this when it is mirrored top to bottom has been cut short by a black scene."""
_OWN_OUTLINE_SHARE = 0.9
"""An eye keeps its own outline if that fills this much of the two eyes' common one."""
_ICON_DISTANCE, _ICON_SHARE = 0.42, 0.03
"""An icon lies at least this far from the middle, as a share of the side, and fills at most this much of the eye."""
_SQUARE = np.ones((3, 3), np.uint8)
_OVAL = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, CELLS)
_CORNERS = np.ix_([1, -2], [1, -2])


def valid_areas(left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each eye, a boolean map of its own size that is true where the scene shows."""
    cells, _ = valid_cells(resize(left, CELLS), resize(right, CELLS))
    left_area, right_area = (cv2.resize(area * 255, left.shape[1::-1]) > 127 for area in cells)
    return left_area, right_area


def has_cut_corners(valid: np.ndarray) -> bool:
    """Whether an eye's valid cells leave its corners out, as a lens or a hidden-area mesh does."""
    return bool(valid.mean() < _WHOLE_SHARE)


def valid_cells(left: np.ndarray, right: np.ndarray) -> tuple[tuple[np.ndarray, np.ndarray], bool]:
    """The same for eyes at the size of `CELLS`, as 0 and 1, and whether the outline of a mask shows plainly.

    A mask is black, convex and mirrored between the eyes. Black that is not all three belongs to the scene, or to
    a fault, and stays valid.
    """
    eyes = left, cv2.flip(right, 1)
    lit = [cv2.morphologyEx(np.uint8(brightest(eye) > BLACK), cv2.MORPH_OPEN, _SQUARE) for eye in eyes]
    either = lit[0] | lit[1]
    if either[_CORNERS].all() and either[:, [0, -1]].mean() > 0.5:
        return (np.ones_like(either), np.ones_like(either)), False
    lens = _hull(_without_icons(either))
    if not _is_lens(lens, lit):
        area = _hull(either | _OVAL)
        return (area, area[:, ::-1].copy()), False
    # A black sky or floor hides part of the outline. Lenses are about the same above and below.
    whole = _hull(lens | lens[::-1])
    if whole.sum() > _LOPSIDED * lens.sum():
        return (whole, whole[:, ::-1].copy()), True
    own = [_hull(_without_icons(eye) & lens) for eye in lit]
    left_area, right_area = (area if area.sum() > _OWN_OUTLINE_SHARE * lens.sum() else lens for area in own)
    return (left_area, right_area[:, ::-1].copy()), True


def _without_icons(lit: np.ndarray) -> np.ndarray:
    """Drop the small islands that lie toward the border."""
    _, labels, stats, centres = cv2.connectedComponentsWithStats(lit)
    central = np.linalg.norm(centres / CELLS - 0.5, axis=1) < _ICON_DISTANCE
    keep = central | (stats[:, cv2.CC_STAT_AREA] > _ICON_SHARE * lit.size)
    return keep[labels] * lit


def _hull(lit: np.ndarray) -> np.ndarray:
    area = np.zeros_like(lit)
    outlines = cv2.findContours(lit, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return cv2.fillConvexPoly(area, cv2.convexHull(np.concatenate(outlines)), 1) if outlines else area


def _is_lens(hull: np.ndarray, lit: list[np.ndarray]) -> bool:
    """Whether the outline is large, leaves the corners out, and is traced by both eyes along much of its length."""
    if hull.mean() < _LENS_SHARE or hull[_CORNERS].any():
        return False
    outline = hull > cv2.erode(hull, _SQUARE)
    traced = cv2.dilate(lit[0], _SQUARE, iterations=2) & cv2.dilate(lit[1], _SQUARE, iterations=2)
    return bool(traced[outline].mean() > _TRACED_SHARE)
