"""What an eye sees of the layers that the app submits, as a headset's compositor would show them."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from stereolint.capture.openxr.graphics.pixels import to_light, to_srgb
from stereolint.capture.openxr.rigid import Rigid

ALIGNED_PX = 0.05
"""A layer whose corners are this near the eye's own is taken pixel for pixel. Poses pass through 32-bit floats."""
SOLID_ALPHA = 0.5
"""Where a layer is more opaque than this, its depth replaces that of what lies behind."""
FAR_PLANE_SHARE = 0.999
"""A pixel beyond this share of the far plane's distance was never drawn to."""

_LIGHT = np.dstack([to_light(np.arange(256))] * 3 + [np.arange(256, dtype=np.float32) / 255])
_LIGHT_STEPS = 2**16 - 1
_SRGB = to_srgb(np.arange(_LIGHT_STEPS + 1) / _LIGHT_STEPS)


class Frustum(NamedTuple):
    """Tangents. A picture is mirrored if `left` is the greater, and upside down if `bottom` is."""

    left: float
    right: float
    bottom: float
    top: float

    def rays(self, width: int, height: int) -> np.ndarray:
        """The matrix from a pixel's (column, row, 1) to the point on its ray that is one metre ahead."""
        across, down = (self.right - self.left) / width, (self.bottom - self.top) / height
        return np.array([[across, 0, self.left + across / 2], [0, down, self.top + down / 2], [0, 0, -1]])


@dataclass(frozen=True)
class Layer:
    """A picture as a camera at the eye took it. A quad is one too: that camera faces it squarely."""

    rgba: np.ndarray
    camera: Rigid
    """In the room. Like a headset, we correct for how it is turned, but not for where it is."""
    frustum: Frustum
    depth_m: np.ndarray | float | None = None
    """Along the camera's axis. One number for a quad."""
    blends: bool = False
    is_premultiplied: bool = True


def quad_layer(
    rgba: np.ndarray, quad: Rigid, size_m: tuple[float, float], eye: Rigid, *, blends: bool, is_premultiplied: bool
) -> Layer | None:
    """None if the eye is behind the quad, which has only one face."""
    x, y, distance_m = (quad.inverse() @ eye).position_m
    half_width, half_height = size_m[0] / 2, size_m[1] / 2
    if distance_m <= 0 or not half_width or not half_height:
        return None
    edges_m = (-half_width - x, half_width - x, -half_height - y, half_height - y)
    return Layer(rgba, quad, Frustum(*(edge / distance_m for edge in edges_m)), distance_m, blends, is_premultiplied)


def depth_in_metres(stored: np.ndarray, stored_range: tuple[float, float], range_m: tuple[float, float]) -> np.ndarray:
    """A depth buffer's values are linear in inverse distance. Either end may be the far one, and may be infinite."""
    (low, high), (at_low, at_high) = stored_range, (1 / end_m for end_m in range_m)
    slope = (at_high - at_low) / (high - low)
    inverse = stored * np.float32(slope)
    inverse += np.float32(at_low - low * slope)
    inverse *= inverse > min(at_low, at_high) / FAR_PLANE_SHARE
    with np.errstate(divide="ignore"):
        return np.reciprocal(np.abs(inverse, out=inverse), out=inverse)


def compose(
    layers: list[Layer], eye: Rigid, frustum: Frustum, size: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray | None]:
    """The eye's picture in sRGB, and its depth in metres if every projection in it has depth."""
    width, height = size
    rgb, depth_m = np.zeros((height, width, 3), np.uint8), None
    has_depth = bool(layers) and all(layer.depth_m is not None for layer in layers)
    for layer in layers:
        to_layer = _homography(layer, eye, frustum, size)
        if _is_aligned(to_layer, size) and (not layer.blends or (layer is layers[0] and layer.is_premultiplied)):
            rgb = _resized(cv2.cvtColor(layer.rgba, cv2.COLOR_RGBA2RGB), size, cv2.INTER_AREA)
            depth_m = _resized(_depth_map(layer), size, cv2.INTER_NEAREST_EXACT) if has_depth else None
            continue
        alpha = _blend(rgb, layer, to_layer)
        if has_depth:
            behind_m = np.full((height, width), np.inf, np.float32) if depth_m is None else depth_m
            depth_m = np.where(alpha > SOLID_ALPHA, _warped_depth(layer, to_layer, size), behind_m)
    return rgb, depth_m


