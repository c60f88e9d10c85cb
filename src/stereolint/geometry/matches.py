"""Points that can be told apart and found in both eyes, with no assumption about how the eyes line up."""

import cv2
import numpy as np

from stereolint.geometry.frame import HEIGHT, SIZE, WIDTH, even_contrast, grey, resize

_HALF = (WIDTH // 2, HEIGHT // 2)
_RATIO = 0.8
Points = tuple[np.ndarray, np.ndarray]


def match_points(left: np.ndarray, right: np.ndarray) -> Points:
    """Two arrays of shape (N, 2): x and y of the same points in each RGB eye. A few matches may be wrong."""
    scale = np.array(left.shape[1::-1]) / SIZE
    in_left, in_right = quick_matches(grey(resize(left)), grey(resize(right)))
    return (in_left + 0.5) * scale - 0.5, (in_right + 0.5) * scale - 0.5


def quick_matches(left: np.ndarray, right: np.ndarray, valid: Points | None = None) -> Points:
    """Matches between grey eyes of the working size that are about upright, refined to a fraction of a pixel."""
    orb = cv2.ORB_create(500, nlevels=1, edgeThreshold=8, patchSize=21, scoreType=cv2.ORB_FAST_SCORE, fastThreshold=16)
    halves = [_level(resize(eye, _HALF)) for eye in (left, right)]
    described = []
    for half, mask in zip(halves, _masks(valid, _HALF), strict=True):
        corners = orb.detect(half, mask)
        for corner in corners:
            corner.angle = 0
        described.append(orb.compute(half, corners))
    in_left, in_right = _pair_up(described, cv2.NORM_HAMMING)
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
    described = [sift.detectAndCompute(_level(resize(eye, size)), mask) for eye, mask in eyes]
    in_left, in_right = _pair_up(described, cv2.NORM_L2)
    return (in_left + 0.25) * 8 / 3 - 0.5, (in_right + 0.25) * 8 / 3 - 0.5


def _level(eye: np.ndarray) -> np.ndarray:
    """Even out the contrast, so that a bright HUD does not take all the points from a dark scene."""
    return cv2.convertScaleAbs(even_contrast(eye, detail_px=15, floor=1.5), alpha=28, beta=128)


def _masks(valid: Points | None, size: tuple[int, int]) -> list[np.ndarray | None]:
    """A mask's outline is the same in both eyes whatever the scene does, so no point is taken near it."""
    if valid is None or valid[0].all():
        return [None, None]
    return [cv2.resize(cv2.erode(area, np.ones((9, 9))), size, interpolation=cv2.INTER_NEAREST) for area in valid]


def _pair_up(described: list, norm: int) -> Points:
    (left, left_codes), (right, right_codes) = described
    if len(left) < 2 or len(right) < 2:
        return np.zeros((0, 2), np.float32), np.zeros((0, 2), np.float32)
    kind = cv2.CV_32S if norm == cv2.NORM_HAMMING else cv2.CV_32F
    distances, nearest = cv2.batchDistance(left_codes, right_codes, kind, normType=norm, K=2)
    clear = np.flatnonzero(distances[:, 0] < _RATIO * distances[:, 1])
    clear = clear[np.argsort(distances[clear, 0], kind="stable")]
    clear = clear[np.unique(nearest[clear, 0], return_index=True)[1]]
    return cv2.KeyPoint_convert(left)[clear], cv2.KeyPoint_convert(right)[nearest[clear, 0]]
