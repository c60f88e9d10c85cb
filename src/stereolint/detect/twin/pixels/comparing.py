"""Where two pictures that should be the same are not.

Few pixels differ at all, so each test looks only at those that passed the one before.
"""

import cv2
import numpy as np

from stereolint.detect.twin.pixels.patches import Patch
from stereolint.detect.twin.pixels.sifting import sifted
from stereolint.geometry.quantiles import median
from stereolint.geometry.working_size import brightest, unexplained

# Raising any of these gives fewer false alarms and more misses.
PIXEL_LEVELS = 8
"""One pixel must differ by more than this. Dither stays below it."""
AREA_LEVELS = 4
"""Or the mean around it must, as under a faint tint."""
NOISE_FACTOR = 4
"""Film grain raises the first of these by this many times its typical size, and the second by that size."""
RESAMPLING_NOISE = 3
"""Resampling counts as grain of this size."""
ALIASING = 0.15
"""Where both have fine lines, pixels flip at the least shift. The mean must differ by this share of the contrast."""
SPECK_PX = 3
"""Fewer pixels than this, touching no others, are rounding at an edge."""

_AROUND, _WIDELY = (5, 5), (15, 15)
_SQUARE = np.ones(_AROUND, np.uint8)
_SLACK = 512
"""An eye gets a pixel of slack for each this many of its width, since the twin's eyes are a millimetre apart."""
_GRAIN_STEP_PX = 8


def gap(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """How far apart two RGB pictures are at each pixel, in its most different channel."""
    return brightest(cv2.absdiff(first, second))


def differing(
    first: np.ndarray, second: np.ndarray, *, resampled: bool = False, within: Patch | None = None
) -> np.ndarray:
    """Where they differ by more than a slight shift explains. If one was `resampled`, they get more slack.

    With `within`, they are compared only in and around that patch's box.
    """
    differs = np.zeros(first.shape[:2], bool)
    if resampled:
        first, second = (cv2.GaussianBlur(picture, _AROUND, 0) for picture in (first, second))
    window = within.window(margin_px=_WIDELY[0]) if within else np.s_[:, :]
    if cv2.norm(first[window], second[window], cv2.NORM_INF) > AREA_LEVELS:
        noise = _grain(first, second) + RESAMPLING_NOISE * resampled
        differs[window] = _beyond(first[window], second[window], _slack(first.shape[1], resampled), noise)
    return differs


def _beyond(first: np.ndarray, second: np.ndarray, slack: np.ndarray, noise: float) -> np.ndarray:
    """Where they differ by more than a shift within the kernel `slack`, and grain of `noise` levels, explain."""
    pixel_levels, reach_px = int(PIXEL_LEVELS + NOISE_FACTOR * noise), max(slack.shape) // 2

    def is_sharp(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return unexplained(first, second, slack) > pixel_levels

    def is_faint(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return unexplained(*_means(first, second), slack) > int(AREA_LEVELS + noise)

    plain = gap(first, second)
    changed = plain > AREA_LEVELS
    sharp = sifted(plain > pixel_levels, is_sharp, first, second, reach_px)
    faint = sifted(changed & ~sharp, is_faint, first, second, reach_px + _AROUND[0] // 2)
    differs = sifted(sharp | faint, _is_beyond_aliasing, first, second, _WIDELY[0] // 2)
    if differs.any():
        window = Patch(differs).window(reach_px)
        # The slack hides a thing's rim, which is given back here.
        with_rim = cv2.dilate(_without_specks(differs[window]).view(np.uint8), slack) > 0
        differs[window] = with_rim & changed[window]
    return differs


def _slack(width_px: int, resampled: bool) -> np.ndarray:
    """The kernel within which a pixel may find its like in the other picture."""
    across_px = 1 + 2 * max(1, round(width_px / _SLACK))
    # The least shift sideways moves a nearly level edge by a whole row, so there is slack up and down too.
    return np.ones((across_px + 2, across_px + 2) if resampled else (3, across_px), np.uint8)


def _means(first: np.ndarray, second: np.ndarray, size: tuple[int, int] = _AROUND) -> tuple[np.ndarray, np.ndarray]:
    return cv2.blur(first, size), cv2.blur(second, size)


def _grain(first: np.ndarray, second: np.ndarray) -> float:
    """Its size in levels. Grain differs from pixel to pixel and hardly in the mean. A large fault differs in both."""
    samples = gap(_sampled(first), _sampled(second))
    if np.count_nonzero(samples) < samples.size // 2:  # The median below would be 0.
        return 0
    in_mean = gap(*map(_sampled, _means(first, second)))
    return float(median(cv2.subtract(samples, in_mean).ravel()))


def _sampled(picture: np.ndarray) -> np.ndarray:
    return cv2.resize(picture, None, fx=1 / _GRAIN_STEP_PX, fy=1 / _GRAIN_STEP_PX, interpolation=cv2.INTER_NEAREST)


def _is_beyond_aliasing(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Where the means differ by more than flipped pixels of fine lines would make them."""
    contrast = cv2.min(*(brightest(cv2.morphologyEx(each, cv2.MORPH_GRADIENT, _SQUARE)) for each in (first, second)))
    aliasing = cv2.convertScaleAbs(contrast, alpha=ALIASING)
    # Over a wider square the flips cancel further, and a tint does not.
    wide_aliasing = cv2.max(aliasing // (_WIDELY[0] // _AROUND[0]), AREA_LEVELS)
    return (gap(*_means(first, second)) > aliasing) | (gap(*_means(first, second, _WIDELY)) > wide_aliasing)


def _without_specks(mask: np.ndarray) -> np.ndarray:
    labels = cv2.connectedComponents(mask.view(np.uint8))[1][mask]
    kept = mask.copy()
    kept[mask] = np.bincount(labels)[labels] >= SPECK_PX
    return kept
