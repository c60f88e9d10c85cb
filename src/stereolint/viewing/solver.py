"""The baseline, and the place of the screen plane, that give a wanted score."""

from typing import NamedTuple

from stereolint.core.comfort import Limit
from stereolint.viewing.score import Depth

MAX_SCALE = 2.5
"""Beyond this, too much of the new view is something that neither eye saw."""
_NO_DEPTH_STRAIN = 0.02
"""A picture with less strain than this has no depth but the errors of matching, and is not widened."""


class Widest(NamedTuple):
    """The widest baseline that a pair allows, over the present one, and why no wider."""

    scale: float = MAX_SCALE
    limit: Limit = "depth"


def best_shift(depth: Depth) -> float:
    """The share of the width to add to every disparity, so that the near and the far side are strained alike.

    It is 0 in a headset, where a shift would misplace infinity.
    """
    zone = depth.zone
    if zone.is_headset:
        return 0.0
    # There are two far limits, one for what draws the eye and one for any detail. The stricter decides.
    planes_deg = (
        (far * zone.near_deg - depth.near_deg * limit) / (zone.near_deg - limit)
        for far, limit in ((depth.far_deg, zone.far_deg), (depth.farthest_deg, zone.farthest_deg))
    )
    return -min(planes_deg) / zone.degrees_per_width


def best_scale(depth: Depth, target: float) -> float:
    """The baseline, over the present one, at which depth gives `target`. Strain is proportional to it."""
    needed = depth.strain_at(target)
    if depth.strain < min(_NO_DEPTH_STRAIN, needed):
        return 1.0
    return min(MAX_SCALE, needed / depth.strain)


def solve(depth: Depth, target: float, *, converge: bool) -> tuple[float, float]:
    """The scale and the shift for `Depth.moved`. The shift comes first, because it costs no depth."""
    shift = best_shift(depth) if converge else 0.0
    scale = best_scale(depth.moved(shift=shift), target)
    return scale, scale * shift
