"""Poses as OpenXR gives them: a quaternion and a position. Plain floats are much faster than arrays this small."""

import math
from typing import NamedTuple

import numpy as np

from stereolint.capture.openxr.abi import xr

Vector = tuple[float, float, float]


class Rigid(NamedTuple):
    """Where one frame of reference is in another. `a @ b` takes `b`, given in `a`, to the frame that `a` is in."""

    orientation: tuple[float, float, float, float] = (0.0, 0.0, 0.0, 1.0)
    """x, y, z, w."""
    position_m: Vector = (0.0, 0.0, 0.0)

    @classmethod
    def at(cls, x: float, y: float, z: float, yaw_deg: float = 0, pitch_deg: float = 0, roll_deg: float = 0) -> "Rigid":
        """The angles are those of `Pose`."""
        yaw, pitch, roll = (math.radians(angle) / 2 for angle in (yaw_deg, pitch_deg, roll_deg))
        turned = cls((0, math.sin(yaw), 0, math.cos(yaw)), (x, y, z))
        return turned @ cls((math.sin(pitch), 0, 0, math.cos(pitch))) @ cls((0, 0, math.sin(roll), math.cos(roll)))

    def to_xr(self) -> xr.Posef:
        return xr.Posef(self.orientation, self.position_m)

    def __matmul__(self, other: "Rigid") -> "Rigid":
        x, y, z, w = self.orientation
        i, j, k, r = other.orientation
        orientation = (
            w * i + x * r + y * k - z * j,
            w * j - x * k + y * r + z * i,
            w * k + x * j - y * i + z * r,
            w * r - x * i - y * j - z * k,
        )
        (a, b, c), (d, e, f) = self.position_m, self.rotate(other.position_m)
        return Rigid(orientation, (a + d, b + e, c + f))

    def inverse(self) -> "Rigid":
        x, y, z, w = self.orientation
        a, b, c = self.position_m
        return Rigid((-x, -y, -z, w)) @ Rigid(position_m=(-a, -b, -c))

    def rotate(self, vector: Vector) -> Vector:
        x, y, z, w = self.orientation
        a, b, c = vector
        i, j, k = 2 * (y * c - z * b), 2 * (z * a - x * c), 2 * (x * b - y * a)
        return a + w * i + y * k - z * j, b + w * j + z * i - x * k, c + w * k + x * j - y * i

    @property
    def rotation(self) -> np.ndarray:
        return np.array([self.rotate(axis) for axis in ((1, 0, 0), (0, 1, 0), (0, 0, 1))]).T

    def velocity_since(self, before: "Rigid", elapsed_s: float) -> tuple[Vector, Vector]:
        """In metres and radians a second, in the frame that both poses are in."""
        if self == before:
            return (0.0, 0.0, 0.0), (0.0, 0.0, 0.0)
        x, y, z, w = (Rigid(self.orientation) @ Rigid(before.orientation).inverse()).orientation
        half_sine = math.hypot(x, y, z)
        angle = math.copysign(2 * math.atan2(half_sine, abs(w)), w)
        rate = angle / half_sine / elapsed_s if half_sine else 0.0
        a, b, c = ((now - then) / elapsed_s for now, then in zip(self.position_m, before.position_m, strict=True))
        return (a, b, c), (x * rate, y * rate, z * rate)


IDENTITY = Rigid()
