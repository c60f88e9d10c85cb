"""The search along rows: a matching cost for every pixel and disparity, smoothed over the whole picture.

The smoothing is Facciolo, de Franchis and Meinhardt's "MGM: A Significantly More Global Matching" (2015), a
semi-global matching in which each pixel hears two neighbours, so that plain areas show no streaks.

The casts to narrow and unsigned integers in the compiled loops are what lets them run on vectors.
"""

import cv2
import numpy as np
from numba import njit, types
from numba.extending import intrinsic

from stereolint.geometry.dense_jit import compiled

LANES = 16
"""The number of disparities searched should be a multiple of this, which one vector instruction handles."""
UNSEEN_COST = 18
"""The cost of a pixel whose partner is out of view: above a true match, below a chance one."""

_CENSUS = [(y * reach, x * reach) for reach in (1, 2, 4) for y in (-1, 0, 1) for x in (-1, 0, 1) if y or x]
_COLOURS, _SLOPE, _HIDDEN = slice(3, 6), 6, 7
# Colours this close count as equal: else vignetting, which does not move, draws plain walls to disparity 0.
_COLOUR_SLACK, _COLOUR_LIMIT, _SLOPE_LIMIT = 4, 12, 10
# What a change of disparity between neighbours costs, against four times the matching cost: by one step, by one
# step on a plain surface, and by any amount. Two steps cost half as much again, which lets floors slope steeply.
_STEP_COST, _PLAIN_STEP_COST = np.int16(24), np.int16(72)
_JUMP_COST_BY_CONTRAST = (_STEP_COST + 340 / (1 + np.arange(256) / 6)).astype(np.int16)


def contrast(picture: np.ndarray, size: int = 3) -> np.ndarray:
    """The spread of brightness around each pixel."""
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    return cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((size, size), np.uint8))


def strongest_channel(picture: np.ndarray) -> np.ndarray:
    red, green, blue = cv2.split(picture)
    return cv2.max(cv2.max(red, green), blue)


def is_plain(picture: np.ndarray) -> np.ndarray:
    """Where there is too little texture for a match to be sure."""
    return contrast(picture, 5) < 6


