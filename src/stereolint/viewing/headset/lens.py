"""Undoing what a headset does for its lenses and panels, to get back the views that the app drew.

A lens bends both eyes alike about its centre, so a point at infinity keeps its row and a nearer one does not. The
rows therefore tell where the centres are and how strong the lens is. The outline of the view gives the scale.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from stereolint.core.boxes import Box
from stereolint.core.displays import Headset
from stereolint.core.errors import InputError
from stereolint.geometry.alignment.model import Terms
from stereolint.geometry.analysis import Geometry
from stereolint.geometry.mask import BLACK
from stereolint.geometry.working_size import WIDTH, brightest
from stereolint.viewing.inputs.choice import PANORAMA

MAX_ROLL_DEG = 12
"""Eyes that are turned further against each other are those of a panel, and their rows cannot be levelled."""
_MIN_POINTS, _MAX_POINTS = 40, 250
_INDEPENDENT_POINTS = 30
"""A real lens departs from the model, so all the matches together count for only so many."""
_NOISE_PX, _MAX_GAP_PX = 0.3, 5
"""The usual error of a match across rows, and the gap beyond which it is taken for a mismatch."""
_USUAL_BARREL = 0.8
_SPREADS = np.array([0.2, 0.03, 0.02])
"""How far lenses stray from what is expected, in strength and in x and y of the centre. This settles what the rows
leave open."""
_STEPS = np.meshgrid(*(np.linspace(-3, 3, steps) for steps in (11, 13, 3)))
_TRIALS = np.stack(_STEPS, axis=-1).reshape(-1, 3) * _SPREADS
_NARROWING = 0.6 ** np.arange(11)
"""The grid of trials is centred on the best so far, and shrinks to these sizes in turn."""
_CLEAR = 20.0
"""By how much a lens must lower the misfit, in squared standard errors, to be believed."""
_GRID = 64


@dataclass(frozen=True, eq=False)
class Lens:
    """Lengths are in eye widths, as in `Terms`."""

    terms: Terms
    aspect: float
    focal: float
    """The length of a tangent of 1 at the centre of the lens."""
    headset: Headset

    @property
    def offset(self) -> float:
        """The disparity of infinity in the picture as it came."""
        return 2 * self.terms.lens_x

    def require_upright(self) -> None:
        require_upright(math.degrees(self.terms.roll))

    def undistort(self, picture: np.ndarray, side: int) -> np.ndarray:
        """An eye, or a map of it, as the headset's frustum shows it. What the picture lacks is 0."""
        size = picture.shape[1::-1]
        across, down = np.meshgrid(*[(np.arange(_GRID) + 0.5) / _GRID] * 2)
        pixels = self._places(across, down, side) * size - 0.5
        return cv2.remap(picture, cv2.resize(np.float32(pixels), size), None, cv2.INTER_LINEAR)

    def box(self, box: Box, side: int, size: tuple[int, int]) -> Box:
        """The box in an eye as it came, around a box of the undistorted eye."""
        x, y, width, height = np.divide(box, size * 2)
        places = self._places(*np.meshgrid(np.linspace(x, x + width, 9), np.linspace(y, y + height, 9)), side)
        return cv2.boundingRect(np.float32(places.reshape(-1, 2).clip(0, 1) * np.subtract(size, 1)))

    def _places(self, across: np.ndarray, down: np.ndarray, side: int) -> np.ndarray:
        """Where places of the undistorted eye lie in the eye as it came. Both are shares of the width and height."""
        headset = self.headset
        rays = (across + 1j * ((down - 0.5) * self.aspect - _axis_y(headset, self.aspect))) / headset.focal
        rays -= headset.right if side else -headset.left
        places = self.terms.restore(_centre(self.terms, side) + self.focal * rays, side)
        return np.dstack([places.real, places.imag / self.aspect]) + 0.5


