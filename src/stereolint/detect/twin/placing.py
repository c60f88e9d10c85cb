"""Where in the room a finding is."""

from typing import Any

import cv2
import numpy as np

from stereolint.detect.twin.frames import STEPPED, TWIN, Frames
from stereolint.geometry.cameras import EyeCamera, Pose, cameras_of

FAR_M = 100.0
"""Where a sky is taken to be."""
NEAREST_M = 0.2
CANDIDATES, MOST_SAMPLES = 250, 300
OUTLIER_LEVELS = 60
"""No pixel counts for more than this against a distance, since part of a thing may be hidden from the other place."""
FOUND_LEVELS = 20
"""A distance is believed if the pixels then differ by less than this on average,"""
STANDS_OUT = 0.75
"""or by less than this share of what they do at a typical distance."""
NEARER_SHARE = 0.3
"""A patch's depth is this quantile of its pixels', so that background around a thin thing does not count."""


def place_in_twin(frames: Frames, side: int, mask: np.ndarray) -> dict[str, Any]:
    """`place_m` and `radius_m` of what an eye of the twin shows in a mask. Nothing if it has no place in the room."""
    pixels = np.argwhere(mask)[:, ::-1].astype(float)
    depth_m = _given_depth_m(frames, side, mask) or _stepped_depth_m(frames, side, mask)
    return place_of(frames.head, frames.cameras[side], frames.size, pixels, depth_m) if depth_m else {}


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
    rows, columns = np.indices(mask.shape)[:, ::2, ::2].reshape(2, -1)
    given_m = frames.depth_m[side][rows, columns].astype(np.float32)
    depths_m = np.nan_to_num(given_m, nan=FAR_M).clip(NEAREST_M / 4, FAR_M)
    points_m = cameras_of(frames.headset)[side].points(np.column_stack([columns, rows]), depths_m, frames.size)
    inside = _sample(mask.view(np.uint8), frames.cameras[side].project(points_m, frames.size)[None])[0] > 0
    return float(np.quantile(-points_m[inside, 2], NEARER_SHARE)) if inside.any() else None


def _stepped_depth_m(frames: Frames, side: int, mask: np.ndarray) -> float | None:
    """From how far the same eye sees it move as the head steps aside. That works for a thing that one eye lacks."""
    if frames.stepped_head is None or len(frames.drawn[STEPPED]) < 2 or not mask.any():
        return None
    camera, size = frames.cameras[side], frames.size
    pixels = np.argwhere(cv2.dilate(mask.view(np.uint8), None))[:, ::-1]
    pixels = pixels[np.linspace(0, len(pixels) - 1, min(len(pixels), MOST_SAMPLES)).astype(int)]
    # Blurring lets edges that were drawn in whole pixels match to a fraction of one.
    here, there = (cv2.GaussianBlur(frames.drawn[name][side], (3, 3), 0) for name in (TWIN, STEPPED))
    colours = here[pixels[:, 1], pixels[:, 0]].astype(np.int16)

    # The candidates move the thing in finer steps where it is far, since a step there means more metres.
    depths_m = np.linspace(FAR_M**-0.5, NEAREST_M**-0.5, CANDIDATES) ** -2
    in_room_m = frames.head.to_room(camera.rays(pixels, size) * depths_m[:, None, None])
    places = np.concatenate([camera.project(frames.stepped_head.from_room(in_room_m), size), pixels[None]])
    seen = _sample(np.ones(mask.shape, np.uint8), places) > 0
    gaps = np.abs(_sample(there, places, cv2.INTER_LINEAR) - colours).max(axis=2)
    # What has left the view speaks neither for a distance nor much against it.
    *costs, fixed_to_head = np.where(seen, gaps.clip(0, OUTLIER_LEVELS), OUTLIER_LEVELS / 4).mean(axis=1)
    best = int(np.argmin(costs))
    good_enough = max(FOUND_LEVELS, STANDS_OUT * np.median(costs))
    is_found = seen[best].mean() > 1 / 2 and costs[best] <= min(2 * fixed_to_head, good_enough)
    return float(depths_m[best]) if is_found else None


def _sample(picture: np.ndarray, places: np.ndarray, mode: int = cv2.INTER_NEAREST) -> np.ndarray:
    """The picture at an array of pixels of shape (rows, N, 2). It is 0 outside."""
    rows, count = places.shape[:2]
    # OpenCV takes at most 32,767 a side.
    flat = np.resize(places.astype(np.float32), (-(-rows * count // 1024), 1024, 2))
    sampled = cv2.remap(picture, flat, None, mode).reshape(-1, *picture.shape[2:])
    return sampled[: rows * count].reshape(rows, count, *picture.shape[2:])
