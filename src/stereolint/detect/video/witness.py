"""What the other eye has to say about a place that popped in one."""

import cv2
import numpy as np

from stereolint.core.boxes import Box
from stereolint.core.pair import StereoPair
from stereolint.detect.video.places import Cells
from stereolint.detect.video.pops import Changes
from stereolint.geometry.analysis import Geometry
from stereolint.geometry.motion import CELL_PX, GRID
from stereolint.geometry.working_size import resize

SHARED = 0.25
"""How much of a place the other eye must see. A lamp that only one eye sees may blink as it likes."""
_PATCH_PX = 42
"""A larger patch would span several depths, and match nowhere."""
_SEARCH_PX = (180, 10)


def disowning(changes: Changes, side: int, box: Box) -> float:
    """About 1 if the other eye still shows what was expected at a place, and below 0 if it shows what came."""
    x, y, width, height = np.multiply(box, CELL_PX)
    centre, size = (x + width / 2, y + height / 2), np.minimum((width, height), _PATCH_PX)

    def around(picture: np.ndarray, size: np.ndarray) -> np.ndarray:
        return cv2.GaussianBlur(cv2.getRectSubPix(picture, size.tolist(), centre, patchType=cv2.CV_32F), (3, 3), 0)

    actual, expected = around(changes[side].actual, size), around(changes[side].expected, size)
    other = around(changes[1 - side].actual, size + _SEARCH_PX)
    misfits = [cv2.matchTemplate(other, patch, cv2.TM_SQDIFF).min() for patch in (actual, expected)]
    return float((misfits[0] - misfits[1]) / (np.square(actual - expected).sum() + 1))


class Correspondence:
    """Between the eyes of a frame. They are matched only when it is asked for."""

    def __init__(self, changes: Changes) -> None:
        self._geometry = Geometry(StereoPair(changes[0].actual, changes[1].actual))

    def is_shared(self, side: int, box: Box) -> bool:
        return bool(self._within(self._geometry.rows[side].agreed.astype(np.float32), side, box).mean() >= SHARED)

    def in_both_eyes(self, side: int, box: Box) -> Cells:
        disparity = self._geometry.rows[side].disparity
        shift = np.median(self._within(disparity, side, box)) * GRID[0] / disparity.shape[1] * (1 if side else -1)
        other = int(np.clip(round(box[0] + shift), 0, GRID[0] - box[2])), *box[1:]
        return (other, box) if side else (box, other)

    def _within(self, strip: np.ndarray, side: int, box: Box) -> np.ndarray:
        """The part of a row matcher's map that lies in a box of the eye as it came."""
        x, y, width, height = box
        cells = resize(cv2.flip(strip, 1) if side else strip, GRID)
        return self._geometry.alignment.unrectify(cells, side)[y : y + height, x : x + width]
