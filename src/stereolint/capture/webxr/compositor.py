"""What a headset's compositor does: lay an app's layers over each other, for each eye.

The shapes follow the WebXR Layers API. In a layer's own axes, x is right, y is up and the layer faces z.
"""

import math
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

from stereolint.capture.driving import Cameras, EyeCamera

Layer = dict[str, Any]
"""As page/layers.js describes one."""
Places = tuple[np.ndarray, np.ndarray]
"""Where each ray meets a layer's picture: across and down, from 0 to 1. Anything else, or NaN, is a miss."""
_OPAQUE = 0xFF000000
"""Full alpha in the four bytes of a pixel, which are quicker to set than every fourth byte."""


class Compositor:
    def __init__(self, eye_size: tuple[int, int]) -> None:
        self._size = eye_size
        self._pictures: dict[int, list[np.ndarray]] = {}
        """The pictures of each layer, one or one an eye. The page sends them only when they have changed."""

    def compose(
        self, layers: list[Layer], pixels: bytes | memoryview, cameras: Cameras, only: int | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Both eyes as RGB, or the `only` one twice.

        `pixels` holds the layers' new pictures in turn: upright RGB for a backdrop, and else RGBA, bottom row first.
        """
        start = 0
        for layer in layers:
            if layer["sent"]:
                shape = (layer["sent"], layer["height"], layer["width"], 3 if layer["isBackdrop"] else 4)
                pictures = np.frombuffer(pixels, np.uint8, int(np.prod(shape)), start).reshape(shape)
                self._pictures[layer["id"]] = [_upright(picture, layer) for picture in pictures]
                start += pictures.size
        self._pictures = {layer["id"]: self._pictures[layer["id"]] for layer in layers}
        if only is not None:
            shown = self._eye(layers, only, cameras[only])
            return shown, shown
        return self._eye(layers, 0, cameras[0]), self._eye(layers, 1, cameras[1])

    def _eye(self, layers: list[Layer], eye: int, camera: EyeCamera) -> np.ndarray:
        shown = None
        for layer in layers:
            pictures = self._pictures[layer["id"]]
            picture = pictures[eye % len(pictures)]
            if layer["kind"] != "projection":
                picture = self._in_view(picture, layer, camera)
            if layer["opacity"] < 1:
                picture = cv2.convertScaleAbs(picture, alpha=layer["opacity"])
            colour = picture if layer["isBackdrop"] else cv2.cvtColor(picture, cv2.COLOR_RGBA2RGB)
            if shown is not None:  # Colours are premultiplied by alpha.
                colour = cv2.add(colour, (shown * (1 - picture[..., 3:] / 255)).round().astype(np.uint8))
            shown = colour
        return np.zeros((*self._size[::-1], 3), np.uint8) if shown is None else shown

    def _in_view(self, picture: np.ndarray, layer: Layer, camera: EyeCamera) -> np.ndarray:
        """A layer as one eye sees it, and transparent elsewhere."""
        from_head = np.reshape(layer["fromHead"], (4, 4)).T
        pixels = np.dstack(np.meshgrid(*map(np.arange, self._size)))
        rays = camera.rays(pixels, self._size) @ from_head[:3, :3].T
        origin_m = (from_head @ (camera.offset_m, 0, 0, 1))[:3]
        with np.errstate(divide="ignore", invalid="ignore"):
            across, down = SHAPES[layer["kind"]](layer, origin_m, rays)
        hit = (across >= 0) & (across <= 1) & (down >= 0) & (down <= 1)
        return _sampled(picture, np.nan_to_num([across, down]).clip(-1, 2).astype(np.float32), hit)


def _upright(picture: np.ndarray, layer: Layer) -> np.ndarray:
    if layer["isBackdrop"]:
        return picture
    upright = cv2.flip(picture, 0)
    if not layer["blended"]:
        upright.view("<u4")[:] |= _OPAQUE
    return upright


def _sampled(picture: np.ndarray, places: np.ndarray, hit: np.ndarray) -> np.ndarray:
    """With trilinear mipmapping. A detailed picture would otherwise alias, and differently in each eye."""
    texels = places * np.array(picture.shape[1::-1], np.float32)[:, None, None]
    stride = np.maximum(*(np.hypot(*np.gradient(texels, axis=axis)) for axis in (1, 2)))
    # The median passes over the jumps at a panorama's seam and between a cube's faces.
    level = np.log2(cv2.medianBlur(stride, 5).clip(1, min(picture.shape[:2])))
    seen = np.zeros((*hit.shape, 4), np.float32)
    for number in range(1 + math.ceil(level[hit].max(initial=0))):
        height, width = picture.shape[:2]
        if (weight := (1 - np.abs(level - number)).clip(0) * hit).any():
            columns, rows = places[0] * width - 0.5, places[1] * height - 0.5
            seen += weight[..., None] * cv2.remap(picture, columns, rows, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        picture = cv2.resize(picture, (max(1, width // 2), max(1, height // 2)), interpolation=cv2.INTER_AREA)
    return cv2.convertScaleAbs(seen)


def _quad(layer: Layer, origin_m: np.ndarray, rays: np.ndarray) -> Places:
    distance = -origin_m[2] / rays[..., 2]
    x, y, _ = _along(origin_m, rays, distance)
    # As on a Quest, `width` and `height` reach from the middle to an edge. The engines halve their sizes to suit.
    return 0.5 + x / (2 * layer["width_m"]), 0.5 - y / (2 * layer["height_m"])


def _cylinder(layer: Layer, origin_m: np.ndarray, rays: np.ndarray) -> Places:
    radius_m, angle = layer["radius"], layer["centralAngle"]
    x, y, z = _along(origin_m, rays, _far_side(origin_m[::2], rays[..., ::2], radius_m))
    return 0.5 + np.arctan2(x, -z) / angle, 0.5 - y * layer["aspectRatio"] / (radius_m * angle)


def _equirect(layer: Layer, origin_m: np.ndarray, rays: np.ndarray) -> Places:
    radius_m, upper, lower = layer["radius"], layer["upperVerticalAngle"], layer["lowerVerticalAngle"]
    # A radius of 0 stands for an infinite one.
    x, y, z = _along(origin_m, rays, _far_side(origin_m, rays, radius_m)) if radius_m else np.moveaxis(rays, -1, 0)
    rise = np.arctan2(y, np.hypot(x, z))
    return 0.5 + np.arctan2(x, -z) / layer["centralHorizontalAngle"], (upper - rise) / (upper - lower)


def _cube(layer: Layer, origin_m: np.ndarray, rays: np.ndarray) -> Places:
    """The picture holds OpenGL's six faces, from +x at the bottom to -z at the top."""
    x, y, z = np.moveaxis(rays, -1, 0)
    reaches = np.stack([x, -x, y, -y, z, -z])
    face, reach = reaches.argmax(axis=0), reaches.max(axis=0)
    s = np.choose(face, [-z, z, x, x, x, -x]) / reach
    t = np.choose(face, [-y, -y, z, -z, -y, -y]) / reach
    inside = 1 - 1 / layer["width"]  # Half a pixel from the edge, or the next face would bleed in.
    return (s + 1) / 2, 1 - (face + (t.clip(-inside, inside) + 1) / 2) / 6


def _far_side(origin_m: np.ndarray, rays: np.ndarray, radius_m: float) -> np.ndarray:
    """How far along each ray it leaves a circle or a sphere around zero."""
    length, towards = np.sum(rays**2, axis=-1), rays @ origin_m
    return (np.sqrt(towards**2 - length * (origin_m @ origin_m - radius_m**2)) - towards) / length


def _along(origin_m: np.ndarray, rays: np.ndarray, distance: np.ndarray) -> np.ndarray:
    """The x, y and z of the point on each ray, or NaN if it is behind the eye."""
    return np.moveaxis(origin_m + rays * np.where(distance > 0, distance, np.nan)[..., None], -1, 0)


SHAPES: dict[str, Callable[[Layer, np.ndarray, np.ndarray], Places]] = {
    "quad": _quad,
    "cylinder": _cylinder,
    "equirect": _equirect,
    "cube": _cube,
}
