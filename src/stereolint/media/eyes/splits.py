"""An area cut in the middle, and the signs that its halves are two eyes: a seam, likeness, or one blank half."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from stereolint.core.boxes import Box
from stereolint.media.eyes.edges import PLAIN_LEVELS, SCAN_LINES, Strip, scan
from stereolint.media.eyes.halves import MIN_EYE_PX, X, Y, extent, halves, inset
from stereolint.media.eyes.likeness import ALIKE, HEIGHT, UNLIKE, likeness, slopes
from stereolint.media.layouts import Packing

CLEAR_SEAM, SURE_SEAM = 0.25, 0.5
"""Shares of its length along which the line between the eyes shows. Texture alone reaches about half of the first."""
WIDEST_DIVIDER = 0.03
"""As a share of the area. A wider gap is the background between two panels."""
LENS_FILL = 0.4
"""Two lenses light more than this share of a picture, and two hands before a black background less."""
BLANK_SLOPE, BLANK_SHARE = 0.01, 0.1
"""A half is blank if its mean slope is below the first, and below that share of the other half's."""


@dataclass(frozen=True, eq=False)
class Split:
    """An area of a picture, taken as two eyes. Each sign is measured when it is first asked for."""

    rgb: np.ndarray
    area: Box
    packing: Packing

    @property
    def axis(self) -> int:
        return X if self.packing == "sbs" else Y

    @property
    def centre(self) -> float:
        start, length = extent(self.area, self.axis)
        return start + length / 2

    @property
    def boxes(self) -> tuple[Box, Box]:
        return halves(self.area, self.packing, self._divider_px)

    def inset(self, axis: int, before: int, after: int) -> "Split":
        return replace(self, area=inset(self.area, axis, before, after)) if before or after else self

    def is_crossed_by(self, box: Box) -> bool:
        """Whether a box lies across the line between the eyes, as nothing in an eye's scene can."""
        start, length = extent(box, self.axis)
        return start + MIN_EYE_PX <= self.centre <= start + length - MIN_EYE_PX

    @cached_property
    def strip(self) -> Strip:
        """Scan lines through both eyes."""
        return Strip(self.rgb, self.area, self.axis)

    @cached_property
    def columns(self) -> Strip:
        """Scan lines from top to bottom. Few will do for bars, which run all the way across."""
        return self.strip if self.axis == Y else Strip(self.rgb, self.area, Y, SCAN_LINES // 2)

    @cached_property
    def on_seam(self) -> np.ndarray:
        """For each scan line, whether it meets an edge where the first eye ends, or where the second begins."""
        eye_px = len(self.strip) // 2 - self._divider_px
        return max(self.strip.on_edge[:, eye_px], self.strip.on_edge[:, -1 - eye_px], key=np.count_nonzero)

    @cached_property
    def seam(self) -> float:
        return np.count_nonzero(self.on_seam) / len(self.on_seam)

    @cached_property
    def _divider_px(self) -> int:
        """Half the width of a plain line that runs the whole way between the eyes. Black is the eyes' own border."""
        middle, reach = len(self.strip) // 2, int(WIDEST_DIVIDER / 2 * len(self.strip))
        before, after = self.strip.cover[middle::-1][: reach + 1], self.strip.cover[-1 - middle :][: reach + 1]
        has_both_edges = np.minimum(before, after) >= SURE_SEAM
        for half_px in (np.flatnonzero(has_both_edges[1:]) + 1)[::-1].tolist():  # the widest first
            core_px = max(half_px - 1, 1)  # its outermost pixels may be blended with the eyes
            line = self.strip.grey[:, middle - core_px : middle + core_px]
            if line.min() > PLAIN_LEVELS and np.ptp(line) <= 2 * PLAIN_LEVELS:
                return int(half_px)
        return 0

    @cached_property
    def slopes(self) -> tuple[np.ndarray, np.ndarray]:
        first, second = (scan(self.rgb, box, X, 2 * HEIGHT) for box in halves(self.area, self.packing))
        return slopes(first), slopes(second)

    @cached_property
    def likeness(self) -> float:
        return likeness(*self.slopes)

    @cached_property
    def one_blank(self) -> bool:
        fainter, stronger = sorted(np.abs(eye[:, 2:-2]).mean() for eye in self.slopes)
        return bool(fainter < min(BLANK_SLOPE, BLANK_SHARE * stronger))

    @property
    def has_lenses(self) -> bool:
        """Whether each half is mostly lit, within a mask that is black in the corners and between the halves."""
        lit, middle = self.strip.grey > PLAIN_LEVELS, len(self.strip) // 2
        is_masked = not lit[1, [2, middle, -3]].any()  # just inside the border, which may be a line of its own
        return is_masked and lit.mean() > max(LENS_FILL, lit[:, middle].mean())

    @property
    def is_pair(self) -> bool:
        """Whether any sign speaks for this split. A faulty pair may show only one."""
        return self.seam >= CLEAR_SEAM or self.likeness >= ALIKE or self.one_blank

    @property
    def is_convincing(self) -> bool:
        """Whether a seam and a second sign speak for it, as they must for it to displace the plain split."""
        if self.seam >= SURE_SEAM:
            return self.likeness >= UNLIKE or self.one_blank
        return self.seam >= CLEAR_SEAM and self.likeness >= ALIKE
