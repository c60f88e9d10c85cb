"""Undoing a difference of tone or sharpness between whole eyes, so that what else differs can be seen.

Each eye is brought to the brighter tone and the softer focus of the two, since what one has clipped or blurred cannot
be brought back. Each measure is a median over the whole eye, which one faulty object hardly moves.
"""

import cv2
import numpy as np

from stereolint.geometry.analysis import Geometry
from stereolint.geometry.quantiles import median
from stereolint.geometry.rows.strips import STRIP, from_other
from stereolint.geometry.working_size import CELLS, SIZE, grey

_LEVELS = np.arange(256)
_BLURS_PX = (0.5, 0.7, 1.0, 1.4, 2.0, 2.8, 4.0)
_FEWEST_IN_BAND = 8


def even_vignette(geometry: Geometry, radii: np.ndarray, log_ratios: np.ndarray) -> Geometry:
    """Brighten the darker eye, given how much brighter the right one is at some distances from the middle."""
    radius = np.hypot(*np.meshgrid(*(np.linspace(-1, 1, side) for side in CELLS)))
    # Beyond the last radius it goes on as steeply as before.
    slope = (log_ratios[-1] - log_ratios[-2]) / (radii[-1] - radii[-2])
    profile = (np.interp(radius, radii, log_ratios) + slope * np.maximum(radius - radii[-1], 0)).astype(np.float32)
    gains = (cv2.resize(np.exp(np.maximum(sign * profile, 0)), SIZE)[..., None] for sign in (1, -1))
    return geometry.redrawn(
        [cv2.convertScaleAbs(eye * gain) for eye, gain in zip(geometry.straight, gains, strict=True)]
    )


def even_brightness(geometry: Geometry) -> Geometry:
    """With one tone curve for all three channels, which leaves a difference of colour as it is."""
    left, right = (eye[geometry.shared].astype(int) for eye in _matched(geometry, geometry.strips))
    usual = np.argsort(median(np.log((right + 4) / (left + 4))))[1]  # the channel that no tint has moved
    curves = _curves(left[:, usual], right[:, usual]).round().astype(np.uint8)
    return geometry.redrawn([cv2.LUT(eye, curve) for eye, curve in zip(geometry.straight, curves, strict=True)])


def even_colour(geometry: Geometry) -> Geometry:
    """With a tone curve for each channel."""
    left, right = (eye[geometry.shared].T.astype(int) for eye in _matched(geometry, geometry.strips))
    curves = np.array([_curves(*channel) for channel in zip(left, right, strict=True)]).round().astype(np.uint8)
    return geometry.redrawn([cv2.LUT(geometry.straight[side], curves[:, side].T[None].copy()) for side in (0, 1)])


def _matched(geometry: Geometry, strips: list[np.ndarray]) -> list[np.ndarray]:
    return [strips[0], from_other(strips[1], geometry.rows[0].disparity)]


def _curves(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Each eye's tone curve in one channel: through the medians of bands of brightness, and straight on beyond."""
    bands = np.sqrt(left + right).astype(int)
    inside = (bands == band for band in np.flatnonzero(np.bincount(bands) >= _FEWEST_IN_BAND))
    points = np.array([(median(left[band]), median(right[band])) for band in inside])
    # A band that a faulty object fills lies off the curve, which then fails to rise there.
    floor, ceiling = np.maximum.accumulate(points), np.minimum.accumulate(points[::-1])[::-1]
    rising = ((points > floor - 3) & (points < ceiling + 3)).all(1)
    points = np.sort(points[rising] if rising.any() else points, 0)
    points = np.array([points[0] - 255, *points, points[-1] + 64 * (points[-1] - points[len(points) // 2] + 4)])
    curves = np.array([np.interp(_LEVELS, own, points.max(1)) for own in points.T])
    # Both blacks must come out the same: there, two levels are a plain difference.
    return curves.clip(min(curves[:, 0].max() + 3, 255), 255)


def even_focus(geometry: Geometry) -> Geometry:
    """Soften the sharper eye."""

    def detail(eye: np.ndarray) -> np.ndarray:
        fine = np.abs(cv2.Laplacian(cv2.GaussianBlur(grey(eye).astype(np.float32), (3, 3), 0), -1))
        return cv2.blur(cv2.resize(fine, STRIP, interpolation=cv2.INTER_AREA), (5, 3)) + 0.2

    def shared_detail(eye: np.ndarray, side: int) -> np.ndarray:
        return (from_other(detail(eye), geometry.rows[0].disparity) if side else detail(eye))[geometry.shared]

    def imbalance(left: np.ndarray, right: np.ndarray) -> float:
        detailed = left + right >= median(left + right)
        return float(median(np.log(right / left)[detailed]))

    given = [shared_detail(geometry.straight[side], side) for side in (0, 1)]
    sharper = int(imbalance(*given) > 0)
    order = 1 - 2 * sharper
    softened = (cv2.GaussianBlur(geometry.straight[sharper], (0, 0), blur_px) for blur_px in _BLURS_PX)
    best = min(
        [geometry.straight[sharper], *softened],
        key=lambda eye: abs(imbalance(*[shared_detail(eye, sharper), given[1 - sharper]][::order])),
    )
    return geometry.redrawn([best, geometry.straight[1 - sharper]][::order])
