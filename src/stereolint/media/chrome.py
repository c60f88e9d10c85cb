"""What lies around and between the eyes: letterbox bars, title and navigation bars, dividers and window frames."""

from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from stereolint.media.edges import SAMPLES, Strip, X, Y, share
from stereolint.pair import Box

SURE_COVER = 0.7
"""The share of a bar's length along which it must stand out, to count without a twin on the other side."""
MAX_BAR = 0.45
MAX_LONE_BAR = 0.17
"""A deeper bar on one side alone is more likely a flat sky or floor."""
RINGING_PX = 8
"""JPEG disturbs a flat bar within one block of its edge."""


class Bar(NamedTuple):
    depth_px: int
    cover: float
    plain: bool
    """Of one colour, unlike a bar with text or icons."""


class Side:
    """The bars that may lie at one end of a strip, looking inward from `start`."""

    def __init__(self, strip: Strip, start: int, step: int) -> None:
        reach = int(MAX_BAR * len(strip))
        lines = strip.grey[:, start:][:, :reach] if step > 0 else strip.grey[:, :start][:, ::-1][:, :reach]
        self.colour = int(np.sort(lines[:, 0])[SAMPLES // 2])
        self._lines = lines
        depths = (strip.edges - start) * step
        self.bars = [
            Bar(depth, cover, plain)
            for depth in sorted(depths[(depths > 0) & (depths < lines.shape[1])].tolist())
            if (cover := float(strip.cover[start + depth * step]))
            and ((plain := self.is_plain(depth)) or (cover >= SURE_COVER and self._is_calm(depth)))
        ]

    def is_plain(self, depth: int) -> bool:
        """Whether the lines up to `depth` have one colour. The last may be blended with the picture."""
        for lines in (self._lines[:, :1], self._lines[:, : max(depth - 1, 1)]):  # the first line settles most cases
            unlike = np.minimum(
                cv2.absdiff(np.ascontiguousarray(lines), np.full(lines.shape, self.colour, np.uint8)), 16
            )
            level = unlike.mean(axis=0)
            if level[-RINGING_PX:].mean() > 4 or level[:-RINGING_PX].max(initial=0) > 1:
                return False
        return True

    def _is_calm(self, depth: int) -> bool:
        """Text and icons leave most of a bar smooth. A smooth scene has a seam, where a bar runs on unbroken."""
        lines = np.ascontiguousarray(self._lines[:, :depth])
        changes = cv2.absdiff(lines[1:], lines[:-1])
        return bool(
            np.median(share(changes > 2)) < 0.2
            and np.median(changes[SAMPLES // 2 - 1 : SAMPLES // 2 + 1].max(axis=0)) <= 3
        )

    @property
    def plain_bar(self) -> Bar | None:
        return max((bar for bar in self.bars if bar.plain), key=lambda bar: bar.cover, default=None)


def sides(strip: Strip) -> tuple[Side, Side]:
    return Side(strip, 0, 1), Side(strip, len(strip), -1)


def twin_bars(first: Side, last: Side) -> tuple[int, int]:
    """The depths of two plain bars that mirror each other, as a letterbox does.

    One of them may not show, where the picture beside it is as dark as the bar.
    """
    a, b = first.plain_bar, last.plain_bar
    if abs(first.colour - last.colour) <= 6:
        if a and b and abs(a.depth_px - b.depth_px) <= 2 and a.cover + b.cover >= SURE_COVER:
            return a.depth_px, b.depth_px
        for bar, other in ((a, last), (b, first)):
            if bar and bar.cover >= SURE_COVER and bar.depth_px > RINGING_PX and other.is_plain(bar.depth_px):
                return bar.depth_px, bar.depth_px
    return 0, 0


def margins(strip: Strip) -> tuple[int, int]:
    """How much to leave out at each end of the axis along which both eyes run."""
    ends = sides(strip)
    plain = [side.plain_bar for side in ends]
    framed = all(bar and bar.cover >= SURE_COVER for bar in plain) and abs(ends[0].colour - ends[1].colour) <= 6
    depths = []
    for side, twin in zip(ends, twin_bars(*ends), strict=True):
        sure = [bar for bar in side.bars if bar.cover >= SURE_COVER]
        padding = max([twin, *(bar.depth_px for bar in sure if bar.plain and framed)])
        depths.append(max([padding, *(b.depth_px for b in sure if b.depth_px <= padding + MAX_LONE_BAR * len(strip))]))
    return depths[0], depths[1]


def divider(strip: Strip, centre: float) -> tuple[int, float]:
    """The half width of a plain band about the centre, if there is one, and how clearly it is bounded."""
    start, end = int(centre), int(centre + 0.5)
    before, after = Side(strip, end, -1).plain_bar, Side(strip, start, 1).plain_bar
    if not before or not after or abs(before.depth_px - after.depth_px) > 2 or before.cover + after.cover < 1.2:
        return 0, 0.0
    return max(before.depth_px, after.depth_px) - (end - start), min(before.cover, after.cover)


def frames(rgb: np.ndarray, limit: int = 8) -> list[Box]:
    """Large rectangles with an edge or the picture's border along each side, clearest first: the windows on a desktop."""
    height, width = rgb.shape[:2]
    spans, covers = [], []
    for axis, size in ((X, width), (Y, height)):
        strip = Strip.through(rgb, (0, 0, width, height), axis)
        lines = sorted([0, size, *sorted(strip.edges.tolist(), key=lambda at: -strip.cover[at])[:14]])
        spans.append([(a, b) for a, b in product(lines, lines) if b - a >= 0.25 * size])
        covers.append(np.cumsum(np.pad(strip.on_edge[:, lines], ((1, 0), (0, 0))), axis=0))
        covers[-1] = dict(zip(lines, covers[-1].T, strict=True))
        covers[-1][0] = covers[-1][size] = SURE_COVER * np.arange(SAMPLES + 1)

    def bounded(axis: int, size: int) -> np.ndarray:
        """For each span of one axis and each of the other, the lesser cover of the first's two ends."""
        start, end = (np.array(spans[1 - axis]).T * SAMPLES / size).round().astype(int)
        running = np.array([[covers[axis][at] for at in span] for span in spans[axis]])
        return ((running[..., end] - running[..., start]) / (end - start)).min(axis=1)

    closed = np.minimum(bounded(X, height), bounded(Y, width).T)
    found: list[Box] = []
    for flat in np.argsort(-closed, axis=None, kind="stable")[: int((closed >= 0.6).sum())]:
        (x0, x1), (y0, y1) = spans[X][flat // len(spans[Y])], spans[Y][flat % len(spans[Y])]
        box = x0, y0, x1 - x0, y1 - y0
        if all(np.abs(np.subtract(box, other)).max() > RINGING_PX for other in [(0, 0, width, height), *found]):
            found.append(box)
        if len(found) == limit:
            break
    return found