def find_lens(geometry: Geometry) -> Lens | None:
    """The lens of a pair for a headset, if its rows show one or its panels are turned."""
    headset = geometry.display
    # Cant bends the rows as a lens does, and the two cannot be told apart.
    if not isinstance(headset, Headset) or headset.cant_deg or not geometry.masked:
        return None
    # The few near points that a level alignment leaves off their rows are the ones that show the lens.
    alignment, gaps_px = geometry.alignment, np.subtract(*geometry.all_points)[:, 1]
    kept = np.flatnonzero(np.abs(gaps_px) < _MAX_GAP_PX)
    if len(kept) < _MIN_POINTS or headset.name == PANORAMA:
        return None
    kept = kept[:: 1 + len(kept) // _MAX_POINTS]
    left, right = (alignment.to_units(side[kept].astype(float)) for side in geometry.aligned.matches)
    turned = abs(alignment.terms.roll) > math.radians(MAX_ROLL_DEG)
    turns = Terms(roll=alignment.terms.roll, tilt=alignment.terms.tilt) if turned else Terms()
    to_beat = math.inf if turned else _misfit(turns, left, right) - _CLEAR
    if to_beat < 0:  # The rows are so level that no lens could do clearly better.
        return None
    expected = np.array([_USUAL_BARREL, headset.offset / 2, _axis_y(headset, alignment.aspect)])
    terms, misfit = _fit(turns, expected, left, right)
    return None if misfit > to_beat else Lens(terms, alignment.aspect, _focal(terms, geometry, headset), headset)


def _fit(turns: Terms, expected: np.ndarray, left: np.ndarray, right: np.ndarray) -> tuple[Terms, float]:
    """The lens that best levels the matches without straying far from the `expected` one, and its misfit."""
    best = expected
    for reach in _NARROWING:
        trials = (best + reach * _TRIALS).clip((0, -1, -1))
        barrel, lens_x, lens_y = trials.T[..., None]
        misfits = _misfit(turns._replace(barrel=barrel, lens_x=lens_x, lens_y=lens_y), left, right)
        surprises = (((trials - expected) / _SPREADS) ** 2).sum(axis=1)
        index = np.argmin(misfits * _INDEPENDENT_POINTS / len(left) + surprises)
        best = trials[index]
    return turns._replace(barrel=best[0], lens_x=best[1], lens_y=best[2]), misfits[index]


def lit_area(geometry: Geometry, side: int) -> np.ndarray:
    """The valid area, less the black around the view that it takes in when the outline is lopsided."""
    area = geometry.valid[side]
    bright = area * (brightest(geometry.cells[side]) > BLACK)
    lit = cv2.findNonZero(cv2.morphologyEx(bright, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8)))  # without a divider
    return area if lit is None else cv2.fillConvexPoly(np.zeros_like(area), cv2.convexHull(lit), 1)


def require_upright(roll_deg: float) -> None:
    if abs(roll_deg) > MAX_ROLL_DEG:
        raise InputError(
            f"the eyes are rotated {abs(roll_deg):.0f}° against each other, as in the picture of a headset's panel; "
            "`comfort` can score that for the headset, but anything else needs the views as the app drew them"
        )


def _axis_y(headset: Headset, aspect: float) -> float:
    """How far below the middle of an eye the view direction lies."""
    return aspect * (headset.top / (headset.top - headset.bottom) - 0.5)


def _misfit(terms: Terms, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """How far the matches lie off their rows, in squared standard errors, less any drop, roll and stretch."""
    middle = (left + right) / 2
    gaps = (terms.straighten(right, 1) - terms.straighten(left, 0)).imag * WIDTH
    gaps *= np.maximum(1 - terms.barrel * np.abs(middle) ** 2, 0.2)  # back in the pixels in which they were measured
    linear = np.linalg.qr(np.column_stack([np.ones(len(middle)), middle.real, middle.imag]))[0]
    gaps -= gaps @ linear @ linear.T
    return np.log1p((gaps / _NOISE_PX) ** 2).sum(axis=-1)


def _centre(terms: Terms, side: int) -> complex:
    """Where a lens's centre lies once the eye is straightened."""
    return terms.straighten(np.array([(1 - 2 * side) * terms.lens_x + 1j * terms.lens_y]), side)[0]


def _focal(terms: Terms, geometry: Geometry, headset: Headset) -> float:
    """The greatest focal length at which the frustum's left or right side still lies in the lit area.

    A mask or the picture's edge may cut the view short, so one side is enough.
    """
    area, aspect = lit_area(geometry, 0), geometry.alignment.aspect
    focals = np.linspace(0.3, 2.5, 221) * headset.focal
    places = terms.restore(_centre(terms, 0) + np.outer((headset.left, headset.right), focals), 0)
    x, y = np.floor([(places.real + 0.5) * area.shape[1], (places.imag / aspect + 0.5) * len(area)]).astype(int)
    shown = np.pad(area, 1)[(y + 1).clip(0, len(area) + 1), (x + 1).clip(0, area.shape[1] + 1)].any(axis=0)
    return float(focals[shown].max(initial=focals[0]))
