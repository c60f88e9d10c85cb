"""Whether two findings are one bug.

A bug is never known by its wording, nor a local one by its category: those change with the viewpoint and with each
retraining. In a driven app it is known by its culprit, else by its place in the room and its look. In plain files it
is known by its file and place. A fault of the whole view has no place, and is known by what was measured.
"""

import math
import os
from collections.abc import Iterator
from dataclasses import dataclass

from stereolint.core.boxes import Box, overlap, share_inside
from stereolint.core.captured import Captured
from stereolint.core.categories import FAMILY
from stereolint.core.result import Finding, Result
from stereolint.triage.looks import agree, have_something_in_common, in_like_scenes

SAME_PLACE = 0.5
"""The share of one box, or span of frames, that must lie in the other. Lower joins and accepts more."""
ROOM_SLACK_M, ROOM_SLACK_SHARE = 0.1, 0.05
"""How far a place in the room may be off: by a fixed length, and by a share of its distance."""
SAME_SIZE = 1.02
"""In unrelated screenshots, two measured faults are one if their sizes are within this factor."""
SIZE_GROWTH = 1.5
"""An accepted fault fails again once its measured size, or its size in the room, has grown by this factor."""
EXTENT_GROWTH = 2.0
"""The same for how wide its box is, and how long it lasts. These vary more from one detector to the next."""


@dataclass(frozen=True)
class Sighting:
    """A finding, and where it was made."""

    file: str
    finding: Finding
    app: str | None = None
    """The driven app that drew the picture."""
    replay: list[str] | None = None
    """The command that returns to it."""

    @property
    def scope(self) -> str:
        """Sightings are compared only within one app, or one folder."""
        return f"app {self.app}" if self.app else f"folder {os.path.dirname(self.file)}"  # noqa: PTH120 (quicker)


def sightings_of(result: Result) -> Iterator[Sighting]:
    captured = result.captured or Captured()
    return (
        Sighting(result.source, finding, captured.app, captured.replay) for finding in result.findings + result.ignored
    )


def seen_again(first: Sighting, second: Sighting) -> bool:
    """Whether two sightings of one run and one scope belong in one entry."""
    a, b = first.finding, second.finding
    if a.is_of_whole_view != b.is_of_whole_view:
        return False
    if a.culprit and b.culprit:
        return a.culprit.name == b.culprit.name
    is_one_scene = bool(first.app) or first.file == second.file or in_like_scenes(a.look, b.look)
    if a.is_of_whole_view:
        return _same_view_fault(a, b) and (is_one_scene or _same_size(a, b))
    are_near = _at_one_place if first.app else _nearby_in_eye
    return is_one_scene and (agree(a.look, b.look) or are_near(a, b))


def is_known(known: list[Sighting], new: Sighting) -> bool:
    """Whether a finding is the accepted bug that had these sightings, however much it has grown.

    This asks more than `seen_again`, since a wrong yes here lets a new bug pass.
    """
    if any(_is_same(old, new) for old in known):
        return True
    # A bug that showed all over the app, such as missing shadows, will show in further places on another path.
    placed = [old.finding for old in known if old.app and old.finding.place_m]
    if all(_near_in_room(placed[0], finding) for finding in placed[1:]):
        return False
    names, culprit = {finding.culprit.name for finding in placed if finding.culprit}, new.finding.culprit
    if names and culprit:
        return culprit.name in names
    return any(agree(finding.look, new.finding.look) for finding in placed)


