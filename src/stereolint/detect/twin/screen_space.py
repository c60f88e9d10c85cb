"""What depends on the frusta: effects that run out at an eye's edge or mix the eyes, and things fixed to the screen.

The frames with one frustum for both eyes tell them apart. There a correct app's eyes agree whatever effects it uses,
and the eye whose camera is as in the twin draws what it drew in the twin.
"""

from dataclasses import dataclass
from enum import Enum
from functools import cached_property

import cv2
import numpy as np

from stereolint.core.result import Culprit
from stereolint.detect.twin.frames import AGAIN, ONE_FRUSTUM, Frames
from stereolint.detect.twin.pixels.comparing import differing, gap
from stereolint.detect.twin.pixels.homographies import pulled, reduced, shift
from stereolint.detect.twin.pixels.measures import BLACK_LIFT, correlation, fine_detail
from stereolint.detect.twin.pixels.overlay import Overlay
from stereolint.detect.twin.pixels.patches import Patch, grown, patches_of
from stereolint.geometry.mask import valid_cells
from stereolint.geometry.working_size import CELLS, resize

CONFIRMED = 0.3
"""The share of a patch that must differ in those frames too. Raising it excuses more as an effect."""
EDGE_BAND = 0.15
"""An effect runs out within this share of an eye's width from its edge."""
TOUCHING = 0.015
"""A patch touches that edge if it comes within this share."""
MOSTLY = 0.8
"""A patch lies in a region if more than this share of it does."""
TUNNEL_RIM = 0.08
"""The width of a comfort vignette's soft rim, as a share of an eye's width."""
FIXED = 0.6
"""A thing is fixed to the screen if the eyes' detail at the same pixels correlates by this much."""
SOFT = 0.3
"""A difference is soft, like a vignette or a glow, if its fine detail is less than this share of it."""
STRONG_QUANTILE = 0.9
"""Both are measured at this quantile of the patch's pixels."""
UNMOVED = 0.25
"""An eye has ignored a frustum if staying put leaves less than this share of the difference that sliding does."""
_SMOOTHING = (5, 5)


class Dependence(Enum):
    """What a difference between the twin's eyes depends on."""

    EYE = "which eye it is: it is there through any frustum"
    SEAM = "lying next to the other eye's picture"
    OTHER_CAMERA = "the other eye's camera"
    PLACE = "only the place on the screen"


