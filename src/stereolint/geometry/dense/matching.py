"""Dense disparity for both eyes of a pair whose rows correspond.

A first, small search over every plausible disparity finds the range. The main search then runs at the largest
size that a budget allows, and its result is enlarged and refined to full size where that is needed.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import cv2
import numpy as np

from stereolint.core.errors import InputError
from stereolint.geometry.dense.fill import complete, consistent
from stereolint.geometry.dense.refine import enlarge, resize_mask, sharpen
from stereolint.geometry.dense.search import LANES, MAX_COUNT, UNSEEN_COST, contrast, describe, is_plain, search
from stereolint.geometry.dense.surfaces import label_surfaces, without_strays
from stereolint.geometry.threads import for_both_eyes
from stereolint.geometry.warp.rows import NOTHING, fill_rows, partner_columns, project, sample_rows
from stereolint.geometry.working_size import grey, resize

Both = tuple[np.ndarray, np.ndarray]
"""An array for the left eye and one for the right."""
T = TypeVar("T")

MIN_SIDE_PX, MAX_SIDE_PX = 32, 8192
_SURVEY_PIXELS, _SURVEY_WIDTH_PX = 24_000, 208
ANY_RANGE = (-0.4, 0.6)
"""As shares of the width: a frustum offset of a third either way, and near things on top."""
_MIN_DETAIL = 0.002
"""A picture with a smaller share of detail than this has no depth to measure."""
_MIN_MATCHED, _WELL_MATCHED = 0.25, 0.5
"""With a smaller share of its detail matched, a pair is refused; and is tried again with its exposure evened out."""
_SURE_COST = UNSEEN_COST + 4
"""Only matches that cost less than this set the range. Higher lets chance matches widen it."""
_INFINITY_SLACK_PX = 1.5
"""How far beyond infinity the small search may err."""
_STRAY_SHARE = 0.002
"""Matches beyond infinity are ignored up to this share of the detail."""
_AS_WELL, _AS_WELL_FOR_KNOWN_RIG = 0.97, 0.6
"""Nothing is put beyond infinity if the search then still matches this share of what it did. Swapped eyes do not."""
_FAINT_CONTRAST = 2
"""The least change of grey along five pixels that counts as texture once shrinking has removed the noise."""
_SURFACE_STEP_PX = 2.5
"""In the small search, neighbours lie on one surface up to this step, which a bonnet or a table top can reach."""
_PROVEN_PICTURE_SHARE, _PROVEN_SURFACE_SHARE = 0.004, 0.3
"""A surface of the small search is believed if its sure matches fill so much of the picture, and of the surface."""
_MARGIN, _MARGIN_PER_RANGE = 0.025, 0.1
"""What is searched beyond the range found, as shares of the width and of that range. More finds small near things."""
_OTHER_EXPOSURE_LEVELS, _OTHER_COLOUR_LEVELS = 6, 2
"""The least difference that is evened out: between whole eyes, and between matched pixels."""
_MAX_ENLARGEMENT = 2.5
"""A map is enlarged by at most this in one step. More is quicker, and leaves edges less exact."""


class Budget(NamedTuple):
    """The most that a search may take on."""

    pixels: int
    cells: int
    """Pixels times disparities. Each takes a byte, for each eye."""


FINE = Budget(600_000, 30_000_000)


class Infinity(NamedTuple):
    """Where a headset has infinity. A repeating pattern or a reflection also matches beyond it, falsely."""

    disparity: float
    """As a share of the width."""
    is_known: bool
    """Whether the app was given this rig by us. A display that a user names may be the wrong one."""


class NoDetailError(InputError):
    """A pair shows too little for its depth to be measured, like a fade to black."""


@dataclass(frozen=True, eq=False)
class DenseMatch:
    """The disparity of every pixel of both eyes, as x in the left eye minus x in the right, in these maps' pixels."""

    disparity: Both
    matched: Both
    """Where the disparity was measured. Elsewhere the other eye cannot see the point, and it is inferred."""
    valid: Both
    """Where the eye shows the scene, not a mask or a border."""

    @classmethod
    def from_left(cls, disparity: np.ndarray) -> "DenseMatch":
        """Both eyes' maps from the left one's, in which unknown places are NaN or infinite."""
        known = np.isfinite(disparity)
        left = fill_rows(np.where(known, disparity, 0).astype(np.float32), known)
        _, right = project(partner_columns(left), left, known, tear_px=2)
        everywhere = np.ones_like(known)
        return cls((left, fill_rows(right, right > NOTHING)), (known, right > NOTHING), (everywhere, everywhere))

    @property
    def size(self) -> tuple[int, int]:
        return self.valid[0].shape[1], self.valid[0].shape[0]


