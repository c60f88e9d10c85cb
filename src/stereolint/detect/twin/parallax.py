"""The parallax that the app drew, against the parallax that it should have drawn.

Each eye of the pair is compared with the same eye of the twin, which stands midway between the two. So nothing that
one eye draws wrongly, and no stereo photo, upsets the measure. What it should be comes from moving the head.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from stereolint.core.boxes import EYES
from stereolint.detect.subject import beyond
from stereolint.detect.twin.frames import AGAIN, STEPPED, Frames
from stereolint.detect.twin.pixels.homographies import pulled, reduced, rescaled, shift
from stereolint.detect.twin.sighting import Sighting
from stereolint.geometry.cameras import TURN_DEG, Pose
from stereolint.geometry.working_size import grey

WIDEST_PX = 256
"""Larger eyes are measured at this width. The limits in pixels below are at the measured size."""
CELLS_ACROSS = 20
FAINTEST_CORNER = 2e-8
NOT_A_LINE = 0.1
"""Harris's k. Raising it keeps fewer points on lines, along which a point cannot be followed."""
TRACK_ERROR_LEVELS = 10
"""A point was found again if the pixels around it differ by less than this on average."""
FEWEST_POINTS = 10
"""No verdict rests on fewer."""
RESEMBLANCE = 0.3
"""The share of the pair's points that each eye of the twin must show too. Raising it trusts fewer twins."""
MEASURABLE_PX = 0.8
"""Less parallax than this cannot be told from none."""
MISSING = 0.25
"""Parallax is missing where there is less than this share of what is due."""
MOST = 0.8
"""The share of the points with parallax that make a fault one of the whole view."""
SKY_SPAN = 0.6
"""A sky spans at least this share of the view's width, and is at about one distance: within `SKY_SPREAD` times."""
SKY_SPREAD = 2.0
RISE_LIMIT_PX = 0.7
LATE_SHARE = 0.5
"""An eye is late if it lacks more than this share of the head's turn, and giving it the turn leaves less than this."""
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
class Parallax:
    """Measured at one corner in each cell of a grid over the twin's left eye. NaN stands where there is none."""

    frames: Frames

    @cached_property
    def _scale(self) -> float:
        return min(1.0, WIDEST_PX / self.frames.size[0])

    @cached_property
    def _cell_px(self) -> int:
        return min(WIDEST_PX, self.frames.size[0]) // CELLS_ACROSS

    def _view(self, eye: np.ndarray, homography: np.ndarray) -> np.ndarray:
        """An eye in grey, as the twin's left camera would see it."""
        view = reduced(grey(eye) if eye.ndim == 3 else eye, self._scale)
        return cv2.GaussianBlur(pulled(view, rescaled(homography, self._scale)), (3, 3), 0)

    @cached_property
    def _twin(self) -> list[np.ndarray]:
        return [self._view(eye, self._from_left(side)) for side, eye in enumerate(self.frames.twin)]

    def _from_left(self, side: int) -> np.ndarray:
        return shift(-side * self.frames.offset_px)

    @cached_property
    def _tracks(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each eye, corners of the pair and where the twin shows them."""
        tracks = []
        for side, eye in enumerate(self.frames.pair):
            to_pair = self.frames.twin_to_pair(side) @ self._from_left(side)
            view = self._view(eye, to_pair)
            corners = self._corners(view, to_pair)
            tracks.append((corners, _follow(view, self._twin[side], corners, levels=2)))
        return tracks

    def _corners(self, view: np.ndarray, to_pair: np.ndarray) -> np.ndarray:
        strength, first_px = np.zeros(view.shape, np.float32), round(self.frames.offset_px * self._scale)
        seen = pulled(np.full(view.shape, 255, np.uint8), rescaled(to_pair, self._scale))
        seen[:, :first_px] = 0
        strength[:, first_px:] = cv2.cornerHarris(view[:, first_px:], 5, 3, NOT_A_LINE)
        strength[cv2.erode(seen, _CORNER_MARGIN, borderValue=0) < 255] = 0
        side_px = self._cell_px
        rows, columns = view.shape[0] // side_px, view.shape[1] // side_px
        blocks = strength[: rows * side_px, : columns * side_px].reshape(rows, side_px, columns, side_px)
        cells = blocks.transpose(0, 2, 1, 3).reshape(rows, columns, -1)
        down, across = np.divmod(cells.argmax(axis=2), side_px)
        corners = np.dstack([across, down]) + side_px * np.dstack(np.meshgrid(range(columns), range(rows)))
        return np.where(cells.max(axis=2)[..., None] > FAINTEST_CORNER, corners, np.nan).astype(np.float32)

    @property
    def resembles_pair(self) -> bool:
        """Whether the twin shows what the pair does."""
        counts = ((_known(corners).sum(), _known(found).sum()) for corners, found in self._tracks)
        return all(corners < FEWEST_POINTS or found >= RESEMBLANCE * corners for corners, found in counts)

    @cached_property
    def _points(self) -> np.ndarray:
        """In the twin's left eye."""
        return self._tracks[0][1]

    @cached_property
    def _apart_px(self) -> np.ndarray:
        """How much further right and down the pair's left eye shows each point than its right eye does."""
        left, right = (corners - found for corners, found in self._tracks)
        return left - right

    @cached_property
    def _lateness(self) -> tuple[int, np.ndarray] | None:
        """The eye that lacks the head's last turn, if one does, and what that adds to `_apart_px`."""
        head, known = self.frames.head, _known(self._apart_px)
        if known.sum() < FEWEST_POINTS:
            return None
        before = replace(head, yaw_deg=head.yaw_deg - TURN_DEG[0], pitch_deg=head.pitch_deg - TURN_DEG[1])
        turn_px = self._turned(before) - self._points

        def rise_px(shifts_px: np.ndarray) -> float:
            return float(np.median(np.abs(shifts_px[known, 1])))

        # Only heights are compared, since depth also moves points sideways.
        if rise_px(self._apart_px) <= LATE_SHARE * rise_px(turn_px):
            return None
        for side, added_px in enumerate((turn_px, -turn_px)):
            if rise_px(self._apart_px - added_px) < LATE_SHARE * rise_px(self._apart_px):
                return side, added_px
        return None

    def _turn_to(self, head: Pose) -> np.ndarray:
        """The homography from the twin's left eye to the same with the head turned so."""
        matrix = self.frames.cameras[0].matrix(self.frames.size)
        return matrix @ head.rotation.T @ self.frames.head.rotation @ np.linalg.inv(matrix)

    def _turned(self, head: Pose) -> np.ndarray:
        return cv2.perspectiveTransform(np.nan_to_num(self._points) / self._scale, self._turn_to(head)) * self._scale

    @cached_property
    def _drawn_px(self) -> np.ndarray:
        return self._apart_px - (self._lateness[1] if self._lateness else 0)

    @cached_property
    def _due_px(self) -> np.ndarray:
        """The disparity that each point should have, going by how it moves with the head.

        NaN for what moves by itself, and for what is fixed to the head and so turns with it.
        """
        frames = self.frames
        if frames.stepped_head is None:
            return np.full(self._points.shape[:2], np.nan)
        stepped = self._view(frames.drawn[STEPPED][0], self._turn_to(frames.stepped_head))
        ipds = frames.head.from_room(frames.stepped_head.position_m)[0] / frames.headset.ipd_m
        # On a repeating pattern many places fit, and the app gets the benefit of the doubt.
        expected = self._points - np.nan_to_num(self._drawn_px * (ipds, 0))
        moved_px = self._points - _follow(self._twin[0], stepped, self._points, levels=3, expected=expected)
        along_row = (np.abs(moved_px[..., 1]) < MEASURABLE_PX) & (moved_px[..., 0] > -MEASURABLE_PX)
        is_free = along_row & ~self._stays_in(STEPPED)
        if AGAIN in frames.drawn:
            is_free &= self._stays_in(AGAIN)
        return np.where(is_free, moved_px[..., 0] / ipds, np.nan)

    def _stays_in(self, frame: str) -> np.ndarray:
        """The points that another frame shows at the same pixels."""
        found = _follow(self._twin[0], self._view(self.frames.drawn[frame][0], shift(0)), self._points, levels=0)
        return np.abs(self._points - found).max(axis=2) < MEASURABLE_PX / 2

    @cached_property
    def _near(self) -> np.ndarray:
        return (self._due_px > MEASURABLE_PX) & _known(self._drawn_px)

    @cached_property
    def _flat(self) -> np.ndarray:
        """The near points that have no parallax."""
        return self._near & (np.linalg.norm(self._drawn_px, axis=2) < MISSING * self._due_px)

    @property
    def is_mostly_far(self) -> bool:
        """Whether next to nothing in view moves with the head, as in a panorama."""
        return bool((self._due_px > MEASURABLE_PX).sum() < MISSING * np.isfinite(self._due_px).sum())

    @property
    def _is_flat(self) -> bool:
        return bool(self._flat.sum() >= max(FEWEST_POINTS, MOST * self._near.sum()))

    @property
    def keeps_own_eyes(self) -> bool:
        """Whether the app sets its eyes apart by itself, so that the twin is just the pair again."""
        if not self._is_flat:
            return False
        shared = np.s_[:, round(self.frames.offset_px * self._scale) :]
        left, right = self._twin
        as_bright = cv2.convertScaleAbs(right, alpha=left[shared].mean() / max(right[shared].mean(), 1))
        apart_px = (self._points - _follow(left, as_bright, self._points, levels=2))[self._flat, 0]
        return bool((np.abs(apart_px) > MISSING * self._due_px[self._flat]).mean() > 1 / 2)

    def sightings(self) -> Iterator[Sighting]:
        if self._lateness:
            late = EYES[self._lateness[0]]
            fields = {"late_eye": late, "quantity": "lag_frames", "size": 1.0 if late == "right" else -1.0}
            yield Sighting("temporal_lag", 1.0, f"The {late} eye shows the frame before.", fields=fields)
        across_px, down_px = self._drawn_px[..., 0], self._drawn_px[..., 1]
        # A point that was also followed along its row into the stepped frame is no mismatch.
        measurable = (np.linalg.norm(self._drawn_px, axis=2) > MEASURABLE_PX) & np.isfinite(self._due_px)
        if self._is_flat:
            message = "Near things have no parallax: both eyes see them from the same place."
            yield Sighting("no_stereo", beyond(self._flat.sum(), FEWEST_POINTS * MOST), message)
        elif measurable.sum() >= FEWEST_POINTS:
            certainty = beyond(measurable.sum(), FEWEST_POINTS * MOST)
            if (across_px[measurable] < 0).mean() >= MOST:
                yield Sighting("swapped_eyes", certainty, "The depth is inside out: each eye is on the other's side.")
            elif np.median(np.abs(down_px[measurable]) - MISSING * np.abs(across_px[measurable])) > RISE_LIMIT_PX:
                message = "The eyes do not lie side by side as the head is held, so near things differ in height."
                yield Sighting("view_misalignment", certainty, message)
            yield from self._flat_things()
            yield from self._near_sky()

    def _flat_things(self) -> Iterator[Sighting]:
        """One object that both eyes see from the same place."""
        count, labels = cv2.connectedComponents(self._flat.view(np.uint8))
        for cells in (labels == label for label in range(1, count)):
            if cells.sum() >= FEWEST_POINTS / 2:
                message = "A near thing has no parallax: both eyes see it from the same place."
                yield Sighting("no_stereo", beyond(cells.sum(), FEWEST_POINTS * MOST), message, self._masks(cells), 0)

    def _near_sky(self) -> Iterator[Sighting]:
        """What comes along with the head is a sky, and should have no parallax."""
        across_px = self._drawn_px[..., 0]
        sky = (across_px > MEASURABLE_PX) & (np.abs(self._due_px) < MISSING * across_px)
        if sky.sum() < FEWEST_POINTS:
            return
        points = self._points[sky] / self._scale
        rays = self.frames.cameras[0].rays(points, self.frames.size)
        depths_m = self.frames.focal_px * self._scale * self.frames.headset.ipd_m / across_px[sky]
        near_m, distance_m, far_m = np.quantile(depths_m * np.linalg.norm(rays, axis=1), (0.1, 0.5, 0.9))
        span = np.ptp(points[:, 0]) / (self.frames.size[0] - self.frames.offset_px)
        if span > SKY_SPAN and far_m < SKY_SPREAD * near_m:
            message = f"The sky follows the head, yet is drawn as if it were {distance_m:.1f} m away."
            yield Sighting("object_position", beyond(sky.sum(), 2 * FEWEST_POINTS), message, self._masks(sky), 0)

    def _masks(self, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        (width, height), side_px = self.frames.size, math.ceil(self._cell_px / self._scale)
        mask = np.pad(cells.repeat(side_px, 0).repeat(side_px, 1), ((0, height), (0, width)))[:height, :width].copy()
        return mask, pulled(mask, shift(self.frames.offset_px))


def _known(points: np.ndarray) -> np.ndarray:
    return ~np.isnan(points[..., 0])


def _follow(
    start: np.ndarray, end: np.ndarray, points: np.ndarray, *, levels: int, expected: np.ndarray | None = None
) -> np.ndarray:
    """Where points of one grey picture are in another. Their `expected` places win if they fit about as well."""
    followed, known = np.full_like(points, np.nan), _known(points)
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