def _describe(picture: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """What is compared between the eyes: uint8 of shape (height, 8, width).

    The planes are three bytes of census, three colours, the slope along the row, and 1 where not valid.
    """
    # The sum keeps the faint texture that rounding to 256 greys would lose.
    grey = cv2.transform(picture.astype(np.int16), np.ones((1, 3)))
    height, width = grey.shape
    padded = cv2.copyMakeBorder(grey, 4, 4, 4, 4, cv2.BORDER_REPLICATE)
    planes = np.zeros((8, height, width), np.uint8)
    for bit, (y, x) in enumerate(_CENSUS):
        neighbour = padded[4 + y : 4 + y + height, 4 + x : 4 + x + width]
        planes[bit // 8] |= cv2.compare(neighbour, grey, cv2.CMP_GT) & (1 << bit % 8)
    planes[_COLOURS] = cv2.split(picture)
    planes[_SLOPE] = cv2.Sobel(grey, cv2.CV_32F, 1, 0, scale=0.4, delta=128.5).clip(0, 255)
    planes[_HIDDEN] = ~valid
    return np.ascontiguousarray(planes.transpose(1, 0, 2))


def search(
    picture: np.ndarray, valid: np.ndarray, other: np.ndarray, other_valid: np.ndarray, low: int, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each pixel x of `picture`, the d from `low` on at which `other` matches at x - d, and the cost there."""
    height, width = valid.shape
    high = low + count - 1
    # Pixel x finds its candidates from column x on, the highest disparity first.
    columns = np.arange(width + count) - high
    candidates = np.take(_describe(other, other_valid), columns, axis=2, mode="clip")
    candidates[:, _HIDDEN, (columns < 0) | (columns >= width)] = 1
    costs = np.empty((height, width, count), np.uint8)
    _compare(_describe(picture, valid), candidates, costs)

    plain = is_plain(picture)
    if 2 <= high < count - 2:
        # A faint pattern at the same place in both eyes is dust, dither or compression, not the scene.
        beside = cv2.addWeighted(costs[..., high - 2], 0.5, costs[..., high + 2], 0.5, 0)
        np.copyto(costs[..., high - 1 : high + 2], beside[..., None], where=plain[..., None])

    steps = np.where(plain, _PLAIN_STEP_COST, _STEP_COST)
    padded = cv2.copyMakeBorder(picture, 1, 1, 1, 1, cv2.BORDER_REPLICATE)
    jumps = _jump_costs(padded[1:-1, 1:], padded[1:-1, :-1]), _jump_costs(padded[1:, 1:-1], padded[:-1, 1:-1])
    total = np.zeros(costs.shape, np.int16)
    for flip_y, flip_x in ((0, 0), (0, 1), (1, 0), (1, 1)):
        room = np.zeros((width + 1, count), np.int16), np.full(count + 4, 9999, np.int16)
        _sweep(costs, steps, *jumps, flip_y, flip_x, total, *room)
    index, cost = np.empty((height, width), np.float32), np.empty((height, width), np.uint8)
    _pick(total, costs, index, cost)
    return high - index, cost


def _jump_costs(pixels: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """The cost of a jump in depth between neighbours, which is low where the colour jumps too."""
    return cv2.LUT(strongest_channel(cv2.absdiff(pixels, neighbours)), _JUMP_COST_BY_CONTRAST)


@intrinsic
def _count_bits(context, byte):  # type: ignore[no-untyped-def]
    return types.uint8(types.uint8), lambda context, builder, signature, args: builder.ctpop(args[0])


@njit(_nrt=False)
def _distance(a: int, b: int, slack: int, limit: int) -> np.uint8:
    difference = np.uint8(max(a, b) - min(a, b))
    return min(np.uint8(max(difference, np.uint8(slack)) - np.uint8(slack)), np.uint8(limit))


@compiled
def _compare(own: np.ndarray, other: np.ndarray, costs: np.ndarray) -> None:
    height, width, count = costs.shape
    for y in range(height):
        for x in range(np.uint64(width)):
            c0, c1, c2, red = own[y, 0, x], own[y, 1, x], own[y, 2, x], own[y, 3, x]
            green, blue, slope, hidden = own[y, 4, x], own[y, 5, x], own[y, _SLOPE, x], own[y, _HIDDEN, x]
            for k in range(np.uint64(count)):
                costs[y, x, k] = (
                    _count_bits(c0 ^ other[y, 0, x + k])
                    + _count_bits(c1 ^ other[y, 1, x + k])
                    + _count_bits(c2 ^ other[y, 2, x + k])
                )
            for k in range(np.uint64(count)):
                colour = (
                    _distance(red, other[y, 3, x + k], _COLOUR_SLACK, _COLOUR_LIMIT)
                    + _distance(green, other[y, 4, x + k], _COLOUR_SLACK, _COLOUR_LIMIT)
                    + _distance(blue, other[y, 5, x + k], _COLOUR_SLACK, _COLOUR_LIMIT)
                )
                costs[y, x, k] += np.uint8(colour) >> 1
            for k in range(np.uint64(count)):
                cost = np.uint8(costs[y, x, k] + _distance(slope, other[y, _SLOPE, x + k], 0, _SLOPE_LIMIT))
                costs[y, x, k] = np.uint8(UNSEEN_COST) if np.uint8(hidden | other[y, _HIDDEN, x + k]) else cost


@compiled
def _sweep(
    costs: np.ndarray,
    steps: np.ndarray,
    jumps_x: np.ndarray,
    jumps_y: np.ndarray,
    flip_y: int,
    flip_x: int,
    total: np.ndarray,
    passed: np.ndarray,
    here: np.ndarray,
) -> None:
    """Add to `total` the cost of the best surface that reaches each pixel from one corner.

    `passed[column + 1]` is room for what the latest pixel of a column passes on, and `here` for the current
    pixel's sums, between guards of two.
    """
    height, width, count = costs.shape
    for row in range(height):
        y = height - 1 - row if flip_y else row
        for column in range(width):
            x = width - 1 - column if flip_x else column
            jump_x, jump_y, step = jumps_x[y, x + flip_x], jumps_y[y + flip_y, x], steps[y, x]
            two_steps = np.int16(step + (step >> 1))
            lowest = np.int16(9999)
            for k in range(np.uint64(count)):
                heard = np.int16(np.int16(min(passed[column, k], jump_x) + min(passed[column + 1, k], jump_y)) >> 1)
                value = np.int16(heard + np.int16(costs[y, x, k]) * 4)
                here[k + np.uint64(2)] = value
                total[y, x, k] += np.int16(heard + costs[y, x, k])
                lowest = min(lowest, value)
            for k in range(np.uint64(count)):
                slant = np.int16(min(here[k + np.uint64(1)], here[k + np.uint64(3)]) + step)
                steep = np.int16(min(here[k], here[k + np.uint64(4)]) + two_steps)
                passed[column + 1, k] = np.int16(min(here[k + np.uint64(2)], min(slant, steep)) - lowest)


@compiled
def _pick(total: np.ndarray, costs: np.ndarray, index: np.ndarray, cost: np.ndarray) -> None:
    """Where each pixel's total is lowest, to a fraction of a step, and its own cost there."""
    height, width, count = total.shape
    for y in range(height):
        for x in range(width):
            # With its index in the low bits, the lowest total is found by a plain minimum.
            lowest = np.int32(1 << 30)
            for k in range(np.uint64(count)):
                lowest = min(lowest, np.int32(np.int32(total[y, x, k]) << 12 | np.int32(k)))
            best, at = lowest & 4095, lowest >> 12
            index[y, x], cost[y, x] = best, costs[y, x, best]
            if 0 < best < count - 1:
                before, after = total[y, x, best - 1], total[y, x, best + 1]
                index[y, x] += (before - after) / (2 * max(before + after - 2 * at, 1))
