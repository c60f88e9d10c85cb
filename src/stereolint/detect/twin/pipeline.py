"""Runs the twin's checks on a driven app's pair."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from stereolint.core.boxes import EYES, Box
from stereolint.core.displays import Headset
from stereolint.core.judgement import Evidence, Judgement
from stereolint.core.pair import StereoPair
from stereolint.core.result import Finding
from stereolint.detect.twin.culling import culled
from stereolint.detect.twin.depth.nearness import Nearness
from stereolint.detect.twin.depth.parallax import Parallax
from stereolint.detect.twin.depth.placing import place_in_twin
from stereolint.detect.twin.frames import Frames
from stereolint.detect.twin.local import local_faults
from stereolint.detect.twin.pixels.homographies import pulled, shift
from stereolint.detect.twin.pixels.patches import Patch
from stereolint.detect.twin.screen_space import ScreenSpace
from stereolint.detect.twin.sighting import Sighting
from stereolint.detect.twin.trust import why_untrusted
from stereolint.detect.twin.whole_eye.undoing import undo_whole_eye
from stereolint.media.formats.capture_twin import Behind, head_of

LEAST_CONFIDENCE = 0.01
"""Even the highest sensitivity reports nothing below this."""


class Untrusted(NamedTuple):
    """The twin cannot be judged by."""

    why: str


def judge_twin(pair: StereoPair, behind: Behind, *, sensitivity: float) -> Judgement | Untrusted:
    """A finding is reported when its confidence is at least 1 - `sensitivity`."""
    about, head = behind.about, head_of(pair)
    if not (about.cameras and head and isinstance(pair.display, Headset)):
        return Untrusted("none was drawn")
    frames = Frames(
        pair.eyes, pair.display, head, about.cameras, behind.frames, about.stepped_head, behind.depth_m, behind.compared
    )
    parallax = Parallax(frames)
    undone = undo_whole_eye(frames, may_be_panorama=parallax.is_mostly_far)
    if undone.frames is not frames:
        parallax = Parallax(undone.frames)
    screen, nearness, content = ScreenSpace(undone.frames), Nearness(undone.frames), undone.content
    if why := why_untrusted(undone.frames, parallax, screen, content, nearness):
        return Untrusted(why)

    by_twin = list(undone.sightings)
    by_cameras: list[Sighting] = []
    if content:
        by_twin += local_faults(content, screen, nearness, about.blames)
        by_twin += culled(screen)
        by_cameras += parallax.sightings()
        by_cameras += content.swapped_panorama() if parallax.is_mostly_far else []
    sightings = [replace(each, fields=each.fields | {"basis": "twin"}) for each in by_twin]
    sightings += [replace(each, fields=each.fields | {"basis": "cameras"}) for each in by_cameras]
    sightings.sort(key=lambda each: -each.confidence)
    reported = [each for each in sightings if each.confidence >= max(1 - sensitivity, LEAST_CONFIDENCE)]
    order = 1 if undone.frames is frames else -1
    findings = [_finding(pair, undone.frames, each, order) for each in reported]
    score = round(sightings[0].confidence, 4) if sightings else 0.0
    return Judgement(score, findings, partial(_evidence, frames, reported))


def _finding(pair: StereoPair, frames: Frames, sighting: Sighting, order: int) -> Finding:
    """`order` is -1 if `frames` has the pair's pictures the other way round."""
    boxes, place = [(0, 0, *pair.size)] * 2, {}
    if sighting.masks:
        if sighting.holder is not None:
            place = place_in_twin(frames, sighting.holder, sighting.masks[sighting.holder])
        boxes = _boxes(_in_pair(frames, sighting.masks, place.get("place_m")))
    in_source = {eye: pair.source_box(eye, box) for eye, box in zip(EYES, boxes[::order], strict=True)}
    confidence = round(sighting.confidence, 4)
    return Finding(sighting.category, confidence, in_source, sighting.message, **sighting.fields, **place)


def _in_pair(frames: Frames, masks: tuple[np.ndarray, np.ndarray], place_m: tuple | None) -> list[np.ndarray]:
    """Masks of the twin, where the pair's eyes see what is at that place."""
    depth_m = -frames.head.from_room(place_m)[2] if place_m else np.inf
    half_px = frames.focal_px * frames.headset.ipd_m / 2 / depth_m
    to_pair = frames.twin_to_pair(0) @ shift(half_px), frames.twin_to_pair(1) @ shift(-half_px)
    moved = [pulled(mask, np.linalg.inv(homography)) for mask, homography in zip(masks, to_pair, strict=True)]
    return [mask if mask.any() else unmoved for mask, unmoved in zip(moved, masks, strict=True)]


def _boxes(masks: list[np.ndarray]) -> list[Box]:
    """What an eye cannot see lies beyond its inner edge, and gets a sliver there."""
    _, y, _, height = Patch(masks[0] | masks[1]).box
    slivers = (masks[0].shape[1] - 1, y, 1, height), (0, y, 1, height)
    return [Patch(mask).box if mask.any() else sliver for mask, sliver in zip(masks, slivers, strict=True)]


def _evidence(frames: Frames, sightings: list[Sighting]) -> Evidence:
    """The blink is between the twin's eyes as the app drew them, so a fault of a whole eye shows in it too."""
    overlay = frames.overlay
    heat = np.zeros((2, *frames.size[::-1]), np.float32)
    for sighting in sightings:
        if sighting.masks:
            heat = np.maximum(heat, np.float32(sighting.confidence) * np.array(sighting.masks))
    shared_px = frames.size[0] - frames.offset_px
    twin = overlay.eyes[0][:, -shared_px:], overlay.eyes[1][:, :shared_px]
    return Evidence(overlay.left, overlay.right, (heat[0], heat[1]), twin)
