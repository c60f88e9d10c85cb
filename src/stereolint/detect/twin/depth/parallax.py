"""The parallax that the app drew, against the parallax that it should have drawn.

Each eye of the pair is compared with the same eye of the twin, which stands midway between the two. So nothing that
one eye draws wrongly, and no stereo photo, upsets the measure. What it should be comes from moving the head.
Pixels are those of the measured pictures, which are at most 256 wide.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from stereolint.core.boxes import EYES
from stereolint.detect.subject import beyond
from stereolint.detect.twin.depth.tracking import Tracking, follow, is_known
from stereolint.detect.twin.frames import AGAIN, STEPPED, Frames
from stereolint.detect.twin.pixels.homographies import shift
from stereolint.detect.twin.sighting import Sighting
from stereolint.geometry.cameras import TURN_DEG, Pose
from stereolint.geometry.quantiles import median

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
FEWEST_OF_THING = 5
"""Neighbouring points without parallax are one thing if there are this many."""
DOUBTFUL_POINTS, DOUBTFUL_SKY_POINTS = 8, 20
"""A fault that shows at this many points is as likely real as not."""
MOSTLY_FAR = 0.25
"""A view is far away if less than this share of its points move with the head."""
SKY_SPAN, SKY_SPREAD = 0.6, 2.0
"""A sky spans at least this share of the view's width, and its far part is at most so many times as far as its near."""
RISE_LIMIT_PX, SLANT = 0.7, 0.25
"""Near things may differ in height between the eyes by this much, and by this share of their parallax besides."""
LATE_SHARE = 0.5
"""An eye is late if it lacks more than this share of the head's turn, and giving it the turn leaves less than this."""


