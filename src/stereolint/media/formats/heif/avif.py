"""What Pillow does not do for AVIF: more than 8 bits, colour tags and HDR metadata."""

import io
import struct
from fractions import Fraction
from typing import Any

import numpy as np

from stereolint.media.formats.colour_codes import BT601, SRGB, UNSPECIFIED, matrix_for
from stereolint.media.formats.heif import boxes
from stereolint.media.formats.iso_boxes import boxed
from stereolint.media.formats.metadata.model import Metadata

_DEEP_OPTIONS = {"crf": "6", "preset": "8", "svtav1-params": "avif=1"}
"""A lower rate factor is better, and this one looks lossless."""


def decode_deep(data: bytes, size: tuple[int, int]) -> np.ndarray | None:
    """The pixels as uint16, if they have more than 8 bits and are one frame of that size, not tiles or a crop."""
    found = Metadata()
    boxes.describe(data, found)
    if found.bits <= 8:
        return None
    import av

    from stereolint.media.video.colour import Converter

    with av.open(io.BytesIO(data), "r", "mov") as file:
        stream: Any = file.streams.video[0]
        if (stream.codec_context.width, stream.codec_context.height) != size:
            return None
        frame: Any = next(file.decode(stream))
        return Converter(frame)(frame)


def can_be_deep(pixels: np.ndarray) -> bool:
    """FFmpeg's AV1 encoder has no alpha."""
    return pixels.dtype == np.uint16 and pixels.shape[2:] == (3,)


def with_colours(avif: bytes, metadata: Metadata, matrix: int = BT601, *more: bytes) -> bytes:
    """A file with these colour tags and HDR metadata. `matrix` is the one that its pixels were coded with."""
    tags = boxed(b"colr", b"nclx" + struct.pack(">3HB", *_colours(metadata), matrix, 0x80))  # the top bit: full range
    return boxes.with_properties(avif, [tags, *boxes.hdr_boxes(metadata), *more])


def with_deep_pixels(avif: bytes, pixels: np.ndarray, metadata: Metadata) -> bytes:
    """Pillow's file, for its metadata, with the picture replaced by one of 10 bits from FFmpeg."""
    import av
    from av.video.reformatter import ColorRange

    from stereolint.media.video.codecs import Codec
    from stereolint.media.video.colour import to_frame

    primaries, transfer = _colours(metadata)
    matrix, buffer = matrix_for(primaries), io.BytesIO()
    with av.open(buffer, "w", "avif") as file:
        stream = Codec("libsvtav1", None, _DEEP_OPTIONS).add_stream(file, Fraction(1))
        context = stream.codec_context
        context.height, context.width, context.pix_fmt = *pixels.shape[:2], "yuv420p10le"
        context.color_primaries, context.color_trc = primaries, transfer
        context.colorspace, context.color_range = matrix, ColorRange.JPEG
        file.mux(stream.encode(to_frame(pixels, context)) + stream.encode())
    deep = buffer.getvalue()
    coding = [
        boxed(box[:4], box[4:]) for box in boxes.primary_properties(deep) if box[:4] in (b"ispe", b"pixi", b"av1C")
    ]
    return with_colours(boxes.with_coded_picture(avif, deep), metadata, matrix, *coding)


def _colours(metadata: Metadata) -> tuple[int, int]:
    return metadata.colours or ((UNSPECIFIED, UNSPECIFIED) if metadata.icc_profile else SRGB)
