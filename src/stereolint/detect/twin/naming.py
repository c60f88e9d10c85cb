"""Saying what a patch of the twin shows."""

import cv2
import numpy as np

from stereolint.core.boxes import EYES
from stereolint.core.result import Look
from stereolint.detect.look import look_of
from stereolint.detect.twin.pixels.measures import BLACK_LIFT, correlation, edge_strength, fine_detail
from stereolint.detect.twin.pixels.patches import Patch

OUTLINED = 1.8
"""An eye holds a thing if its edges along the patch's outline are this many times as strong as the other eye's."""
SAME_PATTERN = 0.7
"""The correlation of fine detail above which both eyes show the same pattern."""
SHARPER = 1.6
"""A surface is sharper in one eye if it has this many times as much fine detail there."""
FLAT_LEVELS = 0.5
"""With less fine detail than this, it has no pattern."""
ONE_COLOUR_LEVELS, SHADED_LEVELS = 2, 8
"""Its colours spread by at most the first if it is one flat colour, and by more than the second if it is shaded."""
SPREAD_QUANTILES = (0.15, 0.85)
SAME_HUE = 0.06
"""Light changes all channels by about one factor: to within this, as a logarithm."""
MANY_PIECES, PARTICLE_SIDE = 6, 0.06
"""Particles are at least so many pieces, none of them wider than this share of an eye."""


def holder_of(left: np.ndarray, right: np.ndarray, patch: Patch) -> int | None:
    """Which of two pictures shows a thing with the patch's outline, if only one does."""
    window = patch.window(margin_px=3)
    # Holes are where a thing happens to match what is behind it.
    mask = cv2.morphologyEx(patch.mask[window].view(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    outline = mask > cv2.erode(mask, None)
    if not outline.any():
        return None
    strengths = [edge_strength(eye[window])[outline].mean() + 1 for eye in (left, right)]
    side = int(np.argmax(strengths))
    return side if strengths[side] > OUTLINED * strengths[1 - side] else None


def look(left: np.ndarray, right: np.ndarray, patch: Patch) -> Look:
    """The colours of a patch in each eye, by which its bug is known again."""
    window = patch.window(margin_px=4)
    return look_of(left[window], right[window], patch.mask[window])


def _is_specks(mask: np.ndarray, largest_px: float) -> bool:
    """Whether a mask is many small pieces that are spread out. A thin line is drawn in dashes too, but in a row."""
    _, _, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    sides_px = np.sqrt(stats[1:, cv2.CC_STAT_AREA])
    breadth_px = min(cv2.minAreaRect(cv2.findNonZero(mask.view(np.uint8)))[1])
    return bool(len(sides_px) >= MANY_PIECES and sides_px.max() < largest_px and breadth_px > largest_px / 2)


def name(left: np.ndarray, right: np.ndarray, patch: Patch, holder: int | None) -> tuple[str, str]:
    """The category and the message. `holder` is the eye that alone has the thing, if it is known that one does."""
    window = patch.window(margin_px=3)
    eyes, mask = (left[window], right[window]), patch.mask[window]
    inner = cv2.erode(mask.view(np.uint8), np.ones((5, 5), np.uint8)) > 0
    details = [fine_detail(eye)[inner if inner.any() else mask] for eye in eyes]
    amounts = [float(np.abs(detail).mean()) for detail in details]
    same_pattern = inner.any() and correlation(*details) > SAME_PATTERN

    def said(category: str, message: str, more: int) -> tuple[str, str]:
        return category, message.format(more=EYES[more], less=EYES[1 - more])

    if holder is not None and not same_pattern:
        if _is_specks(mask, PARTICLE_SIDE * left.shape[1]):
            return said(
                "particle_effect", "The {more} eye shows particles or specks that the {less} eye lacks.", holder
            )
        return said("object_omission", "The {more} eye shows a thing that the {less} eye lacks.", holder)
    sharper = int(amounts[1] > amounts[0])
    spreads = [np.ptp(np.quantile(eye[mask], SPREAD_QUANTILES, axis=0), axis=0).max() for eye in eyes]
    if min(spreads) <= ONE_COLOUR_LEVELS and max(spreads) > SHADED_LEVELS:
        message = "A surface is shaded in the {more} eye and one flat colour in the {less}."
        return said("shader_absence", message, int(np.argmax(spreads)))
    left_colour, right_colour = (eye[mask].mean(axis=0) + BLACK_LIFT for eye in eyes)
    gains = np.log(right_colour / left_colour)
    is_same_hue = np.ptp(gains) < max(SAME_HUE, np.abs(gains).mean() / 2)
    is_same_surface = same_pattern or amounts[sharper] < FLAT_LEVELS
    if np.abs(gains).max() < SAME_HUE:
        if amounts[sharper] > SHARPER * amounts[1 - sharper]:
            return said("level_of_detail", "A surface is sharper in the {more} eye than in the {less}.", sharper)
    elif is_same_hue and is_same_surface:
        return said(
            "lighting_shadow", "A surface is brighter in the {more} eye than in the {less}.", int(gains.sum() > 0)
        )
    if is_same_surface:
        return "material_texture", "A surface has another colour in each eye."
    return "material_texture", "A surface shows another pattern or picture in each eye."
