"""Following corners of a pair into its twin, and on into the further frames.

Every picture is seen as the twin's left camera would see it, so that only parallax moves a point. Points come as a
grid of x and y, one for each cell of the view, with NaN where there is none.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from stereolint.detect.twin.frames import Frames
from stereolint.detect.twin.pixels.homographies import pulled, reduced, rescaled, shift
from stereolint.geometry.working_size import grey

WIDEST_PX = 256
"""Larger eyes are measured at this width."""
CELLS_ACROSS = 20
FAINTEST_CORNER = 2e-8
"""The least of Harris's measure at a corner. Lowering it takes points from noise."""
NOT_A_LINE = 0.1
"""Harris's k. Raising it keeps fewer points on lines, along which a point cannot be followed."""
TRACK_ERROR_LEVELS = 10
"""A point was found again if the pixels around it differ by less than this on average."""
AS_GOOD = 2
"""A place fits about as well as another if its error is at most this many times the other's."""
_CORNER_MARGIN = np.ones((17, 17), np.uint8)
"""A corner needs this much of the view around it, to be followed."""
_TRACKING = {
    "flags": cv2.OPTFLOW_USE_INITIAL_FLOW,
    "winSize": (11, 11),
    "criteria": (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.03),
}


@dataclass(frozen=True, eq=False)
class Tracking:
    frames: Frames

    @cached_property
    def scale(self) -> float:
        """Of the measured pictures, in whose pixels all points are given."""
        return min(1.0, WIDEST_PX / self.frames.size[0])

    @property
    def offset_px(self) -> int:
        """The column at which the right eye's view begins."""
        return round(self.frames.offset_px * self.scale)

    def view(self, eye: np.ndarray, homography: np.ndarray) -> np.ndarray:
        """An eye as it is measured, given the homography from the twin's left eye to it."""
        view = reduced(grey(eye) if eye.ndim == 3 else eye, self.scale)
        return cv2.GaussianBlur(pulled(view, rescaled(homography, self.scale)), (3, 3), 0)

    @cached_property
    def twin(self) -> list[np.ndarray]:
        return [self.view(eye, self._from_left(side)) for side, eye in enumerate(self.frames.twin)]

    @cached_property
    def tracks(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each eye, corners of the pair and where the twin shows them."""
        tracks = []
        for side, eye in enumerate(self.frames.pair):
            to_pair = self.frames.twin_to_pair(side) @ self._from_left(side)
            view = self.view(eye, to_pair)
            corners = self._corners(view, to_pair)
            tracks.append((corners, follow(view, self.twin[side], corners, levels=2)))
        return tracks

    def masks(self, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Some cells of the grid, in each of the twin's eyes at full size."""
        (width, height), side_px = self.frames.size, math.ceil(self._cell_px / self.scale)
        mask = np.zeros((height, width), bool)
        covered = cells.repeat(side_px, 0).repeat(side_px, 1)[:height, :width]
        mask[: len(covered), : covered.shape[1]] = covered
        return mask, pulled(mask, shift(self.frames.offset_px))

    @property
    def _cell_px(self) -> int:
        return min(WIDEST_PX, self.frames.size[0]) // CELLS_ACROSS

    def _from_left(self, side: int) -> np.ndarray:
        return shift(-side * self.frames.offset_px)

    def _corners(self, view: np.ndarray, to_pair: np.ndarray) -> np.ndarray:
        """The strongest in each cell, of what both eyes see."""
        strength, first_px = np.zeros(view.shape, np.float32), self.offset_px
        seen = pulled(np.full(view.shape, 255, np.uint8), rescaled(to_pair, self.scale))
        seen[:, :first_px] = 0
        strength[:, first_px:] = cv2.cornerHarris(view[:, first_px:], blockSize=5, ksize=3, k=NOT_A_LINE)
        strength[cv2.erode(seen, _CORNER_MARGIN, borderValue=0) < 255] = 0
        side_px = self._cell_px
        rows, columns = view.shape[0] // side_px, view.shape[1] // side_px
        blocks = strength[: rows * side_px, : columns * side_px].reshape(rows, side_px, columns, side_px)
        cells = blocks.transpose(0, 2, 1, 3).reshape(rows, columns, -1)
        down, across = np.divmod(cells.argmax(axis=2), side_px)
        corners = np.dstack([across, down]) + side_px * np.dstack(np.meshgrid(range(columns), range(rows)))
        return np.where(cells.max(axis=2)[..., None] > FAINTEST_CORNER, corners, np.nan).astype(np.float32)


def is_known(points: np.ndarray) -> np.ndarray:
    return ~np.isnan(points[..., 0])


def follow(
    start: np.ndarray, end: np.ndarray, points: np.ndarray, *, levels: int, expected: np.ndarray | None = None
) -> np.ndarray:
    """Where points of one grey picture are in another. Each of the `levels` doubles how far they are looked for.

    Their `expected` places win if they fit about as well.
    """
    followed, known = np.full_like(points, np.nan), is_known(points)
    if not known.any():
        return followed

    def track(guesses: np.ndarray, top_level: int) -> tuple[np.ndarray, np.ndarray]:
        found, ok, error = cv2.calcOpticalFlowPyrLK(
            start, end, points[known], guesses[known].astype(np.float32), maxLevel=top_level, **_TRACKING
        )
        return found, np.where(ok > 0, error, np.inf)

    found, error = track(points, levels)
    if expected is not None:
        near_expected, its_error = track(expected, 0)
        found = np.where(its_error < AS_GOOD * error + 1, near_expected, found)
        error = np.minimum(error, its_error)
    followed[known] = np.where(error < TRACK_ERROR_LEVELS, found, np.nan)
    return followed
