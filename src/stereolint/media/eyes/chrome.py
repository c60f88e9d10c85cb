"""What lies around and between the eyes: letterbox bars, title and navigation bars, and dividers."""

from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from stereolint.media.eyes.edges import SAMPLES, Strip, share

SURE_COVER = 0.7
"""The share of a bar's length along which it must stand out, to count without a twin on the other side."""
MAX_BAR = 0.45
MAX_LONE_BAR = 0.17
"""A deeper bar on one side alone is more likely a flat sky or floor."""
MIN_CONTRAST = 14
"""A fainter edge, unless its bar is plain, is more likely a tile of the floor."""
FRAME_PX = 10
"""The thickest frame that a window has."""
RINGING_PX = 8
"""JPEG disturbs a flat bar within one block of its edge."""


class Bar(NamedTuple):
    depth_px: int
    cover: float
    plain: bool
    """Of one colour, unlike a bar with text or icons."""


class Side:
    """The bars that may lie at one end of a strip, looking inward from `start` in the direction of `step`."""

    def __init__(self, strip: Strip, start: int, step: int) -> None:
        reach = int(MAX_BAR * len(strip))
        self._lines = strip.grey[:, start : start + reach] if step > 0 else strip.grey[:, :start][:, : -reach - 1 : -1]
        first = sorted(self._lines[:, 0].tolist())
        self.colour: int = first[SAMPLES // 2]
        self._may_be_plain = first[-SAMPLES // 4] - first[SAMPLES // 4] <= 12
        self.bars: list[Bar] = []
        covers = strip.cover[start::step][:reach]
        for depth in (covers >= (0.25 if self._may_be_plain else SURE_COVER)).nonzero()[0].tolist():
            if depth and strip.is_edge[start + step * depth]:
                cover, plain = float(covers[depth]), self.is_plain(depth)
                if not self._is_rounded(depth) if plain else self._is_decorated(depth, cover):
                    self.bars.append(Bar(depth, cover, plain))
        self.plain_bar = max((bar for bar in self.bars if bar.plain), key=lambda bar: bar.cover, default=None)

    @cached_property
    def _stain(self) -> tuple[list[float], int]:
        """How far each line is from the first one's colour, and how many lines pass before one clearly is."""
        table = np.minimum(np.abs(np.arange(256) - self.colour), 16).astype(np.uint8)
        level = share(cv2.LUT(self._lines, table))
        return level.tolist(), int(np.append(level > 1, True).argmax())

    def is_plain(self, depth: int) -> bool:
        """Whether the lines up to `depth` have one colour. The last may be blended with the picture."""
        if not self._may_be_plain:
            return False
        level, clean = self._stain
        near_edge = level[max(depth - 1 - RINGING_PX, 0) : max(depth - 1, 1)]
        return depth <= clean + RINGING_PX + 1 and sum(near_edge) <= 4 * len(near_edge)

    def _is_rounded(self, depth: int) -> bool:
        """The flank of a lens mask is nearly straight too, but behind it the picture keeps widening at both ends."""
        lit = cv2.absdiff(np.ascontiguousarray(self._lines[:, depth:][:, : 2 * RINGING_PX]), self.colour) > 12
        first, last = (np.flatnonzero(line) for line in (lit[:, :2].any(axis=1), lit[:, -1]))
        return len(first) > 0 < len(last) and min(first[0] - last[0], last[-1] - first[-1]) >= 3

    def _is_decorated(self, depth: int, cover: float) -> bool:
        """Text and icons leave most of a bar smooth. A smooth scene has a seam, where a bar runs on unbroken."""
        if cover < SURE_COVER:
            return depth > 2 * RINGING_PX and self.is_plain(RINGING_PX) and sum(self._stain[0][:depth]) < depth
        start = max((bar.depth_px for bar in self.bars if bar.depth_px < depth - RINGING_PX), default=0)
        lines = np.ascontiguousarray(self._lines[:, start:depth])
        contrast = np.median(np.ptp(self._lines[:, max(depth - 2, 0) : depth + 2], axis=1))
        changes = cv2.absdiff(lines[1:], lines[:-1])
        middle = changes[SAMPLES // 2 - 3 : SAMPLES // 2 + 2]
        is_seam = (middle[2] > 5) & (np.delete(middle, 2, axis=0).max(axis=0) <= 5)
        return bool(contrast >= MIN_CONTRAST and (changes > 8).mean() < 0.2 and is_seam.mean() < 0.5)


def sides(strip: Strip) -> tuple[Side, Side]:
    return Side(strip, 0, 1), Side(strip, len(strip), -1)


def twin_bars(first: Side, last: Side) -> tuple[int, int]:
    """The depths of two plain bars that mirror each other, as a letterbox does.

    One of them may not show, where the picture beside it is as dark as the bar.
    """
    a, b = first.plain_bar, last.plain_bar
    if (a or b) and abs(first.colour - last.colour) <= 6:
        if a and b and abs(a.depth_px - b.depth_px) <= 2 and a.cover + b.cover >= SURE_COVER:
            return a.depth_px, b.depth_px
        for bar, other in ((a, last), (b, first)):
            if bar and bar.cover >= SURE_COVER and bar.depth_px > RINGING_PX and other.is_plain(bar.depth_px):
                return bar.depth_px, bar.depth_px
    return 0, 0


def frame_bars(first: Side, last: Side) -> tuple[int, int]:
    """The depths of two clear, plain bars of one colour, however uneven."""
    a, b = first.plain_bar, last.plain_bar
    if a and b and a.cover + b.cover >= 1.1 and abs(first.colour - last.colour) <= 6:
        return a.depth_px, b.depth_px
    return 0, 0


def margins(strip: Strip) -> tuple[int, int]:
    """How much to leave out at each end of the axis along which both eyes run."""
    ends, depths = sides(strip), []
    for side, padding in zip(ends, map(max, twin_bars(*ends), frame_bars(*ends)), strict=True):
        deepest = padding + MAX_LONE_BAR * len(strip)
        depths.append(
            max([padding, *(b.depth_px for b in side.bars if b.cover >= SURE_COVER and b.depth_px <= deepest)])
        )
    return depths[0], depths[1]


def divider(strip: Strip, centre: float) -> tuple[int, float]:
    """The half width of a plain band about the centre, if there is one, and how clearly it is bounded."""
    start, end = int(centre), int(centre + 0.5)
    before = Side(strip, end, -1).plain_bar
    after = before and Side(strip, start, 1).plain_bar
    if not before or not after or abs(before.depth_px - after.depth_px) > 2 or before.cover + after.cover < 1.2:
        return 0, 0.0
    return max(before.depth_px, after.depth_px) - (end - start), min(before.cover, after.cover)
