"""Mending what two real cameras do: vertical shift, rotation, size, keystone, colour and eye order."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

import cv2
import numpy as np

from stereolint.core.boxes import EYES
from stereolint.core.errors import InputError
from stereolint.core.pair import StereoPair
from stereolint.geometry.alignment.model import Alignment, Terms
from stereolint.geometry.analysis import Geometry
from stereolint.geometry.dense.both_eyes import Both
from stereolint.geometry.dense.matching import Budget, match_reduced
from stereolint.geometry.warp.rows import partner_columns, sample_rows
from stereolint.media.pictures import to_depth
from stereolint.retarget.render import stored_eyes
from stereolint.viewing.framing import find_framing, fine_alignment, if_certain, measure_misalignment
from stereolint.viewing.reasons import describe_misalignment

_GRID = 65
_TONES = np.linspace(0.01, 0.99, 15)
"""The quantiles at which the eyes' colours are compared."""
_SAME_COLOUR_LEVELS = 2.0
"""Eyes whose tones differ by less than this are left as they are."""
_COLOUR_BUDGET = Budget(100_000, 4_000_000)


@dataclass(frozen=True, eq=False)
class Mend:
    """What to do to each pair from one rig."""

    sources: Both | None = None
    """For each eye, where a grid of places from corner to corner comes from, as shares of the width and height."""
    swap: bool = False
    curves: np.ndarray | None = None
    """For each channel, tones from 0 to 1 and what they become: shape (3, 2, N)."""
    recoloured: int = 0
    notes: tuple[str, ...] = ()
    """What was mended, in sentences."""

    def __call__(self, pair: StereoPair) -> StereoPair:
        eyes = list(self._placed(stored_eyes(pair)))
        if self.curves is not None:
            eyes[self.recoloured] = _recolour(eyes[self.recoloured], self.curves)
        left, right = eyes
        deep = (left, right) if pair.deep else None
        alpha = pair.alpha and self._placed(pair.alpha)
        return replace(pair, left=to_depth(left, np.uint8), right=to_depth(right, np.uint8), deep=deep, alpha=alpha)

    def _placed(self, eyes: Both) -> Both:
        if self.sources:
            eyes = _resample(eyes[0], self.sources[0]), _resample(eyes[1], self.sources[1])
        return (eyes[1], eyes[0]) if self.swap else eyes


def find_mend(pair: StereoPair, is_swapped: Callable[[Geometry], bool]) -> Mend:
    """Each step is measured on the result of those before it. Raises InputError if the eyes cannot be matched."""
    geometry = Geometry(pair)
    # Turning a lens mask or a panorama would do more harm than good.
    crooked = not (geometry.masked or pair.projection) and find_framing(geometry).drops is not None
    mend = _straightening(geometry) if crooked else Mend()
    if is_swapped(Geometry(mend(pair))):
        mend = replace(mend, swap=True, notes=(*mend.notes, "The eyes were the wrong way round, and are exchanged."))
    return _with_colour(mend, mend(pair))


def find_common_mend(pairs: Iterable[StereoPair], is_swapped: Callable[[Geometry], bool]) -> Mend:
    """A rig stays as it is, so one mend serves a video: of a few frames', the one that most agree with."""
    mends = []
    for pair in pairs:
        with suppress(InputError):
            mends.append(find_mend(pair, is_swapped))
    if not mends:
        raise InputError("the eyes cannot be matched in any frame")
    kinds = [(mend.sources is None, mend.swap, mend.curves is None) for mend in mends]
    return mends[kinds.index(max(kinds, key=kinds.count))]


def _straightening(geometry: Geometry) -> Mend:
    alignment = fine_alignment(geometry)
    how = describe_misalignment(measure_misalignment(alignment))
    terms = _certain_terms(alignment, geometry)
    if not how and not (terms.yaw or terms.pitch):
        return Mend()
    aspect = alignment.aspect
    x, y = np.meshgrid(np.linspace(-0.5, 0.5, _GRID), np.linspace(-0.5, 0.5, _GRID) * aspect)
    # Enlarge both eyes just enough that neither needs a pixel from outside its picture.
    for zoom in np.arange(1, 1.5, 0.002):
        places = [terms.restore((x * np.exp((side - 0.5) * terms.stretch) + 1j * y) / zoom, side) for side in (0, 1)]
        left, right = (np.dstack([place.real, place.imag / aspect]).astype(np.float32) + 0.5 for place in places)
        if max(np.abs(left - 0.5).max(), np.abs(right - 0.5).max()) <= 0.5:
            break
    what = f"The right eye was {how}" if how else "The cameras were not parallel"
    return Mend((left, right), notes=(f"{what}. Both eyes are straightened, and enlarged by {zoom - 1:.1%} to fill.",))


def _certain_terms(alignment: Alignment, geometry: Geometry) -> Terms:
    """The terms that stand clear of their error, with the drop set so that the matches are level without the rest."""
    fitted, errors = alignment.terms, alignment.errors
    names = ("roll", "stretch", "yaw", "pitch", "tilt")
    terms = Terms(**{name: if_certain(getattr(fitted, name), getattr(errors, name)) for name in names})
    if not len(geometry.points[0]):
        return terms
    left, right = (
        terms.straighten(alignment.to_units(geometry.alignment.restore(geometry.points[side], side)), side)
        for side in (0, 1)
    )
    return terms._replace(drop=float(np.median((right - left).imag)))


def _with_colour(mend: Mend, pair: StereoPair) -> Mend:
    """Give the eye with less contrast the tones that the other has at the same points of the scene."""
    match = match_reduced(*pair.eyes, budget=_COLOUR_BUDGET).finished()
    left, right = (cv2.resize(eye, match.size, interpolation=cv2.INTER_AREA) for eye in pair.eyes)
    right = sample_rows(right, partner_columns(match.disparity[0]))
    tones = [np.quantile(eye[match.matched[0]], _TONES, axis=0).T for eye in (left, right)]
    difference = np.abs(tones[0] - tones[1]).mean(axis=1).max()
    if difference < _SAME_COLOUR_LEVELS:
        return mend
    weaker = int(np.ptp(tones[1], axis=1).sum() < np.ptp(tones[0], axis=1).sum())
    # Quantiles of whole levels repeat, and a curve must rise.
    ramp = _TONES * 0.01
    curves = np.stack([tones[weaker] + ramp, tones[1 - weaker] + ramp], axis=1) / 255
    note = f"The colours differed by {difference / 255:.1%}, and the {EYES[weaker]} eye now follows the other."
    return replace(mend, curves=curves, recoloured=weaker, notes=(*mend.notes, note))


def _resample(eye: np.ndarray, source: np.ndarray) -> np.ndarray:
    size = np.array(eye.shape[1::-1], np.float32)
    step = (_GRID - 1) / size
    to_grid = np.array([[step[0], 0, step[0] / 2], [0, step[1], step[1] / 2]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    places = cv2.warpAffine(
        source * size - 0.5, to_grid, eye.shape[1::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE
    )
    return cv2.remap(eye, places, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def _recolour(eye: np.ndarray, curves: np.ndarray) -> np.ndarray:
    white = np.iinfo(eye.dtype).max
    levels = np.linspace(0, 1, white + 1)
    # Beyond the tones that were measured, the change of the last one goes on.
    tables = [(levels + np.interp(levels, old, new - old)).clip(0, 1) * white + 0.5 for old, new in curves]
    return np.dstack([table.astype(eye.dtype)[eye[..., channel]] for channel, table in enumerate(tables)])
