"""Places that correspondence cannot explain, as the network finds and names them."""

from collections.abc import Iterator

import cv2
import numpy as np

from stereolint.core.boxes import EYES
from stereolint.core.categories import FAMILY
from stereolint.core.result import Finding
from stereolint.detect.features import CHANNELS
from stereolint.detect.subject import Subject
from stereolint.detect.thresholds import LOCAL_CATEGORIES
from stereolint.geometry.working_size import SIZE, WIDTH

MOST_FINDINGS = 8
_STRIDE = 8
_JOIN = np.ones((5, 7), np.uint8)
"""Pieces this near to each other, in heat cells, are one finding."""
_IN_FAMILY = np.array([[FAMILY[a] == FAMILY[b] for a in LOCAL_CATEGORIES] for b in LOCAL_CATEGORIES])

# What is seen. {more} is the eye that has the thing, or the brighter or sharper one.
MESSAGES = {
    "object_omission": "The {more} eye shows an object that the {less} eye lacks.",
    "unilateral_object": "The {more} eye shows an object that the {less} eye lacks.",
    "partial_object": "The {less} eye lacks part of an object that the {more} eye shows.",
    "particle_effect": "The {more} eye shows particles or an effect that the {less} eye lacks.",
    "object_position": "An object's place or angle differs between the eyes by more than depth explains.",
    "object_warping": "An object's shape or size differs between the eyes.",
    "lighting_shadow": "A surface is brighter in the {more} eye than in the {less}.",
    "shader_absence": "A surface has detail in the {more} eye and is one flat colour in the {less}.",
    "material_texture": "A surface's colour or texture differs between the eyes.",
    "level_of_detail": "A surface is sharper in the {more} eye than in the {less}.",
}
_TELLTALE = {"lighting_shadow": "green_gap", "level_of_detail": "fine_gap"}


def check(subject: Subject, least: float, *, margin: float = 0.0) -> Iterator[Finding]:
    """Every place with a confidence of `least`, but for those within `margin` of an edge."""
    prediction = subject.prediction
    confidence = subject.confidence.repeat(2, 1).repeat(2, 2)
    for _ in range(MOST_FINDINGS):
        side, row, column = (
            int(i) for i in np.unravel_index((confidence + 1e-4 * prediction.heat).argmax(), confidence.shape)
        )
        strength = float(confidence[side, row, column])
        if strength < least:
            return
        region = _region(prediction.heat[side], row, column)
        boxes = _boxes(subject, side, region)
        for eye, (left, top, right, bottom) in enumerate((boxes // _STRIDE).astype(int).clip(0)):
            confidence[eye, max(top - 4, 0) : bottom + 4, max(left - 5, 0) : right + 5] = 0
        if not margin or ((boxes / (SIZE * 2) - 0.5) ** 2 < (0.5 - margin) ** 2).all():
            category, message = _name(subject, side, region, boxes)
            yield subject.finding(
                category, strength, message, [_as_it_came(subject, eye, boxes[eye]) for eye in (0, 1)]
            )


def _region(heat: np.ndarray, row: int, column: int) -> np.ndarray:
    """The hot cells that hang together with this one."""
    around = heat[max(row - 2, 0) : row + 3, max(column - 2, 0) : column + 3]
    hot = heat >= min(0.6 * around.max(), 0.5)
    pieces = cv2.connectedComponents(cv2.dilate(hot.view(np.uint8), _JOIN))[1]
    return hot & (pieces == pieces[row, column])


def _boxes(subject: Subject, side: int, region: np.ndarray) -> np.ndarray:
    """The corners of a region in both eyes of `Geometry.straight`."""
    x, y, width, height = np.multiply(cv2.boundingRect(region.view(np.uint8)), _STRIDE)
    disparity_px = 2 * np.median(subject.geometry.rows[side].disparity[1::2, 2::4][region])
    own = [x, y, x + width, y + height]
    other = [WIDTH - x - width + disparity_px, y, WIDTH - x + disparity_px, y + height]
    return np.array([own, other][:: 1 - 2 * side], float)


def _as_it_came(subject: Subject, side: int, box: np.ndarray) -> np.ndarray:
    left, top, right, bottom = box
    xs = WIDTH - np.array([left, right]) if side else np.array([left, right])
    corners = subject.geometry.alignment.restore(np.dstack(np.meshgrid(xs, [top, bottom])) - 0.5, side) + 0.5
    return np.r_[corners.min((0, 1)), corners.max((0, 1))].round(2)


def _plainest_quarter(detail: np.ndarray) -> float:
    """How much detail the plainest quarter of a box holds, for the box's size. An empty box gives 0."""
    ordered = np.sort(detail, None)
    quarter = ordered[: len(ordered) // 4 + 1]
    return quarter.sum() / (len(ordered) + 1)


def _name(subject: Subject, side: int, region: np.ndarray, boxes: np.ndarray) -> tuple[str, str]:
    prediction, logits = subject.prediction, []
    for eye, (left, top, right, bottom) in enumerate((boxes // _STRIDE).astype(int).clip(0)):
        weights = np.zeros(region.shape, np.float32)
        weights[top:bottom, left:right] = prediction.heat[eye, top:bottom, left:right]
        weights = cv2.resize(weights, None, fx=0.5, fy=0.5) ** 2
        logits.append((prediction.names[eye] * weights).sum((1, 2)) / (weights.sum() + 1e-6))
    both = (logits[0] + logits[1])[:-1]
    odds = np.exp(both - both.max())
    # The likeliest family first: its categories are often impossible to tell apart, and split its odds.
    category = LOCAL_CATEGORIES[int((_IN_FAMILY @ odds + 1e-3 * odds).argmax())]
    more = int(logits[1][-1] > logits[0][-1])
    if category == "shader_absence":
        # A flat shape's outline is detail too, so what counts is how plain its plainest part is.
        fine = subject.features[0][:, CHANNELS.index("fine")]
        corners = (boxes // 4).astype(int).clip(0)
        inside = [eye[top:bottom, left:right] for eye, (left, top, right, bottom) in zip(fine, corners, strict=True)]
        more = int(np.argmax([_plainest_quarter(detail) for detail in inside]))
    elif category in _TELLTALE:
        gap = subject.features[0][side, CHANNELS.index(_TELLTALE[category]), ::2, ::2][region].mean()
        more = side if gap > 128 else 1 - side
    return category, MESSAGES[category].format(more=EYES[more], less=EYES[1 - more])
