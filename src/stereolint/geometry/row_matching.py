"""Correspondence along the rows of two straightened eyes, in both directions, at the speed that checking needs.

Unlike `sparse_matching` it gives a match for every place. Unlike `dense`, which wants the true depth, it is coarse,
and also says how badly each place matches, since a fault is what no depth explains.

It works on strips: an eye at half the working width and a quarter of its height. The right eye is mirrored, which
makes it a left eye, so that one piece of code serves both. Disparities here are in strip pixels.
"""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import as_strided

from stereolint.geometry.threads import once
from stereolint.geometry.working_size import CELLS, WIDTH, remap

STRIP = (WIDTH // 2, CELLS[1])
_Y, _X = np.indices(STRIP[::-1], np.float32)
_MIRRORED_X = STRIP[0] - 1 - _X
_COLUMNS = np.arange(STRIP[0], dtype=np.int16)
_ROW_STARTS = np.arange(STRIP[1] // 2)[:, None] * STRIP[0]
_SEMI_GLOBAL = {
    "blockSize": 3,
    "P1": 40,  # the cost of a step of one pixel in disparity, as on a slope
    "P2": 220,  # the cost of a larger step. Raising it smooths thin things away
    "disp12MaxDiff": 999,  # no left-right check, since `match_rows` makes its own
    "preFilterCap": 31,  # gradients are clipped here, so that one strong edge does not decide a whole block
    "mode": cv2.STEREO_SGBM_MODE_SGBM_3WAY,
}
FEWEST_POINTS = 3
"""Fewer sparse matches give no range of disparity."""
_SCENE_RANGE = 56
"""The widest range of disparity, in strip pixels, that is believed of one scene."""
_HAND_RANGE = 38
"""The disparity of a hand at 18 cm, beyond that of the farthest match."""


class Search(NamedTuple):
    """The disparities to try. The number of steps is a multiple of 16."""

    low: int
    steps: int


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
        return self.agreed & (np.abs(self.disparity - self.best_disparity) <= 1)


def strip_of(half: np.ndarray) -> np.ndarray:
    """From an eye at half the working size."""
    return cv2.addWeighted(half[::2], 0.5, half[1::2], 0.5, 0)


def search_range(disparities_px: np.ndarray) -> Search:
    """The range to search, from the disparities of sparse matches in working pixels.

    It reaches from a little beyond the farthest match to what a hand at 18 cm would have.
    """
    if len(disparities_px) < FEWEST_POINTS:
        return Search(-24, 112)
    ordered = np.sort(disparities_px) / 2
    # A repeating texture gives matches that are a whole period off, so keep to the fullest stretch.
    ends = np.searchsorted(ordered, ordered + _SCENE_RANGE)
    start = int((ends - np.arange(len(ordered))).argmax())
    ordered = ordered[start : ends[start]]
    stray = len(ordered) // 60 + (len(ordered) > 12)
    far, near = ordered[stray], ordered[-1 - stray]
    low = int(np.floor(far)) - (8 if len(ordered) > 40 else 24)
    return Search(low, 16 * int(np.ceil(max(far + _HAND_RANGE - low, near + 8 - low) / 16)))


def from_other(other: np.ndarray, disparity: np.ndarray | float, *, nearest: bool = False) -> np.ndarray:
    """Rows of the other eye's strip (mirrored, as all are kept), read at each pixel's match."""
    mode, rows = cv2.INTER_NEAREST if nearest else cv2.INTER_LINEAR, len(other)
    return remap(other, _MIRRORED_X[:rows] + disparity, _Y[:rows], mode, cv2.BORDER_REPLICATE)


def match_rows(strips: list[np.ndarray], greys: list[np.ndarray], search: Search) -> tuple[RowMatch, RowMatch]:
    """Match the left strip and the mirrored right, given in RGB and in grey.

    The costly smooth matching runs on the even rows, and the odd ones borrow from them.
    """
    raw = [_semi_global(greys[side][::2], cv2.flip(greys[1 - side][::2], 1), search) for side in (0, 1)]
    patches = _best_patches(strips[0], cv2.flip(strips[1], 1), search)
    matches = []
    for side in (0, 1):
        agreed = np.abs(raw[side] - from_other(raw[1 - side], raw[side], nearest=True)) <= 1
        agreed &= (raw[side] >= search.low) & (raw[side] <= _X[0]) & (_X[0] - raw[side] < STRIP[0])
        smooth = _with_odd_rows(_fill(raw[side], agreed), agreed, greys[side][1::2], greys[1 - side][1::2])
        matches.append(RowMatch(*smooth, *patches[side]))
    return matches[0], matches[1]


def _shifted(picture: np.ndarray, by: int, before: int, after: int = 0) -> np.ndarray:
    """The picture moved `by` to the right, with extra columns before and after it that repeat its edge."""
    margin = abs(by) + before + after
    padded = cv2.copyMakeBorder(picture, 0, 0, margin, margin, cv2.BORDER_REPLICATE)
    return padded[:, margin - by - before : margin - by + picture.shape[1] + after]


def _semi_global(own: np.ndarray, other: np.ndarray, search: Search) -> np.ndarray:
    matcher = cv2.StereoSGBM_create(minDisparity=0, numDisparities=search.steps, **_SEMI_GLOBAL)
    sixteenths = matcher.compute(_shifted(own, 0, search.steps), _shifted(other, search.low, search.steps))
    return sixteenths[:, search.steps :].astype(np.float32) / 16 + search.low


def _fill(disparity: np.ndarray, agreed: np.ndarray) -> np.ndarray:
    # Specks of chance agreement inside a gap would otherwise decide how it is filled.
    firm = cv2.morphologyEx(agreed.view(np.uint8), cv2.MORPH_OPEN, np.ones((2, 3), np.uint8), anchor=(1, 0)) & agreed
    known = np.where(firm, disparity, np.float32(np.inf)).ravel()
    before = np.maximum.accumulate(firm * _COLUMNS, 1)
    after = STRIP[0] - 1 - np.maximum.accumulate(firm[:, ::-1] * _COLUMNS, 1)[:, ::-1]
    farther = np.minimum(known.take(before + _ROW_STARTS), known.take(after + _ROW_STARTS))
    return np.where(np.isinf(farther), disparity, farther)


def _with_odd_rows(
    disparity: np.ndarray, agreed: np.ndarray, own: np.ndarray, other: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """On a slope, an odd row lies between its neighbours. At an edge, it takes the one that matches it better."""
    below, agreed_below = (np.concatenate([even[1:], even[-1:]]) for even in (disparity, agreed))
    costs = [
        cv2.boxFilter(cv2.absdiff(own, from_other(other, d)), cv2.CV_16U, (9, 1), normalize=False)
        for d in (disparity, below)
    ]
    is_lower = costs[1] < costs[0]
    odd = np.where(cv2.absdiff(disparity, below) < 1.5, (disparity + below) / 2, np.where(is_lower, below, disparity))
    odd_agreed = (agreed_below & is_lower) | (agreed & ~is_lower)
    return np.hstack([disparity, odd]).reshape(STRIP[::-1]), np.hstack([agreed, odd_agreed]).reshape(STRIP[::-1])


def wide_cost(left: np.ndarray, right: np.ndarray, search: Search) -> np.ndarray:
    """The left eye's `RowMatch.wide_cost` alone."""
    return _large_costs(_small_costs(left, right, search)).min(0)


def _best_patches(
    left: np.ndarray, right: np.ndarray, search: Search
) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """For the left eye and the mirrored right: the best disparity of a small patch, its cost, and a large patch's."""
    small, (low, count) = _small_costs(left, right, search), search
    # Two steps move a match by one cell, and the better of them stands for both.
    even, odd = small.reshape(count // 2, 2, -1).swapaxes(0, 1)
    steps = (odd < even).view(np.uint8)
    steps += np.arange(0, count, 2, dtype=np.uint8)[:, None]
    # With the step in the low byte, one minimum gives both the cost and where it lies.
    packed = cv2.merge([steps, cv2.min(even, odd)]).view("<u2").reshape(-1, *CELLS[::-1])
    found = []
    for least, wide in zip(_least(packed, search), _least(_large_costs(small), search), strict=True):
        disparity = np.minimum(least & 255, count).astype(np.float32) + low
        found.append((cv2.merge([disparity] * 2).reshape(STRIP[::-1]), (least >> 8).astype(np.uint8), wide))
    return found


def _small_costs(left: np.ndarray, right: np.ndarray, search: Search) -> np.ndarray:
    """The colour differences of small patches, with the cells of each step below those of the last.

    They are taken on a chessboard's black squares, and serve both eyes.
    """
    (width, height), (low, count) = CELLS, search
    own = _sheared_planes(left)[:, ::2].copy()
    other = _shifted(_sheared_planes(right), low, count)
    phases = other[:, ::2].copy(), other[:, 1::2].copy()
    volume, gaps = np.empty((count * height, width), np.uint8), np.empty_like(own)
    red, green, blue = gaps.reshape(3, height, width)
    for step, layer in enumerate(volume.reshape(count, height, width)):
        start, phase = divmod(count - step, 2)
        cv2.absdiff(own, phases[phase][:, start : start + width], gaps)
        cv2.add(cv2.add(red, green, red), blue, layer)
    return cv2.blur(volume, (3, 3))


def _large_costs(small: np.ndarray) -> np.ndarray:
    """The same for two by two cells, as a layer for the best of each four steps."""
    large = cv2.blur(cv2.resize(small, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), (3, 3))
    return large.reshape(-1, 4, CELLS[1] // 2, CELLS[0] // 2).min(1)


def _sheared_planes(strip: np.ndarray) -> np.ndarray:
    """The colour planes above each other, with every second row moved by a pixel, which leaves disparities alone."""
    planes = np.concatenate(cv2.split(strip))
    planes[1::2, :-1] = planes[1::2, 1:]
    return planes


def _least(layers: np.ndarray, search: Search) -> tuple[np.ndarray, np.ndarray]:
    """The least over a volume's layers, for the left eye and the mirrored right, which reads along the diagonals."""
    count, height, width = layers.shape
    in_column = STRIP[0] // width  # the steps that move a match by one of the volume's columns
    low = round((search.low + (in_column - 1) / 2) / in_column)
    flat = cv2.copyMakeBorder(
        layers.reshape(-1, width), 0, 0, max(-low, 0), max(low + count, 0), cv2.BORDER_CONSTANT, value=65535
    )
    row, item = flat.strides
    diagonals = as_strided(flat[:, max(low, 0) :], layers.shape, (height * row + item, row, item))
    return layers.min(0), cv2.flip(diagonals.min(0), 1)
