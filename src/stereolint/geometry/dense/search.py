"""The search along rows: a matching cost for every pixel and disparity, smoothed over the whole picture.

The smoothing is Facciolo, de Franchis and Meinhardt's "MGM: A Significantly More Global Matching" (2015), a
semi-global matching in which each pixel hears two neighbours, so that plain areas show no streaks.

Every cost fits a byte, so that one instruction handles 32 disparities. Sums stop at 255, which no winner nears.
"""

from typing import Any, NamedTuple

import cv2
import numpy as np

from stereolint.geometry.loops import Constant, compiled, helper, lanes
from stereolint.geometry.working_size import brightest, grey

LANES, MAX_COUNT = 32, 256
"""The number of disparities searched is a multiple of the first, and at most the second."""
UNSEEN_COST = 36
"""The cost of a pixel whose partner is out of view: above a true match, below a chance one."""

PLAIN_CONTRAST = 6
"""Less contrast than this over five pixels is too little for a match to be sure. Higher trusts fewer matches."""

# The planes of a description: three bytes of census, three colours, the slope along the row, 255 where not valid.
_RED, _SLOPE, _HIDDEN = 3, 6, 7
_COLOUR_SLACK = 4
"""Colours this close count as equal. With less, vignetting, which does not move, draws plain walls to disparity 0."""
_COLOUR_LIMIT, _SLOPE_LIMIT = 12, 10
"""The most that a channel, and the slope, add to a cost. Higher makes a highlight or an outline count for more."""
_STEP_COST, _PLAIN_STEP_COST = 12, 36
"""The cost of one step in disparity between neighbours, with and without detail. Higher gives flatter surfaces.

Two steps cost half as much again, which lets floors slope steeply.
"""
_JUMP_COST_BY_CONTRAST = (_STEP_COST + 170 / (1 + np.arange(256) / 6)).astype(np.uint8)
"""The cost of any larger change, by the neighbours' difference in colour. Higher loses more thin things."""


class Description(NamedTuple):
    """What the search needs of one eye."""

    planes: np.ndarray
    """What is compared between the eyes, of shape (height, 8, width)."""
    steps: np.ndarray
    """The cost of one step in disparity at each pixel."""
    jumps_x: np.ndarray
    jumps_y: np.ndarray
    """The cost of a jump between neighbours, with one more column and one more row than the picture."""

    def mirrored(self) -> "Description":
        return Description(*(cv2.flip(part.reshape(-1, part.shape[-1]), 1).reshape(part.shape) for part in self))


def contrast(picture: np.ndarray, size: int = 3) -> np.ndarray:
    """The spread of brightness around each pixel."""
    return cv2.morphologyEx(grey(picture), cv2.MORPH_GRADIENT, np.ones((size, size), np.uint8))


def is_plain(contrasts: np.ndarray) -> np.ndarray:
    """Where the contrast over five pixels is too low for a match to be sure."""
    return contrasts < PLAIN_CONTRAST


def describe(picture: np.ndarray, valid: np.ndarray) -> Description:
    height, width = valid.shape
    padded = cv2.copyMakeBorder(picture, 4, 4, 4, 4, cv2.BORDER_REPLICATE)
    red, green, blue = colours = cv2.split(padded)
    # The sum keeps the faint texture that rounding to 256 greys would lose.
    sums = red.astype(np.int16) + green + blue
    planes = np.empty((height, 8, width), np.uint8)
    _census(sums, planes)
    for channel, colour in enumerate(colours):
        planes[:, _RED + channel] = colour[4:-4, 4:-4]
    slope = cv2.Sobel(sums, cv2.CV_16S, 1, 0)[4:-4, 4:-4]
    planes[:, _SLOPE] = cv2.addWeighted(slope, 0.4, slope, 0, 128, dtype=cv2.CV_8U)
    planes[:, _HIDDEN] = ~valid * np.uint8(255)
    steps = is_plain(contrast(picture, 5)) * np.uint8(_PLAIN_STEP_COST - _STEP_COST) + np.uint8(_STEP_COST)
    # A jump in depth is cheap where the colour jumps too.
    jumps_x, jumps_y = (
        cv2.LUT(brightest(cv2.absdiff(*neighbours)), _JUMP_COST_BY_CONTRAST)
        for neighbours in ((padded[4:-4, 4:-3], padded[4:-4, 3:-4]), (padded[4:-3, 4:-4], padded[3:-4, 4:-4]))
    )
    return Description(planes, steps, jumps_x, jumps_y)


