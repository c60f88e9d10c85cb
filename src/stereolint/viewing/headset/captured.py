"""What a driven app's capture knows better than matching: its depth, and where the player's hands are."""

import cv2
import numpy as np

from stereolint.core.displays import Display, Headset
from stereolint.core.pair import StereoPair
from stereolint.geometry.cameras import cameras_of
from stereolint.geometry.dense.refine import resize_mask
from stereolint.geometry.warp.rows import partner_columns, sample_rows
from stereolint.geometry.working_size import brightest, resize
from stereolint.media.formats.capture_twin import hands_m, head_of, true_depth_m
from stereolint.viewing.profile import Sight
from stereolint.viewing.zone import Zone

HAND_RADIUS_M = 0.2
"""What lies this near to a hand is the hand or its controller. Larger also hides what the player reaches for."""
_SKY_M = 1e4
"""Stands for infinity."""
_FIT_PX = 9
"""The side of the patch over which a disparity's fit to the pictures is averaged."""
_BETTER_TIMES, _BETTER_LEVELS = 2.0, 4.0
"""A match replaces the app's depth where that depth's error is so many times the match's, plus so many levels."""


def is_driven(pair: StereoPair) -> bool:
    """Whether stereolint was the headset, so that the pair is just as the app drew it."""
    return isinstance(pair.display, Headset) and head_of(pair) is not None


def with_true_depth(pair: StereoPair, matched: Sight | None) -> Sight | None:
    """The sight by the app's own depth, if it gave any.

    Text, glass and overlays are often drawn without depth, so a match that plainly fits the pictures better stays.
    """
    if not isinstance(pair.display, Headset) or (depths_m := true_depth_m(pair)) is None:
        return None
    size = matched.disparity.shape[::-1] if matched else pair.size
    depth_m = cv2.resize(depths_m[1], size, interpolation=cv2.INTER_NEAREST_EXACT)
    pixels, (left_camera, right_camera) = _grid(size), cameras_of(pair.display)
    points_m = right_camera.points(pixels, np.where(depth_m > 0, depth_m, _SKY_M).clip(max=_SKY_M), size)
    disparity = (left_camera.project(points_m, size) - pixels)[..., 0].astype(np.float32)
    everywhere = np.ones(disparity.shape, bool)
    if matched is None:
        return Sight(pair.right, disparity, everywhere, everywhere, is_exact=True)
    left = resize(pair.left, size)

    def error(disparity: np.ndarray) -> np.ndarray:
        unlike = brightest(cv2.absdiff(matched.picture, sample_rows(left, partner_columns(-disparity))))
        return cv2.blur(unlike * matched.measured.astype(np.float32), (_FIT_PX, _FIT_PX))

    fits_better = error(disparity) > _BETTER_TIMES * error(matched.disparity) + _BETTER_LEVELS
    is_in_front = matched.measured & (matched.disparity > disparity + 1)
    disparity = np.where(fits_better & is_in_front, matched.disparity, disparity)
    return Sight(matched.picture, disparity, everywhere, everywhere, is_exact=True)


def without_hands(sight: Sight, pair: StereoPair, display: Display) -> Sight:
    """The player chooses where to hold the hands, so they do not count."""
    if not isinstance(display, Headset) or (hands := hands_m(pair)) is None:
        return sight
    zone, size = Zone(display), sight.disparity.shape[::-1]
    depth_deg = zone.depth_deg(sight.disparity)[::2, ::2]
    depth_m = display.ipd_m / np.radians(depth_deg).clip(min=display.ipd_m / _SKY_M)
    points_m = cameras_of(display)[1].points(_grid(size)[::2, ::2], depth_m, size)
    is_hand = np.linalg.norm(points_m[..., None, :] - hands, axis=-1).min(axis=-1) < HAND_RADIUS_M
    # Along an outline, a pixel's depth may lie between the hand's and the background's.
    is_hand = cv2.dilate(is_hand.view(np.uint8), np.ones((5, 5), np.uint8)).view(bool)
    return sight._replace(valid=sight.valid & ~resize_mask(is_hand, size))


def _grid(size: tuple[int, ...]) -> np.ndarray:
    return np.dstack(np.meshgrid(np.arange(size[0]), np.arange(size[1])))
