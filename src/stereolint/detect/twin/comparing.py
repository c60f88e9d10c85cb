"""Where two pictures that should be the same are not."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from stereolint.core.boxes import Box
from stereolint.geometry.working_size import brightest, resize, unexplained

# Raising any of these gives fewer false alarms and more misses.
PIXEL_LEVELS = 8
"""One pixel must differ by more than this. Dither stays below it."""
AREA_LEVELS = 4
"""Or the mean around it must, as under a faint tint."""
NOISE_FACTOR = 4
"""Film grain raises both by this many times its typical size."""
RESAMPLING_NOISE = 3
"""Resampling counts as grain of this size."""
ALIASING = 0.15
"""Where both have fine lines, pixels flip at the least shift. The mean must differ by this share of the contrast."""
SPECK_PX = 3
"""Fewer pixels than this, touching no others, are rounding at an edge."""
AREA_LIMIT = 0.0003
"""The share of an eye at which a patch is as likely a fault as not."""
LEAST_AREA_LIMIT_PX = 20

JOIN = 0.03
"""Pieces within this share of an eye's width of each other are one patch."""
MOST_PATCHES = 12
_AROUND, _WIDELY = (5, 5), (15, 15)
_SQUARE = np.ones(_AROUND, np.uint8)
_SAME_HOMOGRAPHY = 1e-6
_SLACK = 512
"""An eye gets a pixel of slack for each this many of its width, since the twin's eyes are a millimetre apart."""


@dataclass(frozen=True, eq=False)
class Patch:
    """Differing pixels that lie together."""

    mask: np.ndarray
    """Boolean, of the whole picture's size."""

    @classmethod
    def union(cls, patches: Iterable["Patch"]) -> "Patch":
        return cls(np.any([patch.mask for patch in patches], axis=0))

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

    def window(self, margin_px: int = 0) -> tuple[slice, slice]:
        x, y, width, height = self.box
        return np.s_[max(y - margin_px, 0) : y + height + margin_px, max(x - margin_px, 0) : x + width + margin_px]

    def share_in(self, region: np.ndarray) -> float:
        """How much of the patch lies in a boolean map."""
        return np.count_nonzero(self.mask[self.window()] & region[self.window()]) / self.area_px


def area_limit_px(picture: np.ndarray) -> float:
    return max(AREA_LIMIT * picture.shape[0] * picture.shape[1], LEAST_AREA_LIMIT_PX)


def least_patch_px(picture: np.ndarray) -> float:
    """Anything smaller matters at no sensitivity."""
    return area_limit_px(picture) / 2


def gap(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """How far apart two RGB pictures are at each pixel, in its most different channel."""
    return brightest(cv2.absdiff(first, second))


def differing(first: np.ndarray, second: np.ndarray, *, resampled: bool = False) -> np.ndarray:
    """Where they differ by more than a slight shift explains. If one was `resampled`, they get more slack."""
    if resampled:
        first, second = (cv2.GaussianBlur(picture, (5, 5), 0) for picture in (first, second))
    plain = gap(first, second)
    if cv2.countNonZero(cv2.threshold(plain, AREA_LEVELS, 1, cv2.THRESH_BINARY)[1]) < SPECK_PX:
        return np.zeros(plain.shape, bool)
    reach_px = 1 + 2 * max(1, round(first.shape[1] / _SLACK))
    # The least shift sideways moves a nearly level edge by a whole row, so there is slack up and down too.
    slack = np.ones((reach_px + 2, reach_px + 2) if resampled else (3, reach_px), np.uint8)
    around = cv2.blur(first, _AROUND), cv2.blur(second, _AROUND)
    # Grain differs from pixel to pixel and hardly in the mean. A large fault differs in both.
    noise = np.median(cv2.subtract(plain[::8, ::8], gap(around[0][::8, ::8], around[1][::8, ::8])))
    noise += RESAMPLING_NOISE * resampled
    sharp = unexplained(first, second, slack) > PIXEL_LEVELS + NOISE_FACTOR * noise
    faint = (unexplained(*around, slack) > AREA_LEVELS + noise) & (plain > AREA_LEVELS)
    if not (counts := sharp | faint).any():
        return counts
    contrast = cv2.min(*(brightest(cv2.morphologyEx(each, cv2.MORPH_GRADIENT, _SQUARE)) for each in (first, second)))
    aliasing = cv2.convertScaleAbs(contrast, alpha=ALIASING)
    # Over a wider square the flips cancel further, and a tint does not.
    widely = gap(cv2.blur(first, _WIDELY), cv2.blur(second, _WIDELY))
    counts &= (gap(*around) > aliasing) | (widely > cv2.max(aliasing // 3, AREA_LEVELS))
    if not counts.any():
        return counts
    labels = cv2.connectedComponents(counts.view(np.uint8))[1][counts]
    counts[counts.copy()] = np.bincount(labels)[labels] >= SPECK_PX
    # The slack hides a thing's rim, which is given back here.
    return (cv2.dilate(counts.view(np.uint8), slack) > 0) & (plain > AREA_LEVELS)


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


def shift(right_px: float) -> np.ndarray:
    """A homography that moves things sideways."""
    return np.array([[1.0, 0, right_px], [0, 1, 0], [0, 0, 1]])


def rescaled(homography: np.ndarray, scale: float) -> np.ndarray:
    """The same homography, between pictures that are `scale` times as large."""
    scaling = np.array([[scale, 0, (scale - 1) / 2], [0, scale, (scale - 1) / 2], [0, 0, 1]])
    return scaling @ homography @ np.linalg.inv(scaling)


def reduced(picture: np.ndarray, scale: float) -> np.ndarray:
    """A picture at a smaller scale. It may lose its last row, since OpenCV is far quicker at a whole factor."""
    width, height = round(picture.shape[1] * scale), int(picture.shape[0] * scale)
    return resize(picture[: round(height / scale)], (width, height))


def pulled(picture: np.ndarray, homography: np.ndarray) -> np.ndarray:
    """A picture whose every pixel is fetched from where the homography takes it. Black where that is outside."""
    if picture.dtype == bool:
        return pulled(picture * np.uint8(255), homography) > 127
    by_px, width = round(homography[0, 2]), picture.shape[1]
    if np.abs(homography - shift(by_px)).max() > _SAME_HOMOGRAPHY or abs(by_px) >= width:
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpPerspective(picture, homography, picture.shape[1::-1], flags=flags)
    moved = np.zeros(picture.shape, picture.dtype)
    moved[:, max(-by_px, 0) : width - max(by_px, 0)] = picture[:, max(by_px, 0) : width - max(-by_px, 0)]
    return moved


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
    def differs(self) -> np.ndarray:
        return differing(self.left, self.right, resampled=self.resampled)

    @cached_property
    def differing_share(self) -> float:
        return cv2.countNonZero(self.differs.view(np.uint8)) / self.shared_px

    @cached_property
    def mean_gap(self) -> float:
        """In levels, with what does not count as differing taken as none."""
        return cv2.sumElems(gap(self.left, self.right) * self.differs)[0] / self.shared_px

    def masks(self, patch: Patch) -> tuple[np.ndarray, np.ndarray]:
        """A patch in each eye's own pixels."""
        return patch.mask, pulled(patch.mask, np.linalg.inv(self.to_right))
