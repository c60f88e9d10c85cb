"""Which display a pair is scored for. A wrong one gives a wrong score, so it is never guessed from pixels."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from stereolint.core.displays import DISPLAYS, SCREENS, Display, Headset, Screen, find_display
from stereolint.core.errors import UsageError

if TYPE_CHECKING:
    from stereolint.core.pair import StereoPair

ASK_FOR_DISPLAY = (
    f"nothing in this input says which display it is for; add --display with one of {', '.join(DISPLAYS)}, "
    "or describe a screen (--screen-width M --screen-distance M) or a headset (--fov DEG --ipd MM --offset PX)"
)
_CAMERA_FORMATS = {"mpo": "An MPO photo", "spatial-heic": "A spatial photo", "mv-hevc": "A spatial video"}
PANORAMA = "panorama"
"""The name of the headset that a panorama is scored for. The format fixes its angles, whatever shows it."""


@dataclass(frozen=True)
class DisplayChoice:
    """What the user said of the display."""

    named: Display | None = None
    fov_deg: float | None = None
    offset_px: float | None = None
    ipd_mm: float | None = None
    fallback: Display | None = None
    """From the settings: for inputs that store no rig."""

    @classmethod
    def create(
        cls,
        display: str | Display | None = None,
        *,
        screen_width_m: float | None = None,
        screen_distance_m: float | None = None,
        fov_deg: float | None = None,
        offset_px: float | None = None,
        ipd_mm: float | None = None,
        fallback: str | None = None,
    ) -> "DisplayChoice":
        """A choice from the command's options, or a UsageError that names the one at fault."""
        if (screen_width_m is None) != (screen_distance_m is None):
            raise UsageError("give both --screen-width and --screen-distance")
        if sum(way is not None for way in (display, screen_width_m, fov_deg)) > 1:
            raise UsageError("give only one of --display, --screen-width and --fov")
        if offset_px is not None and fov_deg is None:
            raise UsageError("--offset belongs to a custom headset; give --fov too")
        require_within("--offset", offset_px, -1e5, 1e5, "pixels")
        require_within("--fov", fov_deg, 5, 170, "degrees")
        require_within("--ipd", ipd_mm, 20, 200, "millimetres")
        named = None if display is None else find_display(display)
        if screen_width_m is not None and screen_distance_m is not None:
            named = Screen("custom screen", screen_width_m, screen_distance_m)
        if isinstance(named, Screen):
            require_within("the screen's width", named.width_m, 0.02, 50, "metres")
            require_within("the screen's distance", named.distance_m, 0.05, 100, "metres")
        return cls(named, fov_deg, offset_px, ipd_mm, find_display(fallback) if fallback else None)

    def resolve(self, pair: "StereoPair") -> tuple[Display | None, tuple[str, ...]]:
        """The display for a pair, if anything says which, and what was assumed on the way."""
        display, assumed = self._unadjusted(pair)
        if display and self.ipd_mm:
            display = replace(display, ipd_m=self.ipd_mm / 1000)
        return display, assumed

    def _unadjusted(self, pair: "StereoPair") -> tuple[Display | None, tuple[str, ...]]:
        if pair.projection:
            like = self.named if isinstance(self.named, Headset) else Headset.custom(90)
            headset = replace(Headset.custom(90, ipd_m=like.ipd_m), name=PANORAMA, focus_m=like.focus_m)
            return headset, ("A panorama is scored as a headset shows it, by its least comfortable direction.",)
        if self.fov_deg:
            offset = (self.offset_px or 0) / pair.size[0]
            if abs(offset) > 0.5:
                raise UsageError(f"--offset {self.offset_px:g} is more than half of an eye's {pair.size[0]} pixels")
            return Headset.custom(self.fov_deg, offset=offset), ()
        if display := self.named or pair.display or self.fallback:
            return display, ()
        if pair.layout in _CAMERA_FORMATS:
            return SCREENS["tv"], (f"{_CAMERA_FORMATS[pair.layout]} is made for a screen, so it is scored for tv.",)
        return None, ()


def require_within(name: str, value: float | None, low: float, high: float, unit: str = "") -> None:
    """Raise unless `value` is None or a number from `low` to `high`."""
    if value is not None and not low <= value <= high:
        raise UsageError(f"{name} must be from {low:g} to {high:g} {unit}".rstrip() + f", not {value:g}")
