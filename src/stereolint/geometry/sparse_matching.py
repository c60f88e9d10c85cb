"""Points that can be told apart and found in both eyes, with no assumption about how the eyes line up.

This is the first of three matchers. It gives a few hundred points, anywhere in either eye, from which the alignment is
fitted. `rows` then gives a coarse map for `check`, and `dense` an accurate one for `comfort` and `adjust`.
"""

import cv2
import numpy as np

from stereolint.geometry.loops import compiled
from stereolint.geometry.working_size import HALF, HEIGHT, SIZE, WIDTH, even_contrast, grey, resize

_MOST_POINTS = 500
_FAINTEST = 25
"""The least determinant of the Hessian at a point. Lowering it takes points from noise."""
_RATIO = 0.8
"""Lowe's ratio of the best match's distance to the second best's. Lowering it keeps fewer and surer matches."""
_LEAST_ALIKE = 0.6
"""The least correlation between the descriptions of two points that match."""
_TAPS = _BORDER_PX = 8
"""A point is described by so many samples each way, two pixels apart."""
_SMOOTHING = cv2.getGaussianKernel(7, 1.4, cv2.CV_32F)
Points = tuple[np.ndarray, np.ndarray]
_Described = tuple[np.ndarray, np.ndarray]
"""Places, and a vector for each."""


def match_points(left: np.ndarray, right: np.ndarray) -> Points:
    """Two arrays of shape (N, 2): x and y of the same points in each RGB eye. A few matches may be wrong."""
    scale = np.array(left.shape[1::-1]) / SIZE
    in_left, in_right = quick_matches(grey(left), grey(right))
    return (in_left + 0.5) * scale - 0.5, (in_right + 0.5) * scale - 0.5


def quick_matches(left: np.ndarray, right: np.ndarray, valid: Points | None = None) -> Points:
    """Matches between grey eyes that are about upright, in working pixels and to a fraction of one."""
    halves = [_level(resize(eye, HALF)) for eye in (left, right)]
    in_left, in_right = _pair_up(*map(_patches, halves, _masks(valid, HALF)))
    if not len(in_left):
        return in_left, in_right
    stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 6, 0.02)
    refined, found, _ = cv2.calcOpticalFlowPyrLK(
        *halves, in_left, in_right.copy(), winSize=(8, 8), maxLevel=0, criteria=stop, flags=cv2.OPTFLOW_USE_INITIAL_FLOW
    )
    kept = (found.ravel() > 0) & (np.abs(refined - in_right).max(1) < 2)
    return in_left[kept] * 2 + 0.5, refined[kept] * 2 + 0.5


