"""Everything geometric about one pair, computed once and on demand."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from stereolint.core.displays import Display, Headset
from stereolint.core.pair import StereoPair
from stereolint.geometry.alignment.model import Alignment
from stereolint.geometry.alignment.search import Aligned, Aligner, straight_valid
from stereolint.geometry.mask import valid_cells
from stereolint.geometry.row_matching import STRIP, RowMatch, Search, from_other, match_rows, search_range, strip_of
from stereolint.geometry.sparse_matching import Points
from stereolint.geometry.working_size import CELLS, HALF, WIDTH, grey, resize


@dataclass(frozen=True, eq=False)
class Geometry:
    """Lists hold the left eye and then the right. Pictures have the size of `working_size.SIZE`."""

    pair: StereoPair
    display: Display | None = None
    clip_alignment: Alignment | None = None
    """For a frame of a video: how the eyes line up in the whole clip. It holds unless the frame plainly differs."""

    @cached_property
    def eyes(self) -> list[np.ndarray]:
        return [resize(eye) for eye in self.pair.eyes]

    @cached_property
    def halves(self) -> list[np.ndarray]:
        return [resize(eye, HALF) for eye in self.eyes]

    @cached_property
    def cells(self) -> list[np.ndarray]:
        """The eyes at the size of `CELLS`."""
        return [resize(half, CELLS) for half in self.halves]

    @cached_property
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

    @cached_property
    def aligned(self) -> Aligned:
        width, height = self.pair.size
        level = Alignment(height / (width * self.pair.pixel_aspect))
        return Aligner(self.halves, self.valid).align(self.clip_alignment or level)

    @property
    def alignment(self) -> Alignment:
        return self.aligned.alignment

    @cached_property
    def all_points(self) -> Points:
        """Every sparse match, in the straightened eyes."""
        return self.aligned.straightened()

    @cached_property
    def points(self) -> Points:
        """The sparse matches that lie on one row."""
        return self.aligned.straightened(self.aligned.on_row)

    @property
    def match_count(self) -> int:
        return len(self.aligned.matches[0])

    @cached_property
    def search(self) -> Search:
        disparities_px = (self.points[0] - self.points[1])[:, 0]
        if len(disparities_px) < 3 and isinstance(self.display, Headset):
            disparities_px = np.full(3, self.display.offset * WIDTH)
        return search_range(disparities_px)

    @cached_property
    def straight(self) -> list[np.ndarray]:
        """The straightened eyes, the right one mirrored, as `rows` wants them."""
        return _mirror_right([self.alignment.rectify(self.eyes[side], side) for side in (0, 1)])

    def redrawn(self, straight: list[np.ndarray]) -> "Geometry":
        """The same pair and alignment, with other pictures for `straight`, to be matched afresh."""
        copy = Geometry(self.pair, self.display)
        vars(copy).update(_valid=self._valid, aligned=self.aligned, straight=straight)  # fills the cached properties
        return copy

    def nudged(self) -> "Geometry":
        """Sampled a pixel or two aside, so that matching makes other mistakes."""
        eyes = zip(self.straight, (1, 0), strict=True)
        return self.redrawn([cv2.copyMakeBorder(eye[2:, by:], 0, 2, 0, by, cv2.BORDER_REPLICATE) for eye, by in eyes])

    @cached_property
    def straight_valid(self) -> list[np.ndarray]:
        """`valid` for the eyes of `straight`."""
        return _mirror_right(list(straight_valid(self.alignment, self.valid)))

    @cached_property
    def strips(self) -> list[np.ndarray]:
        return [strip_of(resize(eye, HALF)) for eye in self.straight]

    @cached_property
    def detail(self) -> list[np.ndarray]:
        """Where each strip changes along its rows, so that a match there means something."""
        return [np.abs(cv2.Sobel(grey(strip), cv2.CV_16S, 1, 0, ksize=1)) > 4 for strip in self.strips]

    @cached_property
    def rows(self) -> tuple[RowMatch, RowMatch]:
        """Dense correspondence between the eyes of `straight`."""
        return match_rows(self.strips[0], self.strips[1], self.search)

    @cached_property
    def shared(self) -> np.ndarray:
        """Where the left strip shows scene that the right one shows too, at a match that both agree on."""
        match, valid = self.rows[0], [cv2.resize(area, STRIP) for area in self.straight_valid]
        return (valid[0] & from_other(valid[1], match.disparity, nearest=True) & match.agreed) > 0

    @cached_property
    def far(self) -> float:
        """The disparity of the farthest content, in strip pixels: the frustum offset, if anything is distant."""
        disparities = np.sort(self.rows[0].disparity[self.rows[0].sure & self.detail[0]][::3])
        return float(disparities[len(disparities) * 3 // 100]) if len(disparities) > 10 else self.search.low + 24.0


def _mirror_right(eyes: list[np.ndarray]) -> list[np.ndarray]:
    return [eyes[0], cv2.flip(eyes[1], 1)]
