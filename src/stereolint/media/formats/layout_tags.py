"""Tags that say how two eyes are packed into one picture: VRex's JPS descriptor, and PNG's `sTER` chunk."""

import re
import struct
from typing import NamedTuple

from PIL import Image

from stereolint.media.formats.jpeg_segments import segments, with_segments
from stereolint.media.formats.png_chunks import with_chunks
from stereolint.media.layouts import Layout, Packing

_JPS_MARK = b"_JPSJPS_"
_JPS_PACKINGS: dict[int, Packing] = {1: "interlaced", 2: "sbs", 3: "tb"}
_STEREO, _ANAGLYPH = 1, 4
_HALF_HEIGHT, _HALF_WIDTH, _LEFT_FIRST = 1, 2, 4


class Tag(NamedTuple):
    layout: Layout = Layout()
    gap_px: int | None = None
    """What lies between the eyes, where the tag says that they fill the rest."""
    not_stereo: str | None = None
    """Why the picture holds no pair, if the tag says so."""


def read_tag(image: Image.Image, data: bytes | None) -> Tag:
    """What a JPEG or a PNG says of its layout. Pillow drops chunks that it does not know, so a PNG needs `data`."""
    for segment in segments(image, 3, _JPS_MARK):
        _, gap_px, flags, packing, kind = struct.unpack_from(">HBBBB", segment)
        if kind != _STEREO or packing == _ANAGLYPH:
            return Tag(not_stereo=f"its JPS descriptor says that it is {'an anaglyph' if kind else 'one view'}")
        if packing in _JPS_PACKINGS:
            half = bool(flags & (_HALF_WIDTH if _JPS_PACKINGS[packing] == "sbs" else _HALF_HEIGHT))
            return Tag(Layout(_JPS_PACKINGS[packing], not flags & _LEFT_FIRST, half), gap_px or None)
    if data and image.format == "PNG" and (chunk := re.search(rb"\0\0\0\x01sTER([\0\1])", data[: data.find(b"IDAT")])):
        return Tag(Layout("sbs", chunk[1] == b"\0", half=False), ster_padding_px(image.width))
    return Tag()


def ster_padding_px(width: int) -> int | None:
    """What `sTER` puts between the eyes, to start the second at a multiple of eight. None if this width cannot be."""
    padding_px = -width % 16
    return padding_px if padding_px < 8 else None


def with_jps_descriptor(jpeg: bytes, layout: Layout) -> bytes:
    code = next(code for code, packing in _JPS_PACKINGS.items() if packing == layout.packing)
    squeeze = _HALF_WIDTH if layout.packing == "sbs" else _HALF_HEIGHT
    flags = squeeze * bool(layout.half) + _LEFT_FIRST * (not layout.right_first)
    return with_segments(jpeg, 3, _JPS_MARK + struct.pack(">HBBBBH", 4, 0, flags, code, _STEREO, 0))


def with_ster_chunk(png: bytes, layout: Layout) -> bytes:
    """For full-width eyes side by side that fill the picture, the second starting at a multiple of eight."""
    return with_chunks(png, [(b"sTER", bytes([not layout.right_first]))])
