"""Settling where the eyes lie in a picture, from the options, the file's tags, its name and its pixels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from statistics import mode
from typing import Any

import cv2
import numpy as np

from stereolint.core.boxes import Box
from stereolint.core.errors import InputError
from stereolint.core.pair import Panorama, Picture, Placement, StereoPair
from stereolint.media.eyes.clips import Surroundings, settle_eyes
from stereolint.media.eyes.finding import find_eyes
from stereolint.media.eyes.halves import MIN_EYE_PX, halves, slices, whole
from stereolint.media.eyes.splits import Split
from stereolint.media.eyes.squeeze import is_half_width_film, shape_is_squeezed
from stereolint.media.layouts import Layout
from stereolint.media.panorama import EYE_SHAPES, guess_span_deg

TRIMMED_PX = 2
"""Of two eyes whose sizes differ by no more than this, the larger is trimmed."""
SAME_SHAPE = 0.01
"""Two eyes are scaled to one size if their aspect ratios differ by no more than this share."""
_Eyes = tuple[np.ndarray, np.ndarray]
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
    crop: Box | None = None
    found: Split | None = field(default=None, compare=False)
    """Where the eyes were found within the crop, if they were searched for and something is left out."""

    def cut(self, pictures: tuple[Picture, ...], **fields: Any) -> StereoPair:
        """The pair in one picture, or in a picture for each eye. Unless one is resized, the eyes are views."""
        step = 2 if self.layout.packing == "interlaced" else 1
        size = min(box[2:] for box in self.boxes)
        parts = [(pictures[0], self.boxes[0]), (pictures[-1], self.boxes[1])]
        if self.layout.right_first:
            parts.reverse()

        def eye(pixels: np.ndarray, box: Box) -> np.ndarray:
            part = pixels[slices(box, step)]
            return part if box[2:] == size else cv2.resize(part, size, interpolation=cv2.INTER_AREA)

        left, right = (eye(picture.rgb, box) for picture, box in parts)
        deep = [eye(picture.deep, box) for picture, box in parts if picture.deep is not None]
        alpha = [eye(picture.alpha, box) for picture, box in parts if picture.alpha is not None]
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
            alpha=(alpha[0], alpha[1]) if len(alpha) == 2 else None,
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


class Guard:
    """Watches one pass over a clip, since its eyes were settled from a few frames only."""

    def __init__(self, cutting: Cutting) -> None:
        self._crop, self._surroundings = cutting.crop, cutting.found and Surroundings(cutting.found)

    def look(self, rgb: np.ndarray) -> None:
        """Raise if this frame's eyes reach into what is left out, which would go unjudged."""
        if self._surroundings and self._surroundings.is_entered(rgb[slices(self._crop or whole(rgb))]):
            raise InputError(
                "give --layout and --crop, or cut the clip: the eyes move or grow beyond their first place"
            )


def plan_cutting(pictures: Sequence[np.ndarray], clues: Clues) -> Cutting:
    """The plan for one picture that holds both eyes, or for the left eye's and the right's."""
    return _plan([pictures], clues, is_clip=False)


def settle_cutting(samples: Iterable[Sequence[np.ndarray]], clues: Clues) -> Cutting:
    """One plan for a whole clip, from a few of its moments. Each is what `plan_cutting` takes."""
    return _plan(list(samples), clues, is_clip=True)


def require_size(width: int, height: int) -> None:
    if min(width, height) < MIN_EYE_PX:
        raise InputError(f"the picture is too small: an eye is {width}×{height}, and needs {MIN_EYE_PX} pixels a side")


def _plan(moments: list[Sequence[np.ndarray]], clues: Clues, *, is_clip: bool) -> Cutting:
    areas = [_area(rgb, clues.crop) for rgb in moments[0]]
    assumed: list[str] = []
    if len(areas) == 2:
        swapped = clues.asked.right_first and not clues.asked.packing
        layout = Layout(None, swapped, span_deg=(clues.asked | clues.tagged | clues.named).span_deg)
        boxes, found = _same_shape(areas[0], areas[1], assumed), None
    else:
        layout, boxes, found = _locate([rgb for (rgb,) in moments], areas[0], clues, is_clip, assumed)
    for box in boxes:
        require_size(*box[2:])

    eyes = [(moment[0][slices(boxes[0])], moment[-1][slices(boxes[1])]) for moment in moments]
    pixel_aspect, half = clues.pixel_aspect, False
    if projection := _projection(eyes, layout, clues, is_clip):
        pixel_aspect = 1.0
        if clues.asked.span_deg is None:
            assumed.append(f"Read as a {projection.east_deg - projection.west_deg:.0f}° panorama.")
    elif layout.packing == "interlaced":
        pixel_aspect /= 2
    elif layout.packing and pixel_aspect == 1 and _is_squeezed(eyes, areas[0], layout, clues, is_clip):
        half = True
        pixel_aspect, side = (2.0, "width") if layout.packing == "sbs" else (0.5, "height")
        if clues.asked.half is None:
            assumed.append(f"Took each eye to be squeezed to half its {side}.")
    layout = replace(layout, half=half, span_deg=projection.span_deg if projection else 0)
    return Cutting(layout, boxes, pixel_aspect, projection, tuple(assumed), clues.crop, found)


