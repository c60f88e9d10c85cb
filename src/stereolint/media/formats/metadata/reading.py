"""Finding all the metadata in a picture file. Only writing needs it, so judging a picture never pays for it."""

import re
import struct
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from PIL import ExifTags, Image

from stereolint.core.pair import Picture
from stereolint.media.formats import png_chunks, vr_photo
from stereolint.media.formats.capture_record import RIG_KEY
from stereolint.media.formats.dumps import dds, exr
from stereolint.media.formats.facts import ALPHA, Fact
from stereolint.media.formats.heif import boxes, heic
from stereolint.media.formats.jpeg_segments import PHOTOSHOP, image_end
from stereolint.media.formats.metadata import xmp
from stereolint.media.formats.metadata.model import COMMENT, DIRECTORIES, NOT_DESCRIPTIVE, Metadata, png_fact
from stereolint.media.pictures import open_image

XMP_KEYWORD = "XML:com.adobe.xmp"
EXIF_MARK = b"Exif\0\0"
"""A JPEG needs this before its EXIF data, and some other formats leave it out."""
_MAX_DPI = 65_535
"""A JPEG can say no more, and no real picture has more."""
INCH_M = 0.0254
_TRAILER = Fact("what follows the picture in its file, such as a gain map, a preview or a clip")
_PNG_END = b"\0\0\0\0IEND\xaeB`\x82"
RIG = Fact("the stored rig")
_READ_ELSEWHERE = {b"IHDR", b"PLTE", b"IEND", b"tRNS", b"iCCP", b"eXIf", b"sTER", b"acTL", b"fcTL"}
_SAY_SRGB = {(b"gAMA", (45455).to_bytes(4))} | {(b"sRGB", bytes([intent])) for intent in range(4)}
_STAY_TRUE = {b"gAMA", b"cHRM", b"cICP", b"tIME"}
"""PNG marks these as unsafe to copy once the pixels change, but moving pixels about does them no harm."""
_KNOWN_SEGMENTS = re.compile(rb"JFIF\0|Exif\0|http://ns\.adobe\.com/x[am]p/|ICC_PROFILE\0|MPF\0|_JPSJPS_|Adobe")
_KNOWN_WEBP_CHUNKS = {b"VP8 ", b"VP8L", b"VP8X", b"ALPH", b"ICCP", b"EXIF", b"XMP ", b"ANIM", b"ANMF"}


def metadata_of(picture: Picture) -> Metadata:
    """What a decoded picture came with, less the orientation, since its pixels are upright."""
    found = read_metadata(picture.file) if picture.file else Metadata(8 if picture.deep is None else 16)
    if not picture.icc_profile and found.icc_profile:
        found.others.add(Fact("the grey or CMYK colour profile"))
    exif = picture.exif or found.exif
    found.icc_profile, found.exif = picture.icc_profile, exif and EXIF_MARK + exif.removeprefix(EXIF_MARK)
    found.xmp = xmp.without(picture.xmp or found.xmp, "tiff:Orientation")
    found.others |= {Fact(what) for what in picture.unread}
    if picture.alpha is not None and picture.alpha.min() < np.iinfo(picture.alpha.dtype).max:
        found.others.add(ALPHA)
    return found


def read_metadata(data: bytes) -> Metadata:
    """Metadata that is damaged costs no picture: it becomes a fact that no output will have."""
    found = Metadata()
    try:
        with warnings.catch_warnings(action="ignore"):
            if data.startswith(exr.MAGIC):
                exr.describe(data, found)
            elif data.startswith(dds.MAGIC):
                found.bits = dds.bits(data)
            elif boxes.is_heic(data):
                heic.describe(data, found)
            else:
                _describe(open_image(data), data, found)
    except MemoryError:
        raise
    except Exception:  # on damaged data, Pillow's plugins raise nearly anything
        found.others.add(Fact("metadata that cannot be read"))
    if found.dpi and not all(0 < dots <= _MAX_DPI for dots in found.dpi):
        found.dpi = None
    return found


def _describe(image: Image.Image, data: bytes, found: Metadata) -> None:
    found.icc_profile, found.exif = image.info.get("icc_profile"), image.info.get("exif")
    found.xmp = image.info.get("xmp") or b""
    if image.mode == "CMYK":
        found.others.add(Fact("the CMYK colours"))
    if image.format in _DESCRIBERS:
        _DESCRIBERS[image.format](image, data, found)
    else:
        found.others.add(Fact(f"whatever the {image.format} file holds besides its pixels"))


def _jpeg(image: Any, data: bytes, found: Metadata) -> None:
    if image.info.get("jfif_unit"):
        found.dpi = image.info["dpi"]
    for name, body in image.applist:
        if name == "COM":
            found.texts.append((COMMENT, _text(body)))
        elif body.startswith(PHOTOSHOP):
            found.photoshop.append(body)
        elif not _KNOWN_SEGMENTS.match(body):
            signature = re.split(rb"[^ -~]", body[:32])[0].decode()
            found.others.add(Fact("the JPEG segments", f"{name} {signature}".strip()))
    found.others |= {Fact("the XMP data", prefix) for prefix in xmp.prefixes(vr_photo.extended_xmp(image))}
    if data[image_end(data) :].strip(b"\0\xff"):
        found.others.add(_TRAILER)


