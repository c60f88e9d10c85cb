"""Long straight edges in a picture, which is what seams, bars and window frames have in common."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from stereolint.pair import Box

SAMPLES = 96
X, Y = 0, 1


def window(box: Box, row_step: int = 1) -> tuple[slice, slice]:
    """The index of a box in an array."""
    x, y, width, height = box
    return slice(y, y + height * row_step, row_step), slice(x, x + width)


def narrowed(box: Box, axis: int, start: int, end: int) -> Box:
    """The part of a box from `start` to `end` along an axis, counted from the box's own corner."""
    x, y, width, height = box
    return (x + start, y, end - start, height) if axis == X else (x, y + start, width, end - start)


def share(mask: np.ndarray) -> np.ndarray:
    """The mean of each column of bytes or booleans."""
    return cv2.reduce(mask.view(np.uint8), 0, cv2.REDUCE_AVG, dtype=cv2.CV_32F)[0]


@dataclass(frozen=True, eq=False)
class Strip:
    """A few scan lines through a picture, at full resolution along one axis.

    A column of `grey` is a line of the picture across that axis. Position p is the boundary before line p.
    """

    grey: np.ndarray

    @classmethod
    def through(cls, rgb: np.ndarray, box: Box, axis: int) -> "Strip":
        size = (box[2], SAMPLES) if axis == X else (SAMPLES, box[3])
        grey = cv2.cvtColor(cv2.resize(rgb[window(box)], size, interpolation=cv2.INTER_NEAREST), cv2.COLOR_RGB2GRAY)
        return cls(grey if axis == X else cv2.transpose(grey))

    def __len__(self) -> int:
        return self.grey.shape[1]

    @cached_property
    def _steps(self) -> np.ndarray:
        steps = cv2.absdiff(self.grey[:, 1:], self.grey[:, :-1])
        return cv2.copyMakeBorder(steps, 0, 0, 5, 5, cv2.BORDER_CONSTANT)

    @cached_property
    def on_edge(self) -> np.ndarray:
        """For each scan line and position, whether the step there stands out from the texture on both sides."""
        steps = self._steps
        # The lesser of two neighbours, so that the far side of a thin line does not hide the near side.
        nearby = cv2.min(steps[:, :-2], steps[:, 2:])
        texture = cv2.max(nearby[:, :-6], nearby[:, 6:])
        return steps[:, 4:-4] > cv2.convertScaleAbs(texture, alpha=2, beta=2)

    @cached_property
    def cover(self) -> np.ndarray:
        """For each position, the share of the picture's breadth along which an edge runs there."""
        return share(self.on_edge)

    @cached_property
    def edges(self) -> np.ndarray:
        """The positions of long edges, without the echoes that scaling and compression leave beside them."""
        height = share(self._steps[:, 4:-4])
        next_door, nearby = (cv2.dilate(height[None], np.ones((1, size)))[0] for size in (3, 7))
        is_echo = (height < 0.7 * next_door) | ((height < 0.4 * nearby) & (self.cover < 0.6))
        return np.flatnonzero((self.cover >= 0.25) & ~is_echo)