def match_dense(left: np.ndarray, right: np.ndarray, *, valid: Both | None = None) -> DenseMatch:
    """The disparity of two uint8 RGB pictures, at their own size."""
    return refine(match_reduced(left, right, valid=valid), left, right, valid=valid)


def match_reduced(
    left: np.ndarray,
    right: np.ndarray,
    *,
    valid: Both | None = None,
    budget: Budget = FINE,
    within: tuple[float, float] = ANY_RANGE,
    infinity: Infinity | None = None,
) -> DenseMatch:
    """The disparity at the largest size that `budget` allows, which is enough to measure depth but not to render.

    `within` bounds it, as shares of the width. Raises InputError if the pair cannot be matched.
    """
    height, width = left.shape[:2]
    require_size(left)
    valid = valid or (np.ones((height, width), bool),) * 2
    # Halving is quick, and every further reduction then starts from a quarter of the pixels.
    eyes = left, right
    while 3 * budget.pixels <= width * height:
        eyes, valid = _reduce(eyes, valid, 0.5)
        height, width = valid[0].shape
    low, high, colours, coarse = _survey(eyes, valid, budget, within, infinity)
    eyes, valid = _reduce(eyes, valid, _zoom(width, height, high - low, budget))
    eyes = eyes[0], cv2.transform(eyes[1], colours)
    found, matched, costs = _search_both(eyes, valid, low, high)

    size = eyes[0].shape[1], len(eyes[0])

    def finish(view: _View) -> Both:
        picture, other = view.own(eyes), view.other(eyes)
        rough = cv2.resize(view.own(coarse) * size[0], size)
        disparity, known = complete(
            view.own(found), view.own(costs), view.own(matched), picture, view.other(found), rough
        )
        disparity, known = without_strays(disparity, known, picture, other)
        return view.turn(sharpen(disparity, known, picture, other)), view.turn(known)

    (left_map, left_known), (right_map, right_known) = _for_both(finish)
    return DenseMatch((left_map, right_map), (left_known, right_known), valid)


def refine(match: DenseMatch, left: np.ndarray, right: np.ndarray, *, valid: Both | None = None) -> DenseMatch:
    """A reduced match at the size of `left` and `right`, reached in steps that about double it."""
    height, width = left.shape[:2]
    if match.size == (width, height):
        return match
    levels = [(left, right)]
    while levels[0][0].shape[1] > _MAX_ENLARGEMENT * match.size[0]:
        levels.insert(0, (shrink(levels[0][0], 0.5), shrink(levels[0][1], 0.5)))

    def grow(view: _View) -> np.ndarray:
        disparity = view.own(match.disparity)
        for eyes in levels:
            # In the last step, polishing the values would gain under a tenth of a pixel.
            known = None if eyes is levels[-1] else resize_mask(view.own(match.matched), disparity.shape[::-1])
            disparity = enlarge(disparity, known, view.own(eyes), view.other(eyes))
        return view.turn(disparity)

    matched = resize_mask(match.matched[0], (width, height)), resize_mask(match.matched[1], (width, height))
    return DenseMatch(_for_both(grow), matched, valid or (np.ones((height, width), bool),) * 2)


def require_size(eye: np.ndarray) -> None:
    """Raise if an eye is too small, too large or too long to match."""
    height, width = eye.shape[:2]
    if min(width, height) < MIN_SIDE_PX or max(width, height) > min(MAX_SIDE_PX, 16 * min(width, height)):
        raise InputError(
            f"depth cannot be measured in an eye of {width}x{height}: a side must be from {MIN_SIDE_PX} to "
            f"{MAX_SIDE_PX:,} pixels, and at most 16 times the other"
        )


def quantiles(values: np.ndarray, levels: Any) -> Any:
    """Like `np.quantile` over all values, which is slower than sorting and first imports the masked arrays."""
    ordered, places = np.sort(values, axis=None), np.multiply(levels, values.size - 1)
    below, above = ordered[np.floor(places).astype(int)], ordered[np.ceil(places).astype(int)]
    return below + (above - below) * (places % 1)


