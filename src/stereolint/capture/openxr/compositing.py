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

_CORNERS = np.array([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]])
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
    with np.errstate(all="ignore"):  # What the app never drew to may hold any bits.
        inverse = stored * np.float32(slope)
        inverse += np.float32(at_low - low * slope)
        cv2.threshold(inverse, min(at_low, at_high) / FAR_PLANE_SHARE, 0, cv2.THRESH_TOZERO, dst=inverse)
        return np.divide(1, inverse, out=inverse)


def compose(
    layers: list[Layer], eye: Rigid, frustum: Frustum, size: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray | None]:
    """The eye's picture in sRGB, and its depth in metres if every layer has depth."""
    has_depth = bool(layers) and all(layer.depth_m is not None for layer in layers)
    placed = [(layer, _homography(layer, eye, frustum, size)) for layer in layers]
    # Mostly the first layer is the eye's own picture, which over black needs neither warping nor blending.
    if layers and _is_aligned(placed[0][1], size) and (layers[0].is_premultiplied or not layers[0].blends):
        base, _ = placed.pop(0)
        rgb = _resized(cv2.cvtColor(base.rgba, cv2.COLOR_RGBA2RGB), size, cv2.INTER_AREA)
        depth_m = _resized(_depth_map(base), size, cv2.INTER_NEAREST_EXACT) if has_depth else None
    else:
        rgb = np.zeros((size[1], size[0], 3), np.uint8)
        depth_m = np.full(size[::-1], np.inf, np.float32) if has_depth else None
    for layer, to_layer in placed:
        left, top, right, bottom = _bounds(to_layer, size)
        if left < right and top < bottom:
            box, from_box = np.s_[top:bottom, left:right], to_layer @ [[1, 0, left], [0, 1, top], [0, 0, 1]]
            _blend(rgb[box], None if depth_m is None else depth_m[box], layer, from_box)
    return rgb, depth_m


def _homography(layer: Layer, eye: Rigid, frustum: Frustum, size: tuple[int, int]) -> np.ndarray:
    """From the eye's pixels to the layer, as a unit square about its centre. The third row is the ratio of depths."""
    turn = (layer.camera.inverse() @ eye).rotation
    return np.linalg.inv(layer.frustum.rays(1, 1)) @ turn @ frustum.rays(*size)


def _corners(to_layer: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where those of the layer's corners that are ahead of the eye fall among its pixels, and which those are."""
    seen = np.column_stack([_CORNERS, np.ones(4)]) @ np.linalg.inv(to_layer).T
    is_ahead = seen[:, 2] > 0
    return seen[is_ahead, :2] / seen[is_ahead, 2:], is_ahead


def _is_aligned(to_layer: np.ndarray, size: tuple[int, int]) -> bool:
    corners_px, is_ahead = _corners(to_layer)
    return bool(is_ahead.all() and np.abs(corners_px - ((_CORNERS + 0.5) * size - 0.5)).max() < ALIGNED_PX)


def _bounds(to_layer: np.ndarray, size: tuple[int, int]) -> tuple[int, ...]:
    """The left, top, right and bottom of the part of the eye that the layer may cover."""
    corners_px, is_ahead = _corners(to_layer)
    if not is_ahead.all():
        return (0, 0, *size) if is_ahead.any() else (0, 0, 0, 0)
    first, last = np.clip([np.floor(corners_px.min(axis=0)), np.ceil(corners_px.max(axis=0)) + 1], 0, size)
    return tuple(map(int, (*first, *last)))


def _resized(picture: np.ndarray, size: tuple[int, int], interpolation: int) -> np.ndarray:
    return picture if picture.shape[1::-1] == size else cv2.resize(picture, size, interpolation=interpolation)


def _depth_map(layer: Layer) -> np.ndarray:
    return np.atleast_2d(np.asarray(layer.depth_m, np.float32))


def _blend(rgb: np.ndarray, depth_m: np.ndarray | None, layer: Layer, to_layer: np.ndarray) -> None:
    """Lay the layer over the picture, in linear light, and over its depth."""
    size = (rgb.shape[1], rgb.shape[0])
    light = cv2.LUT(_resized(layer.rgba, _shown_size(layer, to_layer), cv2.INTER_AREA), _LIGHT)
    if not layer.blends:
        light[..., 3] = 1
    elif not layer.is_premultiplied:
        light[..., :3] *= light[..., 3:]
    across, down, depth_ratio = _mapped(to_layer, size)
    light = _warped(light, to_layer, size, cv2.INTER_LINEAR)
    light[2 * np.maximum(np.abs(across), np.abs(down)) >= depth_ratio] = 0  # Outside the layer, or behind its camera.
    mixed = light[..., :3] + cv2.LUT(rgb, _LIGHT[0, :, 0].copy()) * (1 - light[..., 3:])
    rgb[:] = _SRGB.take(np.rint(np.minimum(mixed, 1) * _LIGHT_STEPS).astype(np.uint16))
    if depth_m is not None:
        own_m = _warped(_depth_map(layer), to_layer, size, cv2.INTER_NEAREST)
        np.divide(own_m, depth_ratio, out=depth_m, where=light[..., 3] > SOLID_ALPHA)


def _mapped(to_layer: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Each row of the homography, applied to every pixel: (3, height, width)."""
    columns, rows = (np.arange(length, dtype=np.float32) for length in size)
    per_column, per_row, base = to_layer.astype(np.float32).T[..., None, None]
    return per_column * columns + (per_row * rows[:, None] + base)


def _warped(picture: np.ndarray, to_layer: np.ndarray, size: tuple[int, int], interpolation: int) -> np.ndarray:
    height, width = picture.shape[:2]
    to_pixels = [[width, 0, (width - 1) / 2], [0, height, (height - 1) / 2], [0, 0, 1]] @ to_layer
    flags = interpolation | cv2.WARP_INVERSE_MAP
    return cv2.warpPerspective(picture, to_pixels, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)


def _shown_size(layer: Layer, to_layer: np.ndarray) -> tuple[int, int]:
    """About as many pixels as the eye has for the layer, or fine print would alias differently in each eye."""
    height, width = layer.rgba.shape[:2]
    corners_px, is_ahead = _corners(to_layer)
    if not is_ahead.all():
        return width, height
    top, right, bottom, left = np.linalg.norm(corners_px - np.roll(corners_px, -1, axis=0), axis=1)
    return min(width, math.ceil(max(top, bottom))), min(height, math.ceil(max(left, right)))
