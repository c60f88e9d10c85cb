"""Where a picture has something for the eyes to converge on. Only changes along the rows count."""

import cv2
import numpy as np

_FAINT_CONTRAST, _FAINT_SPAN_PX = 2, 15
"""A change of so much grey over so many pixels tells a faint surface from an empty sky."""
_CLEAR_CONTRAST, _CLEAR_SPAN_PX = 5, 5
"""The same for detail that the eyes can converge on."""


def shows_texture(image: np.ndarray) -> np.ndarray:
    """Where a picture is not empty, however faint its texture."""
    without_noise = cv2.blur(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), (3, 3))
    return _contrast(without_noise, _FAINT_SPAN_PX) >= _FAINT_CONTRAST


def changes_along_rows(image: np.ndarray) -> np.ndarray:
    """Where a picture has clear detail."""
    return _contrast(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), _CLEAR_SPAN_PX) >= _CLEAR_CONTRAST


def _contrast(grey: np.ndarray, span_px: int) -> np.ndarray:
    return cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((1, span_px), np.uint8))
