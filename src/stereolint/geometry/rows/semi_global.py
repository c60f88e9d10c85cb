"""Smooth matching of grey strips: Hirschmüller's semi-global matching (2008), from the left, the right and above.

Its costs are those of OpenCV's `StereoSGBM`, but halved, so that they fit in bytes and one instruction handles 32
disparities. Trained networks depend on them, so they must not change.
"""

from typing import Any

import cv2
import numpy as np

from stereolint.geometry.loops import Constant, compiled, helper, lanes
from stereolint.geometry.rows.search import Search
from stereolint.geometry.rows.strips import columns_of

_STEP_COST, _JUMP_COST = 20, 110
"""Of a step of one pixel in disparity, as on a slope, and of a larger one. A higher second loses thin things."""
_STEEPEST_SLOPE = 31
"""Slopes of brightness are clipped here, so that one strong edge does not decide a whole block."""
_PATHS = 3
_WIDTH_STEP = 64
"""A vector's width is a multiple of this. Each width is compiled apart, so there should be few."""
_SLOPE, _GREY = 0, 3
"""The first of three planes each: the value, and the least and the most within half a pixel of it."""
_ALONG = np.ones((1, 3), np.uint8)


def semi_global(left: np.ndarray, mirrored_right: np.ndarray, search: Search) -> tuple[np.ndarray, np.ndarray]:
    """Each of the two strips' disparity, to a fraction of a pixel."""
    left, right = _describe(left), _describe(cv2.flip(mirrored_right, 1))
    # The right eye finds its matches to the right of its own columns, and so does the left once both are mirrored.
    in_left, in_right = _match(cv2.flip(left, 1), cv2.flip(right, 1), search), _match(right, left, search)
    return cv2.flip(in_left, 1), cv2.flip(in_right, 1)


def _describe(grey: np.ndarray) -> np.ndarray:
    """For each row, six rows of what is compared."""
    slope = cv2.Sobel(grey, cv2.CV_8U, 1, 0, delta=_STEEPEST_SLOPE, borderType=cv2.BORDER_REFLECT_101)
    planes = []
    for values in (cv2.min(slope, 2 * _STEEPEST_SLOPE), grey):
        extremes = cv2.erode(values, _ALONG), cv2.dilate(values, _ALONG)
        planes += [values, *(cv2.addWeighted(values, 0.5, extreme, 0.5, -0.25) for extreme in extremes)]  # rounded down
    return np.hstack(planes).reshape(-1, grey.shape[1])


