"""What the agent learns from a pair: how much it shows, and where that is."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from stereolint.capture.driving import Drawn
from stereolint.core.displays import Headset
from stereolint.detect.twin.pixels.measures import edge_strength
from stereolint.geometry.cameras import cameras_of
from stereolint.geometry.sparse_matching import match_points

EDGE_LEVELS = 12
"""A step between neighbouring pixels that counts as detail. It is low, so that a dim scene is not taken for a void."""
EDGE_SHARE = 0.001
"""An eye with fewer edges than this is bare."""
CELLS = (24, 24)
RISE_TOLERANCE = 0.01
"""A true match lies at the same height in both eyes, to within this tangent."""
NEAR_M = 8.0
"""Further than this, a small eye measures distance too coarsely to steer by."""
FAR_M = 50.0
"""Where detail of unknown distance is taken to be."""
OUTLINE_SLACK, LEAST_SLACK_PX = 0.02, 2
"""A panel's outline keeps to four straight sides, to within this share of its length or so many pixels."""
FLAT_SHARE, FLAT_PX = 0.8, 0.6
"""This share of a panel's points keep to one plane, to within this much disparity."""


@dataclass(frozen=True, eq=False)
class Sight:
    drawn: Drawn
    headset: Headset

    @cached_property
    def _edges(self) -> list[np.ndarray]:
        """For each eye, 1 where it changes from pixel to pixel."""
        steps = map(edge_strength, (self.drawn.left, self.drawn.right))
        return [cv2.threshold(step, EDGE_LEVELS, 1, cv2.THRESH_BINARY)[1] for step in steps]

    @property
    def _size(self) -> tuple[int, int]:
        return self.drawn.left.shape[1], self.drawn.left.shape[0]

    @cached_property
    def is_blank(self) -> bool:
        """Whether both eyes show the same nothing: a void, a fade or a bare sky. One blank eye is a fault."""
        gaps = np.subtract(cv2.mean(self.drawn.left), cv2.mean(self.drawn.right))
        are_bare = all(cv2.countNonZero(edges) < EDGE_SHARE * edges.size for edges in self._edges)
        return bool(np.abs(gaps).max() < EDGE_LEVELS) and are_bare

    @cached_property
    def _detailed(self) -> list[np.ndarray]:
        """For each eye, the cells that hold an edge."""
        columns, rows = (np.linspace(0, self._size[axis], CELLS[axis] + 1).astype(int) for axis in (0, 1))
        sums = (cv2.integral(edges)[np.ix_(rows, columns)] for edges in self._edges)
        return [np.diff(np.diff(corners, axis=0), axis=1) > 0 for corners in sums]

    @property
    def share(self) -> float:
        """How much of the view shows detail, in the eye that has more."""
        return float(max(cells.mean() for cells in self._detailed))

    @cached_property
    def points_m(self) -> np.ndarray:
        """What is in view, in the head's axes: (N, 3). Near surfaces are at their places, and the rest at `FAR_M`."""
        camera, size = cameras_of(self.headset)[0], self._size
        centres = (np.dstack(np.meshgrid(*map(range, CELLS))) + 0.5) * size / CELLS - 0.5
        if self.drawn.depth_m:
            depths_m = cv2.resize(self.drawn.depth_m[0], CELLS, interpolation=cv2.INTER_NEAREST_EXACT)
            is_near = depths_m < NEAR_M
            near_m = camera.points(centres[is_near], depths_m[is_near], size)
        else:
            near_m = self._matched_m
            is_near = _cells_around(camera.project(near_m, size) / size)
        return np.concatenate([near_m, camera.points(centres[self._detailed[0] & ~is_near], FAR_M, size)])

    @cached_property
    def _matched_m(self) -> np.ndarray:
        """Near points that both eyes see."""
        matches = match_points(self.drawn.left, self.drawn.right)
        rays = (camera.rays(each, self._size) for camera, each in zip(cameras_of(self.headset), matches, strict=True))
        left, right = (ray / -ray[:, 2:] for ray in rays)
        parallax, rise = (left - right)[:, :2].T
        near = (parallax > self.headset.ipd_m / NEAR_M) & (np.abs(rise) < RISE_TOLERANCE)
        return left[near] * (self.headset.ipd_m / parallax[near, None]) - (self.headset.ipd_m / 2, 0, 0)

    def is_one_panel(self) -> bool | None:
        """Whether all that the left eye shows is one flat, four-sided thing. None if its outline leaves the view."""
        if (points := cv2.findNonZero(self._edges[0])) is None:
            return None
        x, y, width, height = cv2.boundingRect(points)
        if min(x, y, self._size[0] - x - width, self._size[1] - y - height) <= 0:
            return None
        outline = cv2.convexHull(points)
        slack_px = max(OUTLINE_SLACK * cv2.arcLength(outline, closed=True), LEAST_SLACK_PX)
        if len(cv2.approxPolyDP(outline, slack_px, closed=True)) > 4:
            return False
        near_m = self.points_m[-self.points_m[:, 2] < NEAR_M]
        if len(near_m) == 0:
            return True
        # On a plane, parallax changes evenly across the view.
        rays, parallax = near_m / -near_m[:, 2:], self.headset.ipd_m / -near_m[:, 2]
        off_plane = rays @ np.linalg.lstsq(rays, parallax)[0] - parallax
        return bool(np.quantile(np.abs(off_plane), FLAT_SHARE) * self.headset.focal * self._size[0] < FLAT_PX)


def _cells_around(places: np.ndarray) -> np.ndarray:
    """The cells that hold or adjoin some places, which are given as shares of an eye's width and height."""
    columns, rows = (places * CELLS).astype(int).clip(0, np.subtract(CELLS, 1)).T
    cells = np.zeros(CELLS[::-1], np.uint8)
    cells[rows, columns] = 1
    return cv2.dilate(cells, None) > 0
