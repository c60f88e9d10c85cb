"""Equirectangular panoramas: telling one, and seeing it through perspective views."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from stereolint.core.pair import StereoPair
from stereolint.media.panorama_views import level_views


def guess_span_deg(eye: np.ndarray) -> int:
    """360 or 180 for an eye that looks equirectangular, else 0.

    Its first or last row is one point. A plain sky looks the same, so it must also wrap around at 2:1,
    or show texture that smears out towards a pole.
    """
    height, width = eye.shape[:2]
    shape = round(width / height, 2)
    if shape not in (1, 2, 4) or height < 128:
        return 0
    if np.ptp(np.percentile(eye[[0, -1], ::8], [5, 95], axis=1), axis=0).max(axis=1).min() > 12:
        return 0
    grey = cv2.cvtColor(cv2.resize(eye, (256, 128), interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2GRAY).astype(float)
    if grey[:, [0, -1]].std(axis=0).min() < 3:  # a lens mask
        return 0
    along, across = np.abs(np.diff(grey, axis=1)), np.abs(np.diff(grey, axis=0)).mean(axis=1)
    wraps = np.abs(grey[:, 0] - grey[:, -1]).mean() < 2.5 * along[:, [0, -1]].mean() + 0.2
    smeared = any(
        (inner := rows[6:16].mean()) > max(0.12, 2.5 * rows[:2].mean()) and steps[:2].mean() > inner
        for rows, steps in ((along, across), (along[::-1], across[::-1]))
    )
    return 360 if wraps and (smeared or shape > 1) else 180 if smeared else 0


def perspective_views(pair: StereoPair) -> Iterator[StereoPair]:
    """The pair as a viewer sees it: itself, or the level views of a panorama."""
    if pair.projection is None:
        yield calibrated(pair)
    else:
        yield from (view.look(pair) for view in level_views(pair, pair.projection))


def calibrated(pair: StereoPair) -> StereoPair:
    """A player would undo the small turn between two raw cameras, so it is no fault."""
    if pair.right_shift is None:
        return pair
    places = cv2.resize(pair.right_shift * np.array(pair.size, np.float32), pair.size)
    places += np.dstack(np.meshgrid(*(np.arange(side, dtype=np.float32) for side in pair.size)))
    right = pair.left.copy()  # for the rim that the right camera did not record
    cv2.remap(pair.right, places, None, cv2.INTER_CUBIC, right, cv2.BORDER_TRANSPARENT)
    return replace(pair, right=right, right_shift=None)
