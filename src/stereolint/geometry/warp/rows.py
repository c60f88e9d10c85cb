"""Moving values along rows, which matching and rendering both do."""

import cv2
import numpy as np

from stereolint.geometry.loops import compiled

NOTHING = np.float32(-1e9)
"""The disparity of a place that nothing lands on: behind everything."""


def sample_rows(picture: np.ndarray, columns: np.ndarray, interpolation: int = cv2.INTER_LINEAR) -> np.ndarray:
    """`picture` read at other columns of the same rows."""
    rows = np.repeat(np.arange(len(columns), dtype=np.float32)[:, None], columns.shape[1], axis=1)
    return cv2.remap(picture, columns, rows, interpolation, borderMode=cv2.BORDER_REPLICATE)


def partner_columns(disparity: np.ndarray) -> np.ndarray:
    """x - disparity: where each pixel of a left eye lies in the right."""
    return np.arange(disparity.shape[1], dtype=np.float32) - disparity


def project(
    target: np.ndarray, disparity: np.ndarray, valid: np.ndarray, tear_px: float
) -> tuple[np.ndarray, np.ndarray]:
    """Move each pixel to column `target`, nearer ones over farther: the column and disparity that land on each place.

    Neighbours within `tear_px` of each other in disparity are one surface and stretch without cracks.
    """
    source, landed = np.zeros(valid.shape, np.float32), np.full(valid.shape, NOTHING)
    target, disparity = (np.ascontiguousarray(values, np.float32) for values in (target, disparity))
    _project(target, disparity, np.ascontiguousarray(valid), np.float32(tear_px), source, landed)
    return source, landed


@compiled
def _project(
    target: np.ndarray, disparity: np.ndarray, valid: np.ndarray, tear_px: float, source: np.ndarray, landed: np.ndarray
) -> None:
    height, width = valid.shape
    nothing, half, last = np.float32(0), np.float32(0.5), np.float32(width - 1)
    for y in range(height):
        joined = False
        for x in range(width):
            if not valid[y, x]:
                continue
            start, near = target[y, x], disparity[y, x]
            # A pixel covers the stretch to its right neighbour, and half a pixel at each free end of a surface.
            first = start if joined else start - half
            joined = x + 1 < width and valid[y, x + 1] and abs(disparity[y, x + 1] - near) < tear_px
            end = target[y, x + 1] if joined else start + half
            place = max(np.ceil(first), nothing)
            while place <= min(end, last):
                along, here = place - start, near
                if joined and along > 0:
                    along /= end - start
                    here += along * (disparity[y, x + 1] - near)
                if here > landed[y, np.uint32(place)]:
                    source[y, np.uint32(place)], landed[y, np.uint32(place)] = np.float32(x) + along, here
                place += np.float32(1)
