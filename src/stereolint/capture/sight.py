"""What the agent learns from a pair: whether it shows anything, and where the surfaces are."""

import cv2
import numpy as np

from stereolint.core.displays import Headset
from stereolint.geometry.sparse_matching import match_points

EDGE_LEVELS = 12
EDGE_SHARE = 0.001
RISE_TOLERANCE = 0.01
"""A true match lies at the same height in both eyes."""
NEAR_M = 6.0
"""Further than this, a small eye measures distance too coarsely to steer by."""


def is_blank(left: np.ndarray, right: np.ndarray) -> bool:
    """Whether both eyes show the same nothing: a void, a fade or a bare sky. One blank eye is a fault, and is kept."""

    def is_bare(eye: np.ndarray) -> bool:
        edges = cv2.morphologyEx(eye, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
        return np.count_nonzero(edges > EDGE_LEVELS) < EDGE_SHARE * edges.size

    same_colour = np.abs(np.subtract(cv2.mean(left), cv2.mean(right))).max() < EDGE_LEVELS
    return bool(same_colour) and is_bare(left) and is_bare(right)


def surface_points(left: np.ndarray, right: np.ndarray, headset: Headset) -> np.ndarray:
    """Near points that both eyes see, in metres from the head: (N, 3)."""
    height, width = left.shape[:2]
    in_left, in_right = (points + 0.5 for points in match_points(left, right))
    slope_left, rise = _ray(in_left / (width, height), headset)
    # The right eye is the mirror image of the left.
    mirrored_slope, rise_right = _ray((1, 0) + in_right / (-width, height), headset)
    parallax = slope_left + mirrored_slope
    near = (parallax > headset.ipd_m / NEAR_M) & (np.abs(rise - rise_right) < RISE_TOLERANCE)
    depth_m = headset.ipd_m / parallax[near]
    return np.column_stack([slope_left[near] * depth_m - headset.ipd_m / 2, rise[near] * depth_m, -depth_m])


def _ray(shares: np.ndarray, headset: Headset) -> tuple[np.ndarray, np.ndarray]:
    """For places in the left eye, how far right and up each ray goes for a metre ahead of the head."""
    x = headset.left + shares[:, 0] * (headset.right - headset.left)
    y = headset.top - shares[:, 1] * (headset.top - headset.bottom)
    cos, sin = np.cos(np.radians(headset.cant_deg)), np.sin(np.radians(headset.cant_deg))
    return (x * cos - sin) / (x * sin + cos), y / (x * sin + cos)
