"""The features that come from the two strip pixels of each cell and from their matches."""

from typing import Any

import numpy as np

from stereolint.geometry.loops import compiled, helper

_LEVELS = np.arange(256)
ROOT = (np.sqrt(_LEVELS / 255) * 255).astype(np.uint8)
"""The scale for magnitudes, which keeps small values apart."""
SIGNED_ROOT = (128 + np.sign(_LEVELS - 128) * np.sqrt(np.abs(_LEVELS - 128) / 128) * 127).astype(np.uint8)
"""The same for differences, with 128 for none."""
_UNEXPLAINED_GAIN, _STEP_GAIN, _AGREEMENT_GAIN, _ROOM_GAIN = 2, 3, 16, 8
_NO_ROOM = 32


@compiled
def compare_colours(
    own: np.ndarray, seen: np.ndarray, colours: np.ndarray, gaps: np.ndarray, unexplained: np.ndarray
) -> None:
    """From a strip, and the other eye's colours at its matches."""
    height, width, _ = own.shape

    def beyond(y: int, x: int) -> int:
        """A colour that lies between the match's neighbours may be the same surface, sampled elsewhere."""
        before, at, after = np.uint64(max(x - 1, 0)), np.uint64(x), np.uint64(min(x + 1, width - 1))
        most: Any = 0
        for channel in range(3):
            near = seen[y, before, channel], seen[y, at, channel], seen[y, after, channel]
            value = np.int64(own[y, at, channel])
            most = max(most, value - np.int64(max(near)), np.int64(min(near)) - value)
        return min(_UNEXPLAINED_GAIN * most, 255)

    for y in range(height):
        for cell in range(width // 2):
            x = 2 * cell
            for channel in range(3):
                colour = _mean(own[y, x, channel], own[y, x + 1, channel])
                other = _mean(seen[y, x, channel], seen[y, x + 1, channel])
                colours[channel, y, cell] = ROOT[colour]
                gaps[channel, y, cell] = SIGNED_ROOT[min(max(colour - other + 128, 0), 255)]
            unexplained[y, cell] = ROOT[_mean(beyond(y, x), beyond(y, x + 1))]


@compiled
def compare_depths(
    smooth: np.ndarray,
    best: np.ndarray,
    other_smooth: np.ndarray,
    other_best: np.ndarray,
    far: float,
    nearness: np.ndarray,
    step: np.ndarray,
    best_step: np.ndarray,
    best_agreement: np.ndarray,
) -> None:
    """From both eyes' smooth disparity and that of their best patches."""
    height, width = smooth.shape

    def back(own: np.ndarray, other: np.ndarray, y: int, x: int) -> Any:
        """By how much the match's own disparity differs."""
        column = _rounded(np.float32(width - 1 - x) + own[y, x], width - 1)
        return other[y, column] - own[y, x]

    for y in range(height):
        for cell in range(width // 2):
            steps = best_steps = disagreements = 1
            for x in range(2 * cell, 2 * cell + 2):
                steps += _gap(back(smooth, other_smooth, y, x))
                best_steps += _gap(best[y, x] - smooth[y, x])
                disagreements += _rounded(np.float32(_AGREEMENT_GAIN) * abs(back(best, other_best, y, x)), 255)
            nearness[y, cell] = _gap(smooth[y, 2 * cell] - far)
            step[y, cell], best_step[y, cell] = steps >> 1, best_steps >> 1
            best_agreement[y, cell] = ROOT[disagreements >> 1]


@compiled
def measure_room(other_valid: np.ndarray, far_cells: float, room: np.ndarray) -> None:
    """How much nearer than the farthest content a cell can be and still show in the other eye.

    This marks the outer band that only one eye sees, which is wider for near things.
    """
    height, width = room.shape
    for y in range(height):
        first, last = 0, width - 1
        while first < width and not other_valid[y, first]:
            first += 1
        # The other eye is mirrored, so its last valid column is the edge that a nearing point leaves by.
        while last >= 0 and not other_valid[y, last]:
            last -= 1
        for x in range(width):
            column = np.float32(width - 1 - x) + far_cells
            level = min(max(_NO_ROOM + _ROOM_GAIN * (last - column), 0), 255)
            room[y, x] = level if first <= min(column, last) else 0


@helper
def _mean(first: Any, second: Any) -> Any:
    return (np.int64(first) + np.int64(second) + 1) >> 1


@helper
def _rounded(value: Any, most: int) -> Any:
    return np.uint32(np.int32(np.rint(min(max(value, np.float32(0)), np.float32(most)))))


@helper
def _gap(disparity_px: Any) -> Any:
    return np.int64(SIGNED_ROOT[_rounded(np.float32(_STEP_GAIN) * disparity_px + np.float32(128), 255)])
