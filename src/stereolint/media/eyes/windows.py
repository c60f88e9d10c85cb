"""The windows on a desktop: large rectangles with an edge, or the screen's border, on each side."""

from itertools import combinations
from typing import NamedTuple

import cv2
import numpy as np

from stereolint.core.boxes import Box
from stereolint.media.eyes.edges import FRAME_PX, PLAIN_LEVELS, Strip, column_means
from stereolint.media.eyes.halves import MIN_EYE_PX, X, Y, whole

SCAN_LINES = 256
MAX_EDGES, MAX_WINDOWS = 40, 16
"""How many edges along each axis are tried as a window's side, and how many windows are returned. More is slower."""
SMALLEST = 0.14
"""A window's least width and height, as shares of the screen's."""
CLOSED = 0.55
"""The share of each side along which its edge must show."""
BORDER = 0.8
"""The share that the screen's border counts as."""
MIDDLE, UNBROKEN = 0.1, 0.95
"""An outline is unbroken if it shows along `UNBROKEN` of the stretch within `MIDDLE` of its width from its centre."""
SAME_EDGE_PX = 2


class Window(NamedTuple):
    box: Box
    closed: float
    """The share of its outline along which an edge shows."""
    is_unbroken: bool
    """Whether its outline runs on unbroken from one half to the other, unlike that around two panels."""
    floats: bool
    """Whether it is plainly closed and unbroken, and clear of the screen's border."""
    is_pane: bool
    """Whether it is as high as the screen, as the picture beside a navigation bar or a browser's tools is."""


class _Edges:
    """The long edges across one axis, and the spans between two of them."""

    def __init__(self, rgb: np.ndarray, axis: int) -> None:
        strip = Strip(rgb, whole(rgb), axis, SCAN_LINES)
        self.length = len(strip)
        # Texture has steps too, but a frame keeps its colour from one scan line to the next.
        changes = cv2.absdiff(strip.grey, np.roll(strip.grey, 1, axis=0))
        steady = cv2.copyMakeBorder(changes, 0, 0, 1, 1, cv2.BORDER_REPLICATE) <= PLAIN_LEVELS // 2
        on_edge = (strip.on_edge & (steady[:, 1:] | steady[:, :-1])).view(np.uint8)
        best_stretch = cv2.blur(255 * on_edge, (1, round(SMALLEST * SCAN_LINES))).max(axis=0) / 255
        found = [0, self.length]
        strength = best_stretch + column_means(on_edge)
        for at in sorted(np.flatnonzero(best_stretch >= CLOSED), key=lambda at: -strength[at]):
            if len(found) < MAX_EDGES and all(abs(at - other) > SAME_EDGE_PX for other in found):
                found.append(int(at))
        shortest = max(SMALLEST * self.length, 2 * MIN_EYE_PX)
        self.spans = np.array([(a, b) for a, b in combinations(sorted(found), 2) if b - a >= shortest])
        # A running sum gives the cover of any stretch by one subtraction. An edge may be a pixel off.
        self._running = cv2.integral(cv2.dilate(on_edge, np.ones((1, 3)))).astype(np.float32)

    def covers(self, positions: np.ndarray, spans: np.ndarray, length: int, border: float = BORDER) -> np.ndarray:
        """For each position, the share of each span of the other axis along which an edge shows there."""
        start, end = np.ceil(spans.T * SCAN_LINES / length).astype(int)
        distinct, back = np.unique(positions, return_inverse=True)
        running = (self._running[:, distinct + 1] - self._running[:, distinct]).T
        cover = (running[:, end] - running[:, start]) / np.maximum(end - start, 1).astype(np.float32)
        cover[distinct % self.length == 0] = border
        return cover[back]


def windows(rgb: np.ndarray) -> list[Window]:
    """The most plainly bounded windows. None is as wide as the screen."""
    across, down = _Edges(rgb, X), _Edges(rgb, Y)
    # Each of these has a row for each span across the screen, and a column for each span down it.
    left, right = (across.covers(at, down.spans, down.length) for at in across.spans.T)
    top, bottom = (down.covers(at, across.spans, across.length).T for at in down.spans.T)
    is_closed = np.minimum(np.minimum(left, right), np.minimum(top, bottom)) >= CLOSED
    # A window goes on as far as its sides show, however many lines run across it.
    tallest = np.where(is_closed, (left + right - 1) * np.ptp(down.spans, axis=1), -np.inf).argmax(axis=1)
    found = []
    for row, column in enumerate(tallest.tolist()):
        (x0, x1), (y0, y1) = across.spans[row].tolist(), down.spans[column].tolist()
        if is_closed[row, column] and x1 - x0 < across.length:
            sides = [float(side[row, column]) for side in (left, right, top, bottom)]
            middle = (x0 + x1) / 2 + np.array([[-1, 1]]) * MIDDLE * (x1 - x0)
            unbroken = bool(down.covers(down.spans[column], middle, across.length, border=0).max() >= UNBROKEN)
            closed = (min(sides) + sum(sides)) / 5  # the weakest side counts twice
            clearance_px = min(x0, y0, across.length - x1, down.length - y1)
            floats = unbroken and min(sides) > BORDER and clearance_px > FRAME_PX
            found.append(Window((x0, y0, x1 - x0, y1 - y0), closed, unbroken, floats, is_pane=y1 - y0 == down.length))
    return sorted(found, key=lambda window: -window.closed)[:MAX_WINDOWS]
