"""The two eyes of one moment.

Conventions, for the whole package:

- A picture is a uint8 array of shape (height, width, 3), in RGB order.
- Disparity is x in the left eye minus x in the right, so it grows as a point comes nearer.
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from stereolint.core.boxes import EYES, Box, Eye
from stereolint.core.displays import Display
from stereolint.core.errors import InputError


class Placement(NamedTuple):
    """Where an eye lies in the picture that it came from: source = (x, y) + scale * eye pixel."""

    x: int = 0
    y: int = 0
    scale_x: float = 1.0
    scale_y: float = 1.0


class Panorama(NamedTuple):
    """The longitudes and latitudes at the edges of an equirectangular eye."""

    west_deg: float = -180.0
    east_deg: float = 180.0
    south_deg: float = -90.0
    north_deg: float = 90.0

    @property
    def span_deg(self) -> int:
        """180 or 360, whichever is nearer to its width."""
        return 360 if self.east_deg - self.west_deg > 270 else 180


@dataclass(frozen=True, eq=False)
class Picture:
    """A decoded picture, with all that must be kept to write it again."""

    rgb: np.ndarray
    deep: np.ndarray | None = None
    """The same pixels as uint16, if the file has more than 8 bits a channel."""
    alpha: np.ndarray | None = None
    icc_profile: bytes | None = None
    exif: bytes | None = None
    xmp: bytes | None = None
    file: bytes | None = field(default=None, repr=False)
    """What it was decoded from. The rest of its metadata is looked up there when it is written."""
    unread: tuple[str, ...] = ()
    """What else the file holds that was not decoded, in words."""


@dataclass(frozen=True, eq=False)
class StereoPair:
    """Two pictures of equal size, and what is known of where they came from."""

    left: np.ndarray
    right: np.ndarray
    source: str = ""
    layout: str = "two-files"
    placements: tuple[Placement, Placement] = (Placement(), Placement())
    pixel_aspect: float = 1.0
    """A pixel's width over its height as it is meant to be shown: 2 for half-width side by side."""
    display: Display | None = None
    """The display, where the input itself gives plain evidence of one, such as a rig stored by `capture`."""
    assumed: tuple[str, ...] = ()
    """What the reader had to assume, in sentences for the user."""
    projection: Panorama | None = None
    """None for a perspective picture."""
    right_shift: np.ndarray | None = None
    """For raw cameras with a stored calibration: a grid of how far the right eye is off, as shares of its size."""
    deep: tuple[np.ndarray, np.ndarray] | None = None
    """The eyes as uint16, if the input has more than 8 bits a channel."""
    pictures: tuple[Picture, ...] = ()
    """What the eyes were cut from: one picture that holds both, or one for each."""
    notes: dict[str, Any] = field(default_factory=dict)
    """What `capture` stored with the picture, such as the pose."""
    alpha: tuple[np.ndarray, np.ndarray] | None = None
    """Each eye's alpha, as uint8 or uint16 of shape (height, width), if the input has any."""
    player_shift: float = 0.0
    """What the file asks a player to add to every disparity, as a share of an eye's width.

    This is Apple's disparity adjustment with our sign: Apple's is positive where it moves the scene away.
    """

    def __post_init__(self) -> None:
        for name, eye in zip(EYES, self.eyes, strict=True):
            if not isinstance(eye, np.ndarray) or eye.dtype != np.uint8 or eye.shape[2:] != (3,) or not eye.size:
                found = f"{eye.dtype} of shape {eye.shape}" if isinstance(eye, np.ndarray) else type(eye).__name__
                raise InputError(
                    f"the {name} eye of a StereoPair must be uint8 of shape (height, width, 3), not {found}; "
                    "other pictures can be given to the call itself, as `source` and `right`"
                )
        if self.left.shape != self.right.shape:
            sizes = " and ".join(f"{eye.shape[1]}×{eye.shape[0]}" for eye in self.eyes)
            raise InputError(f"the eyes of a StereoPair must have one size, not {sizes}")

    @property
    def eyes(self) -> tuple[np.ndarray, np.ndarray]:
        return self.left, self.right

    @property
    def size(self) -> tuple[int, int]:
        """An eye's width and height."""
        return self.left.shape[1], self.left.shape[0]

    def source_box(self, eye: Eye, box: Box) -> Box:
        """A box in an eye's own pixels, in the pixels of the picture that the eye came from."""
        place = self.placements[EYES.index(eye)]
        x, y, width, height = box
        return (
            round(place.x + x * place.scale_x),
            round(place.y + y * place.scale_y),
            max(1, round(width * place.scale_x)),
            max(1, round(height * place.scale_y)),
        )
