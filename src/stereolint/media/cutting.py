"""Settling where the eyes lie in a picture, from the options, the file's tags, its name and its pixels."""

from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np

from stereolint.core.boxes import Box
from stereolint.core.errors import InputError
from stereolint.core.pair import Panorama, Picture, Placement, StereoPair
from stereolint.media.eyes.edges import window
from stereolint.media.eyes.finding import find_eyes
from stereolint.media.eyes.splits import MIN_EYE_PX, halves
from stereolint.media.layouts import Layout
from stereolint.media.panorama import guess_span_deg

NARROWEST_EYE, WIDEST_EYE = 0.56, 2.6
"""Width over height. An eye outside these is taken to be squeezed: 9:16 is 0.5625, and CinemaScope 2.39."""
_IN_WORDS = {
    ("sbs", False): "side by side, with the left eye on the left",
    ("sbs", True): "side by side, with the right eye on the left",
    ("tb", False): "top-bottom, with the left eye on top",
    ("tb", True): "top-bottom, with the right eye on top",
    ("interlaced", False): "interlaced, with the left eye in the first row",
    ("interlaced", True): "interlaced, with the right eye in the first row",
}


@dataclass(frozen=True)
class Cutting:
    """How to cut a pair out of a picture, or out of every frame of a video."""

    layout: Layout
    boxes: tuple[Box, Box]
    """In the order in which they are stored."""
    pixel_aspect: float
    projection: Panorama | None
    assumed: tuple[str, ...]

    def cut(self, pictures: tuple[Picture, ...], **fields: Any) -> StereoPair:
        """The pair in one picture, or in a picture for each eye. Unless one is resized, the eyes are views."""
        step = 2 if self.layout.packing == "interlaced" else 1
        size = min(box[2:] for box in self.boxes)
        parts = [(pictures[0], self.boxes[0]), (pictures[-1], self.boxes[1])][:: -1 if self.layout.right_first else 1]

        def eye(pixels: np.ndarray, box: Box) -> np.ndarray:
            part = pixels[window(box, step)]
            return part if box[2:] == size else cv2.resize(part, size, interpolation=cv2.INTER_AREA)

        left, right = (eye(picture.rgb, box) for picture, box in parts)
        deep = [eye(picture.deep, box) for picture, box in parts if picture.deep is not None]
        places = [Placement(x, y, width / size[0], step * height / size[1]) for _, (x, y, width, height) in parts]
        pair = StereoPair(
            left,
            right,
            layout=self.layout.name,
            placements=(places[0], places[1]),
            pixel_aspect=self.pixel_aspect,
            assumed=self.assumed,
            projection=self.projection,
            deep=(deep[0], deep[1]) if len(deep) == 2 else None,
            pictures=pictures if len(pictures) == 1 else (parts[0][0], parts[1][0]),
        )
        return replace(pair, **fields)


@dataclass(frozen=True)
class Clues:
    """What is known of a picture apart from its pixels. Options beat tags, and clear pixels beat the name."""

    asked: Layout
    tagged: Layout
    named: Layout
    crop: Box | None = None
    projection: Panorama | None = None
    pixel_aspect: float = 1.0
    gap_px: int | None = None
    """What lies between the eyes, if it is known that nothing lies around them."""

    @property
    def fills(self) -> bool:
        return self.gap_px is not None


def plan_cutting(pictures: list[np.ndarray], clues: Clues) -> Cutting:
    """The plan for one picture that holds both eyes, or for the left eye's and the right's."""
    areas = [_area(rgb, clues.crop) for rgb in pictures]
    assumed: list[str] = []
    if len(pictures) == 2:
        swapped = clues.asked.right_first and not clues.asked.packing
        layout = Layout(None, swapped, span_deg=(clues.asked | clues.tagged | clues.named).span_deg)
        boxes = _same_shape(areas[0], areas[1], assumed)
    else:
        layout, boxes = _locate(pictures[0], areas[0], clues, assumed)
    width, height = boxes[0][2:]
    if min(width, height, *boxes[1][2:]) < MIN_EYE_PX:
        raise InputError(f"the picture is too small: an eye is {width}×{height}, and needs {MIN_EYE_PX} pixels a side")

    eyes = [pictures[side][window(boxes[side])] for side in (0, -1)]
    pixel_aspect, half = clues.pixel_aspect, False
    if projection := _projection(eyes, layout, clues):
        pixel_aspect = 1.0
        if clues.asked.span_deg is None:
            assumed.append(f"Read as a {projection.east_deg - projection.west_deg:.0f}° panorama.")
    elif layout.packing == "interlaced":
        pixel_aspect /= 2
    elif layout.packing and pixel_aspect == 1:
        stated = (clues.asked | clues.tagged).half
        if half := _is_squeezed(width / height, layout) if stated is None else stated:
            pixel_aspect, side = (2.0, "width") if layout.packing == "sbs" else (0.5, "height")
            if clues.asked.half is None:
                assumed.append(f"Took each eye to be squeezed to half its {side}.")
    layout = replace(layout, half=half, span_deg=projection.span_deg if projection else 0)
    return Cutting(layout, boxes, pixel_aspect, projection, tuple(assumed))


