"""The screens and headsets that a pair can be meant for."""

import math
from dataclasses import dataclass

from stereolint.core.errors import UsageError

IPD_M = 0.063


@dataclass(frozen=True)
class Screen:
    """A flat screen that both eyes look at."""

    name: str
    width_m: float
    distance_m: float
    ipd_m: float = IPD_M


@dataclass(frozen=True)
class Headset:
    """A headset, by the tangents of its left eye's frustum. The right eye is the mirror image."""

    name: str
    left: float
    right: float
    bottom: float
    top: float
    cant_deg: float = 0.0
    """How far each eye's display is turned outward."""
    ipd_m: float = IPD_M
    focus_m: float = 1.3

    @classmethod
    def custom(cls, fov_deg: float, *, offset: float = 0.0, ipd_m: float = IPD_M) -> "Headset":
        """A headset by an eye's horizontal field of view, and its frustum offset as a share of an eye's width."""
        half = math.tan(math.radians(fov_deg / 2))
        return cls("custom headset", -half * (1 + offset), half * (1 - offset), -half, half, ipd_m=ipd_m)

    @property
    def focal(self) -> float:
        """The focal length, as a share of an eye's width."""
        return 1 / (self.right - self.left)

    def eye_size(self, width_px: int) -> tuple[int, int]:
        """An eye's width and height, for square pixels."""
        return width_px, round(width_px * self.focal * (self.top - self.bottom))

    @property
    def offset(self) -> float:
        """The disparity of a point straight ahead at infinity, as a share of an eye's width."""
        return (2 * math.tan(math.radians(self.cant_deg)) - self.left - self.right) * self.focal


Display = Screen | Headset

# Frusta from the HMD Geometry Database (risa2000/hmdgdb).
HEADSETS = {
    headset.name: headset
    for headset in (
        Headset("quest2", -1.280, 1.000, -1.192, 1.111),
        Headset("quest3", -1.376, 0.839, -1.428, 0.966),
        Headset("index", -1.279, 1.259, -1.409, 1.414, cant_deg=5),
        Headset("vive", -1.397, 1.251, -1.478, 1.464),
        Headset("pico4", -1.280, 1.280, -1.280, 1.280),
        Headset("psvr2", -1.842, 0.947, -1.329, 1.329),
    )
}
SCREENS = {
    screen.name: screen
    for screen in (
        Screen("tv", 1.2, 2.0),
        Screen("monitor", 0.6, 0.7),
        Screen("cinema", 12.0, 15.0),
        Screen("phone", 0.14, 0.35),
    )
}
DISPLAYS: dict[str, Display] = {**HEADSETS, **SCREENS}


def find_display(display: str | Display) -> Display:
    """The display of that name, or the display itself."""
    if not isinstance(display, str):
        return display
    if display.lower() not in DISPLAYS:
        raise UsageError(f"unknown display {display!r}; choose from {', '.join(DISPLAYS)}")
    return DISPLAYS[display.lower()]