def shrink(picture: np.ndarray, zoom: float) -> np.ndarray:
    """`picture` at `zoom` times its size, without aliasing."""
    return resize(picture, (max(8, round(picture.shape[1] * zoom)), max(8, round(picture.shape[0] * zoom))))


@dataclass(frozen=True)
class _View:
    """One eye seen as a left eye. The right eye is mirrored for that, so the same code serves both."""

    eye: int

    def turn(self, values: np.ndarray) -> np.ndarray:
        if not self.eye:
            return np.ascontiguousarray(values)
        return cv2.flip(values.view(np.uint8), 1).view(bool) if values.dtype == bool else cv2.flip(values, 1)

    def own(self, both: Both) -> np.ndarray:
        return self.turn(both[self.eye])

    def other(self, both: Both) -> np.ndarray:
        return self.turn(both[1 - self.eye])


def _for_both(work: Callable[[_View], T]) -> tuple[T, T]:
    return for_both_eyes(lambda eye: work(_View(eye)))


def row_mismatch(left: np.ndarray, right: np.ndarray) -> float:
    """How badly the detail of a pair matches along its rows, to compare two ways of levelling it."""
    everywhere = np.ones(left.shape[:2], bool)
    (left, right), (valid, _) = _for_survey((left, right), (everywhere, everywhere), FINE)
    _, cost = search(describe(left, valid), describe(right, valid), *_steps(*ANY_RANGE, left.shape[1]))
    return float(np.average(cost, weights=contrast(left) + 1e-3))


