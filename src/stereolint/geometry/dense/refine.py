"""Sharpening a disparity map: its edges onto the picture's, and its values to a fraction of a pixel."""

import cv2
import numpy as np

from stereolint.geometry.loops import compiled
from stereolint.geometry.working_size import grey

_JUMP_PX, _SMOOTH_PX = 2.0, 1.6
"""Disparity that spreads more than the first over five pixels has a jump in it, and less than the second no step."""
_LIKENESS = (np.exp(-np.arange(3 * 255 + 1) / 18) + 1e-6).astype(np.float32)
"""A neighbour's weight, by the sum of its differences in colour."""
_CELL_PX = 4
_MAX_POLISH_PX = 0.75
"""The most that polishing moves a value. The search is right to about this, so a larger step would be noise."""


def spread(disparity: np.ndarray, size: int = 3) -> np.ndarray:
    """The nearest minus the farthest disparity around each pixel."""
    return cv2.morphologyEx(disparity, cv2.MORPH_GRADIENT, np.ones((size, size), np.uint8))


def resize_mask(mask: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    return cv2.resize(np.ascontiguousarray(mask).view(np.uint8), size, interpolation=cv2.INTER_NEAREST_EXACT).view(bool)


def sharpen(disparity: np.ndarray, matched: np.ndarray, picture: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The search's map, with its edges on those of `picture`, and without its pull towards whole pixels."""
    disparity = _snap_edges(disparity.copy(), picture, spread(disparity, 5) > _JUMP_PX, reach=4, stride=2)
    level = spread(disparity, 5) < _SMOOTH_PX
    cv2.copyTo(cv2.blur(disparity, (5, 5)), level.view(np.uint8), disparity)
    return _polish(disparity, matched & level, picture, other)


def enlarge(disparity: np.ndarray, picture: np.ndarray) -> np.ndarray:
    """A sharpened map at the size of `picture`, and in its pixels, with its edges on the picture's.

    It is smooth within a surface, and has no values between two surfaces.
    """
    size = picture.shape[1], picture.shape[0]
    at_edge = resize_mask(spread(disparity) > _JUMP_PX, size)
    return _snap_edges(_resized(disparity, size, at_edge), picture, at_edge, reach=3, stride=3)


def enlarge_finely(disparity: np.ndarray, matched: np.ndarray, picture: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The same, with its values polished at the new size."""
    usable = resize_mask(matched, disparity.shape[::-1]) & (spread(disparity) < _SMOOTH_PX / 2)
    return _polish(enlarge(disparity, picture), resize_mask(usable, picture.shape[1::-1]), picture, other)


def _resized(disparity: np.ndarray, size: tuple[int, int], at_edge: np.ndarray) -> np.ndarray:
    scaled = disparity * np.float32(size[0] / disparity.shape[1])
    large = cv2.resize(scaled, size, interpolation=cv2.INTER_LINEAR)
    return cv2.copyTo(cv2.resize(scaled, size, interpolation=cv2.INTER_NEAREST_EXACT), at_edge.view(np.uint8), large)


def _snap_edges(disparity: np.ndarray, picture: np.ndarray, wanted: np.ndarray, reach: int, stride: int) -> np.ndarray:
    """In place, give each wanted pixel the median disparity of the neighbours that share its colour."""
    snapped = disparity.copy()
    weights, values = np.empty((2, (2 * reach // stride + 1) ** 2), np.float32)
    _weighted_median(disparity, picture, wanted, reach, stride, _LIKENESS, weights, values, snapped)
    return cv2.medianBlur(snapped, 3, disparity)


def _polish(disparity: np.ndarray, usable: np.ndarray, picture: np.ndarray, other: np.ndarray) -> np.ndarray:
    """One Lucas-Kanade step along the rows. Its sums are kept by cells, since they span several anyway."""
    height, width = disparity.shape
    rows, columns = (-(-side // _CELL_PX) for side in disparity.shape)
    sums = np.zeros((4, rows, columns * _CELL_PX), np.float32)
    _sum_errors(disparity, usable, grey(picture), grey(other), np.empty(width, np.float32), sums)
    error, *terms = (cv2.resize(term, (columns, rows), interpolation=cv2.INTER_AREA) / _CELL_PX for term in sums)
    slope, pull, weight = (cv2.blur(term, (3, 3)) for term in terms)
    pull -= slope * cv2.blur(error, (5, 5))  # a difference in brightness is no shift
    step = (pull / (weight + 1)).clip(-_MAX_POLISH_PX, _MAX_POLISH_PX)
    disparity += cv2.resize(step, None, fx=_CELL_PX, fy=_CELL_PX)[:height, :width]
    return disparity


@compiled
def _sum_errors(
    disparity: np.ndarray, usable: np.ndarray, own: np.ndarray, other: np.ndarray, moved: np.ndarray, sums: np.ndarray
) -> None:
    """Down the rows of each cell, add up the error in brightness, the slope, their product, and the slope squared."""
    height, width = disparity.shape
    last, quarter = np.float32(width - 1.001), np.float32(0.25)
    for y in range(height):
        for x in range(width):
            column = min(max(np.float32(x) - disparity[y, x], np.float32(0)), last)
            whole = np.uint32(column)
            before, after = np.float32(other[y, whole]), np.float32(other[y, whole + np.uint32(1)])
            moved[x] = before + (column - np.float32(whole)) * (after - before)
        cell = y // _CELL_PX
        errors, slopes, pulls, weights = sums[0, cell], sums[1, cell], sums[2, cell], sums[3, cell]
        for x in range(1, width - 1):
            counts = np.float32(usable[y, x])
            error = (moved[x] - own[y, x]) * counts
            slope = (moved[x + 1] + own[y, x + 1] - moved[x - 1] - own[y, x - 1]) * quarter * counts
            errors[x] += error
            slopes[x] += slope
            pulls[x] += slope * error
            weights[x] += slope * slope


@compiled
def _weighted_median(
    disparity: np.ndarray,
    picture: np.ndarray,
    wanted: np.ndarray,
    reach: int,
    stride: int,
    likeness: np.ndarray,
    weights: np.ndarray,
    values: np.ndarray,
    out: np.ndarray,
) -> None:
    """`weights` and `values` are room for one pixel's neighbours. A median within a pixel of its own is not taken."""
    height, width = disparity.shape
    nothing = np.float32(0)
    for y in range(height):
        for x in range(width):
            if not wanted[y, x]:
                continue
            red, green, blue = np.int64(picture[y, x, 0]), np.int64(picture[y, x, 1]), np.int64(picture[y, x, 2])
            own, count = disparity[y, x], np.uint64(0)
            total = nearer = farther = nothing
            row = y - reach
            while row <= y + reach:
                v, column = np.uint64(min(max(row, 0), height - 1)), x - reach
                while column <= x + reach:
                    u = np.uint64(min(max(column, 0), width - 1))
                    unlike = abs(red - picture[v, u, 0]) + abs(green - picture[v, u, 1]) + abs(blue - picture[v, u, 2])
                    weight, value = likeness[np.uint64(unlike)], disparity[v, u]
                    weights[count], values[count] = weight, value
                    total += weight
                    nearer += weight * np.float32(value - own > 1)
                    farther += weight * np.float32(own - value > 1)
                    count, column = count + np.uint64(1), column + stride
                row += stride
            if 2 * max(nearer, farther) > total:
                median = np.float32(np.inf)
                for value in values:
                    if value < median and abs(value - own) > 1:
                        below = nothing
                        for index in range(len(values)):
                            below += weights[index] * np.float32(values[index] <= value)
                        median = value if 2 * below >= total else median
                out[y, x] = median if median < np.inf else own
