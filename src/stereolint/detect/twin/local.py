"""The places at which the twin's eyes differ: which are faults, and what they show."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np

from stereolint.core.boxes import EYES, overlap
from stereolint.core.result import Culprit
from stereolint.detect.subject import beyond
from stereolint.detect.twin import naming
from stereolint.detect.twin.depth.nearness import Nearness
from stereolint.detect.twin.pixels.overlay import Overlay
from stereolint.detect.twin.pixels.patches import Patch, area_limit_px
from stereolint.detect.twin.screen_space import Dependence, ScreenSpace
from stereolint.detect.twin.sighting import Sighting
from stereolint.detect.twin.stereo_content import StereoContent
from stereolint.media.formats.capture_twin import Blame

SAME_BOX = 0.5
"""The overlap at which a stored answer of the app is about this patch."""
UNRELATED = 0.8
"""With more than this share of the overlap differing, nothing else can be seen."""
GAP_LEVELS, AREA_WEIGHTS = (16, 64), (0.75, 1.5)
"""How much a patch's area counts, as it goes from differing by few levels to differing by many."""
THIN = 0.5
"""How much it counts if it is only lines. One thinner than a pixel is drawn in dashes, which differ in each eye."""
SAME_COLOUR_LEVELS = 24
"""Two patches may be one thing if their colours are this close."""
MOVED = "A thing is in another place in each eye, apart from its parallax."


class Cause(NamedTuple):
    """A fault of the screen and not of a thing in the room. All of its patches are one finding."""

    category: str
    message: str
    culprit: Culprit | None = None
    """Unless the app names one. It makes all sightings of the fault one bug."""


BLEEDING = Cause(
    "post_processing",
    "An effect such as bloom bleeds across the seam between the eyes.",
    Culprit("an effect across the seam", "pass"),
)
SHARED = Cause(
    "post_processing",
    "One eye changes with the other's camera: an effect uses the other eye's picture, depth or matrices.",
    Culprit("an effect that the eyes share", "pass"),
)
FIXED = Cause(
    "object_position", "A thing is drawn at the same pixels of both eyes, whose frusta differ, and so is seen double."
)


def local_faults(
    content: StereoContent, screen: ScreenSpace, nearness: Nearness, blames: Sequence[Blame]
) -> list[Sighting]:
    overlay = content.overlay
    in_room: list[Patch] = []
    on_screen: dict[Cause, list[Patch]] = defaultdict(list)
    unexplained: list[Patch] = []
    for patch in content.faults():
        if screen.lies_in_tunnel(patch) or nearness.explains(patch):
            continue
        dependence = screen.dependence(overlay, patch)
        if dependence is Dependence.EYE:
            in_room.append(patch)
        elif dependence is not Dependence.PLACE:
            on_screen[BLEEDING if dependence is Dependence.SEAM else SHARED].append(patch)
        elif screen.is_fixed(overlay, patch):
            on_screen[FIXED].append(patch)
        elif not screen.runs_out(overlay, patch, _culprit(blames, [patch])):
            unexplained.append(patch)
    # Pieces of one fault may each show too little of it, so the broader cause takes them in.
    on_screen.get(FIXED, in_room).extend(unexplained)
    if SHARED in on_screen:
        on_screen[SHARED] += on_screen.pop(BLEEDING, [])

    sightings = [_described(overlay, content, patch, _culprit(blames, [patch])) for patch in in_room]
    for cause, pieces in on_screen.items():
        culprit = _culprit(blames, pieces) or cause.culprit
        sightings.append(_sighting(overlay, Patch.union(pieces), cause.category, cause.message, None, culprit))
    return _joined(overlay, sightings)


def _culprit(blames: Sequence[Blame], patches: list[Patch]) -> Culprit | None:
    answers = (each for patch in patches for each in blames if overlap(each.box, patch.box) > SAME_BOX)
    return next((each.culprit for each in answers), None)


def _described(overlay: Overlay, content: StereoContent, patch: Patch, culprit: Culprit | None) -> Sighting:
    left, right = overlay.left, overlay.right
    only_in = culprit and culprit.only_in
    holder = EYES.index(only_in) if only_in else naming.holder_of(left, right, patch)
    if holder is None and content.is_displaced(patch):
        category, message = "object_position", MOVED
    else:
        category, message = naming.name(left, right, patch, holder)
    return _sighting(overlay, patch, category, message, holder or 0, culprit)


def _sighting(
    overlay: Overlay, patch: Patch, category: str, message: str, holder: int | None, culprit: Culprit | None
) -> Sighting:
    strength = np.interp(patch.pixels_of(overlay.gap).mean(), GAP_LEVELS, AREA_WEIGHTS)
    if not cv2.erode(patch.mask[patch.window(margin_px=1)].view(np.uint8), None).any():
        strength *= THIN
    confidence = beyond(patch.area_px * strength, area_limit_px(patch.mask))
    fields: dict[str, Any] = {"culprit": culprit, "look": naming.look(overlay.left, overlay.right, patch)}
    if patch.area_px > UNRELATED * overlay.shared_px:
        fields["unjudged"] = "what else differs in this view"
    return Sighting(category, confidence, message, overlay.masks(patch), holder, fields)


def _joined(overlay: Overlay, sightings: list[Sighting]) -> list[Sighting]:
    """A thing that has moved is missing from each eye where the other has it. That is one fault."""
    joined: list[Sighting] = []
    for sighting in sightings:
        other = next((each for each in joined if _is_same_thing(each, sighting)), None)
        if other is None:
            joined.append(sighting)
            continue
        assert other.masks and sighting.masks
        both = Patch(other.masks[0] | sighting.masks[0])
        moved = _sighting(overlay, both, "object_position", MOVED, 0, other.fields["culprit"])
        joined[joined.index(other)] = moved
    return joined


def _is_same_thing(first: Sighting, second: Sighting) -> bool:
    categories = {first.category, second.category}
    if first.holder is None or second.holder is None or not categories <= {"object_omission", "object_position"}:
        return False
    if categories == {"object_omission"} and first.holder == second.holder:
        return False
    culprits = [each.fields["culprit"] for each in (first, second)]
    if all(culprits):
        return bool(culprits[0].name == culprits[1].name)
    # What the left eye shows at one place, the right eye shows at the other.
    one, other = (each.fields["look"] for each in (first, second))
    gaps = np.abs(np.subtract((one.left, one.right), (other.right, other.left))).max(axis=1)
    rows = [each.masks[0].any(axis=1) for each in (first, second) if each.masks]
    return bool(gaps.min() < SAME_COLOUR_LEVELS and (rows[0] & rows[1]).any())
