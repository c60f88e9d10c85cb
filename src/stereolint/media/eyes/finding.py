"""Finding the two eyes in a screenshot. Three principles decide:

1. The plain split wins. Another packing, or a window, must show more signs of a pair than the whole picture does.
2. Trimming never changes disparity. The eyes are the two halves of one area, and its sides move only where the eyes
   are seen to meet in its middle. Two panels with background between them are content, not two eyes.
3. Content is never left out. Content shows in both halves or has the seam running through it. Chrome shows once, and
   runs across both eyes.
"""

from dataclasses import replace

import numpy as np

from stereolint.core.boxes import Box
from stereolint.core.errors import NotStereoError
from stereolint.media.eyes.edges import FRAME_PX, PLAIN_LEVELS, scan
from stereolint.media.eyes.halves import MIN_EYE_PX, X, Y, extent, halves, whole
from stereolint.media.eyes.likeness import ALIKE, HEIGHT, UNLIKE, VERY_ALIKE, WIDTH, likeness
from stereolint.media.eyes.splits import CLEAR_SEAM, SURE_SEAM, Split
from stereolint.media.eyes.trimming import trimmed
from stereolint.media.eyes.windows import SAME_EDGE_PX, Window, windows
from stereolint.media.layouts import Packing

TALLEST_SIDE_BY_SIDE = 0.6
"""Width over height. A narrower picture is expected to be top-bottom, and so is a square one, as panoramas are."""
CLEARLY_MORE_ALIKE = 0.2
"""By how much the unexpected packing must win."""
LONG_EDGE, SIDE_TO_SEAM = 0.3, 0.9
"""If a window makes a desktop look like a pair, its sides show along these shares of the height, and of the seam."""
PLAINLY_CLOSED = 0.8
"""The `Window.closed` from which an outline may stand in for a seam."""
CLOSED_WEIGHT, SEAM_WEIGHT = 3, 0.5
"""What a window's outline and its seam count beside its likeness, where several windows hold a pair."""


def find_eyes(rgb: np.ndarray, packing: Packing | None, hint: Packing | None = None) -> Split:
    """Where the eyes lie. `hint` yields to clear evidence of the other packing, and `packing` does not."""
    height, width = rgb.shape[:2]
    by_shape: Packing = "sbs" if width > TALLEST_SIDE_BY_SIDE * height and width != height else "tb"
    expected = packing or hint or by_shape
    plain = Split(rgb, whole(rgb), expected)
    if min(width, height) < 2 * MIN_EYE_PX:
        return plain
    best = trimmed(plain)
    if not packing and _other_packing_could_win(best):
        other = trimmed(replace(plain, packing="tb" if expected == "sbs" else "sbs"))
        best = other if _is_clearly_better(other, best) else best
    return _in_window(best, packing or "sbs") if _may_be_desktop(best) else best


def _other_packing_could_win(split: Split) -> bool:
    """Spares most side-by-side pictures a second split: top-bottom needs a level edge nearly as long as their seam."""
    if split.axis == Y:
        return True
    quarter = len(split.columns) // 4
    return float(split.columns.cover[quarter:-quarter].max()) >= split.seam - CLEAR_SEAM


def _is_clearly_better(other: Split, expected: Split) -> bool:
    """A level horizon is a seam too, and the rows of a menu are alike, so one sign is not enough against a pair."""
    if other.seam < expected.seam - CLEAR_SEAM or not expected.is_crossed_by(other.area):
        return False
    if not expected.is_pair:
        return other.is_convincing or other.likeness >= ALIKE
    return other.is_convincing and other.likeness >= max(VERY_ALIKE, expected.likeness + CLEARLY_MORE_ALIKE)


