"""Decoding one picture, whatever its mode, into upright RGB."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import cv2
import numpy as np
import simplejpeg
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from stereolint.core.errors import InputError, StereolintError
from stereolint.core.pair import Picture

MAX_PIXELS = 160_000_000
"""Two eyes of 8192×8192 have 134 million, and two of 7680×4320 have 66 million."""
MAX_SIDE_PX = 32_766
"""OpenCV remaps nothing longer."""
FORMATS = ("JPEG", "PNG", "BMP", "GIF", "WEBP", "TIFF", "AVIF", "DDS", "PPM", "JPEG2000", "QOI", "PSD", "TGA")
"""Pillow knows many more, and some of them it reads by running another program."""
DEEP_LEVELS = 257
"""How many levels of 16 bits make one of 8."""
_TOO_LARGE = f"the limit is {MAX_PIXELS // 10**6} million pixels, and {MAX_SIDE_PX} a side"
_MAX_OVERSHOOT = 4
"""Renderers overshoot 1 a little. An array of floats with a higher peak is taken to hold 8-bit or 16-bit values."""
_DECODING_BYTES_PER_PIXEL, _DECODER_BYTES = 12, 128 << 20
"""What a decoder may need. If less is free when one fails, the memory is blamed and not the file."""
_LOST_DATA = re.compile(r"premature end|bad huffman code", re.IGNORECASE)


def check_size(width: int, height: int) -> None:
    """Refuse an oversized picture, from its header."""
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE_PX:
        raise InputError(f"the picture is too large ({width}×{height}): {_TOO_LARGE}")


@contextmanager
def enough_memory(width: int = 0, height: int = 0) -> Iterator[None]:
    """Most decoders report a failed allocation as bad data. So when one fails, see whether there was room for it."""
    try:
        yield
    except (StereolintError, UnidentifiedImageError, Image.DecompressionBombError):
        raise
    except Exception:
        np.empty(_DECODER_BYTES + _DECODING_BYTES_PER_PIXEL * width * height, np.uint8)  # raises MemoryError if not
        raise


@contextmanager
def decoding() -> Iterator[None]:
    """Name the cause of whatever a decoder raises. On damaged data, Pillow's plugins raise nearly anything."""
    try:
        # Pillow warns of sizes below our own limit, and of damaged metadata that nothing here needs.
        with warnings.catch_warnings(action="ignore"), enough_memory():
            yield
    except (StereolintError, MemoryError):
        raise
    except Image.DecompressionBombError as error:
        raise InputError(f"the picture is too large: {_TOO_LARGE}") from error
    except UnidentifiedImageError as error:
        raise InputError(
            "the file is not a picture in a known format, or its header is damaged or cut short; "
            "convert floating-point TIFF to EXR"
        ) from error
    except Exception as error:
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"the file cannot be read: {error.strerror}") from error
        if isinstance(error, EOFError) or re.search("(?i)truncated|end of JPEG file", str(error)):
            raise InputError("the file is cut short") from error
        raise InputError(f"the file is damaged or cut short: {str(error).strip() or type(error).__name__}") from error


def open_image(file: Path | bytes | BinaryIO) -> Image.Image:
    """Read a picture's header."""
    return Image.open(io.BytesIO(file) if isinstance(file, bytes) else file, formats=FORMATS)


def decode(image: Image.Image, data: bytes | None = None, deep: np.ndarray | None = None) -> Picture:
    """The pixels of an image. Given the file that it is the first picture of, this is faster and keeps 16 bits.

    `deep` is its colours as uint16 and as they are stored, if another decoder has them.
    """
    check_size(*image.size)
    with enough_memory(*image.size):
        # A grey or CMYK profile does not describe the RGB that comes out.
        profile = image.info.get("icc_profile") if image.mode in ("RGB", "RGBA", "P") else None
        pixels, upright = _pixels(image, data, deep)
        return from_array(pixels, icc_profile=profile, exif=upright.info.get("exif"), xmp=xmp_of(upright), file=data)


def xmp_of(image: Image.Image) -> bytes:
    packet = image.info.get("xmp") or b""
    return packet.encode() if isinstance(packet, str) else packet


