"""Points that can be told apart and found in both eyes, with no assumption about how the eyes line up.

This is the first of three matchers. It gives a few hundred points, anywhere in either eye, from which the alignment is
fitted. `row_matching` then gives a coarse map for `check`, and `dense` an accurate one for `comfort` and `adjust`.
"""

import cv2
import numpy as np

from stereolint.geometry.working_size import HALF, HEIGHT, SIZE, WIDTH, even_contrast, grey, resize

_MOST_POINTS = 500
_FAINTEST = 25
"""The least determinant of the Hessian at a point. Lowering it takes points from noise."""
_RATIO = 0.8
"""Lowe's ratio of the best match's distance to the second best's. Lowering it keeps fewer and surer matches."""
_LEAST_ALIKE = 0.6
"""The least correlation between the descriptions of two points that match."""
_TAPS = np.arange(-7, 8, 2)
_PATCH = (_TAPS[:, None] * HALF[0] + _TAPS).ravel()
_INSIDE = np.pad(np.ones((HALF[1] - 16, HALF[0] - 16), bool), 8)
_SMOOTHING = cv2.getGaussianKernel(7, 1.4, cv2.CV_32F)
Points = tuple[np.ndarray, np.ndarray]
_Described = tuple[np.ndarray, np.ndarray]
"""Places, and a vector for each."""


def match_points(left: np.ndarray, right: np.ndarray) -> Points:
    """Two arrays of shape (N, 2): x and y of the same points in each RGB eye. A few matches may be wrong."""
    scale = np.array(left.shape[1::-1]) / SIZE
    in_left, in_right = quick_matches(grey(resize(left)), grey(resize(right)))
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
    xx, yy, xy = (cv2.Sobel(smooth, -1, across, down) for across, down in ((2, 0), (0, 2), (1, 1)))
    xx *= yy  # in place, since fresh memory costs more than the arithmetic
    xy *= xy
    strength = cv2.absdiff(xx, xy, xx)
    peaks = (strength == cv2.dilate(strength, None, yy)) & (strength > _FAINTEST) & _INSIDE
    at = np.flatnonzero(peaks if mask is None else peaks & (mask > 0))
    if len(at) > _MOST_POINTS:
        at = at[np.argpartition(-strength.take(at), _MOST_POINTS)[:_MOST_POINTS]]
    at = at[np.argsort(-strength.take(at))]
    codes = smooth.take(at[:, None] + _PATCH)
    codes -= codes.mean(1, keepdims=True)
    return np.stack(np.divmod(at, HALF[0])[::-1], 1).astype(np.float32), codes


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
    ours, theirs = (codes / (np.linalg.norm(codes, axis=1, keepdims=True) + 1e-6) for _, codes in (left, right))
    alike = ours @ theirs.T
    each, nearest = np.arange(len(alike)), alike.argmax(1)
    best = alike[each, nearest]
    mutual = best >= alike.max(0)[nearest]
    alike[each, nearest] = -1
    # Between unit vectors, the squared distance is twice one minus the product.
    clear = mutual & (best > _LEAST_ALIKE) & (1.0001 - best < _RATIO**2 * (1 - alike.max(1)))
    return left[0][clear], right[0][nearest[clear]]
