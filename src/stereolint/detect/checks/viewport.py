"""A strip along an edge of one eye is not drawn, as when its viewport is shifted or cut short."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from stereolint.core.boxes import EYES
from stereolint.core.result import Finding
from stereolint.detect.checks.blank import near_colour
from stereolint.detect.subject import Subject, beyond
from stereolint.geometry.analysis import Geometry
from stereolint.geometry.working_size import CELLS, HEIGHT, WIDTH

STRIP_LIMIT = 0.04
"""A share of the eye's width or height. Narrower strips are left by dividers and window frames."""
_FILLED_SHARE, _LEFT_SHARE = 0.985, 0.6
"""A strip's columns have at least the first share in its colour, and the column past its edge at most the second."""
_LENS_BEND_CELLS = 6
_BLACK_LEVEL = 10
_FLAT_WORLD_SHARE = 0.4
"""In a world of flat colours, this share of the cells equals both neighbours."""
_EDGES = ("outer", "top", "inner", "bottom")
"""The edge that comes first after so many quarter turns. The right eye is mirrored, so both start at the outer one."""


class Strip(NamedTuple):
    side: int
    turns: int
    """An index of `_EDGES`."""
    cells: int
    """How far it reaches in from the edge."""
    share: float
    """How much farther than any like it in the other eye."""


def check(subject: Subject) -> Iterator[Finding]:
    for strip in _strips(subject.geometry):
        eye, edge = EYES[strip.side], _EDGES[strip.turns]
        yield subject.finding(
            "view_misalignment",
            beyond(strip.share, STRIP_LIMIT),
            f"The {eye} eye is shifted or cut short: {strip.share:.0%} of it, at its {edge} edge, is not drawn.",
            quantity="undrawn_height_share" if strip.turns % 2 else "undrawn_share",
            size=round(strip.share if strip.side else -strip.share, 4),
        )


def undo(geometry: Geometry) -> Geometry:
    """Treat the strips as a mask."""
    areas = [np.zeros(CELLS[::-1], np.uint8) for _ in EYES]
    for strip in _strips(geometry):
        _turned(areas[strip.side], strip.turns)[:, : strip.cells + 1] = 1
    areas[1] = cv2.flip(areas[1], 1)
    if geometry.masked:
        areas = [geometry.alignment.unrectify(255 * area, side) for side, area in enumerate(areas)]
    return geometry.without(areas)


def _views(geometry: Geometry) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """The cells of each eye as it was drawn, before any lens, and which of them are masked."""
    if geometry.masked:
        pictures, valid = [cv2.resize(strip, CELLS) for strip in geometry.strips], geometry.straight_valid
    else:
        pictures, valid = ([left, cv2.flip(right, 1)] for left, right in (geometry.cells, geometry.valid))
    return pictures, [cv2.erode(area, np.ones((5, 5))) == 0 for area in valid]


def _left_by_alignment(geometry: Geometry, side: int, edge: str) -> int:
    """How many rows of cells a shift or a shrinking, which is reported by itself, leaves undrawn at an edge."""
    if geometry.masked or edge not in ("top", "bottom"):
        return 0
    alignment, other_edge = geometry.alignment, np.array([[WIDTH / 2, 0 if edge == "top" else HEIGHT]])
    share = alignment.restore(alignment.straighten(other_edge, 1 - side), side)[0, 1] / HEIGHT
    return math.ceil(CELLS[1] * (share if edge == "top" else 1 - share))


def _strips(geometry: Geometry) -> Iterator[Strip]:
    pictures, masks = _views(geometry)
    for side, turns in np.ndindex(2, len(_EDGES)):
        eye, unseen = _turned(pictures[side], turns), _turned(masks[side], turns)
        middle, length = len(eye) // 2, eye.shape[1]
        first = min(int(unseen[middle].argmin()) + 1, length - 2)
        colour = eye[middle, first].astype(float)
        if not (near_colour(eye[:, first : first + 2], colour) | unseen[:, first : first + 2]).all():
            continue
        own = near_colour(eye, colour) | unseen
        other = _turned(near_colour(pictures[1 - side], colour) | masks[1 - side], turns)
        # A mask or a letterbox shows in the other eye too, and one at a side may be at either of its sides.
        reach, shared = _reach(own), _reach(other) if turns % 2 else max(_reach(other), _reach(other[:, ::-1]))
        shared = max(shared, _left_by_alignment(geometry, side, _EDGES[turns]))
        # A dark or plain scene has no straight edge, but a lens bends even that of a strip.
        past = reach + (_LENS_BEND_CELLS if geometry.masked else 1)
        is_straight = past < length and own[~unseen[:, past], past].sum() < _LEFT_SHARE * (~unseen[:, past]).sum()
        may_be_wall = colour.max() >= _BLACK_LEVEL and _is_flat_coloured(pictures[1 - side][~masks[1 - side]])
        if reach > shared and is_straight and not may_be_wall:
            yield Strip(side, turns, reach, (reach - shared) / length)


def _turned(picture: np.ndarray, turns: int) -> np.ndarray:
    """The view that `np.rot90` gives, without its slow checks of the arguments."""
    for _ in range(turns):
        picture = picture.swapaxes(0, 1)[::-1]
    return picture


def _reach(of_colour: np.ndarray) -> int:
    """How many columns, from the first, are all of one colour."""
    return int(np.append(of_colour[:, 1:].mean(0) > _FILLED_SHARE, False).argmin()) + 1


def _is_flat_coloured(pixels: np.ndarray) -> bool:
    """In a world of flat colours, the strip may be a near wall that only one eye sees."""
    green = pixels[:, 1]
    return bool(((green[2:] == green[:-2]) & (green[2:] == green[1:-1])).sum() > _FLAT_WORLD_SHARE * len(green))
