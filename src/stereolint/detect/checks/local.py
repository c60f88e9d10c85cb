"""Places that correspondence cannot explain: those that the network finds, and then those of the close looks."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import cv2
import numpy as np

from stereolint.core.result import Finding
from stereolint.detect import naming
from stereolint.detect.closeups.lettering import other_words
from stereolint.detect.closeups.sighting import in_both_eyes
from stereolint.detect.closeups.stray_colour import stray_colours
from stereolint.detect.subject import HEAT_STRIDE_PX, Subject, beyond
from stereolint.geometry.quantiles import median
from stereolint.geometry.working_size import WIDTH

MOST_FINDINGS = 8
_JOIN = np.ones((5, 7), np.uint8)
"""Pieces this near to each other, in heat cells, are one finding."""
_SURROUNDINGS_PX = np.array([-40, -32, 40, 32])
"""What a finding's box grows by to cover the evidence that belongs to it."""
_CLOSE_LOOKS = (
    (other_words, *naming.OTHER_WORDS),
    (stray_colours, "unilateral_object", "The {more} eye shows a patch of a colour that the {less} eye has nowhere."),
)


class _Place(NamedTuple):
    category: str
    message: str
    confidence: float
    boxes: np.ndarray
    """Left, top, right and bottom in each eye of `Geometry.straight`."""


def check(subject: Subject, least: float) -> Iterator[Finding]:
    """Every place with a confidence of `least`."""
    places = list(islice(_by_network(subject, least), MOST_FINDINGS + 1))
    for place in _by_close_looks(subject, least):
        if not any(_touches(place, earlier) for earlier in places):
            places.append(place)
    for count, (category, message, confidence, boxes) in enumerate(places[:MOST_FINDINGS], 1):
        unjudged = "further places that differ" if count == MOST_FINDINGS < len(places) else None
        corners = [_as_it_came(subject, eye, boxes[eye]) for eye in (0, 1)]
        yield subject.finding(category, confidence, message, corners, unjudged=unjudged)


def _by_network(subject: Subject, least: float) -> Iterator[_Place]:
    """The strongest first."""
    heat, confidence = subject.prediction.heat, subject.confidence.repeat(2, 1).repeat(2, 2)
    while confidence.max() >= least:
        # Of the four heat cells that share a confidence, take the hottest.
        side, row, column = map(int, np.unravel_index((confidence + 1e-4 * heat).argmax(), confidence.shape))
        region = _region(heat[side], row, column)
        boxes = _boxes(subject, side, region)
        yield _Place(*naming.name(subject, side, region, boxes), float(confidence[side, row, column]), boxes)
        for eye in (0, 1):
            confidence[eye][naming.cells_of(boxes[eye] + _SURROUNDINGS_PX, HEAT_STRIDE_PX)] = 0


def _by_close_looks(subject: Subject, least: float) -> Iterator[_Place]:
    """Neighbouring sightings, such as the words of one menu, are one place."""
    for look, category, message in _CLOSE_LOOKS:
        places: list[_Place] = []
        for boxes, excess, side in look(subject.geometry):
            place = _Place(category, naming.worded(message, side), beyond(excess, 1), boxes)
            if place.confidence >= least:
                near = [other for other in places if _touches(place, other)]
                places = [*(other for other in places if not _touches(place, other)), _joined([place, *near])]
        yield from places


def _touches(place: _Place, other: _Place) -> bool:
    grown = other.boxes + _SURROUNDINGS_PX
    overlaps = (place.boxes[:, :2] < grown[:, 2:]) & (place.boxes[:, 2:] > grown[:, :2])
    return bool(overlaps.all(1).any())


def _joined(places: list[_Place]) -> _Place:
    boxes = np.array([place.boxes for place in places])
    strongest = max(places, key=lambda place: place.confidence)
    return strongest._replace(boxes=np.c_[boxes[..., :2].min(0), boxes[..., 2:].max(0)])


def _region(heat: np.ndarray, row: int, column: int) -> np.ndarray:
    """The hot cells that hang together with this one."""
    around = heat[max(row - 2, 0) : row + 3, max(column - 2, 0) : column + 3]
    hot = heat >= min(0.6 * around.max(), 0.5)
    pieces = cv2.connectedComponents(cv2.dilate(hot.view(np.uint8), _JOIN))[1]
    return hot & (pieces == pieces[row, column])


def _boxes(subject: Subject, side: int, region: np.ndarray) -> np.ndarray:
    """The corners of a region in both eyes of `Geometry.straight`."""
    x, y, width, height = np.multiply(cv2.boundingRect(region.view(np.uint8)), HEAT_STRIDE_PX)
    disparity_px = 2 * median(subject.geometry.rows[side].disparity[1::2, 2::4][region])
    return in_both_eyes([x, y, x + width, y + height], side, disparity_px)


def _as_it_came(subject: Subject, side: int, box: np.ndarray) -> np.ndarray:
    left, top, right, bottom = box
    xs = WIDTH - np.array([left, right]) if side else np.array([left, right])
    corners = subject.geometry.alignment.restore(np.dstack(np.meshgrid(xs, [top, bottom])) - 0.5, side) + 0.5
    return np.r_[corners.min((0, 1)), corners.max((0, 1))].round(2)
