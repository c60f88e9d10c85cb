"""Both eyes' matches: the smooth one, checked in both directions and filled in, and each patch's best."""

from dataclasses import dataclass

import cv2
import numpy as np

from stereolint.geometry.gaps import fill_gaps
from stereolint.geometry.loops import compiled, helper
from stereolint.geometry.rows.patches import best_patches
from stereolint.geometry.rows.search import Search
from stereolint.geometry.rows.semi_global import semi_global
from stereolint.geometry.threads import once

_SPECK = np.ones((2, 3), np.uint8)
_ONE_SLOPE_PX = 1.5
"""The rows above and below lie on one surface if their disparities differ by less than this."""
_REACH_PX = 4
"""At an edge, an odd row is compared with the other eye over this many pixels to each side."""


@dataclass(frozen=True)
class RowMatch:
    """One eye's correspondence. A map has the shape of a strip unless it says otherwise."""

    disparity: np.ndarray
    """Smooth and dense: where the two directions disagree, that of the farther neighbour on the row."""
    agreed: np.ndarray
    """Where the two directions agree."""
    best_disparity: np.ndarray
    """Where on the row a small patch matches best, whatever its neighbours do."""
    best_cost: np.ndarray
    """The colour difference of that match, for each cell."""
    wide_cost: np.ndarray
    """The same for a large patch, for each two by two cells."""

    @once
    def sure(self) -> np.ndarray:
        """Where the two directions and the best patch all agree."""
        return self.agreed & (cv2.absdiff(self.disparity, self.best_disparity) <= 1)


def match_rows(strips: list[np.ndarray], greys: list[np.ndarray], search: Search) -> tuple[RowMatch, RowMatch]:
    """Match the left strip and the mirrored right, given in RGB and in grey.

    The costly smooth matching runs on the even rows, and the odd ones borrow from them.
    """
    raw = semi_global(greys[0][::2], greys[1][::2], search)
    patches = best_patches(strips[0], strips[1], search)
    matches = []
    for side in (0, 1):
        even_agreed = np.empty(raw[side].shape, bool)
        _agree(raw[side], raw[1 - side], even_agreed)
        disparity, agreed = (rows.repeat(2, axis=0) for rows in (_filled(raw[side], even_agreed), even_agreed))
        _choose_odd_rows(greys[side], greys[1 - side], disparity, agreed)
        matches.append(RowMatch(disparity, agreed, *patches[side]))
    return matches[0], matches[1]


@compiled
def _agree(disparity: np.ndarray, other: np.ndarray, agreed: np.ndarray) -> None:
    """Where a pixel's match is in view, and points back at it."""
    height, width = disparity.shape
    for y in range(height):
        for x in range(width):
            own = disparity[y, x]
            back = other[y, _nearest_match(x, own, width)]
            agreed[y, x] = (abs(own - back) <= 1) & (own <= x) & (x - own < width)


def _filled(disparity: np.ndarray, agreed: np.ndarray) -> np.ndarray:
    # Specks of chance agreement inside a gap would otherwise decide how it is filled.
    firm = cv2.morphologyEx(agreed.view(np.uint8), cv2.MORPH_OPEN, _SPECK, anchor=(1, 0)).view(bool) & agreed
    filled = disparity.copy()
    fill_gaps(filled, firm)
    return filled


@compiled
def _choose_odd_rows(own: np.ndarray, other: np.ndarray, disparity: np.ndarray, agreed: np.ndarray) -> None:
    """On a slope, an odd row lies between its neighbours. At an edge, it takes the one that matches it better.

    Each comes in as a copy of the one above.
    """
    height, width = disparity.shape
    for y in range(1, height - 1, 2):
        for x in range(width):
            above, below = disparity[y - 1, x], disparity[y + 1, x]
            is_slope = abs(above - below) < _ONE_SLOPE_PX
            if not is_slope or agreed[y - 1, x] != agreed[y + 1, x]:
                as_above = _misfit(own[y], other[y], disparity[y - 1], x)
                if _misfit(own[y], other[y], disparity[y + 1], x) < as_above:
                    disparity[y, x], agreed[y, x] = below, agreed[y + 1, x]
            if is_slope:
                disparity[y, x] = (above + below) / 2


@helper
def _misfit(own: np.ndarray, other: np.ndarray, disparity: np.ndarray, middle: int) -> np.int64:
    total = np.int64(0)
    for x in range(max(middle - _REACH_PX, 0), min(middle + _REACH_PX + 1, len(own))):
        total += abs(np.int64(own[x]) - np.int64(other[_nearest_match(x, disparity[x], len(own))]))
    return total


@helper
def _nearest_match(x: int, disparity: float, width: int) -> np.uint64:
    """The column of the other strip, which is mirrored."""
    return np.uint64(min(max(int(np.rint(np.float32(width - 1 - x) + disparity)), 0), width - 1))
