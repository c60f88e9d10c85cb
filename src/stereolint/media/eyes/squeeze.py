"""Whether each eye is squeezed to half its width or height."""

from collections.abc import Iterable

import cv2
import numpy as np

from stereolint.media.layouts import Layout

NARROWEST_EYE, WIDEST_EYE = 0.56, 2.6
"""Width over height. An eye outside these is taken to be squeezed: 9:16 is 0.5625, and CinemaScope 2.39."""
FILM_SHAPE, SHAPE_TOLERANCE = 16 / 9, 0.01
RATHER_NARROW, PLAINLY_NARROW = 0.08, 0.3
"""Values of `narrowness`. Unsqueezed scenes lie around -0.1, and squeezed ones around 0.3."""
MAX_SIDE_PX, DETAIL_PX = 400, 3
"""A larger eye is halved until it is this small, and then its details are measured over this radius."""
CORNER_PERCENTILE, FAINTEST_CORNER = 80, 4


def shape_is_squeezed(aspect: float, layout: Layout) -> bool:
    """Tools disagree on whether a name means half or full width, so it counts only where both shapes are plausible."""
    stretched = aspect * 2 if layout.packing == "sbs" else aspect / 2
    plausible = NARROWEST_EYE <= aspect <= WIDEST_EYE
    return NARROWEST_EYE <= stretched <= WIDEST_EYE and (bool(layout.half) or not plausible)


def is_half_width_film(frame_aspect: float, eyes: Iterable[np.ndarray], *, declared: bool) -> bool:
    """A 16:9 clip may be a squeezed film or a headset's mirror window, and the shape of its details tells which.

    A film is the likelier if the clip's tags or name have `declared` it to be side by side.
    """
    if abs(frame_aspect / FILM_SHAPE - 1) > SHAPE_TOLERANCE:
        return False
    return bool(np.median([narrowness(eye) for eye in eyes]) >= (RATHER_NARROW if declared else PLAINLY_NARROW))


def narrowness(eye: np.ndarray) -> float:
    """The log2 of how much steeper corners are sideways than downward. Long edges tell only of the scene."""
    grey = cv2.cvtColor(eye, cv2.COLOR_RGB2GRAY)
    while min(grey.shape) > MAX_SIDE_PX:
        grey = cv2.pyrDown(grey)
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 1)
    x, y = cv2.Sobel(smooth, -1, 1, 0), cv2.Sobel(smooth, -1, 0, 1)
    xx, yy, xy = (cv2.GaussianBlur(product, (0, 0), DETAIL_PX) for product in (x * x, y * y, x * y))
    strength = (xx * yy - xy * xy) / (xx + yy + 1)
    corners = strength > max(float(np.percentile(strength, CORNER_PERCENTILE)), FAINTEST_CORNER)
    return float(np.median(np.log2(xx[corners] / yy[corners])) / 2) if corners.any() else 0.0
