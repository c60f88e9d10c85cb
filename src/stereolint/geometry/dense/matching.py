"""Dense disparity for both eyes of a pair whose rows correspond.

A first, small search over every plausible disparity finds the range. The main search then runs at the largest
size that a budget allows, and its result is enlarged and refined to full size where that is needed.
"""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np

from stereolint.core.errors import InputError
from stereolint.geometry.dense.both_eyes import Both, View, for_both, reduced, search_both, shrink
from stereolint.geometry.dense.fill import complete
from stereolint.geometry.dense.refine import enlarge, enlarge_finely, resize_mask, sharpen
from stereolint.geometry.dense.search import LANES, MAX_COUNT
from stereolint.geometry.dense.surfaces import without_strays
from stereolint.geometry.dense.survey import ANY_RANGE, Infinity, survey
from stereolint.geometry.gaps import fill_rows
from stereolint.geometry.threads import for_both_eyes
from stereolint.geometry.warp.rows import NOTHING, partner_columns, project

MIN_SIDE_PX, MAX_SIDE_PX = 32, 8192
_MAX_PARALLEL_PIXELS = 16_000_000
_MAX_ENLARGEMENT = 2.5
"""A map is enlarged by at most this in one step. More is quicker, and leaves edges less exact."""


class Budget(NamedTuple):
    """The most that a search may take on."""

    pixels: int
    cells: int
    """Pixels times disparities. Each takes a byte, for each eye."""


FINE = Budget(600_000, 30_000_000)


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


@dataclass(frozen=True, eq=False)
class RawMatch:
    """What the search found, before its gaps are filled. A score needs that done for only one eye."""

    eyes: Both
    valid: Both
    found: Both
    matched: Both
    costs: Both
    surveyed: Both
    """The survey's disparity, as shares of the width."""
    _finished: dict[int, Both] = field(default_factory=dict)

    def finished(self) -> DenseMatch:
        (left_map, left_known), (right_map, right_known) = for_both_eyes(self.finished_eye)
        return DenseMatch((left_map, right_map), (left_known, right_known), self.valid)

    def finished_eye(self, eye: int) -> Both:
        """One eye's `disparity` and `matched`, as in `DenseMatch`."""
        if eye not in self._finished:
            self._finished[eye] = self._finish(View(eye))
        return self._finished[eye]

    def _finish(self, view: View) -> Both:
        picture, other = view.own(self.eyes), view.other(self.eyes)
        height, width = picture.shape[:2]
        rough = cv2.resize(view.own(self.surveyed) * width, (width, height))
        disparity, known = complete(
            view.own(self.found), view.own(self.costs), view.own(self.matched), picture, view.other(self.found), rough
        )
        disparity, known = without_strays(disparity, known, picture, other)
        return view.turn(sharpen(disparity, known, picture, other)), view.turn(known)


def match_dense(left: np.ndarray, right: np.ndarray, *, valid: Both | None = None) -> DenseMatch:
    """The disparity of two uint8 RGB pictures, at their own size."""
    return refine(match_reduced(left, right, valid=valid).finished(), left, right, valid=valid)


def match_reduced(
    left: np.ndarray,
    right: np.ndarray,
    *,
    valid: Both | None = None,
    budget: Budget = FINE,
    within: tuple[float, float] = ANY_RANGE,
    infinity: Infinity | None = None,
) -> RawMatch:
    """The disparity at the largest size that `budget` allows, which is enough to measure depth but not to render.

    `within` bounds it, as shares of the width. Raises InputError if the pair cannot be matched.
    """
    height, width = left.shape[:2]
    require_size(left)
    valid = valid or (np.ones((height, width), bool),) * 2
    # Halving is quick, and every further reduction then starts from a quarter of the pixels.
    eyes = left, right
    while 3 * budget.pixels <= width * height:
        eyes, valid = reduced(eyes, valid, 0.5)
        height, width = valid[0].shape
    low, high, colours, coarse = survey(eyes, valid, budget.cells, within, infinity)
    eyes, valid = reduced(eyes, valid, _zoom(width, height, high - low, budget))
    eyes = eyes[0], cv2.transform(eyes[1], colours)
    return RawMatch(eyes, valid, *search_both(eyes, valid, low, high), coarse)


def refine(match: DenseMatch, left: np.ndarray, right: np.ndarray, *, valid: Both | None = None) -> DenseMatch:
    """A reduced match at the size of `left` and `right`, reached in steps that about double it."""
    height, width = left.shape[:2]
    if match.size == (width, height):
        return match
    levels = [(left, right)]
    while levels[0][0].shape[1] > _MAX_ENLARGEMENT * match.size[0]:
        levels.insert(0, (shrink(levels[0][0], 0.5), shrink(levels[0][1], 0.5)))

    def grow(view: View) -> np.ndarray:
        disparity = view.own(match.disparity)
        for eyes in levels[:-1]:
            disparity = enlarge_finely(disparity, view.own(match.matched), view.own(eyes), view.other(eyes))
        # In the last step, polishing the values would gain under a tenth of a pixel.
        return view.turn(enlarge(disparity, view.own(levels[-1])))

    # One eye at a time in a huge picture, since each needs several maps of its size.
    disparity = for_both(grow) if width * height <= _MAX_PARALLEL_PIXELS else (grow(View(0)), grow(View(1)))
    matched = resize_mask(match.matched[0], (width, height)), resize_mask(match.matched[1], (width, height))
    return DenseMatch(disparity, matched, valid or (np.ones((height, width), bool),) * 2)


def require_size(eye: np.ndarray) -> None:
    """Raise if an eye is too small, too large or too long to match."""
    height, width = eye.shape[:2]
    if min(width, height) < MIN_SIDE_PX or max(width, height) > min(MAX_SIDE_PX, 16 * min(width, height)):
        raise InputError(
            f"depth cannot be measured in an eye of {width}x{height}: a side must be from {MIN_SIDE_PX} to "
            f"{MAX_SIDE_PX:,} pixels, and at most 16 times the other"
        )


def _zoom(width: int, height: int, span: float, budget: Budget) -> float:
    """The largest size at which the search covers `span`, a share of the width, within `budget`."""
    zoom = max(
        min(count / (span * width + 1), math.sqrt(min(budget.pixels, budget.cells / count) / (width * height)))
        for count in range(LANES, MAX_COUNT + 1, LANES)
    )
    return 1 if zoom > 0.9 and span * width <= MAX_COUNT else zoom
