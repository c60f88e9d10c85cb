"""Whether the other eye sees a place that popped in one, and where."""

import cv2
import numpy as np

from stereolint.core.boxes import Box
from stereolint.core.pair import StereoPair
from stereolint.detect.video.places import Cells
from stereolint.detect.video.pops import Changes
from stereolint.geometry.analysis import Geometry
from stereolint.geometry.motion import GRID
from stereolint.geometry.working_size import resize

SHARED = 0.25
"""How much of a place the other eye must see. A lamp that only one eye sees may blink as it likes."""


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
