"""The stereo window: the frame's sides, which black bars in one eye can float in front of the screen."""

from typing import NamedTuple

import numpy as np

from stereolint.geometry.mask import BLACK

VIOLATION_DEG = 0.25
"""A thing that the window cuts off is noticed if it lies this far in front of the window."""
MAX_BAR_SHARE = 0.2
_SAMPLED_ROWS = 96
_DARK_ROWS, _LIT_ROWS = 0.97, 0.6
"""A bar is black in this share of the rows, and the picture beside it lit in this share. A dark scene fades instead."""
_RINGING_PX = 2
"""How far compression blurs the edge of a bar."""


class Edges(NamedTuple):
    """The depth at the picture's sides, as disparity in shares of the width, without the frustum offset."""

    left_near: float = 0.0
    right_near: float = 0.0
    right_far: float = 0.0

    def moved(self, scale: float = 1.0, shift: float = 0.0) -> "Edges":
        return Edges(*(scale * depth + shift for depth in self))


class Window(NamedTuple):
    """The black bars at the sides of each eye, as shares of its width. The outer side is the one away from the nose."""

    left_outer: float = 0.0
    left_inner: float = 0.0
    right_inner: float = 0.0
    right_outer: float = 0.0

    @property
    def disparities(self) -> tuple[float, float]:
        """Of the window's left and right side."""
        return self.left_outer - self.right_inner, self.right_outer - self.left_inner

    def bars_px(self, width_px: int) -> tuple[tuple[int, int], tuple[int, int]]:
        """For each eye, the bar at its left and at its right."""
        first, second, third, fourth = (round(share * width_px) for share in self)
        return (first, second), (third, fourth)

    def masked(self, *eyes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The left and the right eye with the bars drawn in. Alpha stays, and an eye without bars is not copied."""
        width = eyes[0].shape[1]
        left, right = (eye.copy() if any(bars) else eye for eye, bars in zip(eyes, self.bars_px(width), strict=True))
        for eye, (before, after) in zip((left, right), self.bars_px(width), strict=True):
            if before or after:
                colours = eye[..., :3] if eye.ndim == 3 else eye
                colours[:, :before] = colours[:, width - after :] = 0
        return left, right


def find_window(left: np.ndarray, right: np.ndarray) -> Window:
    """The bars that a pair has already."""
    lit = [(eye[:: 1 + len(eye) // _SAMPLED_ROWS].max(axis=2) > BLACK).mean(axis=0) for eye in (left, right)]
    return Window(*(_bar(columns[::direction]) for columns in lit for direction in (1, -1)))


def _bar(lit_shares: np.ndarray) -> float:
    width = int(np.argmax(lit_shares > 1 - _DARK_ROWS))
    beside = lit_shares[width : width + _RINGING_PX + 1]
    is_bar = width <= MAX_BAR_SHARE * len(lit_shares) and beside.max() >= _LIT_ROWS
    return (width + int(np.argmax(beside >= _LIT_ROWS))) / len(lit_shares) if width and is_bar else 0.0
