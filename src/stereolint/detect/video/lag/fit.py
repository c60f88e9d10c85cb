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
RHYTHM_MISFIT, TIMES_BETTER = 0.25, 3
"""A lag must leave less than this share of the changes of pace unexplained, and fit so many times better than none."""
LEFT_BESIDE_OPTICS, LEFT_ALONE = 0.8, 0.15
"""The share of the points' misfit that a lag may leave: of what the optics leave, or of all if it is fitted alone."""
SHORT_LAG_FRAMES = 5.5
_WHOLE_FRAMES, _WHOLE_SHARE, _PLAINLY_WHOLE_FRAMES = 0.2, 0.04, 0.1
"""A fitted lag lies this near to a whole number, plus this share of itself; or, if fitted alone, this near."""
_STILL_LEVELS = 1.5
"""Added to each change, so that noise in a still picture makes no rhythm."""
_FIT_STEPS, _EXACT_PX = 6, 0.02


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
    left, right = np.diff(np.log(changes + _STILL_LEVELS), axis=0).T

    def misfit(lag: int) -> float:
        early, late = (left, right) if lag >= 0 else (right, left)
        early, late = early[: len(early) - abs(lag)], late[abs(lag) :]
        energy = float(early @ early + late @ late)
        return float(np.square(early - late).sum()) / energy if energy > MIN_RHYTHM else 1

    reach = min(MAX_LAG_FRAMES, len(changes) // 3)
    best = min(range(-reach, reach + 1), key=lambda lag: (misfit(lag), abs(lag)))
    return best if misfit(best) < min(RHYTHM_MISFIT, misfit(0) / TIMES_BETTER) else 0


def from_heights(samples: list[MovingPoints]) -> int:
    """The same from smooth motion, in which a point is displaced between the eyes by its velocity times the lag."""
    lag = _height_slope(samples) if len(samples) >= MIN_SAMPLES else 0
    is_whole = abs(lag - round(lag)) <= _WHOLE_FRAMES + _WHOLE_SHARE * abs(lag)
    return round(lag) if is_whole and abs(lag) <= MAX_LAG_FRAMES else 0


def _height_slope(samples: list[MovingPoints]) -> float:
    """Cant and lenses also set points at different heights, but by place and depth, and the same all the time."""
    x, y = np.concatenate([one.place for one in samples]).T
    disparity, height = np.concatenate([one.offset_px for one in samples]).T
    rise = np.concatenate([one.velocity_px[:, 1] for one in samples])
    by_place = np.column_stack([np.ones_like(x), x, y, x * y, y * y, x * x, x * x * y, x * y * y, x**3 * y, x * y**3])
    optics = np.column_stack([by_place, by_place[:, :4] * disparity[:, None]])
    _, without_lag = _fit(optics, height)
    (lag, *_), with_lag = _fit(np.column_stack([rise, optics]), height)
    if with_lag < LEFT_BESIDE_OPTICS * without_lag and without_lag > MIN_EFFECT_PX / 2:
        return lag
    # Motion at one speed cannot tell a lag from a tilted camera, unless the lag comes out short and whole.
    (lag,), alone = _fit(rise[:, None], height)
    is_short_and_whole = abs(lag) < SHORT_LAG_FRAMES and abs(lag - round(lag)) < _PLAINLY_WHOLE_FRAMES
    moves_one_way = abs(np.median(rise)) > np.median(np.abs(rise)) / 2
    allowed_px = LEFT_ALONE * np.median(np.abs(height))
    return lag if is_short_and_whole and moves_one_way and allowed_px > max(alone, MIN_EFFECT_PX / 2) else 0


def _fit(terms: np.ndarray, values: np.ndarray) -> tuple[list[float], float]:
    """Least squares that wrong matches do not sway, and the median of what it leaves."""
    terms, misfit = terms.astype(float), np.abs(values - np.median(values))
    for _ in range(_FIT_STEPS):
        weighted = terms.T / (1 + (misfit / (2 * np.median(misfit) + _EXACT_PX)) ** 2)
        weights = np.linalg.lstsq(weighted @ terms, weighted @ values, rcond=None)[0]
        misfit = np.abs(values - terms @ weights)
    return weights.tolist(), float(np.median(misfit))
