"""The twin's two eyes, laid on each other."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from stereolint.detect.twin.pixels.comparing import differing, gap
from stereolint.detect.twin.pixels.homographies import pulled
from stereolint.detect.twin.pixels.measures import EDGE_LEVELS, edge_strength
from stereolint.detect.twin.pixels.patches import Patch, patches_of

WIDESPREAD = 0.5
"""The share of the edges in view that a fault must upset to be one of the whole eye."""
NEARLY_ALL = 0.9
"""Or the share of the pixels, since a view may have no edges."""


@dataclass(frozen=True, eq=False)
class Overlay:
    """Two eyes that see from one point, with the right laid onto the left."""

    eyes: tuple[np.ndarray, np.ndarray]
    to_right: np.ndarray
    """The homography from the left eye to the right."""
    resampled: bool = False
    within: Patch | None = None
    """The only place that is of interest, if there is one."""

    @property
    def left(self) -> np.ndarray:
        return self.eyes[0]

    @cached_property
    def shared(self) -> np.ndarray:
        """Where both eyes look, but for the rim, at which a filter finds no neighbours."""
        seen = pulled(np.full(self.left.shape[:2], 255, np.uint8), self.to_right)
        return cv2.erode(seen, None, borderValue=0) == 255

    @cached_property
    def shared_px(self) -> int:
        return max(1, int(np.count_nonzero(self.shared)))

    @cached_property
    def right(self) -> np.ndarray:
        """Outside `shared`, this has the left eye's pixels."""
        return cv2.copyTo(pulled(self.eyes[1], self.to_right), self.shared.view(np.uint8), self.left.copy())

    @cached_property
    def gap(self) -> np.ndarray:
        return gap(self.left, self.right)

    @cached_property
    def differs(self) -> np.ndarray:
        return differing(self.left, self.right, resampled=self.resampled, within=self.within)

    @cached_property
    def patches(self) -> list[Patch]:
        return patches_of(self.differs)

    @cached_property
    def differing_share(self) -> float:
        return cv2.countNonZero(self.differs.view(np.uint8)) / self.shared_px

    @cached_property
    def is_widespread(self) -> bool:
        """Whether so much differs that a whole eye may be at fault."""
        if not self.differing_share:
            return False
        edges = (cv2.max(edge_strength(self.left), edge_strength(self.right)) > EDGE_LEVELS) & self.shared
        upset = edges & (cv2.dilate(self.differs.view(np.uint8), None) > 0)
        upsets_most_edges = bool(np.count_nonzero(upset) > WIDESPREAD * np.count_nonzero(edges))
        return upsets_most_edges or self.differing_share > NEARLY_ALL

    @cached_property
    def mean_gap(self) -> float:
        """In levels, with what does not count as differing taken as none."""
        return cv2.sumElems(self.gap * self.differs)[0] / self.shared_px

    def masks(self, patch: Patch) -> tuple[np.ndarray, np.ndarray]:
        """A patch in each eye's own pixels."""
        return patch.mask, pulled(patch.mask, np.linalg.inv(self.to_right))
