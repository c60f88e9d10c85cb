"""Undoing a difference of tone or sharpness between whole eyes, so that what else differs can be seen."""

from collections.abc import Callable

import cv2
import numpy as np

from stereolint.geometry.analysis import Geometry
from stereolint.geometry.row_matching import STRIP, from_other
from stereolint.geometry.working_size import SIZE, grey

_LEVELS = np.arange(256)
_RINGS = 8
_RING = np.hypot(*np.meshgrid(*(np.linspace(-1, 1, side, dtype=np.float32) for side in STRIP))) * (_RINGS / 2**0.5)
_BLURS_PX = (0.5, 0.7, 1.0, 1.4, 2.0, 2.8, 4.0)
_FAINTEST_VIGNETTE = 0.15
_FEWEST_PIXELS, _FEWEST_IN_BAND = 200, 8


def evened(geometry: Geometry) -> Geometry:
    """The pair with each eye brought to the brighter tone and the softer focus of the two.

    Each measure is a median over the whole eye, which one faulty object hardly moves.
    """
    if geometry.shared.sum() < _FEWEST_PIXELS:
        return geometry
    # A tone curve passes for a vignette where the corners are dark, so it gets the first try.
    toned = geometry.redrawn(_even_tone(geometry))
    if toned.shared.sum() >= _FEWEST_PIXELS and np.ptp(_vignette(toned)) > _FAINTEST_VIGNETTE:
        toned = _then(geometry.redrawn(_even_vignette(geometry)), _even_tone)
    return _then(toned, _even_focus)


def _then(geometry: Geometry, even: Callable[[Geometry], list[np.ndarray]]) -> Geometry:
    return geometry.redrawn(even(geometry)) if geometry.shared.sum() >= _FEWEST_PIXELS else geometry


def _matched(geometry: Geometry, strips: list[np.ndarray]) -> list[np.ndarray]:
    return [strips[0], from_other(strips[1], geometry.rows[0].disparity)]


def _vignette(geometry: Geometry) -> np.ndarray:
    """For each place in a strip, the logarithm of how much brighter the right eye is there than in the middle."""
    left, right = _matched(geometry, [grey(strip) for strip in geometry.strips])
    ratios = np.log((right + 4.0) / (left + 4.0))
    rings = {ring + 0.5: ratios[geometry.shared & (_RING.astype(int) == ring)] for ring in range(_RINGS)}
    medians = {ring: np.median(found) for ring, found in rings.items() if len(found) >= _FEWEST_PIXELS // _RINGS}
    return np.interp(_RING, list(medians), list(medians.values())) - next(iter(medians.values()))


def _even_vignette(geometry: Geometry) -> list[np.ndarray]:
    profile = _vignette(geometry)
    gains = (cv2.resize(np.exp(np.maximum(sign * profile, 0)), SIZE)[..., None] for sign in (1, -1))
    return [cv2.convertScaleAbs(eye * gain) for eye, gain in zip(geometry.straight, gains, strict=True)]


def _even_tone(geometry: Geometry) -> list[np.ndarray]:
    """Toward the brighter eye at each level, since what that has clipped cannot be brought back."""
    left, right = (eye[geometry.shared].T.astype(int) for eye in _matched(geometry, geometry.strips))
    curves = np.array([_curves(*channel) for channel in zip(left, right, strict=True)]).round().astype(np.uint8)
    return [cv2.LUT(geometry.straight[side], curves[:, side].T[None].copy()) for side in (0, 1)]


def _curves(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Each eye's tone curve in one channel: through the medians of bands of brightness, and straight on beyond."""
    bands = np.sqrt(left + right).astype(int)
    inside = (bands == band for band in np.flatnonzero(np.bincount(bands) >= _FEWEST_IN_BAND))
    points = np.array([(np.median(left[band]), np.median(right[band])) for band in inside])
    # A band that a faulty object fills lies off the curve, which then fails to rise there.
    floor, ceiling = np.maximum.accumulate(points), np.minimum.accumulate(points[::-1])[::-1]
    rising = ((points > floor - 3) & (points < ceiling + 3)).all(1)
    points = np.sort(points[rising] if rising.any() else points, 0)
    points = np.array([points[0] - 255, *points, points[-1] + 64 * (points[-1] - points[len(points) // 2] + 4)])
    curves = np.array([np.interp(_LEVELS, own, points.max(1)) for own in points.T])
    # Both blacks must come out the same: there, two levels are a plain difference.
    return curves.clip(min(curves[:, 0].max() + 3, 255), 255)


def _even_focus(geometry: Geometry) -> list[np.ndarray]:
    def detail(eye: np.ndarray) -> np.ndarray:
        fine = np.abs(cv2.Laplacian(cv2.GaussianBlur(grey(eye).astype(np.float32), (3, 3), 0), -1))
        return cv2.blur(cv2.resize(fine, STRIP, interpolation=cv2.INTER_AREA), (5, 3)) + 0.2

    def imbalance(eyes: list[np.ndarray]) -> float:
        left, right = (each[geometry.shared] for each in _matched(geometry, [detail(eye) for eye in eyes]))
        detailed = left + right >= np.median(left + right)
        return float(np.median(np.log(right / left)[detailed]))

    sharper = int(imbalance(geometry.straight) > 0)
    softened = (cv2.GaussianBlur(geometry.straight[sharper], (0, 0), blur_px) for blur_px in _BLURS_PX)
    tries = [[eye, geometry.straight[1 - sharper]][:: 1 - 2 * sharper] for eye in softened]
    return min([geometry.straight, *tries], key=lambda eyes: abs(imbalance(eyes)))
