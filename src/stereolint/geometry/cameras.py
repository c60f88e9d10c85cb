"""Where a driven app's head and eyes are, and how points fall on their pixels.

Axes are WebXR's and OpenXR's: metres, x right, y up from the floor, z backward. Yaw turns left and pitch turns up.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from stereolint.core.displays import Headset

TURN_DEG = (1.4, 0.7)
"""The yaw and pitch by which the head turns from the frame before a pair to the pair. A late eye lacks this turn."""


@dataclass(frozen=True)
class Pose:
    position_m: tuple[float, ...]
    yaw_deg: float = 0.0
    pitch_deg: float = 0.0
    roll_deg: float = 0.0

    @classmethod
    def rounded(cls, position_m: Any, yaw_deg: float = 0.0, pitch_deg: float = 0.0, roll_deg: float = 0.0) -> "Pose":
        """A pose in plain floats with few digits, which reads well where it is stored."""
        x, y, z = (round(float(value), 3) for value in position_m)
        return cls((x, y, z), *(round((float(angle) + 180) % 360 - 180, 1) for angle in (yaw_deg, pitch_deg, roll_deg)))

    @classmethod
    def facing(cls, position_m: Any, target_m: Any) -> "Pose":
        """An upright pose that looks at a place."""
        x, y, z = np.subtract(target_m, position_m)
        return cls.rounded(position_m, *np.degrees([np.arctan2(-x, -z), np.arctan2(y, np.hypot(x, z))]))

    @cached_property
    def rotation(self) -> np.ndarray:
        yaw, pitch, roll = np.radians([[0, self.yaw_deg, 0], [self.pitch_deg, 0, 0], [0, 0, self.roll_deg]])
        return cv2.Rodrigues(yaw)[0] @ cv2.Rodrigues(pitch)[0] @ cv2.Rodrigues(roll)[0]

    def to_room(self, points_m: Any) -> np.ndarray:
        """Points given from this pose, in the room's axes."""
        return np.asarray(points_m) @ self.rotation.T + self.position_m

    def from_room(self, points_m: Any) -> np.ndarray:
        """The inverse of `to_room`."""
        return np.subtract(points_m, self.position_m) @ self.rotation


@dataclass(frozen=True)
class EyeCamera:
    """What an app is told of one eye. Pixels count from the centre of the top left one; `size` is width and height."""

    offset_m: float
    """How far to the right of the head's centre the eye is."""
    yaw_deg: float
    """How far it is turned to the left."""
    left: float
    right: float
    bottom: float
    top: float
    """These four are the tangents of its frustum."""

    @cached_property
    def pose(self) -> Pose:
        """In the head's axes."""
        return Pose((self.offset_m, 0.0, 0.0), self.yaw_deg)

    def matrix(self, size: tuple[int, int]) -> np.ndarray:
        """From a direction in the head's axes to a homogeneous pixel."""
        across, down = size[0] / (self.right - self.left), size[1] / (self.top - self.bottom)
        own = [[across, 0, self.left * across + 0.5], [0, -down, 0.5 - self.top * down], [0, 0, -1]]
        return own @ self.pose.rotation.T

    def project(self, points_m: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        """The pixels of points in the head's axes, which must lie in front of the eye: (N, 2)."""
        homogeneous = np.subtract(points_m, self.pose.position_m) @ self.matrix(size).T
        return homogeneous[..., :2] / homogeneous[..., 2:]

    def rays(self, pixels: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        """Where pixels look, in the head's axes: (N, 3). Each goes one metre along the eye's own axis."""
        return np.insert(np.asarray(pixels, float), 2, 1, axis=-1) @ np.linalg.inv(self.matrix(size)).T

    def points(self, pixels: np.ndarray, depths_m: Any, size: tuple[int, int]) -> np.ndarray:
        """The inverse of `project`, given each pixel's depth along the eye's axis."""
        return self.rays(pixels, size) * np.expand_dims(depths_m, -1) + self.pose.position_m


Cameras = tuple[EyeCamera, EyeCamera]


def cameras_of(headset: Headset) -> Cameras:
    """A headset's own two eyes."""
    half_m, vertical = headset.ipd_m / 2, (headset.bottom, headset.top)
    return (
        EyeCamera(-half_m, headset.cant_deg, headset.left, headset.right, *vertical),
        EyeCamera(half_m, -headset.cant_deg, -headset.right, -headset.left, *vertical),
    )