def _for_survey(eyes: Both, valid: Both, budget: Budget) -> tuple[Both, Both]:
    height, width = valid[0].shape
    pixels = min(max(budget.cells // 1250, _SURVEY_PIXELS // 3), _SURVEY_PIXELS)
    return _reduce(eyes, valid, min(1, _SURVEY_WIDTH_PX / width, math.sqrt(pixels / (width * height))))


class _Survey(NamedTuple):
    """What a small search shows. Disparities are shares of the width."""

    low: float
    high: float
    """The range to search."""
    colours: np.ndarray
    """The matrix that gives the right eye the left one's colours."""
    disparity: Both
    """That of the surfaces which it is sure of, and NaN elsewhere."""


class _Attempt(NamedTuple):
    share: float
    """How much of the left eye's detail is surely matched."""
    right: np.ndarray
    found: Both
    sure: Both


def _survey(eyes: Both, valid: Both, budget: Budget, within: tuple[float, float], infinity: Infinity | None) -> _Survey:
    eyes, valid = _for_survey(eyes, valid, budget)
    inner = cv2.erode(valid[0].view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
    if infinity:  # The right eye cannot see a headset's outer band.
        inner[:, : max(0, round(infinity.disparity * inner.shape[1]))] = False
    detailed = inner & ~is_plain(contrast(eyes[0]))
    if detailed.mean() < _MIN_DETAIL or not valid[1].any():
        raise NoDetailError("the picture shows too little detail to measure its depth")

    def attempt(right: np.ndarray, within: tuple[float, float]) -> _Attempt:
        found, matched, costs = _search_both((eyes[0], right), valid, *within)
        sure_left, sure_right = (matched[eye] & (cv2.blur(costs[eye], (3, 3)) < _SURE_COST) for eye in (0, 1))
        return _Attempt((sure_left & detailed).sum() / detailed.sum(), right, found, (sure_left, sure_right))

    best, width = attempt(eyes[1], within), inner.shape[1]
    if best.share < _WELL_MATCHED:
        # The eyes may differ in exposure. But they show not quite the same things, so evening them out can mislead.
        exposure = _colour_match(eyes[0][valid[0]], eyes[1][valid[1]], least=_OTHER_EXPOSURE_LEVELS)
        alike = cv2.transform(eyes[1], exposure)
        best = max(best, attempt(alike, within), key=lambda one: one.share) if (alike != eyes[1]).any() else best
    if infinity:
        possible = infinity.disparity - _INFINITY_SLACK_PX / width, within[1]
        as_well = _AS_WELL_FOR_KNOWN_RIG if infinity.is_known else _AS_WELL
        beyond = best.sure[0] & detailed & (best.found[0] < possible[0] * width)
        if beyond.sum() <= _STRAY_SHARE * detailed.sum():
            within = possible
        elif (before := attempt(best.right, possible)).share >= as_well * best.share:
            best, within = before, possible
        if infinity.is_known and within == possible:
            within = infinity.disparity, within[1]
    share, _, found, sure = best
    if share < _MIN_MATCHED:
        raise InputError(f"the eyes cannot be matched: only {share:.0%} of the left eye's detail is found in the right")
    left, right = (_sure_surfaces(found[eye], sure[eye], eyes[eye]) / width for eye in (0, 1))
    low, high = quantiles(found[0][(sure[0] & detailed) | ~np.isnan(left)] / width, (0.001, 0.999)).clip(*within)
    margin = _MARGIN + _MARGIN_PER_RANGE * (high - low)
    partners = sample_rows(eyes[1], partner_columns(found[0]))
    colours = _colour_match(eyes[0][sure[0]], partners[sure[0]], least=_OTHER_COLOUR_LEVELS)
    return _Survey(max(low - margin, within[0]), min(high + margin, within[1]), colours, (left, right))


def _sure_surfaces(disparity: np.ndarray, sure: np.ndarray, picture: np.ndarray) -> np.ndarray:
    """The disparity of the surfaces that match well and have some texture along their rows, and NaN elsewhere."""
    textured = cv2.morphologyEx(grey(picture), cv2.MORPH_GRADIENT, np.ones((1, 5), np.uint8)) >= _FAINT_CONTRAST
    labels = label_surfaces(disparity, _SURFACE_STEP_PX)
    areas = np.bincount(labels.ravel())
    proofs = np.bincount(labels[sure & textured], minlength=len(areas))
    is_proven = (proofs >= _PROVEN_PICTURE_SHARE * labels.size) & (proofs >= _PROVEN_SURFACE_SHARE * areas)
    usable = cv2.morphologyEx((sure & textured).view(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8)).view(bool)
    return np.where(usable & is_proven[labels], disparity, np.nan)


def _colour_match(wanted: np.ndarray, colours: np.ndarray, least: float) -> np.ndarray:
    """The 3x4 matrix of gains and offsets that takes `colours` (N, 3) to `wanted`, unless that is under `least`."""
    wanted, colours = wanted[::5].astype(np.float32), colours[::5].astype(np.float32)
    gain = ((wanted.std(axis=0) + 4) / (colours.std(axis=0) + 4)).clip(0.5, 2)
    offset = wanted.mean(axis=0) - gain * colours.mean(axis=0)
    # Rounding a correction that is not needed would only disturb faint texture.
    if np.abs(colours * (gain - 1) + offset).mean(axis=0).max() < least:
        return np.eye(3, 4)
    return np.column_stack([np.diag(gain), offset])


def _search_both(eyes: Both, valid: Both, low: float, high: float) -> tuple[Both, Both, Both]:
    """Each eye's raw disparity between two shares of the width, where the eyes agree on it, and its cost."""
    first, count = _steps(low, high, valid[0].shape[1])

    described = for_both_eyes(lambda eye: describe(eyes[eye], valid[eye]))

    def find(view: _View) -> Both:
        own, other = (described[1].mirrored(), described[0].mirrored()) if view.eye else described
        disparity, cost = search(own, other, first, count)
        return view.turn(disparity), view.turn(cost)

    (left, left_cost), (right, right_cost) = _for_both(find)
    found = left, right
    matched = _for_both(
        lambda view: view.turn(consistent(view.own(found), view.other(found), view.own(valid), view.other(valid)))
    )
    return found, matched, (left_cost, right_cost)


def _zoom(width: int, height: int, span: float, budget: Budget) -> float:
    """The largest size at which the search covers `span`, a share of the width, within `budget`."""
    zoom = max(
        min(count / (span * width + 1), math.sqrt(min(budget.pixels, budget.cells / count) / (width * height)))
        for count in range(LANES, MAX_COUNT + 1, LANES)
    )
    return 1 if zoom > 0.9 and span * width <= MAX_COUNT else zoom


def _steps(low: float, high: float, width: int) -> tuple[int, int]:
    """The first whole disparity and the number of them that cover a range."""
    count = LANES * max(1, math.ceil((high - low) * width / LANES))
    # What is to spare goes to the near side: the small search misses small near things, and nothing lies beyond far.
    return math.floor(low * width), count


def _reduce(eyes: Both, valid: Both, zoom: float) -> tuple[Both, Both]:
    left, right = for_both_eyes(lambda eye: shrink(eyes[eye], zoom))
    size = left.shape[1], left.shape[0]
    return (left, right), (resize_mask(valid[0], size), resize_mask(valid[1], size))