def _locate(
    frames: list[np.ndarray], area: Box, clues: Clues, is_clip: bool, assumed: list[str]
) -> tuple[Layout, tuple[Box, Box], Split | None]:
    """The layout, the eyes' boxes, and the search's result if it leaves something out. Adds to `assumed`."""
    layout, named, found = clues.asked | clues.tagged, clues.named, None
    # The poles of a panorama can pass for bars.
    fills = clues.fills or clues.projection or layout.span_deg or layout.packing == "interlaced"
    if layout.packing and (fills or clues.crop):
        packing, boxes = layout.packing, halves(area, layout.packing, (clues.gap_px or 0) // 2)
    else:
        parts, wanted = [rgb[slices(area)] for rgb in frames], (layout.packing, named.packing)
        found = settle_eyes(parts, *wanted) if is_clip else find_eyes(parts[0], *wanted)
        first, second = ((x + area[0], y + area[1], w, h) for x, y, w, h in found.boxes)
        packing, boxes = found.packing, halves(area, found.packing) if fills else (first, second)
    if named.packing not in (None, packing):
        named = Layout()
    basis = "the file's tags" if layout.packing else "the file's name" if named.packing else "the picture"
    layout = layout | Layout(packing) | named | Layout(right_first=False)
    if not clues.asked.packing:
        assumed.append(f"Read as {_IN_WORDS[packing, bool(layout.right_first)]}, going by {basis}.")
    if boxes == halves(area, packing):
        return layout, boxes, None
    places = " and ".join(f"{x},{y}" for x, y, _, _ in boxes)
    assumed.append(f"Found eyes of {boxes[0][2]}×{boxes[0][3]} at {places}, and left out what lies around them.")
    return layout, boxes, found


def _projection(eyes: list[_Eyes], layout: Layout, clues: Clues, is_clip: bool) -> Panorama | None:
    if clues.projection and clues.asked.span_deg is None:
        return clues.projection
    span_deg, (height, width) = layout.span_deg, eyes[0][0].shape[:2]
    is_only_named = (clues.asked | clues.tagged).span_deg is None
    could_be_panorama = is_clip or round(width / height, 1) in (0.5, *EYE_SHAPES)  # 0.5 is half a turn, squeezed
    if span_deg and is_only_named and not could_be_panorama:
        span_deg = None  # the 180 in `shot_sbs_180.png` may count frames
    if span_deg is None and not clues.fills:
        span_deg = mode(guess_span_deg(left) or guess_span_deg(right) for left, right in eyes)
    return Panorama(-span_deg / 2, span_deg / 2) if span_deg else None


def _is_squeezed(eyes: list[_Eyes], area: Box, layout: Layout, clues: Clues, is_clip: bool) -> bool:
    if (stated := (clues.asked | clues.tagged).half) is not None:
        return stated
    height, width = eyes[0][0].shape[:2]
    if shape_is_squeezed(width / height, layout):
        return True
    may_be_film = is_clip and layout.half is None and width == area[2] // 2
    declared = (clues.tagged | clues.named).packing == "sbs"
    return may_be_film and is_half_width_film(area[2] / area[3], (left for left, _ in eyes), declared=declared)


def _area(rgb: np.ndarray, crop: Box | None) -> Box:
    height, width = rgb.shape[:2]
    x, y, w, h = crop or whole(rgb)
    if min(x, y) < 0 or min(w, h) < 1 or x + w > width or y + h > height:
        raise InputError(f"the crop {x},{y},{w},{h} does not lie within the picture, which is {width}×{height}")
    return x, y, w, h


def _same_shape(left: Box, right: Box, assumed: list[str]) -> tuple[Box, Box]:
    """Eyes that were cropped by hand differ by a pixel or two. Eyes of one shape and two scales are resized."""
    (w0, h0), (w1, h1) = left[2:], right[2:]
    if (w0, h0) == (w1, h1):
        return left, right
    sizes = f"{w0}×{h0} and {w1}×{h1}"
    if max(abs(w0 - w1), abs(h0 - h1)) <= TRIMMED_PX:
        assumed.append(f"The eyes are {sizes}, so the larger was trimmed.")
        return (*left[:2], min(w0, w1), min(h0, h1)), (*right[:2], min(w0, w1), min(h0, h1))
    if abs(w0 * h1 / (w1 * h0) - 1) > SAME_SHAPE:
        raise InputError(f"the eyes differ in size and shape: {sizes}")
    assumed.append(f"The eyes are {sizes}, so the larger was scaled down.")
    return left, right
