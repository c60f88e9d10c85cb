"""Where the head and hands are, and what is pressed."""

from dataclasses import dataclass
from typing import Any

from stereolint.geometry.cameras import Pose

BUTTONS = ("trigger", "squeeze", "stick", "lower", "upper")
"""`lower` is A or X, and `upper` is B or Y."""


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
