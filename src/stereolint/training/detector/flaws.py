"""What real captures have and rendered scenes lack, and that is no fault. The detector must learn to let it pass."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from stereolint.core.boxes import EYES, Eye
from stereolint.core.pair import StereoPair
from stereolint.geometry.working_size import resize
from stereolint.synth.rigs import Rig
from stereolint.synth.scenery.meshes import pose
from stereolint.synth.scenery.textures import colour, mix, paint, pick_texture
from stereolint.synth.takes import Take


def screenshot(take: Take, pictures: Sequence[np.ndarray], rng: Generator) -> StereoPair:
    """Finish a pair with a grade of its own, and with some of the flaws."""
    exponent, tint = np.exp(rng.normal(0, 0.25)), np.exp(rng.normal(0, 0.15) + rng.normal(0, 0.05, 3))
    curve = (np.arange(256)[:, None] / 255) ** exponent * tint
    is_photo, is_soft = rng.random() < 0.1, rng.random() < 0.1
    has_icons = take.rig.barrel > 0 and rng.random() < 0.5
    has_buttons = rng.random() < 0.08
    fringe = rng.uniform(0.003, 0.02) * (take.rig.barrel > 0 and rng.random() < 0.4)
    # Saved a second time, or by a video recorder, which smooths different detail away in each eye.
    second_quality = int(rng.integers(45, 85)) if rng.random() < 0.15 else None
    resaver = replace(take.rig, quality=second_quality, codec=rng.choice(["jpeg", "vp8"]))
    if rng.random() < 0.22:
        pictures = _with_wires(take, pictures, rng)
    eyes = []
    for eye, picture in zip(EYES, pictures, strict=True):
        gain = np.exp(rng.normal(0, 0.02) + rng.normal(0, 0.008, 3)) if is_photo else 1
        black = rng.uniform(0, 3) if is_photo or second_quality else 0
        picture = cv2.LUT(picture, (curve * gain * 255 + black).clip(0, 255).round().astype(np.uint8)[:, None])
        if is_soft:
            picture = cv2.GaussianBlur(picture, (5, 5), 0.9)
        if is_photo:
            picture = _through_a_camera(picture, rng)
        picture = take.rig.photograph(eye, picture)
        if fringe:
            picture = _fringed(picture, take.rig, eye, fringe)
        if has_icons:
            _add_viewer_icons(picture, rng)
        if has_buttons:
            _add_viewer_buttons(picture, rng)
        if rng.random() < 0.06:
            divider = (np.s_[:, : rng.integers(1, 4)], np.s_[:, -rng.integers(1, 4) :])[rng.integers(2)]
            picture[divider] = rng.integers(256)
        eyes.append(resaver.compress(take.rig.compress(picture)))
    return StereoPair(eyes[0], eyes[1])


def _through_a_camera(picture: np.ndarray, rng: Generator) -> np.ndarray:
    """No two cameras or prints are alike: each has its own aim, focus, tone curve, uneven light and grain."""
    size = picture.shape[1::-1]
    slip = np.array([[1, 0, 0], [rng.normal(0, 0.0006), 1, rng.normal(0, 0.25)]])
    picture = cv2.warpAffine(picture, slip, size, borderMode=cv2.BORDER_REPLICATE)
    picture = cv2.GaussianBlur(picture, (3, 3), rng.uniform(0.2, 0.55))
    light = np.exp(rng.normal(0, rng.uniform(0, 0.045), (5, 5))).astype(np.float32)
    levels = 255 * (picture / np.float32(255)) ** np.float32(np.exp(rng.normal(0, 0.04)))
    levels *= cv2.resize(light, size, interpolation=cv2.INTER_CUBIC)[..., None]
    return cv2.add(levels, rng.integers(-3, 4, picture.shape, np.int16), dtype=cv2.CV_8U)


def _with_wires(take: Take, pictures: Sequence[np.ndarray], rng: Generator) -> list[np.ndarray]:
    """Thin lines drawn over the scene at their own depth, as play-area bounds, rays and debug shapes are."""
    distance_m = np.exp(rng.uniform(np.log(0.3), np.log(2.5)))
    if rng.random() < 0.5:  # a grid
        ticks = np.linspace(-1, 1, rng.integers(2, 12))
        ends = np.array([[(tick, side, 0), (side, tick, 0)] for tick in ticks for side in (-1, 1)])
        segments = ends.reshape(len(ticks), 2, 2, 3).transpose(0, 2, 1, 3).reshape(-1, 2, 3)
    else:  # a tangle
        corners = rng.uniform(-1, 1, (rng.integers(2, 9), 3)) * (1, 1, 0.5)
        segments = corners[rng.integers(len(corners), size=(2 * len(corners), 2))]
    turns = dict(zip(("yaw", "pitch", "roll"), rng.normal(0, (0.4, 0.3, 0.2)), strict=True))
    place = take.views[0].now.head @ pose((0, 0, -distance_m), distance_m * rng.uniform(0.3, 1.5), **turns)
    points = np.concatenate([segments, np.ones((len(segments), 2, 1))], 2) @ place.T
    clipped = [points @ view.camera.T for view in take.views]
    ahead = np.minimum(*clipped)[..., 3].min(1) > 0.17
    tint, alpha, width = (255 * colour(rng) ** 0.5).tolist(), rng.uniform(0.3, 1), int(rng.choice([1, 1, 2]))
    style, wired = int(rng.choice([cv2.LINE_AA, cv2.LINE_8])), []
    for picture, clip in zip(pictures, clipped, strict=True):
        pixels = (clip[ahead, :, :2] / clip[ahead, :, 3:] + 1) / 2 * take.rig.size - 0.5
        sixteenths = list(np.rint(16 * pixels).astype(np.int32))
        drawn = cv2.polylines(picture.copy(), sixteenths, False, tint, width, style, shift=4)
        wired.append(cv2.addWeighted(drawn, alpha, picture, 1 - alpha, 0))
    return wired


def _fringed(panel: np.ndarray, rig: Rig, eye: Eye, amount: float) -> np.ndarray:
    """Red drawn smaller and blue larger about the lens's centre, which a runtime does to cancel the lens's fringes."""
    centre = rig.lens(eye)[0]
    zooms = (cv2.getRotationMatrix2D((centre.real, centre.imag), 0, 1 + sign * amount) for sign in (-0.6, 0, 1))
    return cv2.merge(
        [cv2.warpAffine(plane, zoom, rig.size) for plane, zoom in zip(cv2.split(panel), zooms, strict=True)]
    )


def _add_viewer_icons(panel: np.ndarray, rng: Generator) -> None:
    """A viewer's own buttons and captions, which lie along the top and bottom of the panel and cross its mask."""
    height, width = panel.shape[:2]
    for _ in range(rng.integers(0, 5)):
        size = (int(width * rng.uniform(0.06, 0.5)), int(height * rng.uniform(0.03, 0.08)))
        icon = resize(paint(pick_texture(rng, "text"))[: rng.integers(30, 130)], size)
        x = rng.choice([0, width - size[0], rng.integers(width - size[0])])
        y = int(height * rng.uniform(0, 0.18))
        part = panel[y : y + size[1], x : x + size[0]] if rng.random() < 0.7 else panel[-size[1] :, x : x + size[0]]
        np.maximum(part, icon[..., :3].max(2, keepdims=True) if rng.random() < 0.5 else icon[..., :3], out=part)


def _add_viewer_buttons(panel: np.ndarray, rng: Generator) -> None:
    """A row of the phone's own buttons, which starts in the top left corner and takes no notice of the eyes."""
    height, width = panel.shape[:2]
    size = (int(width * rng.uniform(0.15, 0.33)), int(height * rng.uniform(0.04, 0.09)))
    top, opacity = int(height * rng.uniform(0, 0.04)), rng.uniform(0.5, 1)
    for number in range(rng.integers(0, 4)):
        button = resize(paint(pick_texture(rng, "sign")), (size[0] - 4, size[1]))
        part = panel[top : top + size[1], number * size[0] + 4 : (number + 1) * size[0]]
        part[:] = mix(part.astype(np.float32), button[..., :3], button[..., 3] * opacity / 255)