def has_grown(known: list[Sighting], new: Sighting) -> bool:
    """Whether an accepted bug is much worse than in any of these sightings."""
    before, now = [old.finding for old in known], new.finding
    sizes = [abs(finding.size) for finding in before if finding.size is not None]
    if sizes and now.size is not None and abs(now.size) > SIZE_GROWTH * max(sizes):
        return True
    if now.culprit and any(finding.culprit for finding in before):
        # A named thing fills more or less of the view with the viewpoint. It is worse once it is gone from an eye.
        return bool(now.culprit.only_in) and not any(old.culprit and old.culprit.only_in for old in before)
    if known[0].app:
        # A second bug that touches the first in the picture is found as one larger patch.
        radii_m = [finding.radius_m for finding in before if finding.radius_m]
        return bool(radii_m and now.radius_m and now.radius_m > SIZE_GROWTH * max(radii_m))
    is_wider = _area(now) > EXTENT_GROWTH**2 * max(map(_area, before))
    return is_wider or _frame_count(now) > EXTENT_GROWTH * max(map(_frame_count, before))


def _is_same(old: Sighting, new: Sighting) -> bool:
    a, b = old.finding, new.finding
    if a.is_of_whole_view != b.is_of_whole_view:
        return False
    if not old.app and not _mostly_within(_span(a), _span(b)):
        return False
    if a.is_of_whole_view:
        return _same_view_fault(a, b)
    if old.app and a.culprit and b.culprit:
        # Several things may share a material, a shader or a pass.
        names_one_thing = a.culprit.kind == "object" or not (a.place_m and b.place_m)
        return a.culprit.name == b.culprit.name and (names_one_thing or _at_one_place(a, b))
    if old.app:
        return _at_one_place(a, b)
    same_box = any(_mostly_within(box, b.boxes[eye]) for eye, box in a.boxes.items() if eye in b.boxes)
    return same_box and (a.look is None or have_something_in_common(a.look, b.look))


def _same_view_fault(a: Finding, b: Finding) -> bool:
    if a.quantity and b.quantity:
        return a.quantity == b.quantity and (a.size or 0) * (b.size or 0) >= 0  # in the same direction
    if a.quantity or b.quantity or FAMILY.get(a.category) == "depth":
        return a.category == b.category
    return FAMILY.get(a.category) == FAMILY.get(b.category)


def _same_size(a: Finding, b: Finding) -> bool:
    return bool(a.size and b.size and 1 / SAME_SIZE <= a.size / b.size <= SAME_SIZE and a.boxes == b.boxes)


def _at_one_place(a: Finding, b: Finding) -> bool:
    """In the room or, for what the head carries, in the eye."""
    same_in_eye = overlap(a.boxes["left"], b.boxes["left"]) >= SAME_PLACE
    return (_near_in_room(a, b) or same_in_eye) and have_something_in_common(a.look, b.look)


def _nearby_in_eye(a: Finding, b: Finding) -> bool:
    """From one screenshot of a scene to the next, a thing moves by about its own size at most, and looks the same."""
    (x, y, width, height), other = a.boxes["left"], b.boxes["left"]
    within_reach = x - width, y - height, 3 * width, 3 * height
    is_as_large = max(_area(a), _area(b)) <= EXTENT_GROWTH**2 * min(_area(a), _area(b))
    return share_inside(other, within_reach) >= SAME_PLACE and is_as_large and have_something_in_common(a.look, b.look)


def _near_in_room(a: Finding, b: Finding) -> bool:
    if not (a.place_m and b.place_m):
        return False
    return math.dist(a.place_m, b.place_m) <= max(a.radius_m or 0, b.radius_m or 0) + _slack_m(a)


def _slack_m(finding: Finding) -> float:
    return ROOM_SLACK_M + ROOM_SLACK_SHARE * math.hypot(*finding.place_m or ())


def _mostly_within(a: Box, b: Box) -> bool:
    return max(share_inside(a, b), share_inside(b, a)) >= SAME_PLACE


def _area(finding: Finding) -> int:
    return max(width * height for _, _, width, height in finding.boxes.values())


def _span(finding: Finding) -> Box:
    """A finding's frames, as a box one pixel high."""
    return finding.frames[0] if finding.frames else 0, 0, _frame_count(finding), 1


def _frame_count(finding: Finding) -> int:
    first, last = finding.frames or (0, 0)
    return last - first + 1
