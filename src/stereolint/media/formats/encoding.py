"""Encoding one picture, with as much of its metadata as the format can hold."""

import io
import struct
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

from stereolint.core.errors import OutputError, UsageError
from stereolint.core.files import PathLike
from stereolint.core.pair import Picture
from stereolint.media.formats import png_chunks
from stereolint.media.formats.dumps import exr
from stereolint.media.formats.heif import avif, heic
from stereolint.media.formats.jpeg_segments import (
    COMMENT_MARKER,
    MAX_XMP_BYTES,
    PHOTOSHOP_MARKER,
    fitting,
    with_segments,
)
from stereolint.media.formats.metadata.model import COMMENT, DIRECTORIES, NOT_DESCRIPTIVE, Metadata, parse_exif
from stereolint.media.formats.metadata.reading import EXIF_MARK, INCH_M, XMP_KEYWORD
from stereolint.media.pictures import to_depth
from stereolint.media.suffixes import WRITTEN_PICTURES

WITHOUT_ALPHA = ("JPEG", "BMP")
_XMP_TAG, _ASCII, _BYTES = 700, "s", "B"


def format_of(path: PathLike) -> str:
    """The format that a name's suffix asks for."""
    if (suffix := Path(path).suffix.lower()) not in WRITTEN_PICTURES:
        raise UsageError(f"cannot write {path}: a picture's name must end in one of {' '.join(WRITTEN_PICTURES)}")
    return WRITTEN_PICTURES[suffix]


@contextmanager
def encoding(kind: str) -> Iterator[None]:
    """Turn an encoder's refusal inside the block into our own error."""
    try:
        yield
    except (OSError, ValueError, RuntimeError, cv2.error) as error:
        raise OutputError(f"cannot write this picture as {kind}: {error}") from error


def encode(pixels: np.ndarray, kind: str, metadata: Metadata, source: Picture | None = None) -> bytes:
    """Grey, RGB or RGBA pixels of 8 or 16 bits. `source` is the picture that they replace."""
    if kind in WITHOUT_ALPHA and pixels.ndim == 3:
        pixels = pixels[..., :3]
    with encoding(kind):
        if kind == "EXR":
            return exr.encode(pixels, source)
        if kind == "HEIF":
            return heic.encode(pixels, metadata, source)
        return _ENCODERS[kind](pixels, metadata)


def _by_pillow(kind: str, pixels: np.ndarray, metadata: Metadata, **options: Any) -> bytes:
    """Pillow passes over the options that a format has no use for."""
    shared = {"icc_profile": metadata.icc_profile, "exif": metadata.exif, "xmp": metadata.xmp, "dpi": metadata.dpi}
    given = {name: value for name, value in (shared | options).items() if value not in (None, b"")}
    buffer = io.BytesIO()
    Image.fromarray(to_depth(pixels, np.uint8)).save(buffer, kind, **given)
    return buffer.getvalue()


def _jpeg(pixels: np.ndarray, metadata: Metadata) -> bytes:
    exif, xmp = fitting(metadata.exif), fitting(metadata.xmp, MAX_XMP_BYTES)
    jpeg = _by_pillow("JPEG", pixels, metadata, quality=95, subsampling=0, exif=exif, xmp=xmp)
    comments = filter(None, map(fitting, _comments(metadata)))
    return with_segments(with_segments(jpeg, COMMENT_MARKER, *comments), PHOTOSHOP_MARKER, *metadata.photoshop)


def _comments(metadata: Metadata) -> list[bytes]:
    return [text.encode() for keyword, text in metadata.texts if keyword == COMMENT]


def _png(pixels: np.ndarray, metadata: Metadata) -> bytes:
    return png_chunks.with_chunks(png_chunks.from_pixels(pixels), _chunks(metadata))


def _chunks(metadata: Metadata) -> Iterator[png_chunks.Chunk]:
    if metadata.colours:
        yield b"cICP", bytes([*metadata.colours, 0, 1])  # RGB, at full range
    if display := metadata.hdr.get(b"mdcv"):
        yield b"mDCV", display[8:12] + display[:8] + display[12:]
    if levels := metadata.hdr.get(b"clli"):
        yield b"cLLI", struct.pack(">II", *(10_000 * level for level in struct.unpack(">HH", levels)))
    if metadata.icc_profile:
        yield b"iCCP", b"ICC Profile\0\0" + zlib.compress(metadata.icc_profile)
    if metadata.dpi:
        yield b"pHYs", struct.pack(">IIB", *(round(dots / INCH_M) for dots in metadata.dpi), 1)
    if metadata.exif:
        yield b"eXIf", metadata.exif.removeprefix(EXIF_MARK)
    if metadata.xmp:
        yield b"iTXt", XMP_KEYWORD.encode() + bytes(5) + metadata.xmp
    yield from (png_chunks.text_chunk(*text) for text in metadata.texts)
    yield from metadata.png_chunks


def _tiff(pixels: np.ndarray, metadata: Metadata) -> bytes:
    tags = parse_exif(metadata.exif)
    for tag in NOT_DESCRIPTIVE & set(tags):
        del tags[tag]
    if metadata.xmp:
        tags[_XMP_TAG] = metadata.xmp
    if pixels.dtype == np.uint8:
        # libtiff, which compresses, cannot write the directories of a camera's EXIF data.
        compression = None if set(DIRECTORIES) & set(tags) else "tiff_adobe_deflate"
        return _by_pillow("TIFF", pixels, metadata, exif=tags, compression=compression)
    import tifffile  # Pillow writes no 16-bit colour

    extra = [
        (tag, _ASCII, 0, value.encode("latin-1")) if isinstance(value, str) else (tag, _BYTES, len(value), value)
        for tag, value in tags.items()
        if isinstance(value, str | bytes)
    ]
    buffer, options = io.BytesIO(), {"iccprofile": metadata.icc_profile, "resolution": metadata.dpi}
    tifffile.imwrite(buffer, pixels, compression="zlib", extratags=extra, metadata=None, software=False, **options)  # type: ignore[arg-type]
    return buffer.getvalue()


def _avif(pixels: np.ndarray, metadata: Metadata) -> bytes:
    if avif.can_be_deep(pixels):
        frame = _by_pillow("AVIF", np.zeros((16, 16, 3), np.uint8), metadata)
        return avif.with_deep_pixels(frame, pixels, metadata)
    return avif.with_colours(_by_pillow("AVIF", pixels, metadata, quality=95, subsampling="4:4:4"), metadata)


def _tga(pixels: np.ndarray, metadata: Metadata) -> bytes:
    return _by_pillow("TGA", pixels, metadata, id_section=fitting(b"\n".join(_comments(metadata)), 255))


_ENCODERS: dict[str, Callable[[np.ndarray, Metadata], bytes]] = {
    "PNG": _png,
    "JPEG": _jpeg,
    "TIFF": _tiff,
    "AVIF": _avif,
    "TGA": _tga,
    "WEBP": partial(_by_pillow, "WEBP", lossless=True, exact=True),
    "BMP": partial(_by_pillow, "BMP"),
    "DDS": partial(_by_pillow, "DDS"),
}
