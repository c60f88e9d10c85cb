"""Everything geometric about one pair, computed once and on demand."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from stereolint.core.displays import Display, Headset
from stereolint.core.pair import StereoPair
from stereolint.geometry.alignment.model import Alignment
from stereolint.geometry.alignment.search import Aligned, Aligner, straight_valid
from stereolint.geometry.mask import valid_cells
from stereolint.geometry.rows.matching import RowMatch, match_rows
from stereolint.geometry.rows.search import FEWEST_POINTS, WIDE_MARGIN, Search, search_range
from stereolint.geometry.rows.strips import STRIP, from_other, strip_of
from stereolint.geometry.sparse_matching import Points
from stereolint.geometry.threads import once
from stereolint.geometry.working_size import CELLS, HALF, SIZE, WIDTH, detail, grey, resize

BLOCKS = (CELLS[0] // 4, CELLS[1] // 4)
_DETAIL_GAIN = 6
"""Keeps fractions of a level in eight bits. Trained networks depend on it."""
_LEAST_STEP_LEVELS = 4
"""A strip has detail where the pixels to either side differ by more than this."""
_TOO_FEW_MATCHES, _STRAY_PERCENT = 10, 3


class Blocks(NamedTuple):
    """Those of the `BLOCKS` of the left eye that the right eye sees too, a row each."""

    colours: tuple[np.ndarray, np.ndarray]
    """The mean RGB in each eye."""
    detail: tuple[np.ndarray, np.ndarray]
    """In each eye, by how many levels a working pixel differs from its neighbours."""
    places: np.ndarray
    """x and y from -1 to 1, halfway between where the two eyes have them."""


@dataclass(frozen=True, eq=False)
class Geometry:
    """Lists hold the left eye and then the right. Pictures have the size of `working_size.SIZE`."""

    pair: StereoPair
    display: Display | None = None
    clip_alignment: Alignment | None = None
    """For a frame of a video: how the eyes line up in the whole clip. It holds unless the frame plainly differs."""
    _is_redrawn = False
    """Whether `straight` was given, and so does not follow from `eyes`."""

    @once
    def eyes(self) -> list[np.ndarray]:
        return [eye if self.pair.size == SIZE else resize(eye) for eye in self.pair.eyes]  # `resize` would copy it

    @once
    def halves(self) -> list[np.ndarray]:
        return [resize(eye, HALF) for eye in self.eyes]

    @once
    def cells(self) -> list[np.ndarray]:
        """The eyes at the size of `CELLS`."""
        return [resize(half, CELLS) for half in self.halves]

    @once
    def _valid(self) -> tuple[Points, bool]:
        return valid_cells(*self.cells)

    @property
    def valid(self) -> Points:
        """1 in the cells that show the scene."""
        return self._valid[0]

    @property
    def masked(self) -> bool:
        """Whether the eyes have a lens mask or a hidden-area mesh."""
        return self._valid[1]

    @once
    def aligned(self) -> Aligned:
        width, height = self.pair.size
        level = Alignment(height / (width * self.pair.pixel_aspect))
        return Aligner(self.halves, self.valid).align(self.clip_alignment or level)

    @property
    def alignment(self) -> Alignment:
        return self.aligned.alignment

    @once
    def all_points(self) -> Points:
        """Every sparse match, in the straightened eyes."""
        return self.aligned.straightened()

    @once
    def points(self) -> Points:
        """The sparse matches that lie on one row."""
        return self.aligned.straightened(self.aligned.on_row)

    @property
    def match_count(self) -> int:
        return len(self.aligned.matches[0])

    @once
    def search(self) -> Search:
        disparities_px = (self.points[0] - self.points[1])[:, 0]
        if len(disparities_px) < FEWEST_POINTS and isinstance(self.display, Headset):
            disparities_px = np.full(FEWEST_POINTS, self.display.offset * WIDTH)
        return search_range(disparities_px)

    @once
    def straight(self) -> list[np.ndarray]:
        """The straightened eyes, the right one mirrored, as `rows` wants them."""
        return _mirror_right([self.alignment.rectify(self.eyes[side], side) for side in (0, 1)])

    def redrawn(self, straight: list[np.ndarray]) -> "Geometry":
        """The same pair and alignment, with other pictures for `straight`, to be matched afresh."""
        return self._given(straight=straight)

    def without(self, areas: list[np.ndarray]) -> "Geometry":
        """The same, with the cells left out of `valid` in which these maps are not 0."""
        left, right = (valid & (area == 0) for valid, area in zip(self.valid, areas, strict=True))
        return self._given(straight=self.straight, _valid=((left, right), self.masked))

    def narrowed(self, right_width: float) -> "Geometry":
        """For a right eye that is so many times as wide as the left: the wider eye brought to the other's width."""
        scales = min(right_width, 1), 1 / max(right_width, 1)
        straight = [
            cv2.warpAffine(eye, np.array([[scale, 0, (1 - scale) * (WIDTH - 1) / 2], [0, 1, 0]]), SIZE)
            for eye, scale in zip(self.straight, scales, strict=True)
        ]
        return self._widths_times(*scales, straight)

    def mirrored(self) -> "Geometry":
        """Each eye as seen in a mirror. That turns the depth inside out, and the left eye stays the left."""
        return self._widths_times(-1, -1, [cv2.flip(eye, 1) for eye in self.straight])

    def _widths_times(self, left: float, right: float, straight: list[np.ndarray]) -> "Geometry":
        widths = self.alignment.widths[0] * left, self.alignment.widths[1] * right
        aligned = self.aligned._replace(alignment=replace(self.alignment, widths=widths))
        return self._given(aligned=aligned, straight=straight)

    def flipped(self, x: int, y: int) -> "Geometry":
        """The pair aligned afresh, with its right eye flipped along the axes for which -1 is given."""
        upright = Geometry(replace(self.pair, right=self.pair.right[::y, ::x].copy()))
        (alignment, (in_left, in_right)), (left, right) = upright.aligned, upright.valid
        flip = Alignment(alignment.aspect, right_flip=(x, y))
        aligned = Aligned(replace(alignment, right_flip=(x, y)), (in_left, flip.restore(in_right, 1)))
        return self._given(aligned=aligned, _valid=((left, right[::y, ::x].copy()), upright.masked))

    def _given(self, **known: object) -> "Geometry":
        """A copy that keeps the valid area and the alignment, and takes these for its cached properties."""
        copy = Geometry(self.pair, self.display)
        vars(copy).update({"eyes": self.eyes, "_valid": self._valid, "aligned": self.aligned} | known)
        vars(copy)["_is_redrawn"] = "straight" in known
        return copy

    def nudged(self, up_px: int, outward_px: tuple[int, int]) -> "Geometry":
        """With each eye moved by a few pixels, so that matching makes other mistakes."""
        eyes = zip(self.straight, outward_px, strict=True)
        return self.redrawn(
            [cv2.copyMakeBorder(eye[up_px:, by:], 0, up_px, 0, by, cv2.BORDER_REPLICATE) for eye, by in eyes]
        )

    @property
    def has_known_offset(self) -> bool:
        """Whether anything shows where infinity is. A nearly empty view does not."""
        return len(self.points[0]) >= FEWEST_POINTS or isinstance(self.display, Headset)

    @once
    def straight_valid(self) -> list[np.ndarray]:
        """`valid` for the eyes of `straight`."""
        return _mirror_right(list(straight_valid(self.alignment, self.valid)))

    @property
    def _is_straight_already(self) -> bool:
        """Whether `straight` is only `eyes` with the right one mirrored, which is quicker done to smaller pictures."""
        return self.alignment.is_identity and not self._is_redrawn

    @once
    def strips(self) -> list[np.ndarray]:
        if self._is_straight_already:
            return _mirror_right([strip_of(half) for half in self.halves])
        return [strip_of(resize(eye, HALF)) for eye in self.straight]

    @once
    def grey_strips(self) -> list[np.ndarray]:
        return [grey(strip) for strip in self.strips]

    @once
    def greys(self) -> list[np.ndarray]:
        """The eyes of `straight` in grey."""
        if self._is_straight_already:
            return _mirror_right([grey(eye) for eye in self.eyes])
        return [grey(eye) for eye in self.straight]

    @once
    def fine(self) -> list[np.ndarray]:
        """At half the size of `greys`, how far a pixel differs from its neighbours, times `_DETAIL_GAIN`."""
        return [resize(cv2.convertScaleAbs(detail(eye, 3), alpha=_DETAIL_GAIN), HALF) for eye in self.greys]

    @once
    def detail(self) -> list[np.ndarray]:
        """Where each strip changes along its rows, so that a match there means something."""
        return [np.abs(cv2.Sobel(strip, cv2.CV_16S, 1, 0, ksize=1)) > _LEAST_STEP_LEVELS for strip in self.grey_strips]

    @once
    def rows(self) -> tuple[RowMatch, RowMatch]:
        """Dense correspondence between the eyes of `straight`."""
        return match_rows(self.strips, self.grey_strips, self.search)

    @once
    def seen(self) -> list[np.ndarray]:
        """For each pixel of each strip, the other eye's RGB and `fine` at its match."""
        return [from_other(self._strips_with_fine[1 - side], self.rows[side].disparity) for side in (0, 1)]

    @once
    def _strips_with_fine(self) -> list[np.ndarray]:
        return [cv2.merge([strip, strip_of(fine)]) for strip, fine in zip(self.strips, self.fine, strict=True)]

    @once
    def shared(self) -> np.ndarray:
        """Where the left strip shows scene that the right one shows too, at a match that both agree on."""
        match, valid = self.rows[0], [cv2.resize(area, STRIP) for area in self.straight_valid]
        return (valid[0] & from_other(valid[1], match.disparity, nearest=True) & match.agreed) > 0

    @once
    def blocks(self) -> "Blocks":
        """What both eyes show, averaged over blocks so that small errors of matching do not count."""
        disparity, usable = self.rows[0].disparity, resize(self.shared * np.uint8(255), BLOCKS) > 128
        eyes = self._strips_with_fine[0], self.seen[0]
        left, right = (resize(eye, BLOCKS).reshape(-1, 4).compress(usable.ravel(), 0) for eye in eyes)
        left, right = left.astype(np.float32), right.astype(np.float32)
        rows, columns = np.nonzero(usable)
        columns = columns - resize(disparity, BLOCKS)[usable] / 2 * BLOCKS[0] / STRIP[0]
        places = (np.stack([columns, rows], 1) + 0.5) / BLOCKS * 2 - 1
        return Blocks((left[:, :3], right[:, :3]), (left[:, 3] / _DETAIL_GAIN, right[:, 3] / _DETAIL_GAIN), places)

    @once
    def mismatch(self) -> float:
        """From 0 to 1, how much of the edges along the rows is left unexplained, whatever the eyes' brightness."""
        left, right = self.grey_strips
        own, seen = (cv2.Sobel(eye, cv2.CV_32F, 1, 0) for eye in (left, from_other(right, self.rows[0].disparity)))
        return float(np.abs(own / (np.abs(own).sum() + 1) - seen / (np.abs(seen).sum() + 1)).sum() / 2)

    @once
    def measured(self) -> np.ndarray:
        """The flat indices of the left strip's pixels that have detail and a sure match."""
        return np.flatnonzero(self.rows[0].sure & self.detail[0])

    @once
    def far(self) -> float:
        """The disparity of the farthest content, in strip pixels: the frustum offset, if anything is distant."""
        disparities = np.sort(self.rows[0].disparity.take(self.measured[::3]))
        if len(disparities) <= _TOO_FEW_MATCHES:
            return self.search.low + float(WIDE_MARGIN)
        return float(disparities[len(disparities) * _STRAY_PERCENT // 100])


def _mirror_right(eyes: list[np.ndarray]) -> list[np.ndarray]:
    return [eyes[0], cv2.flip(eyes[1], 1)]
