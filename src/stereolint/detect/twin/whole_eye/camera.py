"""An eye whose frustum, direction or viewport is wrong. From one point, any such error is a homography."""

import math

import cv2
import numpy as np

from stereolint.detect.subject import beyond
from stereolint.detect.twin.frames import Frames
from stereolint.detect.twin.pixels.overlay import Overlay
from stereolint.detect.twin.sighting import Sighting
from stereolint.detect.twin.stereo_content import is_disparity
from stereolint.geometry.sparse_matching import match_points

FEWEST_MATCHES = 12
AGREEING, AGREEING_PX = 0.7, 1.0
"""The share of the matches that a camera's error must explain, and to within how much."""
MOVE_LIMIT = 0.004
"""How far a camera's error moves the picture, as a share of an eye's width, when it is as likely a fault as not."""
_CAMERA_FAULTS = {
    # By quantity: the category, the format of its size, and the words for a positive and a negative one.
    "vertical_shift": ("view_misalignment", "{:.1%}", "lower than", "higher than"),
    "yaw_deg": ("view_misalignment", "{:.1f}°", "left of", "right of"),
    "roll_deg": ("asymmetric_angle", "turned {:.1f}°", "clockwise from", "anticlockwise from"),
    "width_change": ("warped_view", "{:.1%}", "wider than", "narrower than"),
    "height_change": ("warped_view", "{:.1%}", "taller than", "shorter than"),
}


def aligned(overlay: Overlay, may_be_panorama: bool) -> Overlay | None:
    """The eyes laid on each other as their matching points lie, if most of those agree on how."""
    in_left, in_right = match_points(*overlay.eyes)
    if len(in_left) < FEWEST_MATCHES:
        return None
    if may_be_panorama and is_disparity(in_right - in_left - overlay.to_right[:2, 2], overlay.left.shape[1]):
        return None
    to_right, agreeing = cv2.findHomography(in_left, in_right, cv2.RANSAC, AGREEING_PX)
    if to_right is None or agreeing.sum() < max(FEWEST_MATCHES, AGREEING * len(in_left)):
        return None
    return Overlay(overlay.eyes, to_right, resampled=True)


def camera_fault(frames: Frames, aligned: Overlay) -> Sighting:
    """Named for the term that moves the picture furthest, as measured straight ahead."""
    (width, height), reach_px = frames.size, frames.size[0] / 4
    ahead = frames.cameras[0].project(np.array([0, 0, -1.0]), frames.size)
    probes = ahead + reach_px * np.array([[0, 0], [-1, 0], [1, 0], [0, -1], [0, 1]])
    centre, west, east, north, south = cv2.perspectiveTransform(probes[None], aligned.to_right)[0]
    across_px, down_px = centre - ahead + (frames.offset_px, 0)
    wider, taller = (float(np.linalg.norm(span)) / (2 * reach_px) - 1 for span in (east - west, south - north))
    roll = math.atan2((east - west)[1], (east - west)[0])
    yaw_deg, roll_deg = math.degrees(math.atan(-across_px / frames.focal_px)), math.degrees(roll)

    sizes = {  # How far each term moves the picture, and its own size.
        "vertical_shift": (down_px, down_px / height),
        "yaw_deg": (across_px, yaw_deg),
        "roll_deg": (roll * reach_px, roll_deg),
        "width_change": (wider * reach_px, wider),
        "height_change": (taller * reach_px, taller),
    }
    quantity = max(sizes, key=lambda name: abs(sizes[name][0]))
    (moved_px, size), (category, amount, more, less) = sizes[quantity], _CAMERA_FAULTS[quantity]
    how = f"{amount.format(abs(size))} {more if size > 0 else less}"
    message = f"The right eye's picture is {how} what its camera should see, going by the left eye."
    fields = {"quantity": quantity, "size": float(size)}
    return Sighting(category, beyond(abs(moved_px) / width, MOVE_LIMIT), message, fields=fields)
