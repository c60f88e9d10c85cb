"""Putting two eyes into one picture."""

from dataclasses import replace

import cv2
import numpy as np

from stereolint.core.pair import StereoPair
from stereolint.media.eyes.halves import halves, slices
from stereolint.media.layouts import Layout, layout_of, parse_layout
from stereolint.media.pictures import to_depth

ANAGLYPH = "anaglyph"
# Dubois's least-squares projection for red-cyan glasses: from the left RGB and the right RGB to the output's.
_DUBOIS = np.array(
    [
        [0.437, 0.449, 0.164, -0.011, -0.032, -0.007],
        [-0.062, -0.062, -0.024, 0.377, 0.761, 0.009],
        [-0.048, -0.050, -0.017, -0.026, -0.093, 1.234],
    ],
    np.float32,
)


def anaglyph(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The two eyes as one picture for red-cyan glasses."""
    mixed = np.dstack([left, right]) @ _DUBOIS.T
    return np.clip(np.rint(mixed), 0, np.iinfo(left.dtype).max).astype(left.dtype)


def output_layout(pair: StereoPair, layout: str | None = None) -> Layout:
    """The layout that `pack` gives: the one asked for, or else the pair's own, or else side by side."""
    own = layout_of(pair.layout)
    asked = parse_layout(layout) if layout else Layout()
    half = own.half and asked.packing in (None, own.packing)
    return asked | replace(own, half=bool(half)) | Layout("sbs", False)


def is_packed_in_place(pair: StereoPair, eye: np.ndarray, layout: str | None = None) -> bool:
    """Whether new eyes of this size go back into the picture that the pair was cut from."""
    if layout == ANAGLYPH or len(pair.pictures) != 1 or eye.shape[:2] != pair.left.shape[:2]:
        return False
    own, wanted = layout_of(pair.layout), output_layout(pair, layout)
    return (wanted.packing, wanted.half) == (own.packing, bool(own.half))


def pack(pair: StereoPair, left: np.ndarray, right: np.ndarray, layout: str | None = None) -> np.ndarray:
    """New eyes for a pair, both RGB or both RGBA, in one picture at the greater of their bit depths.

    Packed as the input was, they go back into its picture, and whatever lay around them stays.
    """
    dtype = np.promote_types(left.dtype, right.dtype)
    eyes = [to_depth(eye, dtype) for eye in (left, right)]
    if layout == ANAGLYPH:
        return anaglyph(*(stretch(eye[..., :3], pair.pixel_aspect) for eye in eyes))
    own, wanted = layout_of(pair.layout), output_layout(pair, layout)
    step = 2 if wanted.packing == "interlaced" else 1
    if is_packed_in_place(pair, left, layout):
        (picture,) = pair.pictures
        canvas = to_depth(picture.rgb if picture.deep is None else picture.deep, dtype)
        canvas = with_alpha(canvas, picture.alpha) if left.shape[2] == 4 else canvas.copy()
        boxes = [(x, y, *pair.size) for x, y, *_ in pair.placements]
        reverse = wanted.right_first != own.right_first
    else:
        if own.packing:
            eyes = [stretch(eye, pair.pixel_aspect) for eye in eyes]
        if wanted.half or step == 2:
            shrink = (0.5, 1) if wanted.packing == "sbs" else (1, 0.5)
            eyes = [cv2.resize(eye, None, None, *shrink, cv2.INTER_AREA) for eye in eyes]
        canvas = np.concatenate(eyes, axis=int(wanted.packing == "sbs"))
        boxes = list(halves((0, 0, canvas.shape[1], canvas.shape[0]), wanted.packing or "sbs"))
        reverse = bool(wanted.right_first)
    for box, eye in zip(boxes, eyes[::-1] if reverse else eyes, strict=True):
        canvas[slices(box, step)] = eye
    return canvas


def with_alpha(pixels: np.ndarray, alpha: np.ndarray | None) -> np.ndarray:
    """RGBA. Pixels without alpha of their own get this, or are opaque if it is None or has another size."""
    if pixels.shape[2] == 4:
        return pixels
    if alpha is None or alpha.shape != pixels.shape[:2]:
        alpha = np.full(pixels.shape[:2], 255, np.uint8)
    return np.dstack([pixels, to_depth(alpha, pixels.dtype)])


def stretch(eye: np.ndarray, pixel_aspect: float) -> np.ndarray:
    """An eye with square pixels."""
    if pixel_aspect == 1:
        return eye
    return cv2.resize(eye, None, None, max(pixel_aspect, 1), max(1 / pixel_aspect, 1), cv2.INTER_CUBIC)
