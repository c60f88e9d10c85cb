"""Faults that change one eye's whole view."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from stereolint.synth.eye_view import EyeView
from stereolint.synth.faults.registry import Fault, cause
from stereolint.synth.scenery.meshes import pose
from stereolint.synth.scenery.textures import colour

FRAMES_A_SECOND = 30


def _signed(rng: Generator, low: float, high: float) -> float:
    return float(rng.choice([-1, 1]) * rng.uniform(low, high))


def _pass(words: str, function: Callable[[np.ndarray], np.ndarray]) -> Fault:
    def afterwards(picture: np.ndarray) -> np.ndarray:
        return function(picture.astype(np.float32)).clip(0, 255).round().astype(np.uint8)

    return Fault(words, lambda view: replace(view, afterwards=afterwards), redraws=False)


def _slide(picture: np.ndarray, x: float, y: float) -> np.ndarray:
    height, width = picture.shape[:2]
    return cv2.warpAffine(picture, np.array([[1.0, 0, round(x * width)], [0, 1, round(y * height)]]), (width, height))


def _blur(picture: np.ndarray, share: float) -> np.ndarray:
    return cv2.GaussianBlur(picture, (0, 0), share * picture.shape[1])


@cause("monocular_blindness")
def _blank(view: EyeView, rng: Generator) -> Fault:
    clear = colour(rng) * 255 * rng.integers(2)
    return _pass("nothing is drawn over the clear colour", lambda picture: picture * 0 + clear)


@cause("view_misalignment")
def _offset(view: EyeView, rng: Generator) -> Fault:
    x, y = _signed(rng, 0.06, 0.25), _signed(rng, 0.02, 0.12)
    if rng.random() < 0.3:
        return Fault("the frustum is off centre", lambda view: replace(view, reprojected=pose((0, 2 * y, 0))))
    x, y = [(x, y), (0, y), (x, 0)][rng.integers(3)]
    return _pass("the viewport is offset", lambda picture: _slide(picture, x, y))


@cause("warped_view")
def _rescaled(view: EyeView, rng: Generator) -> Fault:
    scale = np.exp(_signed(rng, 0.1, 0.3))
    error = pose(size=[(scale, 1, 1), (1, scale, 1), (scale, scale, 1)][rng.integers(3)])
    return Fault("the projection is scaled", lambda view: replace(view, reprojected=error))


@cause("asymmetric_angle")
def _turned(view: EyeView, rng: Generator) -> Fault:
    axis, low, high = [("roll", 2, 14), ("pitch", 3, 14), ("yaw", 14, 22)][rng.integers(3)]
    error = pose(**{axis: np.radians(_signed(rng, low, high))})
    return Fault(f"the camera has its own {axis}", lambda view: replace(view, moved=error))


@cause("temporal_lag")
def _late(view: EyeView, rng: Generator) -> Fault:
    frames = int(rng.integers(2, 8))
    return Fault(
        f"the eye is {frames} frames late", lambda view: replace(view, time_s=view.time_s - frames / FRAMES_A_SECOND)
    )


@cause("post_processing", 4)
def _graded(view: EyeView, rng: Generator) -> Fault:
    strength, tint = rng.uniform(0.4, 1), colour(rng)
    y, x = np.ogrid[-1 : 1 : view.rig.size[1] * 1j, -1 : 1 : view.rig.size[0] * 1j]
    passes: dict[str, Callable[[np.ndarray], np.ndarray]] = {
        "tint": lambda picture: picture * (1 + strength * (tint / tint.mean() - 1)),
        "tone mapping": lambda picture: 255 * (picture / 255) ** (1 + 0.7 * strength * np.sign(tint[0] - tint[1])),
        "bloom": lambda picture: (
            picture + 2 * strength * _blur((picture - np.quantile(picture[::8], 0.7)).clip(0), 0.015)
        ),
        "blur": lambda picture: _blur(picture, 0.006 * strength),
        "vignette": lambda picture: picture * (1 - 0.6 * strength * (x * x + y * y))[..., None],
        "ghosting": lambda picture: picture + strength / 2 * (np.roll(picture, (5, 14), (0, 1)) - picture),
    }
    name = rng.choice(list(passes))
    return _pass(f"a {name} pass runs on one eye", passes[name])


@cause("post_processing")
def _stale_buffer(view: EyeView, rng: Generator) -> Fault:
    nearness = 1 / view.geometry[0]
    if rng.random() < 0.5:
        creases = (4 * (_blur(nearness, 0.012) - nearness)).clip(0, 0.7)
        shade = 1 - _slide(creases, _signed(rng, 0.03, 0.1), 0)[..., None]
        return _pass("ambient occlusion is read from the other eye's buffer", lambda picture: picture * shade)
    sky, step = (nearness < 0.001)[..., None], int(_signed(rng, 15, 40))
    return _pass("the sky is never cleared", lambda picture: np.where(sky, np.roll(picture, step, 0), picture))


@cause("swapped_eyes")
def _swapped(view: EyeView, rng: Generator) -> Fault:
    if rng.random() < 0.5:
        return Fault("each eye gets the other's picture", lambda view: replace(view, eye=view.other_eye), both=True)
    return Fault("the eye offset has the wrong sign", _at_other_eye, both=True)


@cause("no_stereo")
def _same_place(view: EyeView, rng: Generator) -> Fault:
    if rng.random() < 0.5:
        return Fault("the other eye's picture is shown", lambda view: replace(view, eye=view.other_eye))
    return Fault("the head position overwrites the eye offset", _at_other_eye)


def _at_other_eye(view: EyeView) -> EyeView:
    baseline_m = view.rig.headset.ipd_m * view.baseline_scale
    return replace(view, moved=pose((baseline_m * (1 if view.eye == "left" else -1), 0, 0)))
