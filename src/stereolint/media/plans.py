"""Settling where the eyes lie in a picture, from the options, the file's tags, its name and its pixels."""

from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np

from stereolint.errors import InputError
from stereolint.media.edges import window
from stereolint.media.eyes import MIN_EYE_PX, find_eyes, halves
from stereolint.media.layouts import Layout
from stereolint.media.panorama import guess_span_deg
from stereolint.pair import Box, Panorama, Picture, Placement, StereoPair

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
class Plan:
    """How to cut a pair out of a picture, or out of every frame of a video."""

    layout: Layout
    boxes: tuple[Box, Box]
    """The left eye's and the right's."""
    pixel_aspect: float
    projection: Panorama | None
    assumed: tuple[str, ...]

    def cut(self, pictures: tuple[Picture, ...], **fields: Any) -> StereoPair:
        """The pair in one picture, or in a picture for each eye. Unless one is resized, the eyes are views."""
        step = 2 if self.layout.packing == "interlaced" else 1
        width, height = min((box[2:] for box in self.boxes), key=lambda size: size[0])
        owners = pictures[0], pictures[-1]

        def eye(pixels: Any, box: Box) -> np.ndarray:
            part = pixels[window(box, step)]
            return part if box[2:] == (width, height) else cv2.resize(part, (width, height), None, 0, 0, cv2.INTER_AREA)

        left, right = (eye(owner.rgb, box) for owner, box in zip(owners, self.boxes, strict=True))
        deep: Any = tuple(eye(o.deep, box) for o, box in zip(owners, self.boxes, strict=True) if o.deep is not None)
        places: Any = tuple(Placement(x, y, w / width, step * h / height) for x, y, w, h in self.boxes)
        settled = {"layout": self.layout.name, "projection": self.projection, "assumed": self.assumed, **fields}
        return StereoPair(
            left,
            right,
            placements=places,
            pixel_aspect=self.pixel_aspect,
            deep=deep if len(deep) == 2 else None,
            pictures=pictures,
            **settled,
        )


def make_plan(
    pictures: list[np.ndarray],
    *,
    asked: Layout,
    tagged: Layout,
    named: Layout,
    crop: Box | None = None,
    projection: Panorama | None = None,
    pixel_aspect: float = 1.0,
    fills: bool = False,
) -> Plan:
    """Plan for one picture, or for one an eye. Options beat tags, tags beat pixels, and clear pixels beat the name.

    `fills` says that nothing lies around the eyes.
    """
    areas = [_area(rgb, crop) for rgb in pictures]
    layout, assumed = asked | tagged, []
    if len(pictures) == 2:
        layout = Layout(None, asked.right_first and not asked.packing, False, layout.span_deg)
        boxes = _same_shape(areas[0], areas[1], assumed)
    else:
        stated = layout.packing is not None
        if fills or layout.packing == "interlaced" or layout.span_deg or (crop and stated):
            packing = layout.packing or find_eyes(pictures[0][window(areas[0])], None, named.packing)[0]
            boxes = halves(areas[0], packing)
        else:
            packing, found = find_eyes(pictures[0][window(areas[0])], layout.packing, named.packing)
            first, second = ((x + areas[0][0], y + areas[0][1], w, h) for x, y, w, h in found)
            boxes = first, second
        if named.packing not in (None, packing):
            named = Layout()
        layout = layout | Layout(packing) | named | Layout(right_first=False)
        if not asked.packing:
            basis = "the file's tags" if stated else "the file's name" if named.packing else "the picture"
            assumed.append(f"Read as {_IN_WORDS[packing, bool(layout.right_first)]}, going by {basis}.")
        if boxes != halves(areas[0], packing):
            places = " and ".join(f"{x},{y}" for x, y, _, _ in boxes)
            assumed.append(f"Found eyes of {boxes[0][2]}×{boxes[0][3]} at {places}, and left out what lies around.")
    width, height = boxes[0][2:]
    if min(width, height, *boxes[1][2:]) < MIN_EYE_PX:
        raise InputError(f"the picture is too small: an eye is {width}×{height}, and needs {MIN_EYE_PX} pixels a side")

    if layout.span_deg is None and projection is None and not fills:
        layout = replace(layout, span_deg=guess_span_deg(pictures[0][window(boxes[0])], pictures[-1][window(boxes[1])]))
    if asked.span_deg is not None or (projection is None and layout.span_deg):
        span = layout.span_deg or 0
        projection = Panorama(-span / 2, span / 2) if span else None
    if projection:
        span = round(projection.east_deg - projection.west_deg)
        layout = replace(layout, half=False, span_deg=projection.span_deg)
        if asked.span_deg is None:
            assumed.append(f"Read as a {span}° panorama.")
    elif layout.packing == "interlaced":
        layout, pixel_aspect = replace(layout, half=False), pixel_aspect / 2
    elif layout.packing and pixel_aspect == 1:
        stated_half = (asked | tagged).half
        half = _is_squeezed(width / height, layout) if stated_half is None else stated_half
        layout = replace(layout, half=half)
        if half:
            pixel_aspect, side = (2.0, "width") if layout.packing == "sbs" else (0.5, "height")
            assumed += [f"Took each eye to be squeezed to half its {side}."] * (asked.half is None)
    if layout.right_first and layout.packing:
        boxes = boxes[1], boxes[0]
    return Plan(layout, boxes, pixel_aspect, projection, tuple(assumed))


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
