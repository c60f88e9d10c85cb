"""What a close look reports."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stereolint.geometry.working_size import WIDTH


class Sighting(NamedTuple):
    boxes: np.ndarray
    """Left, top, right and bottom in each eye of `Geometry.straight`."""
    excess: float
    """The measure over its limit, so that 1 is just a fault."""
    side: int = 0
    """The eye that shows the thing, where only one does."""


def in_both_eyes(box: Sequence[float], side: int, disparity_px: float) -> np.ndarray:
    """A box of one eye of `Geometry.straight` and its match in the other, the left eye's first."""
    left, top, right, bottom = box
    other = [WIDTH - right + disparity_px, top, WIDTH - left + disparity_px, bottom]
    return np.array([box, other][:: 1 - 2 * side], float)
