"""Where in the room a finding is."""

from typing import Any

import cv2
import numpy as np

from stereolint.detect.twin.frames import STEPPED, TWIN, Frames
from stereolint.detect.twin.pixels.comparing import gap
from stereolint.geometry.cameras import EyeCamera, Pose, cameras_of
from stereolint.geometry.working_size import remap

FAR_M = 100.0
"""Where a sky is taken to be."""
NEAREST_M = 0.2
CANDIDATES, MOST_SAMPLES = 250, 300
"""So many distances are tried, from `FAR_M` to `NEAREST_M`, on so many of a thing's pixels."""
OUTLIER_LEVELS = 60
"""No pixel counts for more than this against a distance, since part of a thing may be hidden from the other place."""
UNSEEN_LEVELS = 15
"""What a pixel counts for that has left the view. It speaks neither for a distance nor much against it."""
FOUND_LEVELS = 20
"""A distance is believed if the pixels then differ by less than this on average,"""
STANDS_OUT = 0.75
"""or by less than this share of what they do at a typical distance."""
FIXED_TO_HEAD = 2
"""A thing has no place in the room if staying at its pixels fits this many times better than any distance."""
DEPTH_STEP_PX = 2
LEAST_GIVEN_M = 0.05
"""An app's own depth is sampled at that step, and taken to be no less than this."""
NEARER_SHARE = 0.3
"""A patch's depth is this quantile of its pixels', so that background around a thin thing does not count."""


def place_in_twin(frames: Frames, side: int, mask: np.ndarray) -> dict[str, Any]:
    """`place_m` and `radius_m` of what an eye of the twin shows in a mask. Nothing if it has no place in the room."""
    depth_m = _given_depth_m(frames, side, mask) or _stepped_depth_m(frames, side, mask)
    return place_of(frames.head, frames.cameras[side], frames.size, _pixels(mask), depth_m) if depth_m else {}


def place_of(
    head: Pose, camera: EyeCamera, size: tuple[int, int], pixels: np.ndarray, depth_m: float
) -> dict[str, Any]:
    """`place_m` and `radius_m` of pixels at one depth."""
    points_m = camera.points(pixels, min(depth_m, FAR_M), size)
    low_m, high_m = points_m.min(axis=0), points_m.max(axis=0)
    x, y, z = head.to_room((low_m + high_m) / 2).round(2).tolist()
    return {"place_m": (x, y, z), "radius_m": round(float((high_m - low_m).max()) / 2, 2)}


def _given_depth_m(frames: Frames, side: int, mask: np.ndarray) -> float | None:
    """From the app's own depth, which is the pair's and must first be seen from the twin's place."""
    if frames.depth_m is None:
        return None
    given_m = frames.depth_m[side][::DEPTH_STEP_PX, ::DEPTH_STEP_PX].astype(np.float32)
    depths_m = np.nan_to_num(given_m, nan=FAR_M).clip(LEAST_GIVEN_M, FAR_M)
    pixels = DEPTH_STEP_PX * np.dstack(np.meshgrid(*map(np.arange, depths_m.shape[::-1])))
    points_m = cameras_of(frames.headset)[side].points(pixels, depths_m, frames.size)
    in_twin = frames.cameras[side].project(points_m, frames.size).astype(np.float32)
    inside = cv2.remap(mask.view(np.uint8), in_twin, None, cv2.INTER_NEAREST) > 0
    return float(np.quantile(-points_m[inside][:, 2], NEARER_SHARE)) if inside.any() else None


def _stepped_depth_m(frames: Frames, side: int, mask: np.ndarray) -> float | None:
    """From how far the same eye sees it move as the head steps aside. That works for a thing that one eye lacks."""
    if frames.stepped_head is None or len(frames.drawn[STEPPED]) < 2 or not mask.any():
        return None
    pixels = _pixels(cv2.dilate(mask.view(np.uint8), None))
    pixels = pixels[np.linspace(0, len(pixels) - 1, min(len(pixels), MOST_SAMPLES)).astype(int)]
    # The candidates move the thing in finer steps where it is far, since a step there means more metres.
    depths_m = np.linspace(FAR_M**-0.5, NEAREST_M**-0.5, CANDIDATES) ** -2
    moved = _after_step(frames, frames.stepped_head, side, pixels, depths_m)
    places = np.concatenate([moved, pixels[None]], dtype=np.float32)

    # Blurring lets edges that were drawn in whole pixels match to a fraction of one.
    here, there = (cv2.GaussianBlur(frames.drawn[name][side], (3, 3), 0) for name in (TWIN, STEPPED))
    colours = np.repeat(here[None, pixels[:, 1], pixels[:, 0]], len(places), axis=0)
    gaps = gap(remap(there, places[..., 0], places[..., 1], cv2.INTER_LINEAR), colours)
    seen = cv2.remap(np.ones(mask.shape, np.uint8), places, None, cv2.INTER_NEAREST) > 0
    costs = np.where(seen, np.minimum(gaps, OUTLIER_LEVELS), UNSEEN_LEVELS).mean(axis=1)
    costs, if_fixed_to_head = costs[:-1], costs[-1]
    best = int(np.argmin(costs))
    good_enough = max(FOUND_LEVELS, STANDS_OUT * np.median(costs))
    is_found = seen[best].mean() > 1 / 2 and costs[best] <= min(FIXED_TO_HEAD * if_fixed_to_head, good_enough)
    return float(depths_m[best]) if is_found else None


def _after_step(frames: Frames, stepped: Pose, side: int, pixels: np.ndarray, depths_m: np.ndarray) -> np.ndarray:
    """Where an eye of the stepped frame shows each pixel, for each depth that it may have: (depths, pixels, 2)."""
    camera, size = frames.cameras[side], frames.size
    to_pixels = camera.matrix(size) @ stepped.rotation.T
    # In homogeneous pixels, the step adds the same to all points of one depth.
    if_far = to_pixels @ frames.head.rotation @ camera.rays(pixels, size).T
    by_step = to_pixels @ (frames.head.position_m - stepped.to_room(camera.pose.position_m))
    x, y, scale = np.add(if_far[:, None], (by_step[:, None] / depths_m)[..., None], dtype=np.float32)
    return cv2.merge([x / scale, y / scale])


def _pixels(mask: np.ndarray) -> np.ndarray:
    """The x and y of each pixel of a mask: (N, 2)."""
    return np.column_stack(np.divmod(np.flatnonzero(mask.view(bool)), mask.shape[1])[::-1])
