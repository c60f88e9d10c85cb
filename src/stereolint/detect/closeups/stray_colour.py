"""A solid patch of a colour that the other eye shows nowhere, such as an engine's missing-shader magenta.

The network lets small things pass, since a nearer edge often hides one from an eye. It seldom hides a whole colour.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from stereolint.detect.closeups.sighting import Sighting, in_both_eyes
from stereolint.geometry.analysis import Geometry
from stereolint.geometry.quantiles import median
from stereolint.geometry.working_size import WIDTH, brightest

STRAY_LEVELS = 88
"""How far the patch must be from every colour of the other eye, in the channel that differs most."""
_BINS = 8
_BIN_LEVELS = 256 // _BINS
_SOLID = np.ones((1, 3), np.uint8)
"""The smallest patch, in strip pixels, each of which is two working pixels by four."""
_LARGEST_PX = 32
"""Anything wider or taller is the network's to judge."""
_EDGE_PX = 56
"""What lies this near to the edge of the other eye's view may be a near thing that has left it."""


def stray_colours(geometry: Geometry) -> Iterator[Sighting]:
    counts = [cv2.calcHist([strip], [0, 1, 2], None, [_BINS] * 3, [0, 256] * 3) for strip in geometry.strips]
    for side in (0, 1):
        for colour_bin in np.argwhere((counts[side] >= _SOLID.size) & ~_near_any(counts[1 - side] > 0)):
            low = colour_bin * _BIN_LEVELS
            alike = cv2.inRange(geometry.strips[side], low, low + _BIN_LEVELS - 1)
            solid = cv2.morphologyEx(alike, cv2.MORPH_OPEN, _SOLID) > 0
            if solid.any() and (sighting := _sighting(geometry, side, solid)):
                yield sighting


def _near_any(used: np.ndarray) -> np.ndarray:
    """The bins that are used or touch one that is."""
    for _ in range(3):
        grown = used.copy()
        grown[1:] |= used[:-1]
        grown[:-1] |= used[1:]
        used = grown.transpose(1, 2, 0)
    return used


def _sighting(geometry: Geometry, side: int, solid: np.ndarray) -> Sighting | None:
    x, y, width, height = np.multiply(cv2.boundingRect(solid.view(np.uint8)), (2, 4, 2, 4))
    if max(width, height) > _LARGEST_PX:
        return None
    disparity_px = 2 * float(median(geometry.rows[side].disparity[solid]))
    boxes = in_both_eyes([x - 4, y - 4, x + width + 4, y + height + 4], side, disparity_px)
    # In an empty view the disparity is a guess, so the same place in the other eye must have room too.
    columns_px = [*boxes[1 - side, ::2], *(WIDTH - boxes[side, ::2])]
    first, last = int(min(columns_px) - _EDGE_PX) // 4, int(max(columns_px) + _EDGE_PX) // 4
    shown = geometry.straight_valid[1 - side][y // 4 : (y + height) // 4]
    if first < 0 or last > shown.shape[1] or not shown[:, first:last].all():
        return None
    colour = geometry.strips[side][solid].mean(0)
    distance = brightest(cv2.absdiff(geometry.strips[1 - side], (*colour, 0))).min()
    return Sighting(boxes, float(distance) / STRAY_LEVELS, side)
