"""Differing pixels that lie together, and how large they must be to matter."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, reduce

import cv2
import numpy as np

from stereolint.core.boxes import Box

AREA_LIMIT = 0.0003
"""The share of an eye at which a patch is as likely a fault as not. Raising it gives more misses."""
LEAST_AREA_LIMIT_PX = 20
"""That limit in a small eye."""
JOIN = 0.03
"""Pieces within this share of an eye's width of each other are one patch."""
MOST_PATCHES = 12
"""The last of these takes in all smaller ones."""

Window = tuple[slice, slice]
"""The rows and columns of a part of a picture."""


@dataclass(frozen=True, eq=False)
class Patch:
    """Differing pixels that lie together."""

    mask: np.ndarray
    """Boolean, of the whole picture's size."""

    @classmethod
    def union(cls, patches: Iterable["Patch"]) -> "Patch":
        return cls(reduce(np.logical_or, (patch.mask for patch in patches)))

    @cached_property
    def hull(self) -> np.ndarray:
        """Its convex hull, as a boolean map."""
        outline = cv2.convexHull(cv2.findNonZero(self.mask.view(np.uint8)))
        return cv2.fillConvexPoly(np.zeros(self.mask.shape, np.uint8), outline, 1) > 0

    @cached_property
    def box(self) -> Box:
        return cv2.boundingRect(self.mask.view(np.uint8))

    @cached_property
    def area_px(self) -> int:
        return int(np.count_nonzero(self.mask))

    def window(self, margin_px: int = 0) -> Window:
        return window_of(self.box, margin_px)

    def pixels_of(self, picture: np.ndarray) -> np.ndarray:
        """The same as `picture[self.mask]`, without searching the whole mask."""
        return picture[self.window()][self.mask[self.window()]]

    def share_in(self, region: np.ndarray) -> float:
        """How much of the patch lies in a boolean map."""
        return np.count_nonzero(self.mask[self.window()] & region[self.window()]) / max(self.area_px, 1)


def area_limit_px(picture: np.ndarray) -> float:
    return max(AREA_LIMIT * picture.shape[0] * picture.shape[1], LEAST_AREA_LIMIT_PX)


def least_patch_px(picture: np.ndarray) -> float:
    """Anything smaller matters at no sensitivity."""
    return area_limit_px(picture) / 2


def patches_of(differs: np.ndarray, join: float = JOIN) -> list[Patch]:
    """The patches of a boolean map that are large enough to matter, the largest first."""
    least_px = least_patch_px(differs)
    if np.count_nonzero(differs) < least_px:
        return []
    labels = cv2.connectedComponents(grown(differs, join / 2).view(np.uint8))[1] * differs
    areas_px = np.bincount(labels[differs])
    largest = [label for label in np.argsort(-areas_px, kind="stable") if areas_px[label] >= least_px]
    patches = [Patch(labels == label) for label in largest[: MOST_PATCHES - 1]]
    if rest := largest[MOST_PATCHES - 1 :]:
        patches.append(Patch(np.isin(labels, rest)))
    return patches


def grown(mask: np.ndarray, share: float) -> np.ndarray:
    """A boolean map, widened all round by a share of its width."""
    side_px = 1 + 2 * round(share * mask.shape[1])
    return cv2.dilate(mask.view(np.uint8), np.ones((side_px, side_px), np.uint8)) > 0


def window_of(box: Box, margin_px: int = 0) -> Window:
    x, y, width, height = box
    return np.s_[max(y - margin_px, 0) : y + height + margin_px, max(x - margin_px, 0) : x + width + margin_px]
