"""How the rows of one eye lie in the other: what a lens and a headset do, and what only a fault does.

Points are complex numbers x + iy, measured from the eye's centre in eye widths, with y down.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

import cv2
import numpy as np

from stereolint.geometry.mask import has_cut_corners
from stereolint.geometry.quantiles import quantiles
from stereolint.geometry.sparse_matching import Points
from stereolint.geometry.working_size import CELLS, HEIGHT, SIZE, WIDTH, remap

ROW_TOLERANCE_PX = 1.0
"""How far apart in height, in working pixels, a match may lie and still be on one row."""
_KNOT_PX = 8


class Terms(NamedTuple):
    """The model. Each eye takes half of what differs between them."""

    drop: Any = 0.0
    """How much lower the right eye is."""
    roll: Any = 0.0
    """How far the right eye is turned clockwise against the left, in radians."""
    stretch: Any = 0.0
    """The logarithm of how much taller the right eye is."""
    yaw: Any = 0.0
    """The angle by which the eyes look apart, over the focal length."""
    pitch: Any = 0.0
    """The angle by which one eye looks higher, over the focal length."""
    tilt: Any = 0.0
    """How far both eyes' rows are turned clockwise together, in radians."""
    barrel: Any = 0.0
    """The k of the division model of lens distortion."""
    lens_x: Any = 0.0
    """How far the lens centres lie toward the nose."""
    lens_y: Any = 0.0

    def straighten(self, points: np.ndarray, side: int) -> np.ndarray:
        """From an eye's picture (side 0 is left) to the frame in which rows match."""
        sign, centre, turn = self._eye(side)
        ray = points - centre
        flat = (centre + ray * (1 / np.maximum(1 - self.barrel * (ray.real**2 + ray.imag**2), 0.2))) * turn.conj()
        flat *= 1 / (1 - sign * (self.yaw * flat.real + self.pitch * flat.imag))
        flat.imag = flat.imag * np.exp(-sign * self.stretch) - sign * self.drop
        return flat

    def restore(self, points: np.ndarray, side: int) -> np.ndarray:
        """The inverse of `straighten`."""
        sign, centre, turn = self._eye(side)
        flat = points.real + 1j * (points.imag + sign * self.drop) * np.exp(sign * self.stretch)
        ray = flat / np.maximum(1 + sign * (self.yaw * flat.real + self.pitch * flat.imag), 0.2) * turn - centre
        return centre + 2 * ray / (1 + np.sqrt(np.maximum(1 + 4 * self.barrel * np.abs(ray) ** 2, 0)))

    def _eye(self, side: int) -> tuple[float, Any, Any]:
        sign = side - 0.5
        return sign, -2 * sign * self.lens_x + 1j * self.lens_y, np.exp(1j * (self.tilt + sign * self.roll))


# How large each term is expected to be. This settles the terms that a scene's points leave open.
_SPREAD = np.array(Terms(0.03, 0.1, 0.05, 0.15, 0.03, 0.01, 0.3, 0.05, 0.02))
_BARREL = Terms._fields.index("barrel")
_USUAL_BARREL = 0.4
"""What is expected of an eye behind a lens."""
_LOSS_SCALES_PX, _LAST_LOSS_SCALES_PX = (12, 8, 5, 3, 2, 1.5, 1, 0.7, 0.7, 0.7), (2, 1, 0.7, 0.7)
"""For each step of a fit, how far off its row a match may lie and still count."""
_NUDGE = 1e-5
_TRIALS = 150
_WILDEST_GUESS = (1.2, 0.5, 1.2)
"""The largest slope of the rows, stretch and yaw that a first guess may have."""


