"""Everything geometric about one pair, computed once and on demand."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from stereolint.displays import Display, Headset
from stereolint.geometry.alignment import Alignment, fit_alignment
from stereolint.geometry.frame import CELLS, SIZE, WIDTH, grey, resize
from stereolint.geometry.matches import Points, quick_matches, thorough_matches
from stereolint.geometry.rows import STRIP, RowMatch, Search, best_patches, from_other, match_rows, search_range
from stereolint.geometry.valid import valid_cells
from stereolint.pair import StereoPair

MIN_MATCHES = 12


@dataclass(frozen=True, eq=False)
class Geometry:
    """Lists hold the left eye and then the right. Pictures have the working size of `frame`."""

    pair: StereoPair
    display: Display | None = None

    @cached_property
    def eyes(self) -> list[np.ndarray]:
        return [resize(eye) for eye in self.pair.eyes]

    @cached_property
    def cells(self) -> list[np.ndarray]:
        """The eyes at the size of `CELLS`."""
        return [resize(eye, CELLS) for eye in self.eyes]

    @cached_property
    def valid(self) -> Points:
        """1 in the cells that show the scene."""
        return valid_cells(*self.cells)

    @property
    def masked(self) -> bool:
        """Whether the eyes have a lens mask or a hidden-area mesh."""
        return bool(self.valid[0].mean() < 0.97)

    @property
    def alignment(self) -> Alignment:
        return self._aligned[0]

    @property
    def points(self) -> Points:
        """The sparse matches that the alignment explains, in the straightened eyes."""
        return self._aligned[1]

    @property
    def match_count(self) -> int:
        """How many sparse matches there were, explained or not."""
        return self._aligned[2]

    @cached_property
    def _aligned(self) -> tuple[Alignment, Points, int]:
        width, height = self.pair.size
        level = Alignment(height / (width * self.pair.pixel_aspect))
        left, right = (grey(eye) for eye in self.eyes)
        points = quick_matches(left, right, self.valid)
        on_row = level.on_one_row(points)
        as_it_is = (level, _explained(level, points), len(on_row))
        if len(on_row) >= MIN_MATCHES and on_row.mean() > (0.9 if self.masked else 0.8):
            return as_it_is
        fitted = self._fit(points, level)
        if fitted.on_one_row(points).sum() < max(2 * MIN_MATCHES, len(on_row) / 2):
            turned = thorough_matches(left, right, self.valid)
            candidate = self._fit(turned, level)
            if candidate.on_one_row(turned).sum() > fitted.on_one_row(points).sum():
                fitted, points = candidate, turned
        if fitted.on_one_row(points).sum() < max(MIN_MATCHES, 1.1 * level.on_one_row(points).sum()):
            return as_it_is
        # Straightened eyes give more matches, and in the corners too, where a lens bends most.
        closer = quick_matches(fitted.rectify(left, 0), fitted.rectify(right, 1), self._straight_valid(fitted))
        if len(closer[0]) > len(points[0]) / 2:
            points = (fitted.restore(closer[0], 0), fitted.restore(closer[1], 1))
            fitted = self._fit(points, level)
        # Matches on a repeating texture can agree on a false model. The whole picture does not.
        straightened = (fitted, _explained(fitted, points), len(points[0]))
        return min(as_it_is, straightened, key=lambda choice: self._row_cost(*choice[:2]))

    def _fit(self, points: Points, otherwise: Alignment) -> Alignment:
        return fit_alignment(points, otherwise.aspect, self.valid) if len(points[0]) >= MIN_MATCHES else otherwise

    def _row_cost(self, alignment: Alignment, points: Points) -> float:
        """How badly the rows match, against the contrast that there is to match."""
        left, right = (resize(alignment.rectify(self.eyes[side], side), STRIP) for side in (0, 1))
        search = self._search(points)
        valid = [cv2.resize(cv2.erode(area, np.ones((5, 5))), STRIP) for area in self._straight_valid(alignment)]
        shared = valid[0] & from_other(cv2.flip(valid[1], 1), np.float32(search.low + search.count / 2))
        cost = best_patches(left, right, search)[0][2]
        contrast = cv2.absdiff(left, cv2.blur(left, (3, 3)))
        return cv2.mean(cost, shared[::2])[0] / (sum(cv2.mean(contrast, shared)) + 1) if shared.any() else np.inf

    def _straight_valid(self, alignment: Alignment) -> Points:
        if alignment.is_identity:
            return self.valid
        left, right = (
            np.uint8(resize(alignment.rectify(cv2.resize(self.valid[side] * 255, SIZE), side), CELLS) > 200) for side in (0, 1)
        )
        return left, right

    def _search(self, points: Points) -> Search:
        disparities_px = (points[0] - points[1])[:, 0]
        if len(disparities_px) < 3 and isinstance(self.display, Headset):
            disparities_px = np.full(3, self.display.offset * WIDTH)
        return search_range(disparities_px)

    @cached_property
    def search(self) -> Search:
        return self._search(self.points)

    @cached_property
    def straight(self) -> list[np.ndarray]:
        """The straightened eyes, the right one mirrored, as `rows` wants them."""
        return _mirror_right([self.alignment.rectify(self.eyes[side], side) for side in (0, 1)])

    @cached_property
    def straight_valid(self) -> list[np.ndarray]:
        """`valid` for the eyes of `straight`."""
        return _mirror_right(list(self._straight_valid(self.alignment)))

    @cached_property
    def strips(self) -> list[np.ndarray]:
        halves = (resize(eye, (STRIP[0], 2 * STRIP[1])) for eye in self.straight)
        return [cv2.resize(half, STRIP) for half in halves]

    @cached_property
    def rows(self) -> tuple[RowMatch, RowMatch]:
        """Dense correspondence between the eyes of `straight`."""
        return match_rows(*self.strips, self.search)

    @cached_property
    def far(self) -> float:
        """The disparity of the farthest content, in strip pixels: the frustum offset, if anything is distant."""
        match, picture = self.rows[0], grey(self.strips[0])
        textured = cv2.absdiff(picture[:, 2:], picture[:, :-2]) > 4
        sure = match.agreed & (np.abs(match.disparity - match.best_disparity) <= 1)
        disparities = match.disparity[:, 1:-1][sure[:, 1:-1] & textured]
        return float(np.quantile(disparities[::3], 0.03)) if len(disparities) > 30 else self.search.low + 24.0


def _explained(alignment: Alignment, points: Points) -> Points:
    kept = alignment.on_one_row(points)
    return alignment.straighten(points[0][kept], 0), alignment.straighten(points[1][kept], 1)


def _mirror_right(eyes: list[np.ndarray]) -> list[np.ndarray]:
    return [eyes[0], cv2.flip(eyes[1], 1)]
