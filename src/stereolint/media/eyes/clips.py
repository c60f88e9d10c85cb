"""The eyes of a clip: one place for all frames, which must leave out nothing that any frame shows in its eyes."""

import math
from collections import Counter
from collections.abc import Sequence

import cv2
import numpy as np

from stereolint.core.boxes import Box
from stereolint.core.errors import NotStereoError
from stereolint.media.eyes.edges import FRAME_PX, PLAIN_LEVELS
from stereolint.media.eyes.finding import find_eyes
from stereolint.media.eyes.halves import X, whole
from stereolint.media.eyes.splits import Split
from stereolint.media.layouts import Packing

STEP_PX = 4
"""What is left out is watched at every so many pixels. The detector would not see anything smaller."""
CHANGE_LEVELS = 2 * PLAIN_LEVELS
"""More than compression changes a still background."""


def settle_eyes(frames: Sequence[np.ndarray], packing: Packing | None, hint: Packing | None) -> Split:
    """Of the places that these frames suggest, the commonest that no other frame's eyes spill out of."""
    found, refusals = [], []
    for rgb in frames:
        try:
            found.append(_with_letterbox(find_eyes(rgb, packing, hint)))
        except NotStereoError as error:  # the window on a recorded desktop may open late
            refusals.append(error)
    pairs = [split for split in found if split.is_pair]
    if refusals and not pairs:
        raise refusals[0]
    found = pairs or found
    votes = Counter((split.packing, split.area) for split in found)
    found.sort(key=lambda split: (votes[split.packing, split.area], split.area[2] * split.area[3]), reverse=True)
    for split in found:
        if not any(Surroundings(split).is_entered(rgb) for rgb in frames):
            return split
    return Split(found[0].rgb, whole(found[0].rgb), found[0].packing)


def _with_letterbox(split: Split) -> Split:
    """Subtitles come and go in black bars above and below the eyes, so in a clip those stay in."""
    x, y, width, height = split.area
    columns = split.rgb[:, x : x + width : STEP_PX]
    bars = np.concatenate([columns[: max(y - FRAME_PX, 0)], columns[y + height + FRAME_PX :]])
    if split.axis == X and bars.size and bars.max() <= CHANGE_LEVELS:
        return Split(split.rgb, (x, 0, width, len(split.rgb)), split.packing)
    return split


class Surroundings:
    """What a split leaves out, as it was when last looked at."""

    def __init__(self, split: Split) -> None:
        self._packing, self._seen = split.packing, _coarse(split.rgb)
        self._outside = ~self._mask(split.area, FRAME_PX)
        self._is_black = self._seen[self._outside].max(initial=0) <= PLAIN_LEVELS

    def is_entered(self, rgb: np.ndarray) -> bool:
        """Whether this frame has content there.

        Black may be the scene's own, so whatever appears on it counts. A desktop has clocks and other windows, so a
        change on it counts only within this frame's own eyes.
        """
        if not self._outside.any():
            return False
        now = _coarse(rgb)
        changed = (cv2.absdiff(now, self._seen) > CHANGE_LEVELS) & self._outside
        if self._is_black or not changed.any():
            return bool(changed.any())
        try:
            own = find_eyes(rgb, self._packing)
        except NotStereoError:
            return False
        if not own.is_pair:
            return False
        self._seen = now
        return bool((changed & self._mask(own.area, 0)).any())

    def _mask(self, box: Box, margin_px: int) -> np.ndarray:
        x, y, width, height = box
        x0, y0 = (max(start - margin_px, 0) // STEP_PX for start in (x, y))
        x1, y1 = (math.ceil((end + margin_px) / STEP_PX) for end in (x + width, y + height))
        mask = np.zeros(self._seen.shape, bool)
        mask[y0:y1, x0:x1] = True
        return mask


def _coarse(rgb: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(rgb[::STEP_PX, ::STEP_PX], cv2.COLOR_RGB2GRAY)
