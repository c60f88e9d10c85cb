"""The windows on a desktop: large rectangles with an edge, or the screen's border, on each side."""

from itertools import combinations
from typing import NamedTuple

import cv2
import numpy as np

from stereolint.core.boxes import Box
from stereolint.media.eyes.chrome import FRAME_PX
from stereolint.media.eyes.edges import Strip, X, Y, share

SCAN_LINES = 256
MAX_LINES = 32
"""How many of the longest edges along each axis are tried as a window's side."""
SMALLEST = 0.2
"""A window's least width and height, as shares of the screen's."""
CLOSED = 0.55
"""The share of each side along which its edge must show."""
BORDER = 0.85
"""What the screen's border counts as."""
TITLE = 0.055
"""The most that a title bar takes of the screen's height."""


class _Lines:
    """The long edges across one axis, and the spans between two of them."""

    def __init__(self, rgb: np.ndarray, axis: int) -> None:
        self.strip = strip = Strip.through(rgb, (0, 0, rgb.shape[1], rgb.shape[0]), axis, SCAN_LINES)
        # Texture has steps too, but a frame keeps its colour from one scan line to the next.
        changes = cv2.absdiff(strip.grey, np.roll(strip.grey, 1, axis=0))
        steady = cv2.copyMakeBorder(changes, 0, 0, 1, 1, cv2.BORDER_REPLICATE) <= 6
        self.on_edge = (strip.on_edge & (steady[:, 1:] | steady[:, :-1])).view(np.uint8)
        best_stretch = cv2.blur(255 * self.on_edge, (1, round(SMALLEST * SCAN_LINES))).max(axis=0) / 255
        strength = best_stretch + share(self.on_edge) / 5
        found = [0, len(strip)]
        for at in np.argsort(-strength)[: 5 * MAX_LINES].tolist():
            if len(found) < MAX_LINES and strength[at] > 0.4 and all(abs(at - other) > 2 for other in found):
                found.append(at)
        found.sort()
        self.spans = np.array([(a, b) for a, b in combinations(found, 2) if b - a >= SMALLEST * len(strip)])
        self.borders = (np.minimum(self.spans, len(strip) - self.spans) <= FRAME_PX).sum(axis=1)
        """How many ends of each span lie at the screen's border."""
        near_edge = cv2.dilate(self.on_edge, np.ones((1, 3)))
        self._running = cv2.integral(near_edge).astype(np.float32)

    def covers(self, positions: np.ndarray, other: "_Lines") -> np.ndarray:
        """For each position, the share of each of the other axis's spans along which an edge shows there."""
        start, end = other.scan_lines(other.spans.T)
        distinct, back = np.unique(positions, return_inverse=True)
        running = (self._running[:, distinct + 1] - self._running[:, distinct]).T
        cover = (running[:, end] - running[:, start]) / (end - start).astype(np.float32)
        cover[distinct % len(self.strip) == 0] = BORDER
        return cover[back]

    def scan_lines(self, positions: np.ndarray) -> np.ndarray:
        return np.ceil(positions * SCAN_LINES / len(self.strip)).astype(int)

    def within(self, span: np.ndarray, first_px: int, scan_lines: np.ndarray) -> tuple[int, int]:
        """A span without its frame: from the last edge in its first pixels to the first edge in its last."""
        lines, ends = slice(*scan_lines), []
        for side, step, depth_px in ((span[0], 1, first_px), (span[1], -1, FRAME_PX)):
            places = (side + step * np.arange(-2, depth_px + 1)).clip(0, len(self.strip))
            cover, height = (values[lines, places].mean(axis=0) for values in (self.on_edge, self.strip.steps))
            is_echo = (height < 0.3 * cv2.dilate(height[None], np.ones((1, 7)))[0]) & (cover < 0.75)
            ends.append(int([side, *places[(cover >= 0.45) & ~is_echo]][-1]))
        return ends[0], ends[1]


class Window(NamedTuple):
    inside: Box
    closed: float
    """The share of its outline along which an edge shows."""
    floats: bool
    """Whether it keeps out of the screen's corners."""


def windows(rgb: np.ndarray, limit: int = 8) -> list[Window]:
    """What lies inside each window's frame, the most plainly bounded first. None is as wide as the screen."""
    across, down = _Lines(rgb, X), _Lines(rgb, Y)
    # Each of these has a row for each span across the screen, and a column for each span down it.
    left, right = (across.covers(at, down) for at in across.spans.T)
    top, bottom = (down.covers(at, across).T for at in down.spans.T)
    sides = np.array([left, right, top, bottom])
    # A window goes on as far as its sides show, however many lines run across it.
    reach = np.where(sides.min(axis=0) >= CLOSED, (left + right - 1) * np.ptp(down.spans, axis=1), -np.inf)
    rows = reach.argmax(axis=1)
    sides, borders = sides[:, np.arange(len(rows)), rows], across.borders + down.borders[rows]
    closed = (sides.min(axis=0) + 2 * sides.mean(axis=0)) / 3
    (likely,) = np.nonzero((sides.min(axis=0) >= CLOSED) & (across.borders < 2) & (borders < 3))
    found: dict[Box, Window] = {}
    for at in sorted(likely.tolist(), key=lambda at: -closed[at])[: 2 * limit]:
        xs, ys = across.spans[at], down.spans[rows[at]]
        x0, x1 = across.within(xs, FRAME_PX, down.scan_lines(ys))
        y0, y1 = down.within(ys, round(TITLE * len(down.strip)), across.scan_lines(xs))
        box = x0, y0, x1 - x0, y1 - y0
        found.setdefault(box, Window(box, float(closed[at]), bool(borders[at] < 2)))
    return list(found.values())[:limit]