@dataclass(frozen=True, eq=False)
class Parallax:
    """Each measure is a grid with a value for each cell of `tracking`. NaN stands where there is none."""

    frames: Frames

    @cached_property
    def _tracking(self) -> Tracking:
        return Tracking(self.frames)

    @property
    def resembles_pair(self) -> bool:
        """Whether the twin shows what the pair does."""
        counts = ((is_known(corners).sum(), is_known(found).sum()) for corners, found in self._tracking.tracks)
        return all(corners < FEWEST_POINTS or found >= RESEMBLANCE * corners for corners, found in counts)

    @cached_property
    def _points(self) -> np.ndarray:
        """In the twin's left eye."""
        return self._tracking.tracks[0][1]

    @cached_property
    def _apart_px(self) -> np.ndarray:
        """How much further right and down the pair's left eye shows each point than its right eye does."""
        left, right = (corners - found for corners, found in self._tracking.tracks)
        return left - right

    @cached_property
    def _lateness(self) -> tuple[int, np.ndarray] | None:
        """The eye that lacks the head's last turn, if one does, and what that adds to `_apart_px`."""
        head, known = self.frames.head, is_known(self._apart_px)
        if known.sum() < FEWEST_POINTS:
            return None
        before = replace(head, yaw_deg=head.yaw_deg - TURN_DEG[0], pitch_deg=head.pitch_deg - TURN_DEG[1])
        turn_px = self._turned(before) - self._points

        def rise_px(shifts_px: np.ndarray) -> float:
            return float(median(np.abs(shifts_px[known, 1])))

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
        scale = self._tracking.scale
        return cv2.perspectiveTransform(np.nan_to_num(self._points) / scale, self._turn_to(head)) * scale

    @cached_property
    def _drawn_px(self) -> np.ndarray:
        """The parallax that the app drew, across and down, apart from any lateness."""
        return self._apart_px - (self._lateness[1] if self._lateness else 0)

    @cached_property
    def _due_px(self) -> np.ndarray:
        """The disparity that each point should have, going by how it moves with the head.

        NaN for what moves by itself, and for what is fixed to the head and so turns with it.
        """
        frames = self.frames
        if frames.stepped_head is None:
            return np.full(self._points.shape[:2], np.nan)
        stepped = self._tracking.view(frames.drawn[STEPPED][0], self._turn_to(frames.stepped_head))
        # The step, in distances between the eyes.
        ipds = frames.head.from_room(frames.stepped_head.position_m)[0] / frames.headset.ipd_m
        # On a repeating pattern many places fit, and the app gets the benefit of the doubt.
        expected = self._points - np.nan_to_num(self._drawn_px * (ipds, 0))
        moved_px = self._points - follow(self._tracking.twin[0], stepped, self._points, levels=3, expected=expected)
        along_row = (np.abs(moved_px[..., 1]) < MEASURABLE_PX) & (moved_px[..., 0] > -MEASURABLE_PX)
        is_free = along_row & ~self._stays_in(STEPPED)
        if AGAIN in frames.drawn:
            is_free &= self._stays_in(AGAIN)
        return np.where(is_free, moved_px[..., 0] / ipds, np.nan)

    def _stays_in(self, frame: str) -> np.ndarray:
        """The points that another frame shows at the same pixels."""
        view = self._tracking.view(self.frames.drawn[frame][0], shift(0))
        found = follow(self._tracking.twin[0], view, self._points, levels=0)
        return np.abs(self._points - found).max(axis=2) < MEASURABLE_PX / 2

    @cached_property
    def _near(self) -> np.ndarray:
        return (self._due_px > MEASURABLE_PX) & is_known(self._drawn_px)

    @cached_property
    def _flat(self) -> np.ndarray:
        """The near points that have no parallax."""
        return self._near & (np.linalg.norm(self._drawn_px, axis=2) < MISSING * self._due_px)

    @property
    def is_mostly_far(self) -> bool:
        """Whether next to nothing in view moves with the head, as in a panorama."""
        return bool((self._due_px > MEASURABLE_PX).sum() < MOSTLY_FAR * np.isfinite(self._due_px).sum())

    @property
    def _is_flat(self) -> bool:
        return bool(self._flat.sum() >= max(FEWEST_POINTS, MOST * self._near.sum()))

    @property
    def keeps_own_eyes(self) -> bool:
        """Whether the app sets its eyes apart by itself, so that the twin is just the pair again."""
        if not self._is_flat:
            return False
        shared = np.s_[:, self._tracking.offset_px :]
        left, right = self._tracking.twin
        as_bright = cv2.convertScaleAbs(right, alpha=left[shared].mean() / max(right[shared].mean(), 1))
        apart_px = (self._points - follow(left, as_bright, self._points, levels=2))[self._flat, 0]
        return bool((np.abs(apart_px) > MISSING * self._due_px[self._flat]).mean() > 1 / 2)

    def sightings(self) -> Iterator[Sighting]:
        if self._lateness:
            late = EYES[self._lateness[0]]
            fields = {"late_eye": late, "quantity": "lag_frames", "size": 1.0 if late == "right" else -1.0}
            yield Sighting("temporal_lag", 1.0, f"The {late} eye shows the frame before.", fields=fields)
        # Only points that also kept to their row in the stepped frame count. The others may be false matches.
        measurable = (np.linalg.norm(self._drawn_px, axis=2) > MEASURABLE_PX) & np.isfinite(self._due_px)
        if self._is_flat:
            message = "Near things have no parallax: both eyes see them from the same place."
            yield Sighting("no_stereo", beyond(self._flat.sum(), DOUBTFUL_POINTS), message)
        elif measurable.sum() >= FEWEST_POINTS:
            certainty = beyond(measurable.sum(), DOUBTFUL_POINTS)
            across_px, down_px = self._drawn_px[measurable].T
            if (across_px < 0).mean() >= MOST:
                yield Sighting("swapped_eyes", certainty, "The depth is inside out: each eye is on the other's side.")
            elif median(np.abs(down_px) - SLANT * np.abs(across_px)) > RISE_LIMIT_PX:
                message = "The eyes do not lie side by side as the head is held, so near things differ in height."
                yield Sighting("view_misalignment", certainty, message)
            yield from self._flat_things()
            yield from self._near_sky()

    def _flat_things(self) -> Iterator[Sighting]:
        """One object that both eyes see from the same place."""
        count, labels = cv2.connectedComponents(self._flat.view(np.uint8))
        for cells in (labels == label for label in range(1, count)):
            if cells.sum() >= FEWEST_OF_THING:
                message = "A near thing has no parallax: both eyes see it from the same place."
                masks = self._tracking.masks(cells)
                yield Sighting("no_stereo", beyond(cells.sum(), DOUBTFUL_POINTS), message, masks, holder=0)

    def _near_sky(self) -> Iterator[Sighting]:
        """What comes along with the head is a sky, and should have no parallax."""
        across_px = self._drawn_px[..., 0]
        sky = (across_px > MEASURABLE_PX) & (np.abs(self._due_px) < MISSING * across_px)
        if sky.sum() < FEWEST_POINTS:
            return
        points = self._points[sky] / self._tracking.scale
        rays = self.frames.cameras[0].rays(points, self.frames.size)
        depths_m = self.frames.focal_px * self._tracking.scale * self.frames.headset.ipd_m / across_px[sky]
        near_m, distance_m, far_m = np.quantile(depths_m * np.linalg.norm(rays, axis=1), (0.1, 0.5, 0.9))
        span = np.ptp(points[:, 0]) / (self.frames.size[0] - self.frames.offset_px)
        if span > SKY_SPAN and far_m < SKY_SPREAD * near_m:
            message = f"The sky follows the head, yet is drawn as if it were {distance_m:.1f} m away."
            masks = self._tracking.masks(sky)
            yield Sighting("object_position", beyond(sky.sum(), DOUBTFUL_SKY_POINTS), message, masks, holder=0)
