"""Trying each cause of a widespread difference in turn, and keeping those whose undoing explains it."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from stereolint.core.boxes import EYES
from stereolint.detect.twin.frames import Frames
from stereolint.detect.twin.pixels.comparing import AREA_LEVELS
from stereolint.detect.twin.pixels.homographies import shift
from stereolint.detect.twin.pixels.measures import EDGE_LEVELS
from stereolint.detect.twin.pixels.overlay import Overlay
from stereolint.detect.twin.sighting import Sighting
from stereolint.detect.twin.stereo_content import StereoContent
from stereolint.detect.twin.whole_eye.camera import aligned, camera_fault
from stereolint.detect.twin.whole_eye.tone import evened, tone_fault

EXPLAINED = 0.35
"""A cause is believed if undoing it leaves at most this share of the difference."""
BLANK_SHARE, SHOWING_SHARE = 0.9, 0.4
"""An eye is blank if more than the first share of it has one colour, and less than the second of the other eye.

A HUD may still be drawn on it.
"""


@dataclass(frozen=True)
class Undone:
    """The twin without its faults of a whole eye."""

    frames: Frames
    overlay: Overlay | None
    """None if the eyes cannot be compared."""
    sightings: list[Sighting] = field(default_factory=list)

    @cached_property
    def content(self) -> StereoContent | None:
        if self.overlay is self.frames.overlay:
            return self.frames.once("content", lambda: StereoContent(self.frames.overlay))
        return StereoContent(self.overlay) if self.overlay else None


def undo_whole_eye(frames: Frames, *, may_be_panorama: bool) -> Undone:
    eyes, overlay = frames.twin, frames.overlay
    if not overlay.is_widespread:
        return Undone(frames, overlay)
    if blank := _blank(eyes):
        return Undone(frames, None, [blank])
    if _explains(Overlay(eyes, shift(0)), overlay) and _explains(Overlay(frames.pair, shift(0)), overlay):
        message = "Both eyes are given the same picture."
        return Undone(frames, None, [Sighting("no_stereo", 1.0, message, fields={"unjudged": "the second eye"})])
    sightings = []
    if _explains(exchanged := Overlay(eyes[::-1], overlay.to_right), overlay):
        sightings.append(Sighting("swapped_eyes", 1.0, "Each eye is given the other eye's picture."))
        frames, overlay = frames.exchanged(), exchanged
    elif (moved := aligned(overlay, may_be_panorama)) and _is_camera_fault(moved, overlay):
        sightings.append(camera_fault(frames, moved))
        overlay = moved
    if overlay.is_widespread and _explains(toned := evened(overlay), overlay):
        sightings.append(tone_fault(overlay))
        overlay = toned
    return Undone(frames, overlay, sightings)


def _explains(undone: Overlay, overlay: Overlay) -> bool:
    return undone.mean_gap < EXPLAINED * overlay.mean_gap


def _blank(eyes: tuple[np.ndarray, np.ndarray]) -> Sighting | None:
    sampled = [eye[::4, ::4] for eye in eyes]
    for side in sorted((0, 1), key=lambda side: sampled[side].mean()):
        colour = np.median(sampled[side], axis=(0, 1))
        shares = [(np.abs(eye - colour).max(axis=2) <= AREA_LEVELS).mean() for eye in sampled]
        if shares[side] > BLANK_SHARE and shares[1 - side] < SHOWING_SHARE:
            shows = "black" if colour.max() < EDGE_LEVELS else "one flat colour"
            message = f"The {EYES[side]} eye is {shows}, while the {EYES[1 - side]} eye shows something else."
            return Sighting("monocular_blindness", 1.0, message, fields={"unjudged": f"the {EYES[side]} eye"})
    return None


def _is_camera_fault(moved: Overlay, overlay: Overlay) -> bool:
    """Both get the same slack and the same tone, so that neither of those is taken for the cure."""
    return _explains(evened(moved), evened(replace(overlay, resampled=True)))