def _locate(rgb: np.ndarray, area: Box, clues: Clues, assumed: list[str]) -> tuple[Layout, tuple[Box, Box]]:
    layout, named = clues.asked | clues.tagged, clues.named
    # The poles of a panorama can pass for bars.
    whole = clues.fills or clues.projection or layout.span_deg or layout.packing == "interlaced"
    if layout.packing and (whole or clues.crop):
        packing, boxes = layout.packing, halves(area, layout.packing, (clues.gap_px or 0) // 2)
    else:
        packing, found = find_eyes(rgb[window(area)], layout.packing, named.packing)
        first, second = ((x + area[0], y + area[1], w, h) for x, y, w, h in found)
        boxes = halves(area, packing) if whole else (first, second)
    if named.packing not in (None, packing):
        named = Layout()
    basis = "the file's tags" if layout.packing else "the file's name" if named.packing else "the picture"
    layout = layout | Layout(packing) | named | Layout(right_first=False)
    if not clues.asked.packing:
        assumed.append(f"Read as {_IN_WORDS[packing, bool(layout.right_first)]}, going by {basis}.")
    if boxes != halves(area, packing):
        places = " and ".join(f"{x},{y}" for x, y, _, _ in boxes)
        assumed.append(f"Found eyes of {boxes[0][2]}×{boxes[0][3]} at {places}, and left out what lies around them.")
    return layout, boxes


def _projection(eyes: list[np.ndarray], layout: Layout, clues: Clues) -> Panorama | None:
    span_deg = layout.span_deg
    if clues.projection and clues.asked.span_deg is None:
        return clues.projection
    if span_deg is None and not clues.fills:
        span_deg = guess_span_deg(eyes[0]) or guess_span_deg(eyes[1])
    return Panorama(-span_deg / 2, span_deg / 2) if span_deg else None


def _area(rgb: np.ndarray, crop: Box | None) -> Box:
    height, width = rgb.shape[:2]
    x, y, w, h = crop or (0, 0, width, height)
    if min(x, y) < 0 or min(w, h) < 1 or x + w > width or y + h > height:
        raise InputError(f"the crop {x},{y},{w},{h} does not lie within the picture, which is {width}×{height}")
    if min(w, h) < MIN_EYE_PX:
        raise InputError(f"the picture is too small: it is {w}×{h}, and an eye needs {MIN_EYE_PX} pixels a side")
    return x, y, w, h


def _same_shape(left: Box, right: Box, assumed: list[str]) -> tuple[Box, Box]:
    """Eyes that were cropped by hand differ by a pixel or two. Eyes of one shape and two scales are resized."""
    (w0, h0), (w1, h1) = left[2:], right[2:]
    if (w0, h0) == (w1, h1):
        return left, right
    sizes = f"{w0}×{h0} and {w1}×{h1}"
    if max(abs(w0 - w1), abs(h0 - h1)) <= 2:
        assumed.append(f"The eyes are {sizes}, so the larger was trimmed.")
        return (*left[:2], min(w0, w1), min(h0, h1)), (*right[:2], min(w0, w1), min(h0, h1))
    if abs(w0 * h1 / (w1 * h0) - 1) > 0.01:
        raise InputError(f"the eyes differ in size and shape: {sizes}")
    assumed.append(f"The eyes are {sizes}, so the larger was scaled down.")
    return left, right


def _is_squeezed(aspect: float, layout: Layout) -> bool:
    """Tools disagree on whether a name means half or full width, so it counts only where both shapes are plausible."""
    stretched = aspect * 2 if layout.packing == "sbs" else aspect / 2
    plausible = NARROWEST_EYE <= aspect <= WIDEST_EYE
    return NARROWEST_EYE <= stretched <= WIDEST_EYE and (bool(layout.half) or not plausible)