def _pixels(image: Image.Image, data: bytes | None, deep: np.ndarray | None) -> tuple[np.ndarray, Image.Image]:
    """The upright pixels, and the image whose metadata fits them."""
    _refuse_deep_planes(image)
    deep_colour = _has_deep_colour(image)  # loading makes Pillow forget this
    if data and image.mode in ("RGB", "L") and image.format in ("JPEG", "MPO"):
        rgb = _decode_jpeg(data)
        if rgb is not None and _orientation(image) == 1:
            return rgb, image
    if deep is not None and image.mode == "RGB" and _orientation(image) == 1:
        return deep, image
    image.load()
    if _orientation(image) != 1:
        image, deep = ImageOps.exif_transpose(image), None
    if image.mode.startswith(("I", "F")):
        pixels = np.asarray(image)
    else:
        mode = "RGBA" if image.has_transparency_data else "RGB"
        pixels = np.asarray(image if image.mode == mode else image.convert(mode))
    if data and deep_colour:  # Pillow drops the low byte.
        deep = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR_RGB | cv2.IMREAD_ANYDEPTH)
    if deep is not None and deep.shape[:2] == pixels.shape[:2]:
        pixels = np.dstack([deep, pixels[..., 3:].astype(np.uint16) * DEEP_LEVELS])
    return pixels, image


def _refuse_deep_planes(image: Image.Image) -> None:
    """Pillow and OpenCV both scramble these without a word."""
    tiff = getattr(image, "tag_v2", {})
    is_planar = tiff.get(ExifTags.Base.PlanarConfiguration) == 2 and image.mode.startswith("RGB")
    if is_planar and 16 in tiff[ExifTags.Base.BitsPerSample]:
        raise InputError("a 16-bit TIFF with a plane for each channel cannot be read; save it interleaved")


def _has_deep_colour(image: Image.Image) -> bool:
    """Pillow's raw mode says ";16" for 16 bits a channel, but in a BMP for 16 bits a pixel."""
    return image.mode in ("RGB", "RGBA") and ";16" in str(getattr(image, "tile", "")) and image.format != "BMP"


def _decode_jpeg(data: bytes) -> np.ndarray | None:
    """Twice as fast as Pillow, which also paints lost data grey without a word. None leaves an oddity to Pillow."""
    try:
        return simplejpeg.decode_jpeg(data, fastdct=False, fastupsample=False)
    except ValueError as error:
        if _LOST_DATA.search(str(error)):
            raise
        return None


def _orientation(image: Image.Image) -> int:
    return image.getexif().get(ExifTags.Base.Orientation, 1)


def from_array(pixels: np.ndarray, **metadata: Any) -> Picture:
    """A picture from grey, RGB or RGBA values: 8 or 16 bits, or floats from 0 to 1.

    Alpha is set aside and not blended in: engines leave anything in it, and a headset shows the colours.
    """
    if pixels.ndim not in (2, 3) or np.atleast_3d(pixels).shape[2] > 4 or not pixels.size:
        raise InputError(f"a picture must have the shape (height, width[, 1 to 4 channels]), not {pixels.shape}")
    check_size(pixels.shape[1], pixels.shape[0])
    pixels = _as_unsigned(np.atleast_3d(pixels))
    channels = pixels.shape[2]
    alpha = pixels[..., -1] if channels in (2, 4) else None
    if channels == 4:
        pixels = cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB)
    elif channels < 3:
        pixels = cv2.cvtColor(pixels[..., 0], cv2.COLOR_GRAY2RGB)
    if pixels.dtype == np.uint8:
        return Picture(pixels, alpha=alpha, **metadata)
    return Picture(to_depth(pixels, np.uint8), pixels, alpha, **metadata)


def _as_unsigned(pixels: np.ndarray) -> np.ndarray:
    if pixels.dtype == np.uint8:
        return pixels
    if pixels.dtype.kind == "u" and pixels.itemsize == 2:
        return pixels.astype(np.uint16, copy=False)
    if pixels.dtype.kind not in "biuf" or not np.isfinite(pixels).all():
        raise InputError("a picture must hold finite numbers")
    peak = pixels.max()
    white = 255 if peak < 256 else 65535
    if pixels.dtype.kind in "bf" and peak <= _MAX_OVERSHOOT:
        white = 1
    deep = np.rint(np.clip(pixels / np.float32(white), 0, 1) * np.float32(65535)).astype(np.uint16)
    return to_depth(deep, np.uint8) if white == 255 else deep


def to_depth(pixels: np.ndarray, dtype: Any) -> np.ndarray:
    """Convert between uint8 and uint16."""
    if pixels.dtype == dtype:
        return pixels
    if dtype == np.uint8:
        return cv2.convertScaleAbs(pixels, alpha=1 / DEEP_LEVELS)
    return pixels.astype(np.uint16) * DEEP_LEVELS
