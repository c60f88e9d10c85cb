"""The two eyes' names, and boxes in them."""

from collections.abc import Sequence
from typing import Literal

Eye = Literal["left", "right"]
EYES: tuple[Eye, Eye] = ("left", "right")
Box = tuple[int, int, int, int]
"""x, y, width and height."""


def share_inside(box: Sequence[int], region: Sequence[int]) -> float:
    """How much of `box` lies in `region`, from 0 to 1."""
    return _common_area(box, region) / max(1, box[2] * box[3])


def overlap(a: Sequence[int], b: Sequence[int]) -> float:
    """Intersection over union, from 0 to 1."""
    common = _common_area(a, b)
    return common / max(1, a[2] * a[3] + b[2] * b[3] - common)


def _common_area(a: Sequence[int], b: Sequence[int]) -> int:
    width = min(a[0] + a[2], b[0] + b[2]) - max(a[0], b[0])
    height = min(a[1] + a[3], b[1] + b[3]) - max(a[1], b[1])
    return max(0, width) * max(0, height)