def _homography(layer: Layer, eye: Rigid, frustum: Frustum, size: tuple[int, int]) -> np.ndarray:
    """From the eye's pixels to the layer's, which is taken as 1 by 1. The third row gives the ratio of their depths."""
    turn = (layer.camera.inverse() @ eye).rotation
    return np.linalg.inv(layer.frustum.rays(1, 1)) @ turn @ frustum.rays(*size)


def _scaled(to_layer: np.ndarray, picture: np.ndarray) -> np.ndarray:
    """`_homography` for a picture of the layer at its own size."""
    height, width = picture.shape[:2]
    return np.array([[width, 0, (width - 1) / 2], [0, height, (height - 1) / 2], [0, 0, 1]]) @ to_layer


def _is_aligned(to_layer: np.ndarray, size: tuple[int, int]) -> bool:
    corners = np.array([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]])
    mapped = np.column_stack([(corners + 0.5) * size - 0.5, np.ones(4)]) @ to_layer.T
    return bool(np.all(np.abs(mapped[:, :2] - corners * mapped[:, 2:]) * size < ALIGNED_PX * mapped[:, 2:]))


def _resized(picture: np.ndarray, size: tuple[int, int], interpolation: int) -> np.ndarray:
    return picture if picture.shape[1::-1] == size else cv2.resize(picture, size, interpolation=interpolation)


def _depth_map(layer: Layer) -> np.ndarray:
    return np.atleast_2d(np.asarray(layer.depth_m, np.float32))


def _depth_ratio(to_layer: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """At each pixel, a point's depth in the layer's camera over its depth in the eye. Negative behind the camera."""
    per_column, per_row, base = to_layer[2].astype(np.float32)
    columns, rows = (np.arange(length, dtype=np.float32) for length in size)
    return per_column * columns + (per_row * rows + base)[:, None]


def _warped_depth(layer: Layer, to_layer: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    depth_m, flags = _depth_map(layer), cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
    warped_m = cv2.warpPerspective(
        depth_m, _scaled(to_layer, depth_m), size, flags=flags, borderMode=cv2.BORDER_REPLICATE
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        return warped_m / _depth_ratio(to_layer, size)


def _blend(rgb: np.ndarray, layer: Layer, to_layer: np.ndarray) -> np.ndarray:
    """Lay the layer over `rgb`, in linear light. Gives how much of each pixel it covers."""
    size = (rgb.shape[1], rgb.shape[0])
    light = cv2.LUT(layer.rgba, _LIGHT)
    if not layer.blends:
        light[..., 3] = 1
    elif not layer.is_premultiplied:
        light[..., :3] *= light[..., 3:]
    light = _resized(light, _shown_size(layer, to_layer), cv2.INTER_AREA)
    light = cv2.warpPerspective(light, _scaled(to_layer, light), size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    light[_depth_ratio(to_layer, size) <= 0] = 0
    x, y, width, height = cv2.boundingRect(np.uint8(cv2.transform(light, np.ones((1, 4))) > 0))
    if width:
        box = np.s_[y : y + height, x : x + width]
        mixed = light[box][..., :3] + cv2.LUT(rgb[box], _LIGHT[..., :3]) * (1 - light[box][..., 3:])
        rgb[box] = _SRGB.take(np.rint(np.clip(mixed, 0, 1) * _LIGHT_STEPS).astype(np.uint16))
    return light[..., 3]


def _shown_size(layer: Layer, to_layer: np.ndarray) -> tuple[int, int]:
    """No more pixels than the eye has for the layer, or fine print would alias differently in each eye."""
    height, width = layer.rgba.shape[:2]
    to_eye = np.linalg.inv(to_layer)
    *centre, ahead = to_eye[:, 2]
    if ahead <= 0:
        return width, height
    spans = np.linalg.norm(to_eye[:2, :2] * ahead - np.outer(centre, to_eye[2, :2]), axis=0) / ahead**2
    return min(width, math.ceil(spans[0])), min(height, math.ceil(spans[1]))
