"""Sharpening a disparity map: its edges onto the picture's, and its values to a fraction of a pixel."""

import cv2
import numpy as np

from stereolint.geometry.dense_jit import compiled
from stereolint.geometry.warp_rows import partner_columns, sample_rows

_SMOOTH_PX = 1.6
"""A surface whose disparity spreads less than this over five pixels has no step in it."""
_LIKENESS = (np.exp(-np.arange(3 * 255 + 1) / 18) + 1e-6).astype(np.float32)
"""A neighbour's weight, by the sum of its differences in colour."""


def spread(disparity: np.ndarray, size: int = 3) -> np.ndarray:
    """The nearest minus the farthest disparity around each pixel."""
    return cv2.morphologyEx(disparity, cv2.MORPH_GRADIENT, np.ones((size, size), np.uint8))


def snap_edges(disparity: np.ndarray, picture: np.ndarray, *, quick: bool = False) -> np.ndarray:
    """Give each pixel near a jump in depth the median disparity of the neighbours that share its colour.

    `quick` asks 9 neighbours and not 25, which is enough for a map that was snapped before it was enlarged.
    """
    reach, stride, jump_px = (3, 3, 4) if quick else (4, 2, 2)
    snapped = disparity.copy()
    low = float(disparity.min())
    bins = np.zeros((2, int(disparity.max() - low) + 2), np.float32)
    _weighted_median(disparity, low, picture, spread(disparity, 5) > jump_px, reach, stride, _LIKENESS, bins, snapped)
    return cv2.medianBlur(snapped, 3)


def enlarge(disparity: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """The map at another size, in that size's pixels: smooth within a surface, with no values between two surfaces."""
    scaled = disparity * np.float32(size[0] / disparity.shape[1])
    smooth = cv2.resize(scaled, size, interpolation=cv2.INTER_LINEAR)
    stepped = cv2.resize(scaled, size, interpolation=cv2.INTER_NEAREST_EXACT)
    at_edge = cv2.resize(cv2.compare(spread(disparity), 2.5, cv2.CMP_GT), size, interpolation=cv2.INTER_NEAREST_EXACT)
    return cv2.copyTo(stepped, at_edge, smooth)


def polish(disparity: np.ndarray, matched: np.ndarray, picture: np.ndarray, other: np.ndarray) -> np.ndarray:
    """One Lucas-Kanade step along the rows, which removes the pull of the search towards whole pixels."""
    level = cv2.compare(spread(disparity, 5), _SMOOTH_PX, cv2.CMP_LT)
    disparity = cv2.copyTo(cv2.blur(disparity, (5, 5)), level, disparity.copy())
    own, theirs = (cv2.cvtColor(eye, cv2.COLOR_RGB2GRAY).astype(np.float32) for eye in (picture, other))
    moved = sample_rows(theirs, partner_columns(disparity))
    usable = (matched & (level > 0)).astype(np.float32)
    slope = cv2.Sobel(own + moved, -1, 1, 0, ksize=1, scale=0.25) * usable
    error = (moved - own) * usable
    error -= cv2.blur(error, (21, 21))  # a difference in brightness is no shift
    pull, weight = (cv2.blur(slope * term, (11, 11)) for term in (error, slope))
    return disparity + (pull / (weight + 1)).clip(-0.75, 0.75)


@compiled
def _weighted_median(
    disparity: np.ndarray,
    low: float,
    picture: np.ndarray,
    wanted: np.ndarray,
    reach: int,
    stride: int,
    likeness: np.ndarray,
    bins: np.ndarray,
    out: np.ndarray,
) -> None:
    """`bins` is zeroed room for the weight and the weighted sum at each whole disparity from `low` on."""
    height, width = disparity.shape
    for y in range(height):
        for x in range(width):
            if not wanted[y, x]:
                continue
            red, green, blue = np.int64(picture[y, x, 0]), np.int64(picture[y, x, 1]), np.int64(picture[y, x, 2])
            first, last, half = bins.shape[1], 0, 0.0
            for v in range(max(y - reach, y % stride), min(y + reach + 1, height), stride):
                for u in range(max(x - reach, x % stride), min(x + reach + 1, width), stride):
                    unlike = abs(red - picture[v, u, 0]) + abs(green - picture[v, u, 1]) + abs(blue - picture[v, u, 2])
                    weight = likeness[unlike]
                    index = int(disparity[v, u] - low)
                    bins[0, index] += weight
                    bins[1, index] += weight * disparity[v, u]
                    first, last, half = min(first, index), max(last, index), half + weight / 2
            for index in range(first, last + 1):
                if 0 < half <= bins[0, index] and abs(bins[1, index] / bins[0, index] - disparity[y, x]) > 1:
                    out[y, x] = bins[1, index] / bins[0, index]
                half -= bins[0, index]
                bins[0, index] = bins[1, index] = 0
