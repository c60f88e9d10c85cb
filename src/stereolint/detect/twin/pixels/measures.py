"""Measures of a picture that several of the twin's checks share."""

import cv2
import numpy as np

from stereolint.geometry.working_size import brightest

EDGE_LEVELS = 16
"""A step between neighbouring pixels that counts as an edge."""
BLACK_LIFT = 4.0
"""Added to levels before their ratio is taken, or the noise of dark pixels would swamp it."""


def edge_strength(picture: np.ndarray) -> np.ndarray:
    """How much an RGB picture changes around each pixel, in levels."""
    return brightest(cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)))


def correlation(first: np.ndarray, second: np.ndarray) -> float:
    """From -1 to 1, of two arrays of one shape. 0 if either is flat."""
    a, b = (values.ravel() - values.mean(dtype=np.float32) for values in (first, second))
    return float(a @ b / max(np.sqrt((a @ a) * (b @ b)), 1e-6))


def fine_detail(picture: np.ndarray) -> np.ndarray:
    """An RGB picture less its own blur, as float32."""
    return cv2.subtract(picture, cv2.blur(picture, (5, 5)), dtype=cv2.CV_32F)
