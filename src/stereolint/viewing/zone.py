"""The zone of comfort of a display, and disparity as the depth that a viewer's eyes must follow.

Depth is the vergence that a point demands, in degrees, and grows as the point comes nearer. It is 0 on the plane of
a screen, and at infinity in a headset, so that in both it is proportional to the baseline.
"""

import math
from dataclasses import dataclass

import numpy as np

from stereolint.core.displays import Display, Headset, Screen

ONE_DEGREE = 1.0
"""The parallax that is comfortable on either side of a screen (the one-degree rule)."""
HEADSET_DIVERGENCE_DEG = 1.0
"""Our own default: a correct rig never diverges, and this is well above the error of matching."""
_SHORT_OF_DIVERGENCE = 0.92
"""The share of the way to divergence that scores 3, so that the errors of matching do not carry detail beyond it."""
_WIDEST_ANGLE = 1.5
"""In radians: just short of a right angle, where a tangent has no value."""


def shibata_zone_m(focus_m: float) -> tuple[float, float]:
    """The nearest and farthest comfortable distance for eyes that focus at `focus_m` (Shibata et al. 2011)."""
    near_dioptres, far_dioptres = (1 / focus_m + 0.6257) / 1.0352, (1 / focus_m - 0.4420) / 1.1286
    return 1 / near_dioptres, 1 / far_dioptres if far_dioptres > 0 else math.inf


@dataclass(frozen=True)
class Zone:
    """The limits of a display, as depths."""

    display: Display

    @property
    def is_headset(self) -> bool:
        return isinstance(self.display, Headset)

    @property
    def power(self) -> int:
        """How steeply discomfort grows with depth.

        A headset's depth counts from infinity, but the eyes are at ease until well inside the focal distance.
        """
        return 2 if self.is_headset else 1

    @property
    def near_deg(self) -> float:
        if isinstance(self.display, Screen):
            return ONE_DEGREE
        return math.degrees(self.display.ipd_m / shibata_zone_m(self.display.focus_m)[0])

    @property
    def advised_distance_m(self) -> float:
        """The near limit, rounded up to the next 5 cm."""
        return math.ceil(20 * self.distance_m(self.near_deg)) / 20

    @property
    def divergence_deg(self) -> float:
        """Beyond this the eyes would have to turn outward."""
        if isinstance(self.display, Screen):
            return -math.degrees(self.display.ipd_m / self.display.distance_m)
        return -HEADSET_DIVERGENCE_DEG

    @property
    def farthest_deg(self) -> float:
        """The limit for any detail at all. It stops short of divergence, so that a score of 3 has none."""
        return _SHORT_OF_DIVERGENCE * self.divergence_deg

    @property
    def far_deg(self) -> float:
        """Shibata's far limit is left out for headsets: every sky lies beyond it."""
        return self.divergence_deg if self.is_headset else max(-ONE_DEGREE, self.divergence_deg)

    @property
    def degrees_per_width(self) -> float:
        """The depth of a disparity as large as an eye is wide."""
        if isinstance(self.display, Screen):
            return math.degrees(self.display.width_m / self.display.distance_m)
        return math.degrees(1 / self.display.focal)

    def distance_m(self, depth_deg: float) -> float:
        """How far away a depth appears. In a headset this is along the view direction, as in a depth buffer."""
        vergence = math.radians(depth_deg if self.is_headset else depth_deg - self.divergence_deg)
        return self.display.ipd_m / vergence if vergence > 0 else math.inf

    def depth_deg(self, disparity_px: np.ndarray) -> np.ndarray:
        """The depth of each pixel of the right eye. Unless displays are canted, the left eye's map does as well."""
        width = disparity_px.shape[1]
        if isinstance(self.display, Screen) or not self.display.cant_deg:
            return (disparity_px - self.pivot_px(width)) * np.float32(self.degrees_per_width / width)
        cant, right = math.radians(self.display.cant_deg), _right_tangents(self.display, width)
        left = right + (disparity_px / width) / self.display.focal + self.display.left + self.display.right
        return np.degrees(_turned(left, -cant) - _turned(right, cant))

    @property
    def offset(self) -> float:
        """The disparity of depth 0, as a share of the width. On a screen, pictures fuse only without it."""
        return 0.0 if isinstance(self.display, Screen) else self.display.offset

    def pivot_px(self, width_px: int) -> float | np.ndarray:
        """The disparity of depth 0. With canted displays it varies, and is given for each column of the right eye."""
        if isinstance(self.display, Screen) or not self.display.cant_deg:
            return self.offset * width_px
        right = _right_tangents(self.display, width_px)
        left = _turned(right, 2 * math.radians(self.display.cant_deg))
        return (left - right - self.display.left - self.display.right) * np.float32(self.display.focal * width_px)


def _right_tangents(headset: Headset, width_px: int) -> np.ndarray:
    return ((np.arange(width_px) + 0.5) / (width_px * headset.focal) - headset.right).astype(np.float32)


def _turned(tangents: np.ndarray, angle: float) -> np.ndarray:
    return np.tan((np.arctan(tangents) + angle).clip(-_WIDEST_ANGLE, _WIDEST_ANGLE))
