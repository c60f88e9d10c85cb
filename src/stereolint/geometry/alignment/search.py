"""Finding a pair's alignment: which models to try, and which of them to believe."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from stereolint.geometry.alignment.model import Alignment, Terms, fit_alignment
from stereolint.geometry.mask import has_cut_corners
from stereolint.geometry.rows.patches import best_patches
from stereolint.geometry.rows.search import search_range
from stereolint.geometry.rows.strips import STRIP, from_other, strip_of
from stereolint.geometry.sparse_matching import Points, quick_matches, thorough_matches
from stereolint.geometry.threads import once
from stereolint.geometry.working_size import detail, grey

MIN_MATCHES = 12
"""Fewer matches than this say nothing about a pair."""
SETTLED = 0.92
"""The share of matches on one row at which no other model is tried. Raising it finds smaller errors, more slowly."""
MORE_SUPPORT, _FURTHER_MATCHES = 1.04, 3
"""A fitted model must explain this many times the matches that the expected one does, and so many more."""
_KEPT_SHARE = 0.9
"""A fitted model that still explains this share of the expected one's matches only refines it."""
WORSE_ROWS = 1.03
"""Whole rows refute a model if they match this much worse under it. They are too coarse to show a pixel's error."""
PANEL_ROLL = math.radians(42)
"""Between the Quest 3's panels, each of which is turned by half of it."""


class Aligned(NamedTuple):
    """A model, and sparse matches in the eyes as they came."""

    alignment: Alignment
    matches: Points

    @property
    def on_row(self) -> np.ndarray:
        return self.alignment.on_one_row(self.matches)

    @property
    def support(self) -> int:
        return int(self.on_row.sum())

    def straightened(self, kept: np.ndarray | slice = slice(None)) -> Points:
        left, right = (self.alignment.straighten(self.matches[side][kept], side) for side in (0, 1))
        return left, right


def straight_valid(alignment: Alignment, valid: Points) -> Points:
    if alignment.is_identity:
        return valid
    left, right = (alignment.rectify(valid[side] * 255, side) // 200 for side in (0, 1))
    return left, right


@dataclass(frozen=True, eq=False)
class Aligner:
    """Works on the eyes at half the working size."""

    halves: list[np.ndarray]
    valid: Points

    def align(self, expected: Alignment) -> Aligned:
        """`expected`, unless another model is plainly better."""
        first = Aligned(expected, self._matches_under(expected))
        on_row = first.on_row
        if len(on_row) >= MIN_MATCHES and on_row.mean() > SETTLED:
            return first
        best = self._fitted(first.matches, expected)
        others = self._turned_matches(expected.aspect)
        enough = max(2 * MIN_MATCHES, len(on_row) / 2)
        while max(best.support, first.support) < enough and (matches := next(others, None)):
            best = max(best, self._fitted(matches, expected), key=lambda fitted: fitted.support)
        if best.support < max(MIN_MATCHES, MORE_SUPPORT * Aligned(expected, best.matches).support + _FURTHER_MATCHES):
            return first
        # Straightened eyes give more matches, and in the corners too, where a lens bends most.
        closer = self._matches_under(best.alignment)
        if len(closer[0]) > len(best.matches[0]) / 2:
            best = self._fitted(closer, expected, best.alignment.terms)
        if on_row.sum() >= MIN_MATCHES and best.alignment.on_one_row(first.matches)[on_row].mean() > _KEPT_SHARE:
            return best
        # Matches on a repeating texture, or on one moved object, can agree on a false model. Whole rows do not.
        return first if self._row_cost(best) >= WORSE_ROWS * self._row_cost(first) else best

    @once
    def _greys(self) -> list[np.ndarray]:
        return [grey(half) for half in self.halves]

    def _matches_under(self, alignment: Alignment) -> Points:
        left, right = (alignment.rectify(self._greys[side], side) for side in (0, 1))
        in_left, in_right = quick_matches(left, right, straight_valid(alignment, self.valid))
        return alignment.restore(in_left, 0), alignment.restore(in_right, 1)

    def _turned_matches(self, aspect: float) -> Iterator[Points]:
        """Ways to match eyes that are far from upright, the cheapest first."""
        if has_cut_corners(self.valid[0]):
            for roll in (-PANEL_ROLL, PANEL_ROLL):
                yield self._matches_under(Alignment(aspect, Terms(roll=roll)))
        yield thorough_matches(self._greys[0], self._greys[1], self.valid)

    def _fitted(self, matches: Points, otherwise: Alignment, start: Terms | None = None) -> Aligned:
        enough = len(matches[0]) >= MIN_MATCHES
        return Aligned(fit_alignment(matches, otherwise.aspect, self.valid, start) if enough else otherwise, matches)

    def _row_cost(self, aligned: Aligned) -> float:
        """How badly the rows match, against the contrast that there is to match."""
        alignment, (in_left, in_right) = aligned.alignment, aligned.straightened(aligned.on_row)
        left, right = (strip_of(alignment.rectify(self.halves[side], side)) for side in (0, 1))
        search = search_range((in_left - in_right)[:, 0])
        valid = [cv2.resize(cv2.erode(area, np.ones((5, 5))), STRIP) for area in straight_valid(alignment, self.valid)]
        shared = valid[0] & from_other(cv2.flip(valid[1], 1), search.low + search.steps / 2)
        if not shared.any():
            return math.inf
        cost = cv2.mean(best_patches(left, cv2.flip(right, 1), search)[0].wide_cost, shared[::2, ::4].copy())[0]
        return cost / (sum(cv2.mean(detail(left, 3), shared)) + 1)
