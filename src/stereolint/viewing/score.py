"""The comfort score: a model of published limits, which has not been fitted to human ratings.

Strain is depth over the limit of the display's zone, so it is 1 at the edge of comfort, and the score is 3 there.
Depths are as `zone` defines them.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from stereolint.core.comfort import Cause
from stereolint.viewing.zone import Zone

GRADIENT_LIMIT = 1.0
"""Two points whose disparities differ by more than their separation are not fused (Burt and Julesz 1980)."""
_TOLERATED_DROP, _TOLERATED_ROLL_DEG, _TOLERATED_SIZE = 0.015, 1.1, 0.029
"""The misalignments that each give a strain of 1 (our own defaults)."""
_NOTICED_STRAIN = 0.25
"""Misalignment is noticed from this share of what is tolerated."""


class Misalignment(NamedTuple):
    """How the right eye differs from the left in ways that no baseline explains."""

    drop: float = 0.0
    """How much lower it is, as a share of the height."""
    roll_deg: float = 0.0
    size: float = 0.0
    """How much larger it is, as a share."""

    @property
    def strain(self) -> float:
        return math.hypot(self.drop / _TOLERATED_DROP, self.roll_deg / _TOLERATED_ROLL_DEG, self.size / _TOLERATED_SIZE)

    @property
    def is_noticed(self) -> bool:
        return self.strain >= _NOTICED_STRAIN


@dataclass(frozen=True, slots=True)
class Depth:
    """The few numbers that decide a score."""

    zone: Zone
    near_deg: float
    far_deg: float
    """With `near_deg`, the span of what draws the eye."""
    farthest_deg: float
    """The farthest 1% of the detail, whether or not it draws the eye."""
    gradient: float
    """The mean of PADD over the mean of importance."""
    misalignment: Misalignment

    def moved(self, scale: float = 1.0, shift: float = 0.0) -> Self:
        """After the baseline is multiplied by `scale`, and `shift`, a share of the width, is added to disparity."""
        added_deg = shift * self.zone.degrees_per_width
        near, far, farthest = (scale * depth + added_deg for depth in (self.near_deg, self.far_deg, self.farthest_deg))
        return replace(self, near_deg=near, far_deg=far, farthest_deg=farthest, gradient=scale * self.gradient)

    @property
    def _strains(self) -> dict[Cause, float]:
        zone = self.zone
        return {
            "near": self.near_deg / zone.near_deg,
            "divergence": self.farthest_deg / zone.farthest_deg,
            "far": 0.0 if zone.is_headset else self.far_deg / zone.far_deg,
            "gradient": self.gradient / GRADIENT_LIMIT,
        }

    @property
    def strain(self) -> float:
        """The strain that comes from depth. It is proportional to the baseline."""
        *reaches, steepness = self._strains.values()
        # Every outline is steep, so the fourth powers let gradients count only as their mean nears the limit.
        return (max(0.0, *reaches) ** 4 + steepness**4) ** 0.25

    @property
    def cause(self) -> Cause:
        """What lowers the score most."""
        if self.misalignment.strain > self.strain**self.zone.power:
            return "misalignment"
        strains = self._strains
        return max(strains, key=strains.__getitem__)

    def score(self, scale: float = 1.0, shift: float = 0.0) -> float:
        """From 5 (no strain) through 3 (the edge of comfort) towards 1 (cannot be fused)."""
        load = self.moved(scale, shift).strain ** self.zone.power
        return 1 + 4 * 2 ** -max(load, self.misalignment.strain)

    def strain_at(self, score: float) -> float:
        """The strain that gives a score."""
        return math.log2(4 / (score - 1)) ** (1 / self.zone.power)
