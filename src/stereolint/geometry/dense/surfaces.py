"""A disparity map as surfaces, and the small ones that are only mismatches."""

import cv2
import numpy as np

from stereolint.geometry.gaps import fill_rows
from stereolint.geometry.loops import compiled, helper

_STEP_PX = 1.5
"""Neighbours lie on one surface while their disparities differ by less than this."""
_STRAY_SHARE = 0.02
"""A surface smaller than this share of the picture must fit the other eye better than its surroundings would."""
_TRIED_PX = 3
"""How far from its surroundings' disparity a small surface is tried."""
_BETTER_FIT = 1.2
"""By what factor it must fit better to stay. Higher removes more repeats of a pattern, and more faint things."""
_GOOD_FIT_TIMES, _GOOD_FIT_LEVELS = 2.0, 12
"""It gives way only to an error below so many times that of the picture's matches, and so many levels more."""
_SHARP_FIT = 0.45
"""It is a repeat if its error near its surroundings' disparity dips to this share of the highest one tried."""
_NEIGHBOURHOOD_SHARE = 0.08
"""A surface that is mostly inferred must lie between the large ones within this share of the width."""
_MAX_ERROR_LEVELS = 120
"""The most that a pixel's error counts, summed over its channels."""


def label_surfaces(disparity: np.ndarray, step_px: float = _STEP_PX) -> np.ndarray:
    """For each pixel, the number of its surface, counted from 0."""
    labels = np.arange(disparity.size, dtype=np.int32)
    _label(np.ascontiguousarray(disparity, np.float32), np.float32(step_px), labels)
    return labels.reshape(disparity.shape)


def without_strays(
    disparity: np.ndarray, matched: np.ndarray, picture: np.ndarray, other: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A left eye's disparity and its matched pixels, with each false small surface put back into its surroundings.

    A fence or a row of digits matches its own repeat, and grain matches by chance. Such a patch would be torn out of
    its place in a new view.
    """
    labels = label_surfaces(disparity)
    areas = np.bincount(labels.ravel())
    is_small = (areas < _STRAY_SHARE * disparity.size)[labels]
    if is_small.all() or not is_small.any():
        return disparity, matched
    around = fill_rows(disparity, ~is_small)
    own, tried = np.zeros(len(areas), np.int64), np.zeros((len(areas), 2 * _TRIED_PX + 1), np.int64)
    usual = np.empty(1)
    _errors(labels, is_small, disparity, around, matched, picture, other, own, tried, usual)
    best, small_labels = tried.min(axis=1), labels[is_small]

    def mostly(holds: np.ndarray) -> np.ndarray:
        return 2 * np.bincount(small_labels[holds[is_small]], minlength=len(areas)) > areas

    fits_around = (best < _BETTER_FIT * own) & (best < areas * (_GOOD_FIT_TIMES * usual + _GOOD_FIT_LEVELS))
    is_repeat = (best < _SHARP_FIT * tried.max(axis=1)) & mostly(np.abs(disparity - around) > _TRIED_PX + 1)
    is_baseless = mostly(_beyond_neighbours(disparity, around)) & ~mostly(matched)
    offsets = np.where(fits_around | is_repeat, tried.argmin(axis=1) - _TRIED_PX, 0)
    stray = is_small & (fits_around | is_repeat | is_baseless)[labels]
    return np.where(stray, around + offsets.astype(np.float32)[labels], disparity), matched & ~stray


def _beyond_neighbours(disparity: np.ndarray, large: np.ndarray) -> np.ndarray:
    """Where the disparity is nearer or farther than that of all `large` surfaces in the neighbourhood."""
    cells, square = large[::8, ::8].copy(), np.ones((1 + 2 * round(_NEIGHBOURHOOD_SHARE * large.shape[1] / 8),) * 2)
    low, high = (cv2.resize(extreme(cells, square), large.shape[::-1]) for extreme in (cv2.erode, cv2.dilate))
    return (disparity < low - _TRIED_PX) | (disparity > high + _TRIED_PX)


@compiled
def _label(disparity: np.ndarray, step_px: float, parents: np.ndarray) -> None:
    """Union-find, in which a pixel's parent always comes before it. Each starts as its own, and ends as a label."""
    height, width = disparity.shape

    def root(at: int) -> int:
        while parents[at] != at:
            parents[at] = parents[parents[at]]
            at = parents[at]
        return at

    for y in range(height):
        for x in range(width):
            at = y * width + x
            if x and abs(disparity[y, x] - disparity[y, x - 1]) < step_px:
                parents[at] = parents[at - 1]
            if y and parents[at] != parents[at - width] and abs(disparity[y, x] - disparity[y - 1, x]) < step_px:
                own, above = root(at), root(at - width)
                parents[max(own, above)] = min(own, above)
    count = 0
    for at in range(height * width):
        if parents[at] == at:
            parents[at], count = count, count + 1
        else:
            parents[at] = parents[parents[at]]


@compiled
def _errors(
    labels: np.ndarray,
    is_small: np.ndarray,
    disparity: np.ndarray,
    around: np.ndarray,
    matched: np.ndarray,
    picture: np.ndarray,
    other: np.ndarray,
    own: np.ndarray,
    tried: np.ndarray,
    usual: np.ndarray,
) -> None:
    """Each small surface's summed error where it is, and at each disparity tried; and a match's mean error."""
    height, width = labels.shape
    total, samples = 0, 1
    for y in range(height):
        for x in range(width):
            if is_small[y, x]:
                own[labels[y, x]] += _error(picture, other, y, x, disparity[y, x])
                for step in range(2 * _TRIED_PX + 1):
                    tried[labels[y, x], step] += _error(picture, other, y, x, around[y, x] + step - _TRIED_PX)
            elif y % 8 == 0 and matched[y, x]:
                total, samples = total + _error(picture, other, y, x, disparity[y, x]), samples + 1
    usual[0] = total / samples


@helper
def _error(picture: np.ndarray, other: np.ndarray, y: int, x: int, disparity: float) -> int:
    partner, error = int(np.rint(x - disparity)), 0
    if not 0 <= partner < picture.shape[1]:
        return _MAX_ERROR_LEVELS
    for channel in range(3):
        error += int(abs(np.int64(picture[y, x, channel]) - np.int64(other[y, partner, channel])))
    return min(error, _MAX_ERROR_LEVELS)
