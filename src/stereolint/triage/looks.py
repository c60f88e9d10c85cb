"""Comparing what two findings look like."""

import math

from stereolint.core.boxes import EYES
from stereolint.core.result import Colour, Look

NOISE_LEVELS = 10
"""The RGB distance by which one colour may vary for no reason."""
FAINT_LEVELS = 30
"""The RGB distance between the eyes below which a finding is not about colour."""
CONTRAST_SHARE = 0.3
"""Colours are alike if they are nearer than this share of how much the eyes differ. Higher makes fewer bugs."""
SHADING = 2.0
"""How many times brighter one side of a thing may be than another."""
SAME_HUE = 0.12
"""The largest distance between two colours that are scaled to one brightness."""
SAME_GAIN = 0.12
"""For shadows and tints: by how much the logarithm of one eye over the other may vary."""
SAME_SCENE_LEVELS = 30
"""The mean RGB distance between the quarters of two views of one scene."""


def agree(a: Look | None, b: Look | None) -> bool:
    """Whether the thing, or else both eyes, have the same colours. That is enough to go by without a place."""
    if a is None or b is None:
        return False
    limit = NOISE_LEVELS + CONTRAST_SHARE * min(contrast(a), contrast(b))
    eyes = [a.stands_out] if a.stands_out and a.stands_out == b.stands_out else EYES
    return all(math.dist(getattr(a, eye), getattr(b, eye)) <= limit for eye in eyes)


def have_something_in_common(a: Look | None, b: Look | None) -> bool:
    """Whether findings at one place may be one bug.

    A missing thing keeps its colour in one eye while its background changes in the other. A missing shadow or a tint
    changes both colours with the surface, and keeps their ratio. Where the eyes differ in shape and hardly in colour,
    the colours say nothing against it.
    """
    if a is None or b is None:
        return False
    if max(contrast(a), contrast(b)) <= FAINT_LEVELS:
        return True
    same_gain = math.dist(_gains(a), _gains(b)) <= SAME_GAIN + CONTRAST_SHARE * math.hypot(*_gains(a))
    eyes = [look.stands_out for look in (a, b) if look.stands_out] or EYES
    return same_gain or any(_same_surface(getattr(a, eye), getattr(b, eye)) for eye in eyes)


def in_like_scenes(a: Look | None, b: Look | None) -> bool:
    if not (a and b and a.scene and b.scene):
        return False
    return sum(map(math.dist, a.scene, b.scene)) / len(a.scene) <= SAME_SCENE_LEVELS


def contrast(look: Look) -> float:
    """How much the eyes differ, as an RGB distance."""
    return math.dist(look.left, look.right)


def _same_surface(a: Colour, b: Colour) -> bool:
    lifted = [[channel + NOISE_LEVELS for channel in colour] for colour in (a, b)]
    darker, brighter = sorted(math.hypot(*colour) for colour in lifted)
    hues = ([channel / math.hypot(*colour) for channel in colour] for colour in lifted)
    return brighter <= SHADING * darker and math.dist(*hues) <= SAME_HUE


def _gains(look: Look) -> list[float]:
    channels = zip(look.left, look.right, strict=True)
    return [math.log((right + NOISE_LEVELS) / (left + NOISE_LEVELS)) for left, right in channels]