def thorough_matches(left: np.ndarray, right: np.ndarray, valid: Points | None = None) -> Points:
    """Slower matches that survive any rotation and a change of scale."""
    sift = cv2.SIFT_create(600, contrastThreshold=0.02)
    size = (WIDTH * 3 // 8, HEIGHT * 3 // 8)
    eyes = zip((left, right), _masks(valid, size), strict=True)
    found = (sift.detectAndCompute(_level(resize(eye, size)), mask) for eye, mask in eyes)
    in_left, in_right = _pair_up(*((cv2.KeyPoint_convert(points), codes) for points, codes in found))
    return (in_left + 0.25) * 8 / 3 - 0.5, (in_right + 0.25) * 8 / 3 - 0.5


def _patches(half: np.ndarray, mask: np.ndarray | None) -> _Described:
    """The strongest blobs and saddles, each described by the picture around it."""
    smooth = cv2.sepFilter2D(half, cv2.CV_32F, _SMOOTHING, _SMOOTHING)
    strength, is_peak = np.empty_like(smooth), np.zeros(smooth.shape, bool)
    _find_peaks(smooth, strength, is_peak)
    at = np.flatnonzero(is_peak if mask is None else is_peak & (mask > 0))
    at = at[np.argsort(-strength.take(at))[:_MOST_POINTS]]
    places, codes = np.empty((len(at), 2), np.float32), np.empty((len(at), _TAPS * _TAPS), np.float32)
    _describe(smooth, at, places, codes)
    return places, codes


@compiled
def _find_peaks(smooth: np.ndarray, strength: np.ndarray, is_peak: np.ndarray) -> None:
    """The size of the Hessian's determinant, by Sobel's kernels, and where it peaks away from the border."""
    height, width = smooth.shape
    one, two = np.uint64(1), np.float32(2)
    for y in range(_BORDER_PX - 1, height - _BORDER_PX + 1):
        above, level, below = smooth[y - 1], smooth[y], smooth[y + 1]
        for x in range(np.uint64(_BORDER_PX - 1), np.uint64(width - _BORDER_PX + 1)):
            left, right = x - one, x + one
            corners = above[left] + above[right] + below[left] + below[right] - two * two * level[x]
            sides = two * (level[left] + level[right] - above[x] - below[x])
            twist = above[left] - above[right] - below[left] + below[right]
            strength[y, x] = abs((corners + sides) * (corners - sides) - twist * twist)
    for y in range(_BORDER_PX, height - _BORDER_PX):
        for x in range(np.uint64(_BORDER_PX), np.uint64(width - _BORDER_PX)):
            own = strength[y, x]
            is_highest = own > np.float32(_FAINTEST)
            for row in (strength[y - 1], strength[y], strength[y + 1]):
                is_highest &= (own >= row[x - one]) & (own >= row[x]) & (own >= row[x + one])
            is_peak[y, x] = is_highest


@compiled
def _describe(smooth: np.ndarray, at: np.ndarray, places: np.ndarray, codes: np.ndarray) -> None:
    """For each flat index, its x and y, and every second pixel around it less their mean."""
    for point in range(len(at)):
        y, x = divmod(at[point], smooth.shape[1])
        places[point, 0], places[point, 1] = x, y
        total = np.float32(0)
        for down in range(_TAPS):
            row, row_total = smooth[y + 1 - _TAPS + 2 * down], np.float32(0)
            for along in range(_TAPS):
                codes[point, down * _TAPS + along] = value = row[np.uint64(x + 1 - _TAPS + 2 * along)]
                row_total += value
            total += row_total
        for tap in range(_TAPS * _TAPS):
            codes[point, tap] -= total / np.float32(_TAPS * _TAPS)


def _level(eye: np.ndarray) -> np.ndarray:
    """Even out the contrast, so that a bright HUD does not take all the points from a dark scene."""
    return cv2.convertScaleAbs(even_contrast(eye, detail_px=15, floor=1.5), alpha=28, beta=128)


def _masks(valid: Points | None, size: tuple[int, int]) -> list[np.ndarray | None]:
    """A mask's outline is the same in both eyes whatever the scene does, so no point is taken near it."""
    if valid is None or valid[0].all():
        return [None, None]
    return [cv2.resize(cv2.erode(area, np.ones((9, 9))), size, interpolation=cv2.INTER_NEAREST) for area in valid]


def _pair_up(left: _Described, right: _Described) -> Points:
    """The points that are each other's most alike, and clearly so."""
    if len(left[0]) < 2 or len(right[0]) < 2:
        return np.zeros((0, 2), np.float32), np.zeros((0, 2), np.float32)
    ours, theirs = (codes / (np.sqrt(np.vecdot(codes, codes))[:, None] + 1e-6) for _, codes in (left, right))
    alike = ours @ theirs.T
    each, nearest = np.arange(len(alike)), alike.argmax(1)
    best = alike[each, nearest]
    mutual = best >= alike.max(0)[nearest]
    alike[each, nearest] = -1
    # Between unit vectors, the squared distance is twice one minus the product.
    clear = mutual & (best > _LEAST_ALIKE) & (1.0001 - best < _RATIO**2 * (1 - alike.max(1)))
    return left[0][clear], right[0][nearest[clear]]