def search(own: Description, other: Description, low: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    """For each pixel x of `own`, the d from `low` on at which `other` matches at x - d, and the cost there."""
    height, width = own.steps.shape
    high = low + count - 1
    # Pixel x finds its candidates from column x on, the highest disparity first.
    candidates = np.full((height, 8, width + count), 255, np.uint8)
    first, last = np.clip((-high, width + count - high), 0, width)
    candidates[..., first + high : last + high] = other.planes[..., first:last]
    index, cost = np.empty((height, width), np.float32), np.empty((height, width), np.uint8)
    costs, totals = np.empty((width, count), np.uint8), np.empty((height, width, count), np.uint8)
    passed = np.zeros((2, width, 2, count), np.uint8)
    _sweep_both_ways(*own, candidates, high, Constant(count), costs, passed, totals, index, cost)
    return high - index, cost


@compiled
def _census(sums: np.ndarray, planes: np.ndarray) -> None:
    """Which of eight neighbours are brighter, at a distance of 1, 2 and 4 pixels. `sums` has a border of 4."""
    height, _, width = planes.shape
    for y in range(height):
        for plane in range(3):
            reach = 1 << plane
            above, level, below = sums[y + 4 - reach], sums[y + 4], sums[y + 4 + reach]
            before, at, after = np.uint64(4 - reach), np.uint64(4), np.uint64(4 + reach)
            for x in range(np.uint64(width)):
                own, bits = level[x + at], np.uint8(0)
                for row in (above, level, below):
                    bits = np.uint8(bits << 2 | (row[x + before] > own) << 1 | (row[x + after] > own))
                planes[y, plane, x] = bits << 2 | (above[x + at] > own) << 1 | (below[x + at] > own)


@compiled
def _sweep_both_ways(
    own: np.ndarray,
    steps: np.ndarray,
    jumps_x: np.ndarray,
    jumps_y: np.ndarray,
    other: np.ndarray,
    zero: int,
    count: Constant,
    costs: np.ndarray,
    passed: np.ndarray,
    totals: np.ndarray,
    index: np.ndarray,
    cost: np.ndarray,
) -> None:
    """Down the picture and up again. A row is compared on both ways, which is as quick as keeping its costs."""
    height, width, _ = totals.shape
    blank = lanes.zeros(count)
    for upward in range(2):
        for row in range(height):
            y = height - 1 - row if upward else row
            _compare(own[y], other[y], blank, costs)
            _distrust_zero(steps[y], zero, costs)
            if not upward:
                for x in range(width):
                    lanes.store((totals, y, x, 0), lanes.load((costs, x, 0), blank))
            _sweep(costs, steps[y], jumps_x[y], jumps_y[y + upward], blank, totals[y], passed[upward])
            if upward:
                _pick(totals[y], costs, blank, index[y], cost[y])


@helper
def _compare(own: np.ndarray, other: np.ndarray, blank: Any, costs: np.ndarray) -> None:
    for x in range(len(costs)):
        shape = lanes.lower(lanes.distance(own[_SLOPE, x], lanes.load((other, _SLOPE, x), blank)), _SLOPE_LIMIT)
        colours = blank
        for plane in range(3):
            shape = lanes.add(shape, lanes.differing_bits(own[plane, x], lanes.load((other, plane, x), blank)))
            colour = lanes.distance(own[_RED + plane, x], lanes.load((other, _RED + plane, x), blank))
            colours = lanes.add(colours, lanes.lower(lanes.subtract(colour, _COLOUR_SLACK), _COLOUR_LIMIT))
        hidden = lanes.add(own[_HIDDEN, x], lanes.load((other, _HIDDEN, x), blank))
        seen = lanes.subtract(lanes.add(lanes.add(shape, shape), colours), hidden)
        lanes.store((costs, x, 0), lanes.add(seen, lanes.lower(hidden, UNSEEN_COST)))


@helper
def _distrust_zero(steps: np.ndarray, zero: int, costs: np.ndarray) -> None:
    """A faint pattern at the same place in both eyes is dust, dither or compression, not the scene."""
    width, count = costs.shape
    if 2 <= zero < count - 2:
        for x in range(width):
            if steps[x] == _PLAIN_STEP_COST:
                beside = (costs[x, zero - 2] + costs[x, zero + 2]) >> 1
                costs[x, zero - 1] = costs[x, zero] = costs[x, zero + 1] = beside


@helper
def _sweep(
    costs: np.ndarray,
    steps: np.ndarray,
    jumps_x: np.ndarray,
    jumps_y: np.ndarray,
    blank: Any,
    totals: np.ndarray,
    passed: np.ndarray,
) -> None:
    """Add to a row's `totals` the cost of the best surface that reaches each pixel, from the left and the right.

    `passed` holds what the row before passed on. The two sides take turns, so that neither waits for its last pixel.
    """

    def visit(x: Any, side: int, beside: Any) -> Any:
        above = lanes.load((passed, x, side, 0), blank)
        heard = lanes.mean(lanes.lower(beside, jumps_x[x + np.uint64(side)]), lanes.lower(above, jumps_y[x]))
        lanes.store((totals, x, 0), lanes.add(heard, lanes.load((totals, x, 0), blank)))
        here, step = lanes.add(heard, lanes.load((costs, x, 0), blank)), steps[x]
        slant = lanes.lower_neighbour(here)
        steep = lanes.add(lanes.lower_neighbour(slant), step >> 1)
        best = lanes.subtract(lanes.lower(here, lanes.add(lanes.lower(slant, steep), step)), lanes.least(here))
        lanes.store((passed, x, side, 0), best)
        return best

    from_left = from_right = blank
    for column in range(len(costs)):
        from_left = visit(np.uint64(column), 0, from_left)
        from_right = visit(np.uint64(len(costs) - 1 - column), 1, from_right)


@helper
def _pick(totals: np.ndarray, costs: np.ndarray, blank: Any, index: np.ndarray, cost: np.ndarray) -> None:
    """Where each pixel's total is lowest, to a fraction of a step, and its own cost there."""
    width, count = totals.shape
    for x in range(width):
        sums = lanes.load((totals, x, 0), blank)
        lowest = lanes.least(sums)
        best = lanes.find(sums, lowest)
        index[x], cost[x] = best, costs[x, best]
        if 0 < best < count - 1:
            before, after = totals[x, best - 1] - lowest, totals[x, best + 1] - lowest
            index[x] += np.float32(before - after) / np.float32(2 * (before + after))
