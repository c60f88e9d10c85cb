"""Where the head and hands are, and what is pressed.

Axes are WebXR's: metres, x right, y up from the floor, z backward. Yaw turns left and pitch turns up.
"""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

BUTTONS = ("trigger", "squeeze", "stick", "lower", "upper")
"""`lower` is A or X, and `upper` is B or Y."""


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

    @property
    def rotation(self) -> np.ndarray:
        yaw, pitch, roll = np.radians([[0, self.yaw_deg, 0], [self.pitch_deg, 0, 0], [0, 0, self.roll_deg]])
        return cv2.Rodrigues(yaw)[0] @ cv2.Rodrigues(pitch)[0] @ cv2.Rodrigues(roll)[0]

    def to_room(self, points_m: Any) -> np.ndarray:
        """Points given from this pose, in the room's axes."""
        return np.asarray(points_m) @ self.rotation.T + self.position_m


@dataclass(frozen=True)
class Hand:
    pose: Pose
    buttons: tuple[str, ...] = ()
    stick: tuple[float, ...] = (0.0, 0.0)


@dataclass(frozen=True)
class Step:
    """All that the app is told for one pair."""

    head: Pose
    left: Hand
    right: Hand

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> "Step":
        """The inverse of `dataclasses.asdict`."""

        def hand(pose: dict[str, Any], buttons: list[str], stick: list[float]) -> Hand:
            x, y = map(float, stick)
            return Hand(Pose.rounded(**pose), tuple(buttons), (x, y))

        return cls(Pose.rounded(**fields["head"]), hand(**fields["left"]), hand(**fields["right"]))