def _match(own: np.ndarray, other: np.ndarray, search: Search) -> np.ndarray:
    """For each pixel x of `own`, the d at which `other` matches at x + d."""
    width, count = own.shape[1], -(-search.steps // _WIDTH_STEP) * _WIDTH_STEP
    candidates = columns_of(other, search.low, width + count)
    own, candidates = (planes.reshape(-1, 6, planes.shape[1]) for planes in (own, candidates))
    barred = (np.arange(count) >= search.steps) * np.uint8(255)
    room, steps = np.zeros((6, width, count), np.uint8), np.empty((len(own), width), np.float32)
    _sweep(own, candidates, Constant(count), search.steps, barred, room, steps)
    return cv2.medianBlur(steps, 3) + search.low


@compiled
def _sweep(
    own: np.ndarray,
    other: np.ndarray,
    count: Constant,
    allowed: int,
    barred: np.ndarray,
    room: np.ndarray,
    steps: np.ndarray,
) -> None:
    """Down the rows. `barred` is 255 for each of the `count` steps that is not among the first, `allowed` ones."""
    height, width = steps.shape
    blank = lanes.zeros(count)
    compared, costs, heard, from_above = room[:3], room[3], room[4], room[5]
    _compare(own[0], other[0], blank, compared[0])
    for y in range(height):
        ahead = min(y + 1, height - 1)  # a block spans three rows
        above, level, below = max(y - 1, 0) % 3, y % 3, ahead % 3
        _compare(own[ahead], other[ahead], blank, compared[below])
        for x in range(width):
            # Half the sum of the three rows.
            outer = lanes.mean(lanes.load((compared, above, x, 0), blank), lanes.load((compared, below, x, 0), blank))
            block = lanes.add(outer, lanes.mean(lanes.load((compared, level, x, 0), blank), 1))
            block = lanes.add(block, lanes.load((barred, 0), blank))
            lanes.store((costs, x, 0), lanes.subtract(block, lanes.least(block)))
            lanes.store((heard, x, 0), blank)
        _hear_paths(costs, blank, from_above, heard)
        _pick(costs, heard, allowed, blank, steps[y])


@helper
def _compare(own: np.ndarray, other: np.ndarray, blank: Any, sums: np.ndarray) -> None:
    """For each pixel of a row and each step, the cost of that pixel and its two neighbours."""
    width = len(sums)
    before = here = blank
    for ahead in range(width + 1):
        x = np.uint64(min(ahead, width - 1))
        grey_gap = _gap(own, other, _GREY, x, blank)
        quarter = lanes.mean(lanes.mean(grey_gap, 0), 0)  # slopes count for more, since exposure hardly moves them
        after = lanes.add(_gap(own, other, _SLOPE, x, blank), quarter)
        if ahead:
            lanes.store((sums, ahead - 1, 0), lanes.add(lanes.add(before, here), after))
        before, here = here if ahead else after, after


@helper
def _gap(own: np.ndarray, other: np.ndarray, plane: int, x: Any, blank: Any) -> Any:
    """How far a value lies outside the other's range, either way round (Birchfield and Tomasi, 1998)."""
    value, least, most = own[plane, x], own[plane + 1, x], own[plane + 2, x]
    values = lanes.load((other, plane, x), blank)
    leasts, mosts = lanes.load((other, plane + 1, x), blank), lanes.load((other, plane + 2, x), blank)
    own_outside = lanes.add(lanes.subtract(value, mosts), lanes.subtract(leasts, value))
    others_outside = lanes.add(lanes.subtract(values, most), lanes.subtract(least, values))
    return lanes.lower(own_outside, others_outside)


@helper
def _passed_on(heard: Any, costs: Any) -> Any:
    """What a pixel tells the next on a path: how much more than its best it costs to go on at each disparity."""
    here = lanes.add(heard, costs)
    best = lanes.lower(here, lanes.add(lanes.lower_neighbour(here), _STEP_COST))
    return lanes.lower(lanes.subtract(best, lanes.least(here)), _JUMP_COST)


@helper
def _hear_paths(costs: np.ndarray, blank: Any, from_above: np.ndarray, heard: np.ndarray) -> None:
    """Add up what reaches each pixel of a row. The three paths take turns, so that none waits for its last pixel."""

    def visit(x: int, passed: Any) -> Any:
        lanes.store((heard, x, 0), lanes.add(passed, lanes.load((heard, x, 0), blank)))
        return _passed_on(passed, lanes.load((costs, x, 0), blank))

    from_left = from_right = blank
    for x in range(len(costs)):
        from_left = visit(x, from_left)
        from_right = visit(len(costs) - 1 - x, from_right)
        lanes.store((from_above, x, 0), visit(x, lanes.load((from_above, x, 0), blank)))


@helper
def _pick(costs: np.ndarray, heard: np.ndarray, allowed: int, blank: Any, steps: np.ndarray) -> None:
    """Where each pixel's sum over the paths is lowest, to a sixteenth of a step by a parabola."""

    def total(x: int, step: int) -> Any:
        return _PATHS * np.int64(costs[x, np.uint64(step)]) + np.int64(heard[x, np.uint64(step)])

    for x in range(len(steps)):
        sums = lanes.load((heard, x, 0), blank)
        for _ in range(_PATHS):
            sums = lanes.add(sums, lanes.load((costs, x, 0), blank))
        lowest = lanes.least(sums)
        steps[x] = best = lanes.find(sums, lowest)
        if 0 < best < allowed - 1:
            before, after = total(x, best - 1) - lowest, total(x, best + 1) - lowest
            sixteenths = int(np.float32(8 * (before - after)) / np.float32(before + after) + np.float32(0.5))
            steps[x] += np.float32(sixteenths) / np.float32(16)
