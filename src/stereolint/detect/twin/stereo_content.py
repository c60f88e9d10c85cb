"""Stereo photos and video, which give each eye its own picture by design.

Their two pictures are a sound stereo pair inside an outline that stays put. A misplaced object also matches once it is
shifted, and `moved` tells the two apart.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from stereolint.detect.subject import beyond
from stereolint.detect.twin.moved import has_moved
from stereolint.detect.twin.pixels.flow import MATCHED, Flow, is_sideways
from stereolint.detect.twin.pixels.overlay import Overlay
from stereolint.detect.twin.pixels.patches import Patch, grown, patches_of
from stereolint.detect.twin.sighting import Sighting

SHIFTED = 0.5
"""A patch shows the same things in other places if shifting it leaves at most this share of its difference."""
MOST_DISPARITY = 0.1
"""As a share of an eye's width."""
LEAST_SIDE = 0.04
"""A picture is at least this share of an eye wide and high. Anything smaller matches by chance."""
NEARBY = 0.08
"""Within this share of an eye's width of a stereo picture, whatever matches is part of it."""
CRUMB = 0.03
"""So is a patch of less than this share of its area, such as a highlight that one of its eyes lacks."""
PANORAMA = 0.4
"""A picture that spans this share of the view is taken to fill it."""
SWAPPED = 0.8
"""The share of a panorama that must lie beyond infinity."""
UNMATCHED_LEVELS, UNMATCHED_SIDE = 40, 0.04
"""Inside a stereo picture, a fault differs by so many levels over a square this wide. Occlusion makes thin strips."""


def is_disparity(shifts_px: np.ndarray, width_px: int) -> bool:
    """Whether shifts across and down, of shape (N, 2), could be a stereo picture's."""
    across_px, down_px = np.median(np.abs(shifts_px), axis=0)
    return bool(is_sideways(across_px, down_px) and across_px < MOST_DISPARITY * width_px)


@dataclass(frozen=True, eq=False)
class StereoContent:
    overlay: Overlay

    def faults(self) -> list[Patch]:
        """The overlay's patches that are no stereo pictures, and any faults inside those that are."""
        others = [patch for patch in self.overlay.patches if patch not in self._pictures]
        return others + (self._unmatched(Patch.union(self._pictures).mask) if self._pictures else [])

    @property
    def fills_view(self) -> bool:
        return bool(self._pictures) and self._fills_view(Patch.union(self._pictures))

    def swapped_panorama(self) -> Iterator[Sighting]:
        """Ask only if nothing in view is near. The panorama is then at infinity, and nothing in it can lie further."""
        if self.fills_view:
            across_px = self._flow.shifts_px(Patch.union(self._pictures))[:, 0]
            nearer_share = max(float((across_px <= 0).mean()), 0.01)
            message = "A stereo panorama lies beyond infinity: its two pictures are swapped, or set too far apart."
            yield Sighting("swapped_eyes", beyond(1 - SWAPPED, nearer_share), message)

    @cached_property
    def _pictures(self) -> list[Patch]:
        """A picture falls into patches wherever it is plain, so those that lie together are judged together."""
        if not (shifted := [patch for patch in self.overlay.patches if self._is_shifted(patch)]):
            return []
        least_px, together = LEAST_SIDE * self.overlay.left.shape[1], Patch.union(shifted).mask
        groups = (group for group in patches_of(together, join=NEARBY) if min(group.box[2:]) >= least_px)
        if not (sure := [group for group in groups if self._is_picture(group)]):
            return []
        core = Patch.union(sure)
        around = self.overlay.shared if self._fills_view(core) else grown(core.hull, NEARBY)
        nearby = (patch for patch in self.overlay.patches if patch.share_in(around) > 0)
        return [patch for patch in nearby if patch.area_px < CRUMB * core.area_px or self._is_shifted(patch)]

    def _fills_view(self, pictures: Patch) -> bool:
        return bool(np.count_nonzero(pictures.hull) > PANORAMA * self.overlay.shared_px)

    def is_displaced(self, patch: Patch) -> bool:
        """Whether shifting makes most of a patch agree. It brings other letters closer too, but few of their pixels."""
        return self._is_shifted(patch) and self._flow.still_differing(patch) < SHIFTED

    def _is_shifted(self, patch: Patch) -> bool:
        """Whether both eyes show the same things in a patch, only in other places."""
        return self._flow.left_over(patch) < SHIFTED

    @cached_property
    def _flow(self) -> Flow:
        return Flow(self.overlay, reach_px=round(MOST_DISPARITY * self.overlay.left.shape[1]))

    def _is_picture(self, patch: Patch) -> bool:
        # A panorama has no outline, and below the viewer its disparity runs every way.
        if self._fills_view(patch):
            return self._is_shifted(patch)
        is_along_rows = is_disparity(self._flow.shifts_px(patch), patch.mask.shape[1])
        return (
            is_along_rows and self._flow.left_over(patch) < MATCHED and not has_moved(self.overlay, self._flow, patch)
        )

    def _unmatched(self, inside: np.ndarray) -> list[Patch]:
        side_px = round(UNMATCHED_SIDE * inside.shape[1])
        wrong = inside & self._flow.unmatched(UNMATCHED_LEVELS)
        solid = cv2.morphologyEx(wrong.view(np.uint8), cv2.MORPH_OPEN, np.ones((side_px, side_px), np.uint8))
        return patches_of(solid > 0)
