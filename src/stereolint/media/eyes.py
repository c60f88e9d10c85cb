"""Finding the two eyes in a screenshot."""

import numpy as np

from stereolint.media.layouts import Packing
from stereolint.pair import Box


def halves(area: Box, packing: Packing) -> tuple[Box, Box]:
    """The two eyes that fill an area. An odd line in the middle belongs to neither."""
    x, y, width, height = area
    if packing == "sbs":
        return (x, y, width // 2, height), (x + width - width // 2, y, width // 2, height)
    second = y + 1 if packing == "interlaced" else y + height - height // 2
    return (x, y, width, height // 2), (x, second, width, height // 2)


def find_eyes(rgb: np.ndarray, packing: Packing | None, hint: Packing | None = None) -> tuple[Packing, tuple[Box, Box]]:
    height, width = rgb.shape[:2]
    packing = packing or hint or ("sbs" if width > 0.7 * height else "tb")
    return packing, halves((0, 0, width, height), packing)
