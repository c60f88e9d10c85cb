"""One pair on one display: all that is measured of its depth, each part once and on demand."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from stereolint.core.boxes import EYES, Box, Eye
from stereolint.core.comfort import NearThing
from stereolint.core.displays import Display, Headset
from stereolint.core.errors import InputError, UsageError
from stereolint.core.pair import StereoPair
from stereolint.geometry.analysis import Geometry
from stereolint.geometry.dense.both_eyes import Both
from stereolint.geometry.dense.matching import FINE, Budget, DenseMatch, RawMatch, match_reduced, refine, require_size
from stereolint.geometry.dense.survey import ANY_RANGE, Infinity
from stereolint.geometry.threads import once
from stereolint.geometry.warp.rows import partner_columns, sample_rows
from stereolint.geometry.working_size import resize
from stereolint.media.formats.capture_twin import near_names
from stereolint.media.panorama_views import View, level_views
from stereolint.viewing.framing import Framing, find_framing
from stereolint.viewing.headset.captured import is_driven, with_true_depth, without_hands
from stereolint.viewing.headset.lens import Lens, find_lens, lit_area
from stereolint.viewing.headset.near_things import Spot, find_spots, name_of
from stereolint.viewing.inputs.choice import ASK_FOR_DISPLAY
from stereolint.viewing.profile import DepthProfile, Sight, profile_depth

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
    to_input: Callable[[Eye, Box], Box] | None = None
    """For a view that was made from an input: where a box of it lies in the input's picture."""

    @once
    def _geometry(self) -> Geometry:
        require_size(self.pair.left)
        return Geometry(self.pair, self.display)

    @once
    def lens(self) -> Lens | None:
        """What bent the picture, if it was taken after the headset had distorted it."""
        is_as_drawn = self.pair.projection or self.disparity is not None or is_driven(self.pair)
        return None if is_as_drawn else self.find_lens(self._geometry)

    @once
    def framing(self) -> Framing:
        geometry = self._geometry
        if self.lens:
            self.lens.require_upright()
        if self.known_framing:
            return self.known_framing
        return Framing() if self.pair.projection or self.disparity is not None else find_framing(geometry)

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
        return self._raw.finished()

    @once
    def _raw(self) -> RawMatch:
        within, panorama = ANY_RANGE, self.pair.projection
        if panorama:
            within = _PANORAMA_RANGE_DEG[0] / panorama.span_deg, _PANORAMA_RANGE_DEG[1] / panorama.span_deg
        valid, infinity = self.framing.matchable(self.pair.size), None
        if isinstance(self.display, Headset) and not (self.lens or panorama):
            is_known = is_driven(self.pair) and self.pair.display == self.display
            infinity = Infinity(self.display.offset, is_known)
        return match_reduced(*self.eyes, valid=valid, budget=self.budget, within=within, infinity=infinity)

    @once
    def match(self) -> DenseMatch:
        """The match of `eyes` at full size."""
        return refine(self.reduced, *self.eyes, valid=self.valid)

    @property
    def scored(self) -> "Scene":
        """This scene as the viewer has it: without its lens, or for a panorama its least comfortable view."""
        # Not cached: a scene that held itself would outlive its frame until the garbage collector came by.
        if self.pair.projection:
            return self._worst_view
        return self._undistorted if self.lens else self

    @once
    def _undistorted(self) -> "Scene":
        assert self.lens
        left, right = (self.lens.undistort(eye, side) for side, eye in enumerate(self.pair.eyes))
        # Undistorting magnifies the mask's outline most, so the valid areas are first pulled in from it.
        inner = (cv2.erode(255 * lit_area(self._geometry, side), np.ones((1, 3))) for side in (0, 1))
        areas = (self.lens.undistort(area, side) // 255 for side, area in enumerate(inner))
        pair = replace(self.pair, left=left, right=right, deep=None)
        framing = replace(find_framing(Geometry(pair)), areas=(next(areas), next(areas)))
        saliency = None if self.saliency is None else self.lens.undistort(self.saliency, 0)
        lens, source_box = self.lens, self.pair.source_box

        def to_input(eye: Eye, box: Box) -> Box:
            return source_box(eye, lens.box(box, EYES.index(eye), pair.size))

        return replace(
            self, pair=pair, saliency=saliency, known_framing=framing, find_lens=lambda _: None, to_input=to_input
        )

    @once
    def _worst_view(self) -> "Scene":
        worst, quarter = None, self.budget._replace(cells=self.budget.cells // 4)
        assert self.pair.projection
        for view in level_views(self.pair, self.pair.projection):
            to_input = partial(_from_view, self.pair, view)
            seen = Scene(view.look(self.pair), self.display, model=self.model, budget=quarter, to_input=to_input)
            with suppress(InputError):  # a view of the sky
                worst = min(seen, worst or seen, key=lambda scene: scene.profile.score())
        if worst is None:
            raise InputError("the eyes cannot be matched in any direction of the panorama")
        return worst

    @property
    def picture(self) -> np.ndarray:
        """The right eye at the size of `reduced`."""
        return self._matched_sight.picture

    @once
    def _matched_sight(self) -> Sight:
        """The right eye's part of `reduced`, for which the left eye's need not be finished."""
        if self.disparity is None:
            (disparity, matched), valid = self._raw.finished_eye(1), self._raw.valid[1]
        else:
            disparity, matched, valid = self.reduced.disparity[1], self.reduced.matched[1], self.reduced.valid[1]
        return Sight(resize(self.eyes[1], valid.shape[::-1]), disparity, valid, matched)

    @once
    def right_saliency(self) -> np.ndarray | None:
        """The user's map, if any, moved onto `picture`."""
        if self.saliency is None:
            return None
        return sample_rows(cv2.resize(self.saliency, self.reduced.size), partner_columns(-self.reduced.disparity[1]))

    @once
    def sight(self) -> Sight:
        """What is scored: the match, with what a driven app knows better."""
        display = self._required_display()
        try:
            sight = self._matched_sight
        except InputError:
            if (known := with_true_depth(self.pair, None)) is None:
                raise
            return without_hands(known, self.pair, display)
        if self.disparity is None:
            sight = with_true_depth(self.pair, sight) or sight
        return without_hands(sight, self.pair, display)

    @once
    def profile(self) -> DepthProfile:
        display = self._required_display()
        if self.scored is not self:
            return replace(self.scored.profile, through_lens=self.lens is not None)
        profile = profile_depth(
            self.sight,
            display,
            image_saliency=self.right_saliency,
            misalignment=self.framing.misalignment,
            pixel_aspect=self.pair.pixel_aspect,
        )
        return replace(profile.moved(shift=self.pair.player_shift), window=self.framing.window)

    @property
    def depth_deg(self) -> np.ndarray:
        """The depth of each pixel of `sight`."""
        return self.as_depth_deg(self.sight.disparity)

    def as_depth_deg(self, disparity: np.ndarray) -> np.ndarray:
        """The depth of each pixel of a map of the right eye, as a player shows it."""
        zone = self.profile.zone
        return zone.depth_deg(disparity) + self.pair.player_shift * zone.degrees_per_width

    @once
    def spots(self) -> list[Spot]:
        """In a headset, what is too near, in this scene's own pixels."""
        zone = self.profile.zone
        return find_spots(self.sight, self.depth_deg, zone, self.pair.size) if zone.is_headset else []

    @property
    def too_near(self) -> list[NearThing] | None:
        """The spots of `scored` as a result gives them, or None on a screen."""
        scene, zone = self.scored, self.profile.zone
        if not zone.is_headset:
            return None
        to_input = scene.to_input or scene.pair.source_box
        names = near_names(scene.pair) if scene.spots else []
        return [
            NearThing(
                {eye: to_input(eye, box) for eye, box in zip(EYES, spot.boxes, strict=True)},
                round(spot.distance_m, 3),
                zone.advised_distance_m,
                round(spot.share, 4),
                name_of(spot, names),
            )
            for spot in scene.spots
        ]

    def _required_display(self) -> Display:
        if self.display is None:
            raise UsageError(ASK_FOR_DISPLAY)
        return self.display


def _from_view(panorama: StereoPair, view: View, eye: Eye, box: Box) -> Box:
    return panorama.source_box(eye, view.box(box))
