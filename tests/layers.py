"""Scenes of flat cards at known disparities, which can be drawn exactly at any baseline."""

import cv2
import numpy as np
from planted import texture

SIZE = (320, 200)
CARD = (0.35, 0.25, 0.65, 0.75)
"""Left, top, right and bottom, as shares of the right eye."""


def view(layers, size=SIZE, seed=0):
    """An eye's picture and disparity. `layers` holds disparities in pixels, the background first, then the card."""
    width, height = size
    x, y = np.meshgrid(np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32))
    picture, truth = np.zeros((height, width, 3), np.uint8), np.zeros((height, width), np.float32)
    for index, disparity in enumerate(layers):
        surface = texture(2 * SIZE[0], SIZE[1], seed + index)
        surface = cv2.resize(surface, (2 * width, height), interpolation=cv2.INTER_CUBIC)
        at = x - np.float32(disparity)
        covers = (at >= CARD[0] * width) & (at < CARD[2] * width) & (y >= CARD[1] * height) & (y < CARD[3] * height)
        covers |= index == 0
        picture[covers] = cv2.remap(surface, at + width // 2, y, cv2.INTER_CUBIC)[covers]
        truth[covers] = disparity
    return picture, truth


def scene(*layers, size=SIZE, seed=0):
    """The left and the right eye."""
    return view(layers, size, seed)[0], view([0] * len(layers), size, seed)[0]


def tv_px(degrees, width=SIZE[0]):
    """The disparity that is so many degrees in front of a screen 1.2 m wide at 2 m."""
    return np.radians(degrees) * 2 / 1.2 * width
