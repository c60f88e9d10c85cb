"""The things that are too near in a headset."""

from typing import NamedTuple

import cv2
import numpy as np

from stereolint.core.boxes import Box, overlap
from stereolint.core.captured import Named
from stereolint.geometry.quantiles import quantiles
from stereolint.viewing.profile import Sight
from stereolint.viewing.texture import shows_texture
from stereolint.viewing.zone import Zone

_MAX_THINGS = 5
_MIN_SHARE = 0.003
"""A thing counts from this share of the picture on. Lower also lists specks and mismatches."""
_MIN_MEASURED = 0.2
"""A thing is believed if the depth of this share of its texture was measured, not inferred."""
_GAP_SHARE = 0.02
"""Parts that lie closer than this share of the width are one thing, like the letters of a label."""
_NEAREST_PART = 0.95
"""The quantile of a thing's depth that gives its distance."""
_SAME_THING = 0.1
"""The least overlap, as intersection over union, of a named box with a spot's."""


class Spot(NamedTuple):
    boxes: tuple[Box, Box]
    """In the left and the right eye."""
    distance_m: float
    share: float


def find_spots(sight: Sight, depth: np.ndarray, zone: Zone, size: tuple[int, int]) -> list[Spot]:
    """What lies before the zone, nearest first, with boxes for eyes of `size`. `depth` is in degrees."""
    near = (depth > zone.near_deg) & sight.valid
    if np.count_nonzero(near) < _MIN_SHARE * near.size:
        return []
    gap = np.ones((max(1, round(_GAP_SHARE * depth.shape[1])),) * 2, np.uint8)
    count, labels = cv2.connectedComponents(cv2.dilate(near.view(np.uint8), gap))
    shows = shows_texture(sight.picture) | sight.is_exact
    zoom, spots = np.divide(size, depth.shape[::-1]), []
    for label in np.flatnonzero(np.bincount(labels[near], minlength=count) >= _MIN_SHARE * near.size):
        thing = _without_empty_space(near & (labels == label), shows, sight.measured)
        y, x = np.nonzero(thing)
        if len(y) >= _MIN_SHARE * near.size:
            boxes = _box(x + sight.disparity[y, x], y, zoom, size), _box(x, y, zoom, size)
            distance_m = zone.distance_m(float(quantiles(depth[thing & shows], _NEAREST_PART)))
            spots.append(Spot(boxes, distance_m, len(y) / near.size))
    return sorted(spots, key=lambda spot: spot.distance_m)[:_MAX_THINGS]


def name_of(spot: Spot, names: list[Named]) -> str | None:
    best = max(names, key=lambda named: overlap(named.box, spot.boxes[0]), default=None)
    return best.name if best and overlap(best.box, spot.boxes[0]) >= _SAME_THING else None


def _without_empty_space(part: np.ndarray, shows: np.ndarray, measured: np.ndarray) -> np.ndarray:
    """An empty background takes the depth of what stands before it. It counts only between a thing's outlines."""
    thing = part & shows
    if np.count_nonzero(thing & measured) <= _MIN_MEASURED * np.count_nonzero(thing):
        return np.zeros_like(part)
    x, y, width, height = cv2.boundingRect((thing & measured).view(np.uint8))
    thing[y : y + height, x : x + width] = part[y : y + height, x : x + width]
    return thing


def _box(x: np.ndarray, y: np.ndarray, zoom: np.ndarray, size: tuple[int, int]) -> Box:
    pixels = ((np.column_stack([x, y]) + 0.5) * zoom).clip(0, np.subtract(size, 1))
    left, top, width, height = cv2.boundingRect(pixels.astype(np.int32))
    return left, top, width, height
