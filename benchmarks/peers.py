"""The baselines: what a short OpenCV script does for each job. None of this uses stereolint.

Run as `python peers.py FILE...`, it scores the files on every core and prints the seconds that took, imports aside.
"""

import sys
import time
from concurrent.futures import ProcessPoolExecutor

import cv2
import numpy as np

STEP = 16
"""OpenCV's matcher counts disparity in sixteenths, and searches in multiples of sixteen."""


def decode(path: str) -> list[np.ndarray]:
    return split(cv2.imread(path))


def split(picture: np.ndarray) -> list[np.ndarray]:
    """The eyes of a side-by-side picture."""
    width = picture.shape[1] // 2
    return [np.ascontiguousarray(picture[:, start : start + width]) for start in (0, width)]


def match(eye: np.ndarray, other: np.ndarray, first: int, count: int, block: int, **checks: int) -> np.ndarray:
    """Semi-global matching, padded so that it reaches the picture's edges."""
    smoothness = {"P1": 24 * block**2, "P2": 96 * block**2}
    matcher = cv2.StereoSGBM_create(first, count, block, mode=cv2.STEREO_SGBM_MODE_SGBM_3WAY, **smoothness, **checks)
    wide = [np.pad(one, ((0, 0), (count, STEP), (0, 0)), "edge") for one in (eye, other)]
    return np.float32(matcher.compute(*wide)[:, count:-STEP]) / STEP


def pull(picture: np.ndarray, shift_px: np.ndarray) -> np.ndarray:
    rows, columns = np.indices(shift_px.shape, np.float32)
    return cv2.remap(picture, columns + shift_px, rows, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def sgbm_blob(left: np.ndarray, right: np.ndarray) -> float:
    """A detector: match in both directions, and score the worst patch of colour error."""
    width = left.shape[1]

    def worst_patch(eye: np.ndarray, other: np.ndarray) -> float:
        disparity = match(eye, other, -STEP, STEP * round(0.31 * width / STEP), 5)
        in_view = np.arange(width) >= disparity.clip(min=np.percentile(disparity, 90))
        error = cv2.absdiff(eye, pull(other, -disparity)).max(axis=2)
        return float(cv2.blur(np.float32(error * (in_view & (disparity >= -STEP))), (21, 21)).max())

    return max(worst_patch(left, right), worst_patch(cv2.flip(right, 1), cv2.flip(left, 1)))


def dense_disparity(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The left eye's disparity, over a range of 80 px for each 430 px of width. Gaps take the farther side's."""
    count = STEP * max(1, round(left.shape[1] * 80 / 430 / STEP))
    sparse = match(left, right, 0, count, 3, disp12MaxDiff=1, uniquenessRatio=5, speckleWindowSize=60, speckleRange=2)

    def smear(values: np.ndarray) -> np.ndarray:
        last_known = np.maximum.accumulate((values > 0) * np.arange(values.shape[1]), axis=1)
        return np.take_along_axis(values, last_known, axis=1)

    before, after = smear(sparse), smear(sparse[:, ::-1])[:, ::-1]
    return np.where((before > 0) & (after > 0), np.minimum(before, after), np.maximum(before, after))


def halve_baseline(left: np.ndarray, right: np.ndarray, scale: float = 0.5) -> np.ndarray:
    """The view at `scale` times the baseline: both eyes warped there and blended, and the holes painted in."""
    from_right = dense_disparity(cv2.flip(right, 1), cv2.flip(left, 1))[:, ::-1]
    views, seen = [], []
    for eye, disparity, step in ((left, dense_disparity(left, right), 1 - scale), (right, from_right, -scale)):
        rows, columns = np.indices(disparity.shape)
        landed = np.zeros(disparity.shape, np.float32)
        for rounding in (np.floor, np.ceil):
            target = rounding(columns - step * disparity).astype(int)
            inside = (target >= 0) & (target < disparity.shape[1])
            np.maximum.at(landed, (rows[inside], target[inside]), disparity[inside])
        views.append(pull(eye, step * landed))
        seen.append(landed[..., None] > 0)
    mixed = cv2.addWeighted(views[0], min(scale, 1), views[1], max(1 - scale, 0), 0)
    blend = np.where(seen[0] & seen[1], mixed, np.where(seen[0], *views))
    return cv2.inpaint(blend, np.uint8(~(seen[0] | seen[1])), 3, cv2.INPAINT_TELEA)


def adjust_file(path: str, output: str) -> None:
    left, right = decode(path)
    cv2.imwrite(output, np.hstack([halve_baseline(left, right), right]))


def score_file(path: str) -> float:
    cv2.setNumThreads(1)
    return sgbm_blob(*decode(path))


if __name__ == "__main__":
    began = time.perf_counter()
    with ProcessPoolExecutor() as workers:
        list(workers.map(score_file, sys.argv[1:]))
    print(time.perf_counter() - began)
