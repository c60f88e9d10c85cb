"""The two cameras, and what a headset and a screenshot do to their pictures."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

import cv2
import numpy as np
from numpy.random import Generator

from stereolint.core.boxes import Eye
from stereolint.core.displays import HEADSETS, Headset
from stereolint.synth.scenery.meshes import pose

NEAR_M, FAR_M = 0.08, 20_000
SYMMETRIC = Headset("custom", -1.2, 1.2, -1.35, 1.35)
_ENCODERS = {"jpeg": (".jpg", cv2.IMWRITE_JPEG_QUALITY), "vp8": (".webp", cv2.IMWRITE_WEBP_QUALITY)}
_OFF_PICTURE = -9
"""A place from which `cv2.remap` reads black."""


@dataclass(frozen=True)
class Rig:
    """By default two parallel pinhole cameras, whose pictures have matching rows."""

    headset: Headset = SYMMETRIC
    size: tuple[int, int] = (512, 576)
    """An eye's width and height."""
    supersample: float = 1.0
    mask: Literal["none", "lens", "hidden-area", "tunnel"] = "none"
    """A tunnel is the comfort vignette that narrows the view while the player moves."""
    tunnel: tuple[float, float] = (0.7, 0.0)
    """Its radius in half widths, and how far its middle lies from the picture's toward the lens's, from 0 to 1."""
    fovea: float | None = None
    """Fixed foveation: beyond this many half widths from the lens's centre, pixels are shaded in blocks."""
    barrel: float = 0.0
    """Lens pre-distortion: the k of the division model, with the radius in half widths."""
    panel_deg: float = 0.0
    """How far each panel is rotated, the right one in mirror image."""
    feather: float = 0.0
    """The width of the fade at a mask's edge, as a share of the eye's width."""
    quality: int | None = None
    """Lossy compression, from 1 to 100."""
    codec: Literal["jpeg", "vp8"] = "jpeg"
    """VP8 is a video codec, and smears detail as a recording does."""

    def resized(self, size: tuple[int, int]) -> "Rig":
        """The rig at another size, with the vertical field of view changed to keep pixels square."""
        eye = self.headset
        stretch = (eye.right - eye.left) * size[1] / size[0] / (eye.top - eye.bottom)
        return replace(self, size=size, headset=replace(eye, bottom=eye.bottom * stretch, top=eye.top * stretch))

    def eye_place(self, eye: Eye, baseline_scale: float = 1.0) -> np.ndarray:
        """From the eye to the head. Another baseline moves only the left eye."""
        ipd_m, cant = self.headset.ipd_m, np.radians(self.headset.cant_deg)
        if eye == "right":
            return pose((ipd_m / 2, 0, 0), yaw=-cant)
        return pose((ipd_m / 2 - ipd_m * baseline_scale, 0, 0), yaw=cant)

    def projection(self, eye: Eye) -> np.ndarray:
        frustum = self.headset
        width, height = frustum.right - frustum.left, frustum.top - frustum.bottom
        skew = (frustum.right + frustum.left) / width * (1 if eye == "left" else -1)
        return np.array(
            [
                [2 / width, 0, skew, 0],
                [0, -2 / height, -(frustum.top + frustum.bottom) / height, 0],
                [0, 0, (FAR_M + NEAR_M) / (NEAR_M - FAR_M), 2 * FAR_M * NEAR_M / (NEAR_M - FAR_M)],
                [0, 0, -1, 0],
            ]
        )

    def lens(self, eye: Eye) -> tuple[complex, complex]:
        """The optical centre in pixels, and the complex factor from lens units to the panel's pixels."""
        x, y = (1 - self.projection(eye)[:2, 2]) / 2 * self.size - 0.5
        turn = np.exp(1j * np.radians(self.panel_deg if eye == "left" else -self.panel_deg))
        return complex(x, y), turn * self.size[0] / 2

    def to_panel(self, eye: Eye, pinhole: np.ndarray) -> np.ndarray:
        """Where pixels of the rendered picture, as complex numbers, land on the panel."""
        centre, unit = self.lens(eye)
        ray = (pinhole - centre) / abs(unit) * (1 + self.barrel)
        return centre + unit * 2 * ray / (1 + np.sqrt(1 + 4 * self.barrel * np.abs(ray) ** 2))

    def through_lens(self, eye: Eye, picture: np.ndarray, *, nearest: bool = False) -> np.ndarray:
        """A rendered picture or map as the panel shows it, with 0 where the panel is masked."""
        if self.mask == "none" and not self.barrel and not self.panel_deg:
            return picture
        return cv2.remap(picture, _panel_map(self, eye), None, cv2.INTER_NEAREST if nearest else cv2.INTER_LINEAR)

    def photograph(self, eye: Eye, picture: np.ndarray) -> np.ndarray:
        """A rendered picture as the panel shows it."""
        picture = self.through_lens(eye, self._foveated(eye, picture))
        if not self.feather:
            return picture
        shown = self.through_lens(eye, np.ones(picture.shape[:2], np.uint8), nearest=True)
        fade = (cv2.distanceTransform(shown, cv2.DIST_L2, 3) / (self.feather * self.size[0])).clip(0, 1)
        return cv2.multiply(picture, cv2.merge([fade] * 3), dtype=cv2.CV_8U)

    def _foveated(self, eye: Eye, picture: np.ndarray) -> np.ndarray:
        if self.fovea is None:
            return picture
        (width, height), (centre, unit) = self.size, self.lens(eye)
        foveated = picture.copy()
        for block_px, radius in ((2, self.fovea), (4, 1.4 * self.fovea)):
            blocks = picture[::block_px, ::block_px].repeat(block_px, 0).repeat(block_px, 1)[:height, :width]
            middle = (round(centre.real), round(centre.imag))
            outside = cv2.circle(np.ones((height, width), np.uint8), middle, round(radius * abs(unit)), 0, -1)
            cv2.copyTo(blocks, outside, foveated)
        return foveated

    def compress(self, picture: np.ndarray) -> np.ndarray:
        if self.quality is None:
            return picture
        suffix, setting = _ENCODERS[self.codec]
        encoded = cv2.imencode(suffix, cv2.cvtColor(picture, cv2.COLOR_RGB2BGR), [setting, self.quality])[1]
        return cv2.cvtColor(cv2.imdecode(encoded, cv2.IMREAD_COLOR), cv2.COLOR_BGR2RGB)


