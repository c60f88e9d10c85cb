"""Finding the two eyes in a screenshot: across the whole of it, or in a window."""

import math

import numpy as np

from stereolint.core.boxes import Box
from stereolint.core.errors import NotStereoError
from stereolint.media.eyes.chrome import FRAME_PX, MAX_LONE_BAR
from stereolint.media.eyes.edges import Strip, X, Y
from stereolint.media.eyes.spans import CLEAR_SEAM, SURE_SEAM
from stereolint.media.eyes.splits import MIN_EYE_PX, Split, halves, split
from stereolint.media.eyes.windows import Window, windows
from stereolint.media.layouts import Packing

UNLIKE, ALIKE, VERY_ALIKE = 0.25, 0.45, 0.55
"""Likenesses: unrelated views stay below the first, and the halves of a desktop mostly below the last."""
SURE_SCORE = 0.8
"""Below this `Split.score`, the pair may lie in a window."""
GLANCE_LINES = 32


def find_eyes(rgb: np.ndarray, packing: Packing | None, hint: Packing | None = None) -> tuple[Packing, tuple[Box, Box]]:
    """The packing, and the boxes of the first and second eye. `hint` yields to clear evidence, `packing` does not."""
    height, width = rgb.shape[:2]
    whole = 0, 0, width, height
    first = packing or hint or ("sbs" if width > height or 0.6 * height < width < height else "tb")
    if first == "sbs" and _is_bare(rgb):
        return first, halves(whole, first)
    best = split(rgb, whole, first)
    if not packing and (best.likeness < ALIKE or best.seam < CLEAR_SEAM):
        other = split(rgb, whole, "tb" if first == "sbs" else "sbs")
        # A lone lens, cut across, is somewhat like itself and has a mirror line.
        if other.score > best.score + (0.3 if hint else 0.1) and (other.likeness > 0.75 or not best.one_blank):
            best = other
    doubtful = best.likeness < UNLIKE or (best.seam < SURE_SEAM and (best.likeness < ALIKE or best.score < SURE_SCORE))
    if (best.framed or (doubtful and not best.one_blank)) and min(width, height) >= 8 * MIN_EYE_PX:
        best = _in_window(rgb, best, packing or "sbs")
    return best.packing, best.boxes


def _is_bare(rgb: np.ndarray) -> bool:
    """A glance that spares most pictures the search: a sure seam down the middle, and no edge that may end a bar."""
    height, width = rgb.shape[:2]
    rows = Strip.through(rgb, (0, 0, width, height), X, GLANCE_LINES)
    before, (seam,), after = np.split(rows.cover, [width // 2, width // 2 + 1])
    if (
        width % 2
        or seam < SURE_SEAM
        or max(before.max(), after.max()) >= (0.3 if _ends_alike(rows) else min(0.7 * seam, 0.55))
    ):
        return False
    columns = Strip.through(rgb, (0, 0, width, height), Y, GLANCE_LINES)
    if _ends_alike(columns):
        return bool(columns.cover.max() < 0.3)
    # A horizon may lie anywhere but where a title bar would end, or a top eye.
    depth, middle = math.ceil(MAX_LONE_BAR * height), height // 2
    return all(columns.cover[part].max() < 0.55 for part in np.s_[:depth, middle - 8 : middle + 9, -depth:])


def _ends_alike(strip: Strip) -> bool:
    """Between two ends of one colour, as in a letterbox, a fainter edge counts."""
    ends = sorted(strip.grey[:, :: len(strip) - 1].ravel().tolist())
    return bool(ends[-len(ends) // 4] - ends[len(ends) // 4] <= 8)


def _in_window(rgb: np.ndarray, whole: Split, packing: Packing) -> Split:
    """The pair in a window, if one makes a better pair than the whole picture. A desktop without one is refused."""
    found = windows(rgb)
    splits = {window: split(rgb, window.inside, packing) for window in found if window.closed >= 0.75}
    better = [window for window, pair in splits.items() if _is_better(pair, whole)]
    # Anything else may be a panel in one eye's scene.
    if sure := [window for window in better if whole.framed or _crosses(window, whole)]:
        return splits[max(sure, key=lambda window: splits[window].score + 3 * window.closed)]
    # A sure seam between bars is a pair however unlike its halves are, as they are when one is shifted.
    is_boxed = whole.seam >= SURE_SEAM and not whole.framed and min(whole.boxes[0][:2]) > FRAME_PX
    # Nor has a desktop a mask's black in every corner of both halves.
    is_masked = whole.seam >= CLEAR_SEAM and rgb[np.ix_([1, -2], [1, rgb.shape[1] // 2, -2])].max() < 10
    unsure = not (is_boxed or is_masked) and whole.likeness < (ALIKE if whole.seam >= CLEAR_SEAM else VERY_ALIKE)
    hopeless = whole.framed and whole.likeness < UNLIKE and whole.seam < CLEAR_SEAM
    in_the_way = better or any(
        window.closed >= 0.8 and (whole.framed or (window.floats and _crosses(window, whole))) for window in found
    )
    if hopeless or (unsure and in_the_way and not any(_fills(whole, window) for window in found)):
        raise NotStereoError(
            "the two eyes were not found: either this is not a stereo pair, "
            "or they lie in a window whose place you must give with --crop"
        )
    return whole


def _is_better(pair: Split, whole: Split) -> bool:
    """Where the whole picture has a seam, a rectangle off its centre is more likely part of one eye's scene."""
    if pair.seam < 1.5 * CLEAR_SEAM and pair.likeness < VERY_ALIKE:
        return False
    if pair.packing == whole.packing and abs(pair.centre - whole.centre) <= 2:
        if math.prod(pair.size) >= math.prod(whole.size):
            return pair.likeness >= whole.likeness + 0.1
        return pair.likeness >= whole.likeness - 0.03 or pair.one_blank
    if whole.seam >= SURE_SEAM:
        return pair.seam >= SURE_SEAM and pair.likeness >= max(ALIKE, whole.likeness + 0.2)
    return pair.score >= whole.score + 0.1 and (pair.likeness >= 0.2 or pair.one_blank)


def _fills(pair: Split, window: Window) -> bool:
    start, length = window.inside[pair.axis :: 2]
    return abs(start - pair.boxes[0][pair.axis]) <= FRAME_PX and abs(start + length / 2 - pair.centre) <= FRAME_PX


def _crosses(window: Window, pair: Split) -> bool:
    """Whether a window lies across the line that would part the eyes."""
    start, length = window.inside[pair.axis :: 2]
    return start + MIN_EYE_PX < pair.centre < start + length - MIN_EYE_PX
