"""Measuring a lag that stays the same over a stretch of frames."""

from dataclasses import dataclass

import numpy as np

from stereolint.geometry.motion import SIZE, Motion
from stereolint.geometry.sparse_matching import quick_matches
from stereolint.geometry.working_size import WIDTH, grey

MAX_LAG_FRAMES = 12
MIN_POINTS = 12
MIN_SAMPLES = 4
MIN_RHYTHM = 0.3
"""The sum of the squared relative changes of pace that it takes to compare the eyes by."""
MIN_EFFECT_PX = 0.15
"""The typical displacement, in thumbnail pixels, that the lag must account for."""


@dataclass(frozen=True)
class MovingPoints:
    """Points seen by both eyes in one frame. Each array has a row of x and y for each."""

    place: np.ndarray
    """From -1 to 1."""
    offset_px: np.ndarray
    """Left minus right."""
    velocity_px: np.ndarray


def sample(left: Motion, right: Motion, frames: int = 1) -> MovingPoints | None:
    """The points at the end of a motion that took so many frames."""
    matches = quick_matches(grey(left.after), grey(right.after))
    in_left, in_right = ((points + 0.5) * (SIZE[0] / WIDTH) - 0.5 for points in matches)
    if len(in_left) < MIN_POINTS:
        return None
    velocity = (left.velocities(in_left) + right.velocities(in_right)) / (2 * frames)
    return MovingPoints((in_left + in_right) / SIZE - 1, in_left - in_right, velocity)


def from_rhythm(changes: np.ndarray) -> int:
    """By how many frames the right eye is late, negative for the left, or 0 if nothing shows a lag.

    `changes` holds how much each eye changed in each frame. Jerks, stops and cuts reach a late eye later.
    """
    if len(changes) < 2 * MIN_SAMPLES:
        return 0
    left, right = np.diff(np.log(changes + 1.5), axis=0).T

    def misfit(lag: int) -> float:
        early, late = (left, right) if lag >= 0 else (right, left)
        early, late = early[: len(early) - abs(lag)], late[abs(lag) :]
        energy = float(early @ early + late @ late)
        return float(np.square(early - late).sum()) / energy if energy > MIN_RHYTHM else 1

    reach = min(MAX_LAG_FRAMES, len(changes) // 3)
    best = min(range(-reach, reach + 1), key=lambda lag: (misfit(lag), abs(lag)))
    return best if misfit(best) < min(0.25, misfit(0) / 3) else 0


def from_heights(samples: list[MovingPoints]) -> int:
    """The same from smooth motion, in which a point is displaced between the eyes by its velocity times the lag."""
    lag = _height_slope(samples) if len(samples) >= MIN_SAMPLES else 0
    return round(lag) if abs(lag) <= MAX_LAG_FRAMES and abs(lag - round(lag)) <= 0.2 + 0.04 * abs(lag) else 0


def _height_slope(samples: list[MovingPoints]) -> float:
    """Cant and lenses also set points at different heights, but by place and depth, and the same all the time."""
    x, y = np.concatenate([one.place for one in samples]).T
    disparity, height = np.concatenate([one.offset_px for one in samples]).T
    rise = np.concatenate([one.velocity_px[:, 1] for one in samples])
    by_place = np.column_stack([np.ones_like(x), x, y, x * y, y * y, x * x, x * x * y, x * y * y, x**3 * y, x * y**3])
    optics = np.column_stack([by_place, by_place[:, :4] * disparity[:, None]])
    _, without_lag = _fit(optics, height)
    (lag, *_), with_lag = _fit(np.column_stack([rise, optics]), height)
    if with_lag < 0.8 * without_lag and without_lag > MIN_EFFECT_PX / 2:
        return lag
    # Motion at one speed cannot tell a lag from a tilted camera, unless the lag comes out short and whole.
    (lag,), alone = _fit(rise[:, None], height)
    is_plain = abs(lag) < 5.5 and abs(lag - round(lag)) < 0.1 and abs(np.median(rise)) > 0.5 * np.median(np.abs(rise))
    return lag if is_plain and alone < 0.15 * np.median(np.abs(height)) > MIN_EFFECT_PX / 2 else 0


def _fit(terms: np.ndarray, values: np.ndarray) -> tuple[list[float], float]:
    """Least squares that wrong matches do not sway, and the median of what it leaves."""
    terms, misfit = terms.astype(float), np.abs(values - np.median(values))
    for _ in range(6):
        weighted = terms.T / (1 + (misfit / (2 * np.median(misfit) + 0.02)) ** 2)
        weights = np.linalg.lstsq(weighted @ terms, weighted @ values, rcond=None)[0]
        misfit = np.abs(values - terms @ weights)
    return weights.tolist(), float(np.median(misfit))