@dataclass(frozen=True)
class Alignment:
    """The fitted model of one pair."""

    aspect: float
    """An eye's height over its width, as shown."""
    terms: Terms = Terms()  # noqa: RUF009 (a tuple)
    errors: Terms = Terms()  # noqa: RUF009
    """The standard error of each term."""
    zoom: float = 1.0
    """The scale that keeps the straightened eyes inside the working frame."""
    right_flip: tuple[int, int] = (1, 1)
    """-1 for x or y if the right eye is flipped along it first. Rows do not show this, so no fit sets it."""
    widths: tuple[float, float] = (1.0, 1.0)
    """What each straightened eye's x is multiplied by last, which mirrors it if negative. No fit sets this either."""

    @property
    def is_identity(self) -> bool:
        return not any(self.terms) and self.right_flip == self.widths == (1, 1)

    def to_units(self, pixels: np.ndarray) -> np.ndarray:
        return (pixels[..., 0] + 0.5) / WIDTH - 0.5 + 1j * ((pixels[..., 1] + 0.5) / HEIGHT - 0.5) * self.aspect

    def to_pixels(self, points: np.ndarray) -> np.ndarray:
        return (np.stack([points.real, points.imag / self.aspect], -1) + 0.5) * SIZE - 0.5

    def straighten(self, pixels: np.ndarray, side: int) -> np.ndarray:
        """Working pixels of an eye, shape (..., 2), in the straightened eye."""
        if self.is_identity:
            return pixels
        points = _scaled(self.to_units(pixels), *self.right_flip) if side else self.to_units(pixels)
        return self.to_pixels(_scaled(self.terms.straighten(points, side) * self.zoom, self.widths[side]))

    def restore(self, pixels: np.ndarray, side: int) -> np.ndarray:
        """Pixels of the straightened eye, in the working pixels of the eye as it came."""
        if self.is_identity:
            return pixels
        points = self.terms.restore(_scaled(self.to_units(pixels), 1 / self.widths[side]) / self.zoom, side)
        return self.to_pixels(_scaled(points, *self.right_flip) if side else points)

    def on_one_row(self, points: Points) -> np.ndarray:
        """Which matches the model explains."""
        left, right = (self.straighten(points[side], side) for side in (0, 1))
        return np.abs(left - right)[:, 1] < ROW_TOLERANCE_PX * self.zoom

    @cached_property
    def _knots(self) -> list[np.ndarray]:
        """Where the straightened eyes read the given ones, as shares of their size. The lattice overhangs the eye."""
        across, down = (np.arange(-1, side // _KNOT_PX + 1) for side in SIZE)
        lattice = (np.dstack(np.meshgrid(across, down)) + 0.5) * _KNOT_PX - 0.5
        return [((self.restore(lattice, side) + 0.5) / SIZE).astype(np.float32) for side in (0, 1)]

    @cached_property
    def _maps(self) -> dict[tuple[int, int], list[np.ndarray]]:
        """By side and width, filled as `rectify` needs them."""
        return {}

    def rectify(self, picture: np.ndarray, side: int, *, nearest: bool = False) -> np.ndarray:
        """A picture of the working size, or a half or a quarter of it, straightened. Outside the eye it is 0."""
        if self.is_identity:
            return picture
        height, width = picture.shape[:2]
        if (side, width) not in self._maps:
            step = _KNOT_PX * width // WIDTH
            self._maps[side, width] = [
                cv2.resize(self._knots[side][..., axis] * length - 0.5, None, fx=step, fy=step)[step:-step, step:-step]
                for axis, length in enumerate((width, height))
            ]
        x, y = self._maps[side, width]
        return remap(picture, x, y, cv2.INTER_NEAREST if nearest else cv2.INTER_LINEAR)

    def unrectify(self, picture: np.ndarray, side: int) -> np.ndarray:
        """A straightened picture of any size, back in the shape of the eye as it came."""
        if self.is_identity:
            return picture
        size = picture.shape[1::-1]
        places = (self.straighten(cell_centres(), side) + 0.5) / SIZE * size - 0.5
        return cv2.remap(picture, cv2.resize(np.float32(places), size), None, cv2.INTER_LINEAR)


def _scaled(points: np.ndarray, x: float, y: float = 1.0) -> np.ndarray:
    return points if x == y == 1 else points.real * x + 1j * y * points.imag


@cache
def cell_centres() -> np.ndarray:
    """The working pixel at the centre of each cell, shape (rows, columns, 2)."""
    return np.dstack(np.meshgrid(np.arange(CELLS[0]), np.arange(CELLS[1]))) * 4 + 1.5


def fit_alignment(points: Points, aspect: float, valid: Points, start: Terms | None = None) -> Alignment:
    """Fit every term to the matches, by Gauss-Newton steps under a robust loss that tightens as it goes.

    From a `start` that is nearly right, it takes only the last steps.
    """
    frame = Alignment(aspect)
    left, right = (frame.to_units(side.astype(float)) for side in points)
    expected = np.array(Terms(barrel=_USUAL_BARREL if has_cut_corners(valid[0]) else 0.0))
    values = np.array(start) if start else expected + _first_guess(left, right)
    # Large turns come from a panel or a camera, and the eyes need not share them equally.
    sizes = Terms(*np.abs(values))
    spread = _SPREAD + np.array(Terms(roll=sizes.roll, tilt=sizes.roll / 2, stretch=sizes.stretch, yaw=sizes.yaw / 2))
    nudges = np.vstack([np.zeros(len(values)), np.eye(len(values)) * _NUDGE])
    radii_squared = np.abs((left + right) / 2) ** 2
    for scale_px in _LAST_LOSS_SCALES_PX if start else _LOSS_SCALES_PX:
        terms = Terms(*(values + nudges).T[..., None])
        # Measured against the local scale, or shrinking both eyes would pass for a better fit.
        gaps = (terms.straighten(right, 1) - terms.straighten(left, 0)).imag * WIDTH
        gaps *= np.maximum(1 - terms.barrel * radii_squared, 0.2)
        slopes = (gaps[1:] - gaps[0]) / _NUDGE
        weights = 1 / (1 + (gaps[0] / scale_px) ** 2) ** 2 / scale_px**2
        covariance = np.linalg.inv(slopes * weights @ slopes.T + np.diag(spread**-2))
        values -= covariance @ (slopes @ (weights * gaps[0]) + (values - expected) / spread**2)
        # No lens asks for pincushion. The terms that made up for it must go back with it.
        if values[_BARREL] < 0:
            values -= covariance[_BARREL] / covariance[_BARREL, _BARREL] * values[_BARREL]
    fitted = Terms(*values.tolist())
    shown = [
        fitted.straighten(frame.to_units(cell_centres()[::4, ::4][valid[side][::4, ::4] > 0]), side) for side in (0, 1)
    ]
    reach = max(quantiles(np.maximum(abs(eye.real), abs(eye.imag) / aspect), 0.98) for eye in shown)
    errors = Terms(*np.sqrt(np.diag(covariance)).tolist())
    return Alignment(aspect, fitted, errors, float(np.clip(0.495 / reach, 0.7, 1)))


def _first_guess(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Drop, roll, stretch and yaw, by RANSAC on rows alone, since depth moves points along a row by any amount."""
    middle = (left + right) / 2
    design = np.c_[np.ones(len(left)), middle.real, middle.imag, -middle.real * middle.imag]
    gaps = (right - left).imag
    draws = np.random.default_rng(0).integers(len(left), size=(_TRIALS, 4))
    models = np.linalg.solve(design[draws] + 1e-9 * np.eye(4), gaps[draws, None])[..., 0]
    some = np.s_[:: len(left) // _TRIALS + 1]
    misses = np.float32(models @ design[some].T - gaps[some]) * (WIDTH / 3)  # in units of three pixels
    support = np.exp(-np.minimum(misses**2, 20)).sum(1) * (np.abs(models[:, 1:]) < _WILDEST_GUESS).all(1)
    drop, slope, stretch, yaw = models[support.argmax()] * support.any()
    return np.array(Terms(drop, 2 * np.arctan(slope / 2), stretch, yaw))
