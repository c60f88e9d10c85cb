"""One eye shows nothing."""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from stereolint.core.boxes import EYES
from stereolint.core.result import Finding
from stereolint.detect.subject import Subject
from stereolint.geometry.working_size import CELLS

FLAT_LEVELS = 5
"""How far compression moves a flat colour. Raising it takes dim scenes for blank."""
WHOLLY, MOSTLY, PARTLY = 0.998, 0.9, 0.4
"""Shares of an eye that have one colour. A blank eye is a step above the other, or more."""
BLACK_LEVEL = 16
_MIDDLE = cv2.ellipse(np.zeros(CELLS[::-1], np.uint8), (np.divide(CELLS, 2), np.multiply(CELLS, 0.85), 0), 1, -1)


def near_colour(picture: np.ndarray, colour: np.ndarray) -> np.ndarray:
    """Where a picture has that colour, up to compression."""
    return cv2.inRange(picture, colour - float(FLAT_LEVELS), colour + float(FLAT_LEVELS)) > 0


def is_empty(eyes: Iterable[np.ndarray]) -> bool:
    """Whether each of these pictures is one colour all over."""
    # The first row settles it for most pictures.
    return all(near_colour(part, eye[0, 0].astype(float)).all() for eye in eyes for part in (eye[:1], eye))


def check(subject: Subject) -> Iterator[Finding]:
    geometry = subject.geometry
    inside = [cv2.erode(area, np.ones((9, 9))) & _MIDDLE for area in geometry.valid]
    for side in sorted((0, 1), key=lambda side: sum(cv2.mean(geometry.cells[side]))):
        sampled = np.sort(geometry.cells[side][::7, ::7][inside[side][::7, ::7] > 0], 0)
        lower_quartile, colour, upper_quartile = sampled[np.arange(1, 4) * len(sampled) // 4].astype(float)
        if np.any(upper_quartile - lower_quartile > 2 * FLAT_LEVELS):
            continue
        own, other = (
            cv2.mean(near_colour(geometry.cells[eye], colour).view(np.uint8), inside[eye])[0]
            for eye in (side, 1 - side)
        )
        # A HUD or a pointer may still be drawn over the blank.
        if (own > WHOLLY and other < MOSTLY) or (own > MOSTLY and other < PARTLY):
            shows = "black" if colour.max() < BLACK_LEVEL else "one flat colour"
            message = f"The {EYES[side]} eye is {shows}, while the {EYES[1 - side]} eye shows something else."
            yield subject.finding("monocular_blindness", 1.0, message, unjudged="everything else in the view")
            return
