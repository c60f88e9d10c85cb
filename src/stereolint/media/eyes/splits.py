"""Cutting an area into two eyes, and how much speaks for the cut."""

from typing import NamedTuple

import cv2
import numpy as np

from stereolint.core.boxes import Box
from stereolint.media.eyes import chrome
from stereolint.media.eyes.edges import Strip, X, Y, narrowed
from stereolint.media.eyes.spans import MASK_LEVEL, find_span
from stereolint.media.layouts import Packing

MIN_EYE_PX = 16
_BANDS, _MAX_SHIFT = 6, 26


class Split(NamedTuple):
    """One way to cut a picture in two."""

    packing: Packing
    boxes: tuple[Box, Box]
    seam: float = 0
    likeness: float = 0
    one_blank: bool = False
    framed: bool = False
    """Whether there are signs of a desktop: uneven bars around the eyes, or a window's sides within them."""

    @property
    def score(self) -> float:
        return self.likeness + 0.6 * self.seam + 0.3 * self.one_blank

    @property
    def axis(self) -> int:
        return X if self.packing == "sbs" else Y

    @property
    def size(self) -> tuple[int, int]:
        """An eye's width and height."""
        return self.boxes[0][2:]

    @property
    def centre(self) -> float:
        return (self.boxes[0][self.axis] + self.size[self.axis] + self.boxes[1][self.axis]) / 2


def halves(area: Box, packing: Packing, gap_px: int = 0) -> tuple[Box, Box]:
    """The two eyes that fill an area, each `gap_px` short of the middle. An odd line there belongs to neither."""
    if packing == "interlaced":
        x, y, width, height = area
        return (x, y, width, height // 2), (x, y + 1, width, height // 2)
    axis = X if packing == "sbs" else Y
    length = area[2 + axis]
    eye = length // 2 - gap_px
    return narrowed(area, axis, 0, eye), narrowed(area, axis, length - eye, length)


def split(rgb: np.ndarray, area: Box, packing: Packing) -> Split:
    """The two eyes in an area, without the bars around and between them."""
    along, across = (X, Y) if packing == "sbs" else (Y, X)
    if area[2 + along] < 4 * MIN_EYE_PX or area[2 + across] < 2 * MIN_EYE_PX:
        return Split(packing, halves(area, packing))

    def without_margins(box: Box) -> tuple[Box, Strip]:
        start, end = chrome.margins(Strip.through(rgb, box, across))
        inner = narrowed(box, across, start, box[2 + across] - end)
        return inner, Strip.through(rgb, inner, along)

    inner, strip = without_margins(area)
    start, end, gap_px, seam = find_span(strip, mirrored=packing == "sbs")
    if end - start < area[2 + along]:  # the bars just left out may have hidden the others
        inner, strip = without_margins(narrowed(area, along, start, end))
    boxes = halves(inner, packing, gap_px)
    if min(boxes[0][2:]) < MIN_EYE_PX:
        return Split(packing, halves(area, packing))
    length = boxes[0][2 + along]
    slopes = [_slopes(eye if along == X else eye.T) for eye in (strip.grey[:, :length], strip.grey[:, -length:])]
    fainter, stronger = sorted(np.abs(eye[:, 2:-2]).mean() for eye in slopes)
    framed = _is_uneven(area, inner) or _has_twin_edges(strip)
    return Split(packing, boxes, seam, _likeness(*slopes), fainter < min(0.01, stronger / 10), framed)


def _is_uneven(area: Box, inner: Box) -> bool:
    """A letterbox is even, and a lone window has only its title. A desktop has more on some side."""
    left, top = inner[0] - area[0], inner[1] - area[1]
    right, bottom = area[2] - inner[2] - left, area[3] - inner[3] - top
    return abs(left - right) > chrome.FRAME_PX or (bottom > chrome.FRAME_PX and abs(top - bottom) > 2)


def _has_twin_edges(strip: Strip) -> bool:
    """Whether two long edges mirror each other, as the sides of a centred window do, with no lens mask outside."""
    is_long = strip.cover >= 0.35
    twins = (is_long & is_long[::-1])[: int(0.4 * len(strip))].nonzero()[0].tolist()
    return any(at > 1 and strip.is_edge[at] and np.median(strip.grey[:, at - 2]) > MASK_LEVEL for at in twins)


def _slopes(grey: np.ndarray) -> np.ndarray:
    """The vertical edges of a thumbnail, from -1 to 1, so that a bright frame counts no more than a dim texture."""
    small = cv2.resize(cv2.resize(grey, (128, 96)), (64, 48), interpolation=cv2.INTER_AREA).astype(np.float32)
    return np.tanh((small[:, 2:] - small[:, :-2]) / 12)


def _likeness(first: np.ndarray, second: np.ndarray) -> float:
    """How well two views correlate, each band of rows at its own sideways shift of up to 40% of the width."""
    width, padded = first.shape[1], cv2.copyMakeBorder(second, 0, 0, _MAX_SHIFT, _MAX_SHIFT, cv2.BORDER_CONSTANT)
    products = first.reshape(_BANDS, -1, width).transpose(0, 2, 1) @ padded.reshape(_BANDS, -1, padded.shape[1])
    band, row, column = products.strides  # each diagonal holds one shift
    diagonals = np.lib.stride_tricks.as_strided(
        products, (_BANDS, width, 2 * _MAX_SHIFT + 1), (band, row + column, column)
    )
    return float(diagonals.sum(axis=1).max(axis=1).sum() / (cv2.norm(first) * cv2.norm(second) + 1))
