"""Passes that know only what one eye's screen holds, and so rightly differ between the eyes."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from stereolint.geometry.working_size import brightest, remap, resize
from stereolint.synth.scenery.scene import Passes, Scenery

COARSE_WIDTH_PX = 200
"""Like an engine's, these passes run at a fraction of the picture's size."""
BLOOM_FROM = 0.8
"""The level, from 0 to 1, above which a pixel glows."""
_MARCH = np.geomspace(0.04, 8, 14, dtype=np.float32)
"""How far along a reflected ray each step lies, in multiples of the depth at which it starts."""
_HALVINGS = 4
_BEHIND, _THICKNESS = 0.01, 0.2
"""A ray has hit a surface if it lies between these shares of the depth behind it."""


@dataclass(frozen=True, eq=False)
class Screen:
    """One eye's depth buffer, and what the passes work out from it."""

    scene: Scenery
    surfaces: np.ndarray
    """What `Renderer.surfaces` gives."""
    place: np.ndarray
    projection: np.ndarray

    def develop(self, drawn: np.ndarray, passes: Passes, *, moved: np.ndarray | None = None) -> np.ndarray:
        """The picture after the passes. Where `moved` is set the buffer is stale, so nothing is bent or mirrored."""
        picture, size = drawn, drawn.shape[1::-1]
        if self._refraction is not None:
            picture = remap(picture, *self._refraction, cv2.INTER_LINEAR, cv2.BORDER_REPLICATE)
        if passes.reflections and self._reflection is not None:
            x, y, strength = self._reflection
            mirrored = cv2.remap(picture, x, y, cv2.INTER_LINEAR) * strength[..., None]
            picture = cv2.add(picture, _enlarged(_spread(mirrored, passes.reflection_blur), size))
        if moved is not None:
            picture = cv2.copyTo(drawn, moved.view(np.uint8), picture.copy())
        if passes.indirect_light or passes.occlusion:
            gain = 1 - passes.occlusion * self._creases[..., None] + _bounce(picture, self._size, passes.indirect_light)
            picture = cv2.multiply(picture, _enlarged(128 * gain, size), scale=1 / 128)
        if passes.bloom:
            picture = cv2.add(picture, _enlarged(_glow(resize(picture, self._size), passes), size))
        return self._with_history(picture, passes.history) if passes.history else picture

    @property
    def _size(self) -> tuple[int, int]:
        height, width = self.surfaces.shape[:2]
        return COARSE_WIDTH_PX, COARSE_WIDTH_PX * height // width

    @cached_property
    def _coarse(self) -> np.ndarray:
        return cv2.resize(self.surfaces, self._size, interpolation=cv2.INTER_NEAREST_EXACT)

    def _material(self, name: str, surfaces: np.ndarray) -> np.ndarray:
        values = np.array([getattr(thing, name) for thing in self.scene.things], np.float32)
        return values[np.rint(surfaces[..., 1]).astype(np.int32)]

    def _normals(self, surfaces: np.ndarray) -> np.ndarray:
        """In the eye's own axes, for a list of pixels."""
        bearing, up = surfaces[:, 2], surfaces[:, 3].clip(-1, 1)
        level = np.sqrt(1 - up * up)
        return np.float32(self.place[:3, :3].T) @ np.array([level * np.sin(bearing), up, level * np.cos(bearing)])

    @cached_property
    def _refraction(self) -> tuple[np.ndarray, np.ndarray] | None:
        """Where each pixel reads the picture: aside, by the slant of the glass there."""
        if not any(thing.refraction for thing in self.scene.things):
            return None
        bend = self._material("refraction", self.surfaces)
        glass = bend > 0
        across, up, _ = self._normals(self.surfaces[glass]) * bend[glass] * bend.shape[1]
        y, x = map(np.asarray, np.indices(bend.shape, np.float32))
        x[glass] -= across
        y[glass] += up
        return x, y

    @cached_property
    def _reflection(self) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
        """For each coarse pixel, the place in the picture that it mirrors, and how strongly."""
        polish = self._material("screen_mirror", self._coarse)
        rows, columns = np.nonzero(polish)
        if not len(rows):
            return None
        surfaces, onto = self._coarse[rows, columns], np.float32(self.projection[np.ix_([0, 1, 3], [0, 1, 2])])
        across, down = (2 * columns + 1) / self._size[0] - 1, (2 * rows + 1) / self._size[1] - 1
        start = np.array([across, down, np.ones_like(down)], np.float32)
        sight, normal = np.linalg.inv(onto) @ start, self._normals(surfaces)
        bounced = sight - 2 * (sight * normal).sum(0) * normal
        x, y, found = self._march(start * surfaces[:, 0], onto @ bounced * surfaces[:, 0])
        # What nears the screen's edge fades out, since nothing is known beyond it.
        fade = ((1 - np.maximum(np.abs(x), np.abs(y))) * 8).clip(0, 1)
        height, width = self.surfaces.shape[:2]
        maps = np.zeros((3, *polish.shape), np.float32)
        maps[:, rows, columns] = (x + 1) * width / 2 - 0.5, (y + 1) * height / 2 - 0.5, found * fade
        return maps[0], maps[1], maps[2] * polish

    def _march(self, start: np.ndarray, direction: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Where rays in clip space first pass behind the depth buffer, from -1 to 1, and whether they hit it there."""
        depth_m = np.ascontiguousarray(self.surfaces[..., 0])
        height, width = depth_m.shape

        def probe(along: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            x, y, ray_m = start + along * direction
            ray_m = np.maximum(ray_m, 0.01)
            x, y = x / ray_m, y / ray_m
            column, row = ((x + 1) * (width / 2)).clip(0, width - 1), ((y + 1) * (height / 2)).clip(0, height - 1)
            return x, y, ray_m / depth_m.take(row.astype(np.int32) * width + column.astype(np.int32)) - 1

        behind = np.array([probe(along)[2] > _BEHIND for along in _MARCH])
        first = behind.argmax(0)
        before, after = _MARCH[np.maximum(first - 1, 0)], _MARCH[first]
        for _ in range(_HALVINGS):
            middle = (before + after) / 2
            is_behind = probe(middle)[2] > _BEHIND
            before, after = np.where(is_behind, before, middle), np.where(is_behind, middle, after)
        x, y, overshoot = probe(after)
        return x, y, (first > 0) & (overshoot < _THICKNESS)

    @cached_property
    def _creases(self) -> np.ndarray:
        """From 0 to 1, how far each coarse pixel lies behind its surroundings."""
        nearness = 1 / self._coarse[..., 0].clip(0.5, 30)
        around = cv2.blur(nearness, (13, 13))
        behind = (around - nearness) / around
        # What lies far behind its neighbour is out of that one's reach.
        return cv2.blur((8 * behind).clip(0, 1) * (1 - 4 * behind).clip(0, 1), (3, 3))

    def _with_history(self, picture: np.ndarray, share: float) -> np.ndarray:
        """Temporal anti-aliasing: the last frame, jittered and trailing the head's turn, is blended in."""
        jitter_px = np.sin(self.place[:2, 3] * 1e3) * (0.7, 0.4)
        slip = np.c_[np.eye(2), 2 * self.scene.turn + jitter_px]
        earlier = cv2.warpAffine(cv2.blur(picture, (3, 3)), slip, picture.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
        return cv2.addWeighted(picture, 1 - share, earlier, share, 0)


def _enlarged(levels: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    return cv2.resize(cv2.convertScaleAbs(levels), size)


def _spread(light: np.ndarray, reach: float) -> np.ndarray:
    """A blur over that share of `COARSE_WIDTH_PX`, with darkness beyond the screen."""
    side = 2 * round(reach * COARSE_WIDTH_PX) + 1
    for _ in range(2):
        light = cv2.blur(light, (side, side), borderType=cv2.BORDER_CONSTANT)
    return light


def _bounce(picture: np.ndarray, size: tuple[int, int], strength: float) -> np.ndarray:
    """The gain from light that the surroundings on screen throw back."""
    light = resize(picture, size) / np.float32(255)
    return strength * _spread(light * light, 0.08)


def _glow(coarse: np.ndarray, passes: Passes) -> np.ndarray:
    excess = ((brightest(coarse) / np.float32(255) - BLOOM_FROM) / (1 - BLOOM_FROM)).clip(0)
    # Exposure adapts, so a view that is bright all over glows less.
    light = coarse * (excess * passes.bloom / (1 + 10 * float(excess.mean())))[..., None]
    # Beyond the seam of a double-wide picture lies the other eye, which looks much like this one.
    before, after = (COARSE_WIDTH_PX // 2 * (passes.bleeds_from == edge) for edge in ("left", "right"))
    light = cv2.copyMakeBorder(light, 0, 0, before, after, cv2.BORDER_WRAP)
    glow = 0.5 * _spread(light, passes.bloom_reach) + 0.5 * _spread(light, 2.5 * passes.bloom_reach)
    return glow[:, before : before + COARSE_WIDTH_PX]