@lru_cache(2)
def _panel_map(rig: Rig, eye: Eye) -> np.ndarray:
    """For each pixel of the panel, the place in the rendered picture that it shows."""
    width, height = rig.size
    y, x = np.indices((height, width), np.float32)
    centre, unit = rig.lens(eye)
    point = (x + 1j * y - centre) / unit
    source = centre + abs(unit) * point / np.maximum(1 - rig.barrel * np.abs(point) ** 2, 0.01) / (1 + rig.barrel)
    across, down = np.abs(2 * x / width - 1), np.abs(2 * y / height - 1)
    nose = (2 * x / width - 1) * (1 if eye == "left" else -1) + (2 * y / height - 1)
    middle = complex(width, height) / 2
    from_tunnel = np.abs(x + 1j * y - middle - rig.tunnel[1] * (centre - middle)) / abs(unit)
    hidden = {
        "none": np.zeros((height, width), bool),
        "lens": across**2.6 + down**2.6 > 0.95,
        "hidden-area": (across + down > 1.65) | (nose > 1.35),
        "tunnel": from_tunnel > rig.tunnel[0],
    }
    places = np.dstack([source.real, source.imag]).astype(np.float32)
    places[hidden[rig.mask]] = _OFF_PICTURE
    return places


def random_rig(rng: Generator, *, plain: bool = False, modern: bool = False) -> Rig:
    """A rig like those that users have. A plain one has matching rows and no mask.

    A modern one may be a phone in a viewer, or have foveation or a comfort vignette.
    """
    rig = _headset_or_camera(rng, plain=plain)
    if not modern:
        return rig
    rig = replace(rig, supersample=min(rig.supersample, 1.5))
    if rng.random() < 0.12:  # a phone's lenses lie outside the middles of its half screens
        half, offset = 0.5 / rig.headset.focal, rng.uniform(-0.24, -0.05)
        rig = replace(rig, headset=replace(rig.headset, left=-half * (1 + offset), right=half * (1 - offset)))
    if rng.random() < 0.1:
        rig = replace(rig, fovea=rng.uniform(0.4, 0.8))
    if rng.random() < 0.12 and rig.mask == "none" and not plain:
        tunnel = rng.uniform(0.6, 1.1), rng.choice([0, 1])
        rig = replace(rig, mask="tunnel", tunnel=tunnel, feather=rng.uniform(0.02, 0.15))
    return rig


def _headset_or_camera(rng: Generator, *, plain: bool) -> Rig:
    ipd_m = rng.uniform(0.056, 0.072) if rng.random() < 0.88 else rng.uniform(0.015, 0.1)  # worlds are often scaled
    if rng.random() < 0.1:  # a stereo camera
        half = rng.uniform(0.3, 0.7)
        headset, ipd_m = Headset("custom", -half, half, -half, half), half * rng.uniform(0.03, 0.12)
    elif rng.random() < 0.3:
        headset = HEADSETS[rng.choice([name for name, known in HEADSETS.items() if not (plain and known.cant_deg)])]
    else:
        half, offset = np.tan(np.radians(rng.uniform(70, 112) / 2)), rng.choice([0, rng.uniform(-0.1, 0.25)])
        headset = Headset("custom", -half * (1 + offset), half * (1 - offset), -half, half)
    sizes = [(512, 576)] * 6 + [(480, 540), (400, 450), (256, 288), (720, 720), (560, 420), (704, 400), (448, 640)]
    rig = Rig(
        replace(headset, ipd_m=ipd_m),
        supersample=rng.choice([1, 1, 1.5, 2]),
        quality=None if rng.random() < 0.2 else int(rng.choice([50, 70, 80, 85, 90, 90, 95])),
        codec="vp8" if rng.random() < 0.06 else "jpeg",
    ).resized(sizes[rng.integers(len(sizes))])
    if plain or rng.random() < 0.7:
        return rig
    if rng.random() < 0.3:
        return replace(rig, mask="hidden-area")
    return replace(
        rig,
        mask=rng.choice(["lens", "none"]),
        barrel=rng.uniform(0.05, 0.25),
        panel_deg=rng.choice([0] * 7 + [21]),
        feather=rng.choice([0, rng.uniform(0.005, 0.06)]),
    )
