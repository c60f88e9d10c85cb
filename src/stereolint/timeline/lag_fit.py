"""Measuring a steady lag. Whatever moves is displaced between the eyes by its velocity times the lag."""

from dataclasses import dataclass

import numpy as np

from stereolint.geometry.matches import match_points
from stereolint.timeline.shots import SIZE, Step

MAX_LAG_FRAMES = 12
MIN_POINTS = 12
MIN_SAMPLES = 4
MIN_EFFECT_PX = 0.15
"""The typical displacement, in thumbnail pixels, that the lag must account for."""


@dataclass(frozen=True)
class Sample:
    """Points seen by both eyes in one frame. Each array has a row of x and y for each."""

    place: np.ndarray
    """From -1 to 1."""
    offset_px: np.ndarray
    """Left minus right."""
    velocity_px: np.ndarray


def sample(left: Step, right: Step) -> Sample | None:
    in_left, in_right = match_points(left.after, right.after)
    if len(in_left) < MIN_POINTS:
        return None
    velocity = (left.velocities(in_left) + right.velocities(in_right)) / 2
    return Sample((in_left + in_right) / SIZE - 1, in_left - in_right, velocity)


def steady_lag(samples: list[Sample]) -> int:
    """By how many frames the right eye is late throughout, negative for the left, or 0 if nothing shows a lag."""
    if len(samples) < MIN_SAMPLES:
        return 0
    for estimate in (_from_heights(samples), _from_disparity(samples)):
        if 0 < abs(round(estimate)) <= MAX_LAG_FRAMES and abs(estimate - round(estimate)) <= 0.2 + 0.04 * abs(estimate):
            return round(estimate)
    return 0


def _from_heights(samples: list[Sample]) -> float:
    """A rig or a lens also sets points at different heights, but by place and depth, and the same all the time."""
    x, y = np.concatenate([one.place for one in samples]).T
    disparity, height = np.concatenate([one.offset_px for one in samples]).T
    rise = np.concatenate([one.velocity_px[:, 1] for one in samples])
    by_place = np.column_stack([np.ones_like(x), x, y, x * y, y * y, x * x, x * x * y, x * y * y, x**3 * y, x * y**3])
    rig = np.column_stack([by_place, by_place[:, :4] * disparity[:, None]])
    _, without_lag = _fit(rig, height)
    (lag, *_), with_lag = _fit(np.column_stack([rise, rig]), height)
    if with_lag < 0.7 * without_lag and without_lag > MIN_EFFECT_PX / 2:
        return lag
    # Motion at one speed cannot tell a lag from a tilted camera, unless the lag comes out short and whole.
    (lag,), alone = _fit(rise[:, None], height)
    is_plain = abs(lag) < 5.5 and abs(lag - round(lag)) < 0.1 and abs(np.median(rise)) > 0.5 * np.median(np.abs(rise))
    return lag if is_plain and alone < 0.15 * np.median(np.abs(height)) > MIN_EFFECT_PX / 2 else 0


def _from_disparity(samples: list[Sample]) -> float:
    """Under sideways motion alone, a lag shows as a disparity that rises and falls with the speed."""
    speed = np.array([np.median(one.velocity_px[:, 0]) for one in samples])
    disparity = np.array([np.median(one.offset_px[:, 0]) for one in samples])
    if len(samples) < 2 * MIN_SAMPLES or min(speed.std(), disparity.std()) < 0.5:
        return 0
    # A steady approach to something while slowing down is a trend in both, so only what bends counts.
    trend = np.vander(np.arange(len(samples)), 2)
    _, without_lag = _fit(trend, disparity)
    (lag, *_), with_lag = _fit(np.column_stack([speed, trend]), disparity)
    return lag if with_lag < 0.25 * without_lag and without_lag > 2 * MIN_EFFECT_PX else 0


def _fit(terms: np.ndarray, values: np.ndarray) -> tuple[list[float], float]:
    """Least squares that wrong matches do not sway, and the median of what it leaves."""
    terms, misfit = terms.astype(float), np.abs(values - np.median(values))
    for _ in range(6):
        weighted = terms.T / (1 + (misfit / (2 * np.median(misfit) + 0.02)) ** 2)
        weights = np.linalg.lstsq(weighted @ terms, weighted @ values, rcond=None)[0]
        misfit = np.abs(values - terms @ weights)
    return weights.tolist(), float(np.median(misfit))
