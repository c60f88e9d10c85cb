"""Putting a test to some of two pictures' pixels, at a cost that follows their number."""

from collections.abc import Callable

import cv2
import numpy as np

from stereolint.detect.twin.pixels.patches import Patch

Test = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""From two pictures to a boolean map of their size."""

_WIDEST_STRIP_PX = 32_000
"""OpenCV's `remap` makes no wider picture."""
_STRIP_COST = 2
"""A pixel costs about this many times as much in a strip, for which it must be cut out first."""


def sifted(mask: np.ndarray, test: Test, first: np.ndarray, second: np.ndarray, reach_px: int) -> np.ndarray:
    """The same as `mask & test(first, second)`, for a test that looks no further than `reach_px` from each pixel.

    The test is run on the box around the mask or, if that is less work, on a strip of each pixel's surroundings.
    """
    passed, patch, side_px = np.zeros_like(mask), Patch(mask), 1 + 2 * reach_px
    if not patch.area_px:
        return passed
    window, strip_px = patch.window(reach_px), patch.area_px * side_px
    if strip_px > _WIDEST_STRIP_PX or _STRIP_COST * strip_px * side_px > mask[window].size:
        passed[window] = mask[window] & test(first[window], second[window])
        return passed
    rows, columns = np.divmod(np.flatnonzero(mask), mask.shape[1])
    steps = np.arange(-reach_px, reach_px + 1, dtype=np.int16)
    places = np.empty((side_px, strip_px, 2), np.int16)
    places[..., 0] = (columns.astype(np.int16)[:, None] + steps).ravel()
    places[..., 1] = rows.astype(np.int16).repeat(side_px) + steps[:, None]
    # Beyond a picture's edge, OpenCV's filters see its mirror image too.
    mirrored = cv2.BORDER_REFLECT_101
    strips = (cv2.remap(each, places, None, cv2.INTER_NEAREST, borderMode=mirrored) for each in (first, second))
    passed[rows, columns] = test(*strips)[reach_px, reach_px::side_px]
    return passed
