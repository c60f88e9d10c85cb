"""The twin's two eyes, laid on each other."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from stereolint.detect.twin.comparing import differing, gap
from stereolint.detect.twin.homographies import pulled
from stereolint.detect.twin.patches import Patch, patches_of


@dataclass(frozen=True, eq=False)
class Overlay:
    """Two eyes that see from one point, with the right laid onto the left."""

    eyes: tuple[np.ndarray, np.ndarray]
    to_right: np.ndarray
    """The homography from the left eye to the right."""
    resampled: bool = False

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
        return differing(self.left, self.right, resampled=self.resampled)

    @cached_property
    def patches(self) -> list[Patch]:
        return patches_of(self.differs)

    @cached_property
    def differing_share(self) -> float:
        return cv2.countNonZero(self.differs.view(np.uint8)) / self.shared_px

    @cached_property
    def mean_gap(self) -> float:
        """In levels, with what does not count as differing taken as none."""
        return cv2.sumElems(self.gap * self.differs)[0] / self.shared_px

    def masks(self, patch: Patch) -> tuple[np.ndarray, np.ndarray]:
        """A patch in each eye's own pixels."""
        return patch.mask, pulled(patch.mask, np.linalg.inv(self.to_right))
