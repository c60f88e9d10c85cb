"""Boxes in a picture, and cutting one in two."""

import numpy as np

from stereolint.core.boxes import Box
from stereolint.media.layouts import Packing

MIN_EYE_PX = 32
"""The least width and height of an eye. The detector cannot judge a smaller one."""
X, Y = 0, 1


def whole(picture: np.ndarray) -> Box:
    return 0, 0, picture.shape[1], picture.shape[0]


def slices(box: Box, row_step: int = 1) -> tuple[slice, slice]:
    """The index of a box in an array."""
    x, y, width, height = box
    return slice(y, y + height * row_step, row_step), slice(x, x + width)


def extent(box: Box, axis: int) -> tuple[int, int]:
    """Where a box starts along an axis, and how long it is."""
    return box[axis], box[2 + axis]


def inset(box: Box, axis: int, before: int, after: int) -> Box:
    """A box without its first and last lines along an axis."""
    x, y, width, height = box
    if axis == X:
        return x + before, y, width - before - after, height
    return x, y + before, width, height - before - after


def halves(area: Box, packing: Packing, gap_px: int = 0) -> tuple[Box, Box]:
    """The two eyes that fill an area, each `gap_px` short of the middle. An odd line there belongs to neither."""
    if packing == "interlaced":
        x, y, width, height = area
        return (x, y, width, height // 2), (x, y + 1, width, height // 2)
    axis = X if packing == "sbs" else Y
    rest = (area[2 + axis] + 1) // 2 + gap_px
    return inset(area, axis, 0, rest), inset(area, axis, rest, 0)
