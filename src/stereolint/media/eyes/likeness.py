"""How alike two views are, at a glance. Each band of rows may be shifted sideways by its own amount."""

import cv2
import numpy as np

UNLIKE, ALIKE, VERY_ALIKE = 0.25, 0.45, 0.6
"""Unrelated views stay below the first, and the halves of a desktop mostly below the last."""
WIDTH, HEIGHT, BAND_ROWS = 64, 48, 8
"""The thumbnail that is compared."""
MAX_SHIFT = 26
"""40% of the thumbnail's width, since some headsets offset their eyes by a third."""
STRONG_SLOPE = 12
"""A slope of many more levels than this counts no more, so that a bright frame does not outweigh a dim texture."""


def slopes(grey: np.ndarray, rows: int = HEIGHT) -> np.ndarray:
    """The vertical edges of a thumbnail, from -1 to 1."""
    small = cv2.resize(grey, (WIDTH + 2, rows), interpolation=cv2.INTER_AREA).astype(np.float32)
    return np.tanh((small[:, 2:] - small[:, :-2]) / STRONG_SLOPE)


def likeness(first: np.ndarray, second: np.ndarray, only: list[np.ndarray] | None = None) -> float:
    """The correlation of two views' slopes. `only` has a mask for each view, and a match counts if it is in either."""
    shifted = _every_shift(second)
    by_row = np.einsum("rsx,rx->rs", shifted, first)  # for each row and shift
    by_band = by_row.reshape(-1, BAND_ROWS, by_row.shape[1]).sum(axis=1)
    best = np.arange(len(first)), by_band.argmax(axis=1).repeat(BAND_ROWS)
    matched = shifted[best]
    if only:
        overlaps = _every_shift(np.ones_like(only[1]))[best]
        counts = (only[0] | _every_shift(only[1])[best]) & overlaps
        first, second = first * counts, matched * counts
    return float((first * matched).sum() / (cv2.norm(first) * cv2.norm(second) + 1))


def _every_shift(rows: np.ndarray) -> np.ndarray:
    return np.lib.stride_tricks.sliding_window_view(np.pad(rows, ((0, 0), (MAX_SHIFT, MAX_SHIFT))), WIDTH, axis=1)