def _png(image: Any, data: bytes, found: Metadata) -> None:
    if data.partition(_PNG_END)[2].strip(b"\0"):
        found.others.add(_TRAILER)
    for kind, body in png_chunks.chunks(data):
        if kind == b"IHDR":
            found.bits = max(body[8], 8)
        elif kind in png_chunks.TEXT_KINDS:
            _png_text(image, *png_chunks.read_text(kind, body), found)
        elif kind == b"pHYs" and body[8]:
            across, down = struct.unpack_from(">II", body)
            found.dpi = across * INCH_M, down * INCH_M
        elif kind == b"cICP" and body[3]:  # the last byte says full range, which is all that we write
            found.colours = body[0], body[1]
        elif kind == b"mDCV":  # the box has green, blue and red where PNG has red, green and blue
            found.hdr[b"mdcv"] = body[4:12] + body[:4] + body[12:]
        elif kind == b"cLLI":  # in ten thousandths of the box's unit
            found.hdr[b"clli"] = struct.pack(">HH", *(round(level / 10_000) for level in struct.unpack(">II", body)))
        elif kind in _READ_ELSEWHERE or (kind, body) in _SAY_SRGB or (kind, set(body)) == (b"sBIT", {found.bits}):
            continue
        elif _may_be_copied(kind, body):
            found.png_chunks.append((kind, body))
        else:
            found.others.add(png_fact(kind))


def _may_be_copied(kind: bytes, body: bytes) -> bool:
    is_marked_safe = kind[3:].islower()
    is_rgb_background = kind == b"bKGD" and len(body) == 6  # a shorter one is for grey pixels or a palette
    return is_marked_safe or is_rgb_background or kind in _STAY_TRUE


def _png_text(image: Image.Image, keyword: str, text: str, found: Metadata) -> None:
    if keyword == XMP_KEYWORD:
        found.xmp = text.encode()
    elif keyword == "Raw profile type exif":  # ImageMagick's place for it
        found.exif = found.exif or _descriptive_tags(image)
    elif keyword == RIG_KEY:
        found.others.add(RIG)
    else:
        found.texts.append((keyword, text))


def _tiff(image: Any, data: bytes, found: Metadata) -> None:
    found.bits = max((8, *image.tag_v2.get(ExifTags.Base.BitsPerSample, ())))
    found.exif = _descriptive_tags(image)
    if ExifTags.Base.XResolution in image.tag_v2 and "dpi" in image.info:
        found.dpi = float(image.info["dpi"][0]), float(image.info["dpi"][1])
    if image.is_animated:
        found.others.add(Fact("the TIFF's thumbnails and masks"))


def _descriptive_tags(image: Image.Image) -> bytes | None:
    """A TIFF's own tags as EXIF data, which is the same thing without the pixels."""
    own, kept = image.getexif(), Image.Exif()
    for tag in set(own) - NOT_DESCRIPTIVE:
        kept[tag] = own.get_ifd(tag) if tag in DIRECTORIES else own[tag]
    kept.get(ExifTags.IFD.Exif, {}).pop(ExifTags.IFD.Interop, None)  # a place in the old file
    return kept.tobytes() if kept else None


def _webp(image: Image.Image, data: bytes, found: Metadata) -> None:
    at = 12
    while at + 8 <= len(data):
        kind, size = struct.unpack_from("<4sI", data, at)
        if kind not in _KNOWN_WEBP_CHUNKS:
            found.others.add(Fact("the WebP chunks", kind.decode("latin-1")))
        at += 8 + size + size % 2


def _bmp(image: Image.Image, data: bytes, found: Metadata) -> None:
    found.dpi = image.info["dpi"] if all(image.info.get("dpi", [0])) else None
    if data[70:74] == b"DEBM":  # the header's colour space is "MBED", an embedded profile
        found.others.add(Fact("the BMP's colour profile"))


def _tga(image: Image.Image, data: bytes, found: Metadata) -> None:
    if "id_section" in image.info:
        found.texts.append((COMMENT, _text(image.info["id_section"])))
    if data.endswith(b"TRUEVISION-XFILE.\0") and any(data[-26:-18]):  # the footer says where those areas are
        found.others.add(Fact("the TGA's extension and developer areas"))


def _text(stored: bytes) -> str:
    """Text whose encoding the format leaves open."""
    try:
        return stored.rstrip(b"\0").decode()
    except UnicodeDecodeError:
        return stored.rstrip(b"\0").decode("latin-1")


_DESCRIBERS: dict[str | None, Callable[[Any, bytes, Metadata], None]] = {
    "JPEG": _jpeg,
    "MPO": _jpeg,
    "PNG": _png,
    "TIFF": _tiff,
    "WEBP": _webp,
    "BMP": _bmp,
    "TGA": _tga,
    "AVIF": lambda _, data, found: boxes.describe(data, found),
}
