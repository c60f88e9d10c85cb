"""Faults of one whole eye of the twin. Each is undone if it can be, so that it hides no other."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import cv2
import numpy as np

from stereolint.core.boxes import EYES
from stereolint.detect.subject import beyond
from stereolint.detect.twin.frames import Frames
from stereolint.detect.twin.pixels.comparing import AREA_LEVELS
from stereolint.detect.twin.pixels.homographies import shift
from stereolint.detect.twin.pixels.measures import EDGE_LEVELS
from stereolint.detect.twin.pixels.overlay import Overlay
from stereolint.detect.twin.sighting import Sighting
from stereolint.detect.twin.stereo_content import StereoContent, is_disparity
from stereolint.geometry.sparse_matching import match_points

EXPLAINED = 0.35
"""A cause is believed if undoing it leaves at most this share of the difference."""
BLANK_SHARE = 0.9
"""An eye is blank if this much of it has one colour and the other eye has little of that. A HUD may still be drawn."""
SHOWING_SHARE = 0.4
FEWEST_MATCHES = 12
AGREEING = 0.7
"""The share of the matches that a camera's error must explain."""
MOVE_LIMIT = 0.004
"""How far a camera's error moves the picture, as a share of an eye's width, when it is as likely a fault as not."""
TONE_LIMIT = 0.03
"""The same for a ratio of pixel values, as its logarithm."""
_LUMA = (0.3, 0.59, 0.11)
_CHANNELS = ("red", "green", "blue")
_CAMERA_FAULTS = {
    # By quantity: the category, the format of its size, and the words for a positive and a negative one.
    "vertical_shift": ("view_misalignment", "{:.1%}", "lower than", "higher than"),
    "yaw_deg": ("view_misalignment", "{:.1f}°", "left of", "right of"),
    "roll_deg": ("asymmetric_angle", "turned {:.1f}°", "clockwise from", "anticlockwise from"),
    "width_change": ("warped_view", "{:.1%}", "wider than", "narrower than"),
    "height_change": ("warped_view", "{:.1%}", "taller than", "shorter than"),
}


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
    elif aligned := _aligned(overlay, may_be_panorama):
        sightings.append(_camera_fault(frames, aligned))
        overlay = aligned
    if overlay.is_widespread and _explains(evened := _evened(overlay), overlay):
        sightings.append(_tone_fault(overlay))
        overlay = evened
    return Undone(frames, overlay, sightings)


def _explains(undone: Overlay, overlay: Overlay) -> bool:
    return undone.mean_gap < EXPLAINED * overlay.mean_gap


def _blank(eyes: tuple[np.ndarray, np.ndarray]) -> Sighting | None:
    sampled = [eye[::4, ::4] for eye in eyes]
    for side in sorted((0, 1), key=lambda side: sampled[side].mean()):
        colour = np.median(sampled[side], axis=(0, 1))
        own, other = ((np.abs(eye - colour).max(axis=2) <= AREA_LEVELS).mean() for eye in sampled[:: 1 - 2 * side])
        if own > BLANK_SHARE and other < SHOWING_SHARE:
            shows = "black" if colour.max() < EDGE_LEVELS else "one flat colour"
            message = f"The {EYES[side]} eye is {shows}, while the {EYES[1 - side]} eye shows something else."
            return Sighting("monocular_blindness", 1.0, message, fields={"unjudged": f"the {EYES[side]} eye"})
    return None


def _aligned(overlay: Overlay, may_be_panorama: bool) -> Overlay | None:
    """From one point, any error of an eye's frustum, direction or viewport is a homography."""
    in_left, in_right = match_points(*overlay.eyes)
    if len(in_left) < FEWEST_MATCHES:
        return None
    if may_be_panorama and is_disparity(in_right - in_left - overlay.to_right[:2, 2], overlay.left.shape[1]):
        return None
    to_right, agreeing = cv2.findHomography(in_left, in_right, cv2.RANSAC, 1.0)
    if to_right is None or agreeing.sum() < max(FEWEST_MATCHES, AGREEING * len(in_left)):
        return None
    aligned = Overlay(overlay.eyes, to_right, resampled=True)
    # Both get the same slack and the same tone, so that neither of those is taken for the cure.
    return aligned if _explains(_evened(aligned), _evened(replace(overlay, resampled=True))) else None


