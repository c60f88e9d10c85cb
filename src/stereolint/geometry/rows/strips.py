"""Strips, on which rows are matched: an eye at half the working width and a quarter of its height.

The right eye is mirrored, which makes it a left eye, so that one piece of code serves both. Disparities here are in
strip pixels.
"""

import cv2
import numpy as np

from stereolint.geometry.working_size import CELLS, WIDTH, remap

STRIP = (WIDTH // 2, CELLS[1])
_Y, _X = np.indices(STRIP[::-1], np.float32)
_MIRRORED_X = STRIP[0] - 1 - _X


def strip_of(half: np.ndarray) -> np.ndarray:
    """From an eye at half the working size."""
    return cv2.addWeighted(half[::2], 0.5, half[1::2], 0.5, 0)


def from_other(other: np.ndarray, disparity: np.ndarray | float, *, nearest: bool = False) -> np.ndarray:
    """Rows of the other eye's strip (mirrored, as all are kept), read at each pixel's match."""
    mode, rows = cv2.INTER_NEAREST if nearest else cv2.INTER_LINEAR, len(other)
    return remap(other, _MIRRORED_X[:rows] + disparity, _Y[:rows], mode, cv2.BORDER_REPLICATE)


def columns_of(picture: np.ndarray, first: int, count: int) -> np.ndarray:
    """So many columns from the `first`. Those that lie beyond an edge repeat it."""
    before, after = max(-first, 0), max(first + count - picture.shape[1], 0)
    padded = cv2.copyMakeBorder(picture, 0, 0, before, after, cv2.BORDER_REPLICATE)
    return np.ascontiguousarray(padded[:, first + before :][:, :count])