def _may_be_desktop(split: Split) -> bool:
    """Spares most pictures the search. A desktop looks like a pair only through a large window, whose sides show."""
    first, last = split.strip.depths(max(LONG_EDGE, SIDE_TO_SEAM * split.seam), len(split.strip) // 2 - MIN_EYE_PX)
    if split.seam >= SURE_SEAM or split.is_convincing:  # then the window is centred
        return any(a > FRAME_PX and abs(a - b) <= SAME_EDGE_PX for a in first for b in last)
    return max([0, *first, *last]) > FRAME_PX or split.likeness < ALIKE


def _in_window(outer: Split, packing: Packing) -> Split:
    """The window that holds a pair while the rest of the picture does not; else `outer`."""
    found = windows(outer.rgb)
    has_chrome = outer.area != whole(outer.rgb)  # above a task bar, a blank half is wallpaper
    is_plainly_pair = outer.seam >= SURE_SEAM or outer.likeness >= VERY_ALIKE or (outer.one_blank and not has_chrome)
    if is_plainly_pair:
        found = [window for window in found if outer.is_crossed_by(window.box)]  # any other is a panel in one eye
    pairs = {}
    for window in found:
        inner = trimmed(Split(outer.rgb, window.box, packing), in_window=not window.is_pane)
        if _holds_pair(window, inner, outer) and _is_chrome_around(window.box, outer):
            pairs[inner] = CLOSED_WEIGHT * window.closed + SEAM_WEIGHT * inner.seam + inner.likeness
    if pairs:
        return max(pairs, key=pairs.__getitem__)
    in_the_way = any(has_chrome or (window.floats and outer.is_crossed_by(window.box)) for window in found)
    if in_the_way and not outer.is_pair and outer.likeness < UNLIKE:
        raise NotStereoError(
            "not a stereo pair, or its eyes were not found. If they lie in a window, give its place with --crop; "
            "if this file is one eye, give both with --left and --right"
        )
    return outer


def _holds_pair(window: Window, inner: Split, outer: Split) -> bool:
    """Lens masks hide the seam, and then an outline that runs on between the eyes stands in for it."""
    if outer.seam >= SURE_SEAM and abs(inner.centre - outer.centre) > 1:
        return False
    if inner.is_convincing:  # two panels can look like that too, but then so does the whole picture
        return window.is_unbroken or window.is_pane or not outer.is_pair
    is_outlined = window.closed >= PLAINLY_CLOSED and (window.is_unbroken or (window.is_pane and not outer.is_pair))
    return is_outlined and inner.likeness >= (UNLIKE if inner.has_lenses else VERY_ALIKE)


def _is_chrome_around(box: Box, outer: Split) -> bool:
    """Whether what lies around a box is chrome: it has no seam, is not just black, and does not show twice."""
    start, length = extent(box, 1 - outer.axis)
    first, count = extent(outer.area, 1 - outer.axis)
    lines = np.linspace(first, first + count, len(outer.on_seam), endpoint=False)
    misses_box = (lines < start) | (lines >= start + length)
    if (outer.on_seam & misses_box).mean() >= CLEAR_SEAM:
        return False
    screen = whole(outer.rgb)
    around = scan(outer.rgb, screen, X, 2 * HEIGHT)[_outside(box, screen, screen[2], 2 * HEIGHT)]
    if around.max(initial=0) <= 2 * PLAIN_LEVELS:
        return False
    around_in_halves = [_outside(box, eye, WIDTH, HEIGHT) for eye in halves(outer.area, outer.packing)]
    return likeness(*outer.slopes, only=around_in_halves) < ALIKE


def _outside(box: Box, area: Box, columns: int, rows: int) -> np.ndarray:
    """Which points of a grid over an area keep clear of a box and its frame."""
    inside = []
    for axis, count in enumerate((columns, rows)):
        cell_px = area[2 + axis] / count
        places = area[axis] + (np.arange(count) + 0.5) * cell_px
        clearance_px = FRAME_PX + 2 * cell_px  # a slope is taken over the cells on both sides
        inside.append(np.abs(places - box[axis] - box[2 + axis] / 2) < box[2 + axis] / 2 + clearance_px)
    return ~np.outer(inside[1], inside[0])
