"""One pair on one display: all that is measured of its depth, each part once and on demand."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from stereolint import media
from stereolint.core.displays import Display
from stereolint.core.errors import InputError, UsageError
from stereolint.core.pair import StereoPair
from stereolint.geometry.analysis import Geometry
from stereolint.geometry.dense.matching import (
    ANY_RANGE,
    FINE,
    Both,
    Budget,
    DenseMatch,
    match_reduced,
    refine,
    require_size,
)
from stereolint.geometry.threads import once
from stereolint.geometry.warp.rows import partner_columns, sample_rows
from stereolint.geometry.working_size import resize
from stereolint.viewing.choice import ASK_FOR_DISPLAY
from stereolint.viewing.framing import Framing, find_framing
from stereolint.viewing.lens import Lens, find_lens, lit_area
from stereolint.viewing.score import DepthProfile, profile_depth

_PANORAMA_RANGE_DEG = (-8, 20)
"""A panorama has no frustum offset, and searching all the way round would find only repeats."""


@dataclass(frozen=True, eq=False)
class Scene:
    """Its properties raise InputError if the pair cannot be matched, and UsageError if they need a display."""

    pair: StereoPair
    display: Display | None = None
    saliency: np.ndarray | None = None
    """The user's own map of the left eye, from 0 to 1, in place of ours."""
    disparity: np.ndarray | None = None
    """The user's own map of the left eye, in its pixels, in place of matching."""
    model: Path | None = None
    """For a method with a network: the folder of its weights."""
    wants_pictures: bool = False
    budget: Budget = FINE
    known_framing: Framing | None = None
    """That of an earlier frame."""
    find_lens: Callable[[Geometry], Lens | None] = find_lens
    """A video's frames replace this, to share one lens."""

    @once
    def _geometry(self) -> Geometry:
        require_size(self.pair.left)
        return Geometry(self.pair, self.display)

    @once
    def lens(self) -> Lens | None:
        """What bent the picture, if it was taken after the headset had distorted it."""
        return None if self.pair.projection or self.disparity is not None else self.find_lens(self._geometry)

    @once
    def framing(self) -> Framing:
        geometry = self._geometry
        if self.lens:
            self.lens.require_upright()
        if self.known_framing or self.pair.projection or self.disparity is not None:
            return self.known_framing or Framing()
        return find_framing(geometry)

    @once
    def eyes(self) -> Both:
        """The left eye, and the right one with its rows level with the left's."""
        return np.ascontiguousarray(self.pair.left), np.ascontiguousarray(self.framing.level(self.pair.right))

    @once
    def valid(self) -> Both | None:
        return self.framing.valid(self.pair.size)

    @once
    def reduced(self) -> DenseMatch:
        """The match that scores come from, at whatever size the budget allows."""
        if self.disparity is not None:
            return DenseMatch.from_left(self.disparity)
        within, panorama = ANY_RANGE, self.pair.projection
        if panorama:
            within = _PANORAMA_RANGE_DEG[0] / panorama.span_deg, _PANORAMA_RANGE_DEG[1] / panorama.span_deg
        valid = self.framing.valid(self.pair.size, rim=False)
        return match_reduced(*self.eyes, valid=valid, budget=self.budget, within=within)

    @once
    def match(self) -> DenseMatch:
        """The match of `eyes` at full size."""
        return refine(self.reduced, *self.eyes, valid=self.valid)

    @property
    def scored(self) -> "Scene":
        """This scene as the viewer has it: without its lens, or for a panorama its least comfortable view."""
        # Not cached: a scene that held itself would outlive its frame until the garbage collector came by.
        return self._worst_view if self.pair.projection else self._undistorted if self.lens else self

    @once
    def _undistorted(self) -> "Scene":
        assert self.lens
        left, right = (self.lens.undistort(eye, side) for side, eye in enumerate(self.pair.eyes))
        # The outline is magnified most, so the areas draw back from it along the rows beforehand.
        inner = (cv2.erode(255 * lit_area(self._geometry, side), np.ones((1, 3))) for side in (0, 1))
        areas = (self.lens.undistort(area, side) // 255 for side, area in enumerate(inner))
        pair = replace(self.pair, left=left, right=right, deep=None)
        framing = replace(find_framing(Geometry(pair)), areas=(next(areas), next(areas)))
        saliency = None if self.saliency is None else self.lens.undistort(self.saliency, 0)
        return replace(self, pair=pair, saliency=saliency, known_framing=framing, find_lens=lambda _: None)

    @once
    def _worst_view(self) -> "Scene":
        worst, quarter = None, self.budget._replace(cells=self.budget.cells // 4)
        for pair in media.perspective_views(self.pair):
            view = replace(self, pair=pair, saliency=None, disparity=None, budget=quarter)
            with suppress(InputError):  # a view of the sky
                worst = min(view, worst or view, key=lambda scene: scene.profile.score())
        if worst is None:
            raise InputError("the eyes cannot be matched in any direction of the panorama")
        return worst

    @once
    def picture(self) -> np.ndarray:
        """The right eye at the size of `reduced`."""
        return resize(self.eyes[1], self.reduced.size)

    @once
    def right_saliency(self) -> np.ndarray | None:
        """The user's map, if any, moved onto `picture`."""
        if self.saliency is None:
            return None
        return sample_rows(cv2.resize(self.saliency, self.reduced.size), partner_columns(-self.reduced.disparity[1]))

    @once
    def profile(self) -> DepthProfile:
        if self.display is None:
            raise UsageError(ASK_FOR_DISPLAY)
        if self.scored is not self:
            return replace(self.scored.profile, through_lens=self.lens is not None)
        match = self.reduced
        return profile_depth(
            self.picture,
            match.disparity[1],
            self.display,
            valid=match.valid[1],
            measured=match.matched[1],
            image_saliency=self.right_saliency,
            misalignment=self.framing.misalignment,
            pixel_aspect=self.pair.pixel_aspect,
        )
