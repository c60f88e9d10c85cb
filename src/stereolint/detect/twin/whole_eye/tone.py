"""An eye that is brighter than the other, or has another colour."""

import math
from dataclasses import replace

import cv2
import numpy as np

from stereolint.core.boxes import EYES
from stereolint.detect.subject import beyond
from stereolint.detect.twin.pixels.measures import BLACK_LIFT
from stereolint.detect.twin.pixels.overlay import Overlay
from stereolint.detect.twin.sighting import Sighting

TONE_LIMIT = 0.03
"""The logarithm of the ratio between the eyes' levels at which it is as likely a fault as not."""
_LUMA = (0.3, 0.59, 0.11)
_CHANNELS = ("red", "green", "blue")
_PIXELS_A_VOTE = 16
"""A tone curve is fitted to one vote for each so many pixels, which is quicker to sort."""


def evened(overlay: Overlay) -> Overlay:
    """With the darker eye given the other's tone curve, since what the brighter has clipped cannot be brought back."""
    pictures = overlay.left, overlay.right
    darker = int(sum(cv2.mean(pictures[1])) < sum(cv2.mean(pictures[0])))
    curves = [_curve(pictures[darker], pictures[1 - darker], overlay.shared, channel) for channel in range(3)]
    eyes = list(overlay.eyes)
    eyes[darker] = cv2.LUT(eyes[darker], np.dstack(curves).round().astype(np.uint8))
    return replace(overlay, eyes=(eyes[0], eyes[1]))


def _curve(own: np.ndarray, other: np.ndarray, shared: np.ndarray, channel: int) -> np.ndarray:
    """For each of the 256 levels of a channel of one picture, the level that the other picture has there."""
    counts = cv2.calcHist([own, other], [channel, 3 + channel], shared.view(np.uint8), [256, 256], [0, 256] * 2)
    running = counts.cumsum(axis=1)
    totals = running[:, -1].astype(int)
    if not totals.any():
        return np.arange(256)
    medians = (running >= totals[:, None] / 2).argmax(axis=1)
    # Sorting makes the curve rise. Each level votes by its number of pixels, so one faulty object hardly counts.
    levels, others = (np.sort(np.repeat(each, totals)[::_PIXELS_A_VOTE]) for each in (np.arange(256), medians))
    return np.interp(np.arange(256), levels, others)


def tone_fault(overlay: Overlay) -> Sighting:
    changed = (overlay.shared & (overlay.gap > 0))[::2, ::2]
    left, right = (eye[::2, ::2][changed] + BLACK_LIFT for eye in (overlay.left, overlay.right))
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
