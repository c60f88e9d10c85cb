"""Filling the gaps in rows of disparity, which both matching and rendering leave."""

import numpy as np

from stereolint.geometry.loops import compiled


def fill_rows(disparity: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Give each gap the disparity of its farther end, since what one eye cannot see lies behind something."""
    rows = np.flatnonzero(known.any(axis=1))
    if not len(rows):
        return disparity
    filled = np.array(disparity, np.float32, order="C")
    fill_gaps(filled, np.ascontiguousarray(known))
    if len(rows) == len(known):
        return filled
    return filled[rows[np.rint(np.interp(np.arange(len(known)), rows, np.arange(len(rows)))).astype(int)]]


def fill_gaps(disparity: np.ndarray, known: np.ndarray, picture: np.ndarray | None = None) -> None:
    """In place, give each gap in a row the disparity and the colour of the known pixel at its farther end."""
    _fill_gaps(disparity, known, np.empty((*known.shape, 0), np.uint8) if picture is None else picture)


@compiled
def _fill_gaps(disparity: np.ndarray, known: np.ndarray, picture: np.ndarray) -> None:
    height, width, channels = picture.shape
    for y in range(height):
        before = -1
        for x in range(width + 1):
            if x < width and not known[y, x]:
                continue
            if x > before + 1 and (before >= 0 or x < width):
                farther = x if before < 0 or (x < width and disparity[y, x] < disparity[y, before]) else before
                for gap in range(before + 1, x):
                    disparity[y, gap] = disparity[y, farther]
                    for channel in range(channels):
                        picture[y, gap, channel] = picture[y, farther, channel]
            before = x