@dataclass(frozen=True, eq=False)
class ScreenSpace:
    frames: Frames

    @property
    def is_known(self) -> bool:
        return all(name in self.frames.drawn for name in ONE_FRUSTUM)

    @property
    def ignores_frusta(self) -> bool:
        """Whether each eye drew the same, although it was given the other's frustum."""
        return self.is_known and all(self._ignores_frustum(side) for side in (0, 1))

    def _ignores_frustum(self, side: int) -> bool:
        """Given the other's frustum, an eye's picture should slide sideways by the offset between the two."""
        before, after = self.frames.twin[side], self.frames.drawn[ONE_FRUSTUM[1 - side]][side]
        width, offset_px = self.frames.size[0], self.frames.offset_px
        overlaps = np.s_[:, offset_px:width], np.s_[:, 0 : width - offset_px]
        own, others = overlaps[side], overlaps[1 - side]
        if_stayed, if_slid = (cv2.norm(after[others], before[part], cv2.NORM_L1) for part in (others, own))
        return bool(if_stayed < UNMOVED * if_slid)

    def swayed(self, side: int) -> np.ndarray:
        """Where an eye changed with the other eye's camera. What moves by itself is left out."""
        changed = self.frames.changed_in(ONE_FRUSTUM[side], side)
        if AGAIN not in self.frames.drawn or not changed.any():
            return changed
        return changed & ~self.frames.once(f"swept {side}", lambda: _swept(self.frames.changed_in(AGAIN, side)))

    @property
    def is_swayed(self) -> bool:
        return any(patches_of(self.swayed(side)) for side in (0, 1))

    def _is_unequal(self, patch: Patch) -> list[bool]:
        """For each eye's frustum, whether the eyes still differ at a patch when both are given it."""
        places = patch, Patch(pulled(patch.mask, shift(self.frames.offset_px)))
        return [
            place.share_in(differing(*self.frames.drawn[name], within=place)) > CONFIRMED
            for name, place in zip(ONE_FRUSTUM, places, strict=True)
        ]

    @cached_property
    def _either_swayed(self) -> np.ndarray:
        return np.logical_or(*self._in_left_eye([self.swayed(0), self.swayed(1)]))

    def _in_left_eye(self, maps: list[np.ndarray]) -> list[np.ndarray]:
        return [maps[0], pulled(maps[1], shift(-self.frames.offset_px))]

    @cached_property
    def tunnel(self) -> list[np.ndarray]:
        """For each eye, what a comfort vignette hides or dims. Its rim rightly follows the frusta, and moves."""
        scale = min(1, CELLS[0] / self.frames.size[0])
        areas, is_masked = valid_cells(*(resize(reduced(eye, scale), CELLS) for eye in self.frames.twin))
        if not is_masked:
            return [np.zeros(self.frames.size[::-1], bool)] * 2
        hidden = (cv2.resize(area, self.frames.size, interpolation=cv2.INTER_NEAREST) == 0 for area in areas)
        return [grown(each, TUNNEL_RIM) for each in hidden]

    def lies_in_tunnel(self, patch: Patch) -> bool:
        return patch.share_in(np.logical_or(*self._in_left_eye(self.tunnel))) > MOSTLY

    def dependence(self, overlay: Overlay, patch: Patch) -> Dependence:
        if not self.is_known:
            return Dependence.EYE
        unequal = self._is_unequal(patch)
        swayed = self._either_swayed
        # Exposure may rightly follow both eyes' views, but then it also changes where the eyes agree.
        agreeing = overlay.shared & ~overlay.differs
        elsewhere = np.count_nonzero(swayed & agreeing) / overlay.shared_px
        is_swayed = patch.share_in(swayed) > CONFIRMED + elsewhere
        if all(unequal) and not is_swayed:
            return Dependence.EYE
        if self._lies_at_seam(patch) and (is_swayed or any(unequal)) and is_soft(overlay, patch):
            return Dependence.SEAM
        if is_swayed:
            return Dependence.OTHER_CAMERA
        # A thing that moves although time is held may have left the patch by the second frame.
        return Dependence.EYE if any(unequal) else Dependence.PLACE

    def is_fixed(self, overlay: Overlay, patch: Patch) -> bool:
        """Whether one eye shows there a thing that the other shows at the same pixels, and so in another direction."""
        left, right = (fine_detail(eye) for eye in overlay.eyes)
        ours, theirs = fine_detail(overlay.left)[patch.mask], fine_detail(overlay.right)[patch.mask]
        in_left, in_right = overlay.masks(patch)
        for mask, own, other in ((in_left, ours, theirs), (in_right, theirs, ours)):
            may_hold_it = mask.any() and own.std() > other.std() / 2
            if may_hold_it and correlation(left[mask], right[mask]) > FIXED:
                return not is_soft(overlay, patch)
        return False

    def runs_out(self, overlay: Overlay, patch: Patch, culprit: Culprit | None) -> bool:
        """Whether a patch that depends only on the place on the screen looks like an effect's limit."""
        # A thing just outside one eye's view casts its shade or glow up to the edge, and is then blamed for it.
        if culprit and culprit.only_in and self._from_seam(patch).min() > TOUCHING:
            return False
        return is_soft(overlay, patch) or self._lies_at_seam(patch)

    def _lies_at_seam(self, patch: Patch) -> bool:
        return bool((self._from_seam(patch) < EDGE_BAND).mean() > MOSTLY)

    def _from_seam(self, patch: Patch) -> np.ndarray:
        """How far each pixel is from an eye's inner edge, where the overlap ends, as a share of an eye's width."""
        width, columns = self.frames.size[0], np.nonzero(patch.mask)[1]
        return np.minimum(columns - self.frames.offset_px, width - columns) / width


def _swept(moving: np.ndarray) -> np.ndarray:
    """On its way between two frames, a thing passed over all that lies between its places in them."""
    return np.any([moving, *(patch.hull for patch in patches_of(moving))], axis=0)


def is_soft(overlay: Overlay, patch: Patch) -> bool:
    window = patch.window(margin_px=4)
    left, right, mask = overlay.left[window], overlay.right[window], patch.mask[window]
    shared = np.dstack([overlay.shared[window]] * 3).astype(np.float32)
    # The mean around each pixel, of its neighbours inside the overlap.
    weights = cv2.blur(shared, _SMOOTHING).clip(1e-3)
    left_mean, right_mean = (cv2.blur(eye * shared, _SMOOTHING) / weights + BLACK_LIFT for eye in (left, right))
    # A glow adds to the picture, and a vignette multiplies it.
    if_glow = right - (left + right_mean - left_mean)
    if_vignette = right + BLACK_LIFT - (left + BLACK_LIFT) * right_mean / left_mean
    rest = min(np.quantile(np.abs(each[mask]).max(axis=1), STRONG_QUANTILE) for each in (if_glow, if_vignette))
    return bool(rest < SOFT * np.quantile(gap(left, right)[mask], STRONG_QUANTILE))
