"""Long straight edges in a picture, which is what seams, bars and window frames have in common."""

from functools import cached_property

import cv2
import numpy as np

from stereolint.core.boxes import Box
from stereolint.media.eyes.halves import X, slices

SCAN_LINES = 48
"""More see smaller things, and are slower."""
PLAIN_LEVELS = 12
"""How far compression moves a flat colour. Anything darker than this is black."""
FAINTEST_STEP = 2
"""By how many levels an edge must exceed twice the texture beside it."""
FRAME_PX = 10
"""The thickest frame that a window has."""
ECHO = 0.5
"""Scaling and compression leave echoes beside an edge, of less than this share of its height."""


def column_means(rows: np.ndarray) -> np.ndarray:
    """For booleans, or for at most 256 rows of bytes. Summing in 16 bits is quicker than `mean`."""
    return rows.view(np.uint8).sum(axis=0, dtype=np.uint16) / np.float32(len(rows))


def scan(rgb: np.ndarray, box: Box, axis: int, lines: int) -> np.ndarray:
    """Evenly spaced lines through a box, in grey. Each is a row of the result, and runs along `axis`."""
    if axis == X:
        return cv2.cvtColor(rgb[slices(box)][np.arange(lines) * box[3] // lines], cv2.COLOR_RGB2GRAY)
    columns = cv2.resize(rgb[slices(box)], (lines, box[3]), interpolation=cv2.INTER_NEAREST)
    return cv2.transpose(cv2.cvtColor(columns, cv2.COLOR_RGB2GRAY))


class Strip:
    """A few scan lines through a box, at full resolution along one axis. Position p is the boundary before pixel p."""

    def __init__(self, rgb: np.ndarray, box: Box, axis: int, scan_lines: int = SCAN_LINES) -> None:
        self.grey = scan(rgb, box, axis, scan_lines)
        # The steps, with four more positions at each end, so that every position has neighbours.
        padded = np.zeros((scan_lines, len(self) + 9), np.uint8)
        cv2.absdiff(self.grey[:, 1:], self.grey[:, :-1], padded[:, 5:-5])
        self.steps = padded[:, 4:-4]
        """For each scan line and position, how much the brightness changes there."""
        # The texture on one side is the lesser of the steps two and four pixels away. With one step alone, the far
        # edge of a thin line would count as texture and hide the near edge.
        nearby = cv2.min(padded[:, :-2], padded[:, 2:])
        texture = cv2.max(nearby[:, :-6], nearby[:, 6:])
        self.on_edge = cv2.subtract(cv2.subtract(self.steps, texture), texture) > FAINTEST_STEP
        """For each scan line and position, whether the step there stands out from the texture on both sides."""
        self.cover = column_means(self.on_edge)
        """For each position, the share of the scan lines that meet an edge there."""

    def __len__(self) -> int:
        return self.grey.shape[1]

    @cached_property
    def height(self) -> np.ndarray:
        """For each position, the mean step in levels."""
        return column_means(self.steps)

    def depths(self, least_cover: float, reach_px: int) -> tuple[list[int], list[int]]:
        """How far each long edge lies from the strip's start, and from its end."""
        is_long = self.cover >= least_cover
        is_long[reach_px + 1 : -reach_px - 1] = False
        found = [at for at in np.flatnonzero(is_long).tolist() if self._is_real(at)]
        return [at for at in found if at <= reach_px], [len(self) - at for at in found[::-1] if at > reach_px]

    def _is_real(self, at: int) -> bool:
        """Whether an edge is no echo of a stronger one, and no block boundary of a JPEG."""
        return bool(self.height[at] >= max(ECHO * self.height[max(at - 2, 0) : at + 3].max(), PLAIN_LEVELS / 2))
