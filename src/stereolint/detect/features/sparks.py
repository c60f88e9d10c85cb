"""Specks and thin lines that only one eye has. They are too thin for strips, so this works at the full working size."""

import cv2
import numpy as np

from stereolint.geometry.loops import compiled

_NEAR = np.ones((3, 5), np.uint8)
"""A pixel is explained by any within this shape around its match."""
_GAIN = 3
_CELL_PX = 4
_ROUNDING = 12
"""Sixteenths. It is more than a half, as in the two halvings that the networks were trained on."""


def sparks(own: np.ndarray, other: np.ndarray, disparity: np.ndarray) -> np.ndarray:
    """For each cell, how much brighter and darker a grey eye is than the other, given its strip's disparity."""
    height, width = own.shape
    seen, levels = np.empty_like(own), np.empty((2, height // _CELL_PX, width // _CELL_PX), np.uint8)
    _at_matches(other, disparity, np.empty(width // 2 + 2, np.float32), np.empty(width, np.uint32), seen)
    _mean_excess(own, cv2.dilate(seen, _NEAR), np.empty(width, np.uint16), levels[0])
    _mean_excess(cv2.erode(seen, _NEAR), own, np.empty(width, np.uint16), levels[1])
    return levels


@compiled
def _at_matches(
    other: np.ndarray, disparity: np.ndarray, row: np.ndarray, columns: np.ndarray, seen: np.ndarray
) -> None:
    """The mirrored `other` eye, read at each pixel's match. The strip's disparity is enlarged linearly on the way."""
    (height, width), (strip_height, strip_width) = other.shape, disparity.shape
    one, two, last = np.uint64(1), np.uint64(2), np.float32(width - 1)
    for y in range(height):
        place = min(max((y + 0.5) / _CELL_PX - 0.5, 0), strip_height - 1)
        above, below, share = int(place), min(int(place) + 1, strip_height - 1), np.float32(place - int(place))
        for x in range(np.uint64(strip_width)):
            row[x + one] = disparity[above, x] + share * (disparity[below, x] - disparity[above, x])
        row[0], row[strip_width + 1] = row[1], row[strip_width]
        for x in range(np.uint64(strip_width)):
            for half in range(two):
                disparity_px = np.float32(1.5) * row[x + one] + np.float32(0.5) * row[x + two * half]
                column = last - np.float32(np.int32(two * x + half)) + disparity_px
                columns[two * x + half] = np.int32(np.rint(min(max(column, np.float32(0)), last)))
        for x in range(np.uint64(width)):
            seen[y, x] = other[y, columns[x]]


@compiled
def _mean_excess(first: np.ndarray, second: np.ndarray, sums: np.ndarray, cells: np.ndarray) -> None:
    """For each cell, the mean of how far `first` lies above `second`, amplified."""
    side = np.uint64(_CELL_PX)
    for y in range(np.uint64(len(cells))):
        for x in range(np.uint64(len(sums))):
            total = np.uint16(0)
            for down in range(side):
                upper, lower = first[side * y + down, x], second[side * y + down, x]
                total = np.uint16(total + _GAIN * min(np.uint8(max(upper, lower) - lower), np.uint8(255 // _GAIN)))
            sums[x] = total
        for cell in range(np.uint64(cells.shape[1])):
            total = np.uint16(_ROUNDING)
            for along in range(side):
                total = np.uint16(total + sums[side * cell + along])
            cells[y, cell] = total >> 4
