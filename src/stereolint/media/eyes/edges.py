"""Long straight edges in a picture, which is what seams, bars and window frames have in common."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from stereolint.core.boxes import Box

SAMPLES = 96
X, Y = 0, 1
_NEIGHBOURS = np.ones((1, 3), np.uint8), np.ones((1, 7), np.uint8)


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
    def through(cls, rgb: np.ndarray, box: Box, axis: int, samples: int = SAMPLES) -> "Strip":
        part = rgb[window(box)]
        if axis == X:
            return cls(cv2.cvtColor(part[np.arange(samples) * box[3] // samples], cv2.COLOR_RGB2GRAY))
        columns = cv2.resize(part, (samples, box[3]), interpolation=cv2.INTER_NEAREST)
        return cls(cv2.transpose(cv2.cvtColor(columns, cv2.COLOR_RGB2GRAY)))

    def __len__(self) -> int:
        return self.grey.shape[1]

    @cached_property
    def _steps(self) -> np.ndarray:
        steps = np.zeros((len(self.grey), len(self) + 9), np.uint8)
        cv2.absdiff(self.grey[:, 1:], self.grey[:, :-1], steps[:, 5:-5])
        return steps

    @property
    def steps(self) -> np.ndarray:
        """For each scan line and position, how much the brightness changes there."""
        return self._steps[:, 4:-4]

    @cached_property
    def on_edge(self) -> np.ndarray:
        """For each scan line and position, whether the step there stands out from the texture on both sides."""
        # The lesser of two neighbours, so that the far side of a thin line does not hide the near side.
        nearby = cv2.min(self._steps[:, :-2], self._steps[:, 2:])
        texture = cv2.max(nearby[:, :-6], nearby[:, 6:])
        return cv2.subtract(cv2.subtract(self.steps, texture), texture) > 2

    @cached_property
    def cover(self) -> np.ndarray:
        """For each position, the share of the picture's breadth along which an edge runs there."""
        return share(self.on_edge)

    @cached_property
    def is_edge(self) -> np.ndarray:
        """Which positions have a long edge, without the echoes that scaling and compression leave beside one."""
        height = share(self.steps)
        next_door, nearby = (cv2.dilate(height[None], kernel)[0] for kernel in _NEIGHBOURS)
        return (self.cover >= 0.25) & (height >= 0.7 * next_door) & ((height >= 0.4 * nearby) | (self.cover >= 0.6))
