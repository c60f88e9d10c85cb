"""One whole eye differs in brightness, colour or sharpness."""

from collections.abc import Iterator

import cv2
import numpy as np

from stereolint.core.result import Finding
from stereolint.detect.features import CHANNELS
from stereolint.detect.subject import Subject, beyond
from stereolint.geometry.row_matching import STRIP, from_other
from stereolint.geometry.working_size import CELLS, resize

BRIGHTNESS_LIMIT = 0.1
"""The logarithm of a ratio of pixel values. At a gamma of 2.2 it is the published limit, 25% in luminance."""
COLOUR_LIMIT = 0.1
SHARPNESS_LIMIT = 0.4
_BLOCKS = (CELLS[0] // 4, CELLS[1] // 4)


def check(subject: Subject) -> Iterator[Finding]:
    geometry = subject.geometry
    match, fine = geometry.rows[0], subject.features[0][:, CHANNELS.index("fine")]
    left, right = (cv2.merge([*cv2.split(geometry.strips[side]), cv2.resize(fine[side], STRIP)]) for side in (0, 1))
    usable = resize(geometry.shared * np.uint8(255), _BLOCKS) > 128
    left, right = (resize(eye, _BLOCKS)[usable] + 4.0 for eye in (left, from_other(right, match.disparity)))
    candidates = [
        (subject.prediction.view["post_processing"], "An effect over the whole picture differs between the eyes.", {})
    ]
    lit, detailed = np.maximum(left, right)[:, :3].max(1) > 20, np.maximum(left, right)[:, 3] > 50
    # Medians, so that one large faulty object does not pass for a fault of the whole eye.
    if lit.sum() > 0.2 * usable.size:
        gains = np.median(np.log(right / left)[lit, :3], axis=0)
        brightness = gains @ (0.3, 0.59, 0.11)
        cast = gains - gains.mean()
        channel = int(np.abs(cast).argmax())
        candidates += [
            _measured(brightness, BRIGHTNESS_LIMIT, "is {:.0%} brighter", "brightness_change"),
            _measured(
                np.ptp(gains) * np.sign(cast[channel]),
                COLOUR_LIMIT,
                "has {:.0%} more " + CHANNELS[channel],
                "colour_change",
            ),
        ]
    if detailed.sum() > 0.1 * usable.size:
        sharpness = 2 * np.median(np.log(right / left)[detailed, 3])  # the feature is a square root
        candidates.append(_measured(sharpness, SHARPNESS_LIMIT, "has {:.0%} more fine detail", "detail_change"))
    strongest, measured = max(candidates, key=lambda each: each[:2]), max(candidates[1:], default=(0.0, "", {}))
    _, message, fields = measured if measured[0] > 0.3 else strongest
    yield subject.finding("post_processing", strongest[0], message, **fields)


def _measured(log_ratio: float, limit: float, words: str, quantity: str) -> tuple[float, str, dict]:
    more, less = ("right", "left") if log_ratio > 0 else ("left", "right")
    share = float(np.expm1(abs(log_ratio)))
    fields = {"quantity": quantity, "size": round(share if log_ratio > 0 else -share, 4)}
    return beyond(abs(log_ratio), limit), f"The {more} eye {words.format(share)} than the {less}.", fields
