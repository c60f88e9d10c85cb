"""Equirectangular panoramas: telling one, and seeing it through perspective views."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from stereolint.core.pair import StereoPair
from stereolint.media.panorama_views import level_views

EYE_SHAPES = 1, 2, 4
"""Width over height of an equirectangular eye: half a turn, a full turn, and a full turn squeezed to half height."""
THUMBNAIL_SIZE = 256, 128
"""A lower eye is too coarse to tell."""
POLE_SPREAD = 12
"""The most, in levels, that a row may vary and still be a pole. Higher takes more skies for poles."""
MASK_SPREAD = 3
"""A side of the picture that varies by fewer levels than this is a lens mask."""
CLEARLY_MORE = 2.5
"""How many times its neighbours' a step must be to count as a break, or as texture beside a smeared pole."""
WRAP_NOISE, FAINTEST_TEXTURE = 0.2, 0.12
"""Mean steps in levels: what is forgiven where the two sides meet, and the least that counts as texture."""
AT_POLE, NEAR_POLE = slice(0, 2), slice(6, 16)
"""Rows of the thumbnail, counted from a pole."""


def guess_span_deg(eye: np.ndarray) -> int:
    """360 or 180 for an eye that looks equirectangular, else 0.

    A pole is one point, so the first or last row has one colour. A plain sky looks the same, so the eye must also wrap
    around at 2:1, or show texture that smears out towards a pole.
    """
    height, width = eye.shape[:2]
    shape = round(width / height, 2)
    if shape not in EYE_SHAPES or height < THUMBNAIL_SIZE[1] or not _has_pole(eye):
        return 0
    grey = cv2.cvtColor(cv2.resize(eye, THUMBNAIL_SIZE, interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2GRAY).astype(float)
    if grey[:, [0, -1]].std(axis=0).min() < MASK_SPREAD:
        return 0
    smeared = _smears_upward(grey) or _smears_upward(grey[::-1])
    if _wraps_around(grey) and (smeared or shape > 1):
        return 360
    return 180 if smeared else 0


def _has_pole(eye: np.ndarray) -> bool:
    darkest, brightest = np.percentile(eye[[0, -1], ::8], [5, 95], axis=1)
    spread_of_each_row = (brightest - darkest).max(axis=1)
    return bool(spread_of_each_row.min() <= POLE_SPREAD)


def _wraps_around(grey: np.ndarray) -> bool:
    """Whether the last column continues into the first, as each does into its neighbour."""
    usual_step = np.abs(grey[:, [1, -1]] - grey[:, [0, -2]]).mean()
    return bool(np.abs(grey[:, 0] - grey[:, -1]).mean() < CLEARLY_MORE * usual_step + WRAP_NOISE)


def _smears_upward(grey: np.ndarray) -> bool:
    """Whether texture near the top is drawn out into level streaks at the very top."""
    sideways, downward = np.abs(np.diff(grey, axis=1)), np.abs(np.diff(grey, axis=0))
    texture = sideways[NEAR_POLE].mean()
    fades = texture > max(FAINTEST_TEXTURE, CLEARLY_MORE * sideways[AT_POLE].mean())
    return bool(fades and downward[AT_POLE].mean() > texture)


def perspective_views(pair: StereoPair) -> Iterator[StereoPair]:
    """The pair as a viewer sees it: itself, or the level views of a panorama."""
    if pair.projection is None:
        yield calibrated(pair)
    else:
        yield from (view.look(pair) for view in level_views(pair, pair.projection))


def calibrated(pair: StereoPair) -> StereoPair:
    """The pair with its stored calibration applied. A player does the same, so what that mends is no fault."""
    if pair.right_shift is None:
        return pair
    places = cv2.resize(pair.right_shift * np.array(pair.size, np.float32), pair.size)
    places += np.dstack(np.meshgrid(*(np.arange(side, dtype=np.float32) for side in pair.size)))
    right = pair.left.copy()  # for the rim that the right camera did not record
    cv2.remap(pair.right, places, None, cv2.INTER_CUBIC, right, cv2.BORDER_TRANSPARENT)
    return replace(pair, right=right, right_shift=None)
