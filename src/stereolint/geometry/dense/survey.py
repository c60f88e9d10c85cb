"""A first, small search over every plausible disparity. It finds the range, and the surfaces with faint texture."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from stereolint.core.errors import InputError
from stereolint.geometry.dense.both_eyes import Both, reduced, search_both, steps
from stereolint.geometry.dense.search import UNSEEN_COST, contrast, describe, is_plain, search
from stereolint.geometry.dense.surfaces import label_surfaces
from stereolint.geometry.quantiles import quantiles
from stereolint.geometry.warp.rows import partner_columns, sample_rows
from stereolint.geometry.working_size import grey

_SURVEY_PIXELS, _SURVEY_WIDTH_PX = 24_000, 208
_CELLS_PER_SURVEY_PIXEL = 1250
"""A smaller budget for the main search gets a smaller survey too."""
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


class Infinity(NamedTuple):
    """Where a headset has infinity. A repeating pattern or a reflection also matches beyond it, falsely."""

    disparity: float
    """As a share of the width."""
    is_known: bool
    """Whether the app was given this rig by us. A display that a user names may be the wrong one."""


class NoDetailError(InputError):
    """A pair shows too little for its depth to be measured, like a fade to black."""


class Survey(NamedTuple):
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


def survey(eyes: Both, valid: Both, cells: int, within: tuple[float, float], infinity: Infinity | None) -> Survey:
    """`cells` is the budget of the main search. Raises InputError if the pair cannot be matched."""
    pixels = min(max(cells // _CELLS_PER_SURVEY_PIXEL, _SURVEY_PIXELS // 3), _SURVEY_PIXELS)
    eyes, valid = _at_most(eyes, valid, pixels)
    inner = cv2.erode(valid[0].view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
    if infinity:  # The right eye cannot see a headset's outer band.
        inner[:, : max(0, round(infinity.disparity * inner.shape[1]))] = False
    detailed = inner & ~is_plain(contrast(eyes[0]))
    if detailed.mean() < _MIN_DETAIL or not valid[1].any():
        raise NoDetailError("the picture shows too little detail to measure its depth")

    def attempt(right: np.ndarray, within: tuple[float, float]) -> _Attempt:
        found, matched, costs = search_both((eyes[0], right), valid, *within)
        sure_left, sure_right = (matched[eye] & (cv2.blur(costs[eye], (3, 3)) < _SURE_COST) for eye in (0, 1))
        return _Attempt((sure_left & detailed).sum() / detailed.sum(), right, found, (sure_left, sure_right))

    best, width = attempt(eyes[1], within), inner.shape[1]
    if best.share < _WELL_MATCHED:
        # The eyes may differ in exposure. But they show not quite the same things, so evening them out can mislead.
        exposure = _colour_match(_some(eyes[0], valid[0]), _some(eyes[1], valid[1]), least=_OTHER_EXPOSURE_LEVELS)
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
    colours = _colour_match(_some(eyes[0], sure[0]), _some(partners, sure[0]), least=_OTHER_COLOUR_LEVELS)
    return Survey(max(low - margin, within[0]), min(high + margin, within[1]), colours, (left, right))


def _sure_surfaces(disparity: np.ndarray, sure: np.ndarray, picture: np.ndarray) -> np.ndarray:
    """The disparity of the surfaces that match well and have some texture along their rows, and NaN elsewhere."""
    textured = cv2.morphologyEx(grey(picture), cv2.MORPH_GRADIENT, np.ones((1, 5), np.uint8)) >= _FAINT_CONTRAST
    labels = label_surfaces(disparity, _SURFACE_STEP_PX)
    areas = np.bincount(labels.ravel())
    proofs = np.bincount(labels[sure & textured], minlength=len(areas))
    is_proven = (proofs >= _PROVEN_PICTURE_SHARE * labels.size) & (proofs >= _PROVEN_SURFACE_SHARE * areas)
    usable = cv2.morphologyEx((sure & textured).view(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8)).view(bool)
    return np.where(usable & is_proven[labels], disparity, np.nan)


def _some(picture: np.ndarray, where: np.ndarray) -> np.ndarray:
    """The colours of one in five of these pixels."""
    return picture.reshape(-1, 3).take(np.flatnonzero(where)[::5], axis=0).astype(np.float32)


def _colour_match(wanted: np.ndarray, colours: np.ndarray, least: float) -> np.ndarray:
    """The 3x4 matrix of gains and offsets that takes `colours` (N, 3) to `wanted`, unless that is under `least`."""
    gain = ((wanted.std(axis=0) + 4) / (colours.std(axis=0) + 4)).clip(0.5, 2)
    offset = wanted.mean(axis=0) - gain * colours.mean(axis=0)
    # Rounding a correction that is not needed would only disturb faint texture.
    if np.abs(colours * (gain - 1) + offset).mean(axis=0).max() < least:
        return np.eye(3, 4)
    return np.column_stack([np.diag(gain), offset])


def row_mismatch(left: np.ndarray, right: np.ndarray) -> float:
    """How badly the detail of a pair matches along its rows, to compare two ways of levelling it."""
    everywhere = np.ones(left.shape[:2], bool)
    (left, right), (valid, _) = _at_most((left, right), (everywhere, everywhere), _SURVEY_PIXELS)
    _, cost = search(describe(left, valid), describe(right, valid), *steps(*ANY_RANGE, left.shape[1]))
    return float(np.average(cost, weights=contrast(left) + 1e-3))


def _at_most(eyes: Both, valid: Both, pixels: int) -> tuple[Both, Both]:
    height, width = valid[0].shape
    return reduced(eyes, valid, min(1, _SURVEY_WIDTH_PX / width, math.sqrt(pixels / (width * height))))