def _camera_fault(frames: Frames, aligned: Overlay) -> Sighting:
    """Named for the term that moves the picture furthest, as measured straight ahead."""
    (width, height), reach_px = frames.size, frames.size[0] / 4
    ahead = frames.cameras[0].project(np.array([0, 0, -1.0]), frames.size)
    probes = ahead + reach_px * np.array([[0, 0], [-1, 0], [1, 0], [0, -1], [0, 1]])
    centre, west, east, north, south = cv2.perspectiveTransform(probes[None], aligned.to_right)[0]
    across_px, down_px = centre - ahead + (frames.offset_px, 0)
    wider, taller = (float(np.linalg.norm(span)) / (2 * reach_px) - 1 for span in (east - west, south - north))
    roll = math.atan2((east - west)[1], (east - west)[0])
    yaw_deg, roll_deg = math.degrees(math.atan(-across_px / frames.focal_px)), math.degrees(roll)

    sizes = {  # How far each term moves the picture, and its own size.
        "vertical_shift": (down_px, down_px / height),
        "yaw_deg": (across_px, yaw_deg),
        "roll_deg": (roll * reach_px, roll_deg),
        "width_change": (wider * reach_px, wider),
        "height_change": (taller * reach_px, taller),
    }
    quantity = max(sizes, key=lambda name: abs(sizes[name][0]))
    (moved_px, size), (category, amount, more, less) = sizes[quantity], _CAMERA_FAULTS[quantity]
    how = f"{amount.format(abs(size))} {more if size > 0 else less}"
    message = f"The right eye's picture is {how} what its camera should see, going by the left eye."
    fields = {"quantity": quantity, "size": float(size)}
    return Sighting(category, beyond(abs(moved_px) / width, MOVE_LIMIT), message, fields=fields)


def _evened(overlay: Overlay) -> Overlay:
    """With the darker eye given the other's tone curve, since what the brighter has clipped cannot be brought back."""
    pictures = overlay.left, overlay.right
    darker = int(sum(cv2.mean(pictures[1])) < sum(cv2.mean(pictures[0])))
    curves = []
    for channel in range(3):
        both = [pictures[darker], pictures[1 - darker]]
        counts = cv2.calcHist(both, [channel, 3 + channel], overlay.shared.view(np.uint8), [256, 256], [0, 256] * 2)
        running = counts.cumsum(axis=1)
        levels = np.flatnonzero(running[:, -1])
        medians = (running >= running[:, -1:] / 2).argmax(axis=1)[levels]
        # A curve must rise. Each level pulls on it by its number of pixels, so that one faulty object hardly does.
        own, other = (np.sort(np.repeat(each, running[levels, -1].astype(int))[::16]) for each in (levels, medians))
        curves.append(np.interp(np.arange(256), own, other) if len(own) else np.arange(256))
    eyes = list(overlay.eyes)
    eyes[darker] = cv2.LUT(eyes[darker], np.dstack(curves).round().astype(np.uint8))
    return replace(overlay, eyes=(eyes[0], eyes[1]))


def _tone_fault(overlay: Overlay) -> Sighting:
    changed = (overlay.shared & (overlay.gap > 0))[::2, ::2]
    left, right = (eye[::2, ::2][changed] + 4.0 for eye in (overlay.left, overlay.right))
    gains = np.median(np.log(right / left), axis=0)
    cast = gains - gains.mean()
    channel = int(np.abs(cast).argmax())
    log_ratio, quantity, how = max(
        (float(gains @ _LUMA), "brightness_change", "is {:.0%} brighter"),
        (float(np.ptp(gains) * np.sign(cast[channel])), "colour_change", "has {:.0%} more " + _CHANNELS[channel]),
        key=lambda term: abs(term[0]),
    )
    more, change = int(log_ratio > 0), math.expm1(abs(log_ratio))
    message = f"The {EYES[more]} eye {how.format(change)} than the {EYES[1 - more]}."
    # A change of contrast leaves the median as it was.
    confidence = beyond(float(np.median(np.abs(np.log(right / left)).max(axis=1))), TONE_LIMIT)
    fields = {"quantity": quantity, "size": math.copysign(change, log_ratio)}
    return Sighting("post_processing", confidence, message, fields=fields)
