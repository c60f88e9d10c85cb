"""The places at which the twin's eyes differ: which are faults, and what they show."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from stereolint.core.boxes import EYES, overlap
from stereolint.core.result import Culprit
from stereolint.detect.look import look_of
from stereolint.detect.subject import beyond
from stereolint.detect.twin import naming
from stereolint.detect.twin.comparing import Overlay, Patch, area_limit_px, gap, patches_of
from stereolint.detect.twin.screen_space import Dependence, ScreenSpace
from stereolint.detect.twin.sighting import Sighting
from stereolint.detect.twin.stereo_content import StereoContent
from stereolint.media.formats.capture_twin import Blame

SAME_BOX = 0.5
"""The overlap at which a stored answer of the app is about this patch."""
UNRELATED = 0.8
"""With more than this share of the overlap differing, nothing else can be seen."""
SAME_COLOUR_LEVELS = 24
MOVED = "A thing is in another place in each eye, apart from its parallax."


class Cause(NamedTuple):
    """A fault of the screen and not of a thing in the room. All of its patches are one finding."""

    name: str
    """Stands for the culprit, unless the app names one."""
    category: str
    message: str


BLEEDING = Cause(
    "an effect across the seam", "post_processing", "An effect such as bloom bleeds across the seam between the eyes."
)
SHARED = Cause(
    "an effect that the eyes share",
    "post_processing",
    "One eye changes with the other's camera: an effect uses the other eye's picture, depth or matrices.",
)
FIXED = Cause(
    "an overlay on the screen",
    "object_position",
    "A thing is drawn at the same pixels of both eyes, whose frusta differ, and so is seen double.",
)


def local_faults(overlay: Overlay, screen: ScreenSpace, blames: Sequence[Blame]) -> list[Sighting]:
    if not (patches := patches_of(overlay.differs)):
        return []
    content = StereoContent(overlay)
    sightings = []
    on_screen: dict[Cause, list[tuple[Patch, Culprit | None]]] = defaultdict(list)
    for patch in content.without_pictures(patches):
        culprit = next((each.culprit for each in blames if overlap(each.box, patch.box) > SAME_BOX), None)
        dependence = screen.dependence(patch)
        if dependence is Dependence.SEAM:
            on_screen[BLEEDING].append((patch, culprit))
        elif dependence is Dependence.OTHER_CAMERA:
            on_screen[SHARED].append((patch, culprit))
        elif dependence is Dependence.PLACE and screen.is_fixed(overlay, patch):
            on_screen[FIXED].append((patch, culprit))
        elif dependence is Dependence.EYE or not screen.runs_out(overlay, patch):
            sightings.append(_described(overlay, content, patch, culprit))
    for cause, found in on_screen.items():
        together = Patch(np.any([patch.mask for patch, _ in found], axis=0))
        culprit = next((culprit for _, culprit in found if culprit), Culprit(cause.name, "pass"))
        sightings.append(_sighting(overlay, together, cause.category, cause.message, None, culprit))
    return _joined(overlay, sightings)


def _described(overlay: Overlay, content: StereoContent, patch: Patch, culprit: Culprit | None) -> Sighting:
    left, right = overlay.left, overlay.right
    only_in = culprit and culprit.only_in
    holder = EYES.index(only_in) if only_in else naming.holder_of(left, right, patch)
    if holder is None and content.is_shifted(patch):
        category, message = "object_position", MOVED
    else:
        category, message = naming.name(left, right, patch, holder)
    return _sighting(overlay, patch, category, message, holder or 0, culprit)


def _sighting(
    overlay: Overlay, patch: Patch, category: str, message: str, holder: int | None, culprit: Culprit | None
) -> Sighting:
    # Confidence grows with the area, and a strong difference counts for up to twice a faint one.
    strength = np.interp(gap(overlay.left, overlay.right)[patch.mask].mean(), (16, 64), (0.75, 1.5))
    confidence = beyond(patch.area_px * strength, area_limit_px(patch.mask))
    fields: dict[str, Any] = {"culprit": culprit, "look": look_of(overlay.left, overlay.right, patch.mask)}
    if patch.area_px > UNRELATED * np.count_nonzero(overlay.shared):
        fields["unjudged"] = "what else differs in this view"
    return Sighting(category, confidence, message, overlay.masks(patch), holder, fields)


def _joined(overlay: Overlay, sightings: list[Sighting]) -> list[Sighting]:
    """A thing that has moved far is missing from each eye where the other has it. That is one fault."""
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
    if not (first.category == second.category == "object_omission" and first.holder != second.holder):
        return False
    culprits = [each.fields["culprit"] for each in (first, second)]
    if all(culprits):
        return bool(culprits[0].name == culprits[1].name)
    colours = [getattr(each.fields["look"], EYES[each.holder or 0]) for each in (first, second)]
    return bool(np.abs(np.subtract(*colours)).max() < SAME_COLOUR_LEVELS)
