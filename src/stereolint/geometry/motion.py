"""What happened in one eye between two frames: how it moved, what changed otherwise, and whether it was a cut."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from stereolint.geometry.threads import once
from stereolint.geometry.working_size import detail, grey, remap, resize, unexplained

SIZE = (256, 288)
GRID = (64, 72)
"""The size of the maps that are kept."""
CELL_PX = SIZE[0] // GRID[0]
SAME_SHOT = 0.5
"""How well a frame's detail must correlate with that of the frame before, moved onto it."""
_FLAT_LEVELS = 0.3
"""The detail that compression leaves in a flat picture."""
_MOVING_SHARE, _MOVING_LEVELS = 0.2, 0.6
"""In a picture that moves, so many of the cells change, and all of them by so much on average."""
_BLANK_LEVELS, _DETAILED_LEVELS = 1, 4
"""The spread of the detail in a blank screen, and in a picture that plainly is none."""
_SLACK = np.ones((3, 3), np.uint8)
_ROWS, _COLUMNS = np.indices(SIZE[::-1], np.float32)
_CELLS = np.dstack([_COLUMNS, _ROWS])[: GRID[1], : GRID[0]]


def thumbnail(rgb: np.ndarray) -> np.ndarray:
    return resize(rgb, SIZE)


def is_cut(before: np.ndarray, after: np.ndarray) -> bool:
    """Whether two thumbnails belong to different shots. A fade is no cut."""
    return Motion(before, after).is_cut


def carried(cells: np.ndarray, flow_cells: np.ndarray) -> np.ndarray:
    """A map of an earlier frame, moved to where its content is now. Both have the size of `GRID`."""
    return cv2.remap(cells, _CELLS + flow_cells, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def drift_px(flow_cells: np.ndarray) -> complex:
    """The mean of a flow, as x + iy."""
    return CELL_PX * complex(*cv2.mean(flow_cells[2:-2, 2:-2])[:2])


class Change(NamedTuple):
    """What steady motion does not explain of a thumbnail."""

    levels: np.ndarray
    """By how much each cell of `GRID` differs from what was expected."""
    flow_cells: np.ndarray
    """The steady motion, like `Motion.flow_cells`."""
    sharpening: float
    """The logarithm of the factor by which the picture's detail grew."""
    expected: np.ndarray
    actual: np.ndarray


@dataclass(frozen=True, eq=False)
class Motion:
    """From one thumbnail to the next."""

    before: np.ndarray
    after: np.ndarray

    @once
    def cells(self) -> tuple[np.ndarray, np.ndarray]:
        """Both pictures at the size of `GRID`."""
        return resize(self.before, GRID), resize(self.after, GRID)

    @once
    def flow_cells(self) -> np.ndarray:
        """For each cell of `after`, the way back to where it was, in cells."""
        before, after = _evenly_lit(*self.cells)
        matcher = cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        matcher.setFinestScale(0)
        return matcher.calc(after, before, None)

    @once
    def flow(self) -> np.ndarray:
        """The same for each pixel, in pixels."""
        return cv2.resize(self.flow_cells * CELL_PX, SIZE)

    def change(self, neighbours: Sequence[np.ndarray] = ()) -> Change:
        """`neighbours` are the `flow_cells` of the frames on either side, of which the ends of a clip lack one.

        The median of the three flows is the steady motion. A thing that jumps in one frame is not followed by it.
        """
        if len(neighbours) == 2:
            return self._change_by(cv2.max(cv2.min(*neighbours), cv2.min(cv2.max(*neighbours), self.flow_cells)))
        return min(map(self._change_by, (self.flow_cells, *neighbours)), key=lambda change: change.levels.mean())

    def _change_by(self, flow: np.ndarray) -> Change:
        across, down = (cv2.resize(part, SIZE) for part in cv2.split(flow * CELL_PX))
        expected = remap(self.before, across + _COLUMNS, down + _ROWS, cv2.INTER_LINEAR, cv2.BORDER_REPLICATE)
        levels = unexplained(self.after, expected, _SLACK)
        return Change(resize(levels.astype(np.float32), GRID), flow, self._sharpening, expected, self.after)

    @once
    def _sharpening(self) -> float:
        before, after = (cv2.mean(detail(grey(picture), 3))[0] + _FLAT_LEVELS for picture in (self.before, self.after))
        return math.log(after / before)

    @once
    def difference(self) -> np.ndarray:
        """By how many levels each cell differs, if its motion is not followed."""
        return resize(grey(cv2.absdiff(self.after, self.before)), GRID)

    @once
    def drift_px(self) -> complex:
        return drift_px(self.flow_cells)

    @once
    def travel_px(self) -> float:
        """How far a place moves along an axis, on average."""
        return CELL_PX * cv2.norm(self.flow_cells, cv2.NORM_L1) / self.flow_cells.size

    @once
    def is_moving(self) -> bool:
        """Whether more than a small part of the view changed."""
        return bool((self.difference > 0).mean() > _MOVING_SHARE and self.difference.mean() > _MOVING_LEVELS)

    @once
    def is_cut(self) -> bool:
        before, after = (grey(picture) for picture in self.cells)
        # Most frames resemble the last one as they stand, and then its motion need not be followed.
        return _are_unlike(before, after) and _are_unlike(carried(before, self.flow_cells), after)

    def velocities(self, points: np.ndarray) -> np.ndarray:
        """How far points of `after` have moved, to a fraction of a pixel."""
        columns, rows = np.clip(points, 0, np.subtract(SIZE, 1)).astype(int).T
        before, after = _evenly_lit(self.before, self.after)
        start, guess = np.float32(points), np.float32(points + self.flow[rows, columns])
        options = {"winSize": (9, 9), "maxLevel": 1, "flags": cv2.OPTFLOW_USE_INITIAL_FLOW}
        return start - cv2.calcOpticalFlowPyrLK(after, before, start, guess, **options)[0]


def _evenly_lit(*pictures: np.ndarray) -> list[np.ndarray]:
    """In grey, with the darker one brightened to match, so that motion can be followed through a fade."""
    greys = [grey(picture) for picture in pictures]
    means = [cv2.mean(picture)[0] + 0.1 for picture in greys]
    return [cv2.convertScaleAbs(picture, alpha=max(means) / mean) for picture, mean in zip(greys, means, strict=True)]


def _are_unlike(expected: np.ndarray, actual: np.ndarray) -> bool:
    """Whether two grey pictures differ in their detail."""
    details = [picture - cv2.blur(picture, (7, 7)) for picture in (np.float32(expected), np.float32(actual))]
    spreads = [cv2.meanStdDev(each)[1].item() for each in details]
    if min(spreads) < _BLANK_LEVELS:  # to or from a blank screen
        return max(spreads) > _DETAILED_LEVELS
    first, second = (np.tanh(each / spread) for each, spread in zip(details, spreads, strict=True))
    return cv2.compareHist(first, second, cv2.HISTCMP_CORREL) < SAME_SHOT
