"""Where along its row each patch matches best, whatever its neighbours do, and how well it matches there.

Colours are compared on a chessboard's black squares, one for each cell. One comparison serves both eyes.
"""

from typing import NamedTuple

import cv2
import numpy as np

from stereolint.geometry.loops import compiled, helper
from stereolint.geometry.rows.search import Search
from stereolint.geometry.rows.strips import STRIP, columns_of

_WORST = np.uint8(255)


class Patches(NamedTuple):
    """One eye's maps, as `RowMatch` describes them."""

    best_disparity: np.ndarray
    best_cost: np.ndarray
    wide_cost: np.ndarray


def best_patches(left: np.ndarray, mirrored_right: np.ndarray, search: Search) -> tuple[Patches, Patches]:
    """For each of the two RGB strips."""
    (height, strip_width, _), (low, steps) = left.shape, search
    own = _sheared_planes(left)[:, ::2].reshape(3, height, -1).copy()
    other = columns_of(_sheared_planes(cv2.flip(mirrored_right, 1)), -low - steps, strip_width + steps)
    even_and_odd = np.array(cv2.split(other.reshape(len(other), -1, 2))).reshape(2, 3, height, -1)
    small = _Least(2, height, search, np.uint16(_WORST) << 8 | steps)
    large = _Least(4, height // 2, search, _WORST)
    layers, sums = np.empty((2, *own.shape[1:]), np.uint8), np.empty(own.shape[2] + 2, np.uint16)
    _search(own, even_and_odd, layers, sums, small.maps, small.starts, large.maps, large.starts)
    found = []
    for side in (0, 1):
        step, cost = cv2.split(small.of_eye(side).view(np.uint8).reshape(height, -1, 2))
        disparity = cv2.merge([step, step]).reshape(height, -1) + np.float32(low)
        found.append(Patches(disparity, cost, large.of_eye(side)))
    return found[0], found[1]


class _Least:
    """Both eyes' least costs so far, in columns of so many strip pixels, with margins for what lies out of view."""

    def __init__(self, column_px: int, height: int, search: Search, worst: np.unsignedinteger) -> None:
        moves = round((search.low + (column_px - 1) / 2) / column_px) + np.arange(search.steps) // column_px
        self._margin, self._width = int(np.abs(moves).max()), STRIP[0] // column_px
        self.maps = np.full((2, height, self._width + 2 * self._margin), worst)
        self.starts = np.stack([np.full_like(moves, self._margin), self._margin - moves], 1)
        """For each step and eye, where in `maps` the left eye's first column falls."""

    def of_eye(self, side: int) -> np.ndarray:
        inside = self.maps[side, :, self._margin :][:, : self._width]
        return cv2.flip(inside, 1) if side else inside.copy()


def _sheared_planes(strip: np.ndarray) -> np.ndarray:
    """The colour planes above each other, with every second row moved by a pixel, which leaves disparities alone."""
    planes = np.concatenate(cv2.split(strip))
    planes[1::2, :-1] = planes[1::2, 1:]
    return planes


@compiled
def _search(
    own: np.ndarray,
    even_and_odd: np.ndarray,
    layers: np.ndarray,
    sums: np.ndarray,
    small: np.ndarray,
    small_starts: np.ndarray,
    large: np.ndarray,
    large_starts: np.ndarray,
) -> None:
    """A small patch is three by three cells, and a large one three by three of the means of two by two small ones."""
    _, height, width = own.shape
    gaps, costs, steps = layers[0], layers[1], len(small_starts)
    for step in range(steps):
        first, phase = divmod(steps - step, 2)
        _compare(own, even_and_odd[phase], np.uint64(first), gaps)
        _blur(gaps, height, width, sums, costs)
        # With the step in the low byte, one minimum gives both the cost and where it lies.
        _keep_least(costs, width, 8, step, small_starts[step], small)
        _halve(costs, gaps)
        _blur(gaps, height // 2, width // 2, sums, costs)
        _keep_least(costs, width // 2, 0, 0, large_starts[step], large)


@helper
def _compare(own: np.ndarray, other: np.ndarray, first: np.uint64, gaps: np.ndarray) -> None:
    for y in range(np.uint64(len(gaps))):
        for x in range(np.uint64(gaps.shape[1])):
            total = np.uint16(0)
            for channel in range(3):
                a, b = own[channel, y, x], other[channel, y, first + x]
                total = np.uint16(total + np.uint8(max(a, b) - min(a, b)))
            gaps[y, x] = min(total, np.uint16(_WORST))


@helper
def _blur(values: np.ndarray, height: int, width: int, sums: np.ndarray, means: np.ndarray) -> None:
    """The mean of three by three, over the top left of `values`."""
    one, two = np.uint64(1), np.uint64(2)
    for y in range(height):
        above, below = np.uint64(max(y - 1, 0)), np.uint64(min(y + 1, height - 1))
        for x in range(np.uint64(width)):
            sums[x + one] = values[above, x] + values[y, x] + values[below, x]
        sums[0], sums[width + 1] = sums[2], sums[width - 1]
        for x in range(np.uint64(width)):
            means[y, x] = np.uint16(sums[x] + sums[x + one] + sums[x + two] + 4) // np.uint16(9)


@helper
def _halve(values: np.ndarray, halved: np.ndarray) -> None:
    one, two = np.uint64(1), np.uint64(2)
    for y in range(len(values) // 2):
        upper, lower = values[2 * y], values[2 * y + 1]
        for x in range(np.uint64(len(upper) // 2)):
            at = two * x
            halved[y, x] = np.uint16(upper[at] + upper[at + one] + lower[at] + lower[at + one] + 2) >> 2


@helper
def _keep_least(costs: np.ndarray, width: int, shift: int, tag: int, starts: np.ndarray, least: np.ndarray) -> None:
    for side in range(2):
        start = np.uint64(starts[side])
        for y in range(least.shape[1]):
            for x in range(np.uint64(width)):
                tagged = least.dtype.type(costs[y, x] << shift | tag)
                least[side, y, start + x] = min(least[side, y, start + x], tagged)
