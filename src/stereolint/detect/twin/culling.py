"""Things in the band that only one eye sees, which it draws only if the other eye looks there too."""

from collections.abc import Iterator

import numpy as np

from stereolint.core.boxes import EYES
from stereolint.core.result import Culprit
from stereolint.detect.subject import beyond
from stereolint.detect.twin.frames import ONE_FRUSTUM, Frames
from stereolint.detect.twin.naming import holder_of, look
from stereolint.detect.twin.pixels.patches import Patch, area_limit_px, least_patch_px, patches_of
from stereolint.detect.twin.screen_space import MOSTLY, ScreenSpace
from stereolint.detect.twin.sighting import Sighting

AREA_FACTOR = 2
"""A culled thing must be this many times as large as another fault, to be as sure a finding."""
CULLING = Culprit("frustum culling", "pass", "One eye is culled with the other eye's frustum.")


def may_be_culled(screen: ScreenSpace) -> bool:
    return any(_outer_patches(screen, side) for side in (0, 1))


def culled(screen: ScreenSpace) -> Iterator[Sighting]:
    if not screen.is_known:
        return
    for side, name in enumerate(ONE_FRUSTUM):
        lacking, whole = screen.frames.twin[side], screen.frames.drawn[name][side]
        missing = [
            patch
            for patch in _outer_patches(screen, side)
            if patch.share_in(screen.tunnel[side]) < MOSTLY and holder_of(lacking, whole, patch) == 1
        ]
        # Shadows and exposure may rightly follow both frusta together, but then they change all over the view.
        elsewhere_px = np.count_nonzero(screen.swayed(side) & ~_outer_band(screen.frames, side))
        if sum(patch.area_px for patch in missing) > elsewhere_px:
            yield from (_sighting(patch, side, lacking, whole) for patch in missing)


def _sighting(patch: Patch, side: int, lacking: np.ndarray, whole: np.ndarray) -> Sighting:
    message = f"At its outer edge, the {EYES[side]} eye lacks a thing that only it can see."
    nowhere = np.zeros_like(patch.mask)
    masks = (patch.mask, nowhere) if side == 0 else (nowhere, patch.mask)
    left, right = (lacking, whole) if side == 0 else (whole, lacking)
    confidence = beyond(patch.area_px, AREA_FACTOR * area_limit_px(lacking))
    fields = {"culprit": CULLING, "look": look(left, right, patch)}
    return Sighting("object_omission", confidence, message, masks, None, fields)


def _outer_band(frames: Frames, side: int) -> np.ndarray:
    """What only this eye sees."""
    band = np.zeros(frames.size[::-1], bool)
    band[np.s_[:, : frames.offset_px] if side == 0 else np.s_[:, -frames.offset_px :]] = True
    return band


def _outer_patches(screen: ScreenSpace, side: int) -> list[Patch]:
    """The patches in that band that changed with the other eye's camera."""
    band, swayed = _outer_band(screen.frames, side), screen.swayed(side)
    if np.count_nonzero(swayed & band) < MOSTLY * least_patch_px(band):
        return []
    return [patch for patch in patches_of(swayed) if patch.share_in(band) > MOSTLY]
