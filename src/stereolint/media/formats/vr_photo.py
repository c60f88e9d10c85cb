"""Google's XMP tags: Photo Sphere, which places a panorama, and the VR photo, which holds a right eye and sound."""

import base64
import hashlib
import math
import re
import struct
from dataclasses import dataclass, field
from itertools import islice

from PIL import Image

from stereolint.core.pair import Panorama, Picture
from stereolint.media.formats.jpeg_segments import MAX_XMP_BYTES, fitting, segments, with_segments
from stereolint.media.formats.metadata import xmp
from stereolint.media.pictures import xmp_of

Tags = dict[str, bytes]
"""Simple properties by their prefixed names. The values are XML text."""

_XMP, _EXTENSION = b"http://ns.adobe.com/xap/1.0/\0", b"http://ns.adobe.com/xmp/extension/\0"
_PROPERTY = re.compile(rb"""(?<!/)\b(G(?:Pano|Image|Audio|Depth):\w{1,40})\s*(?:=\s*["']|>)([^"'<]*)""")
_NAMESPACES = {
    "xmlns:xmpNote": b"http://ns.adobe.com/xmp/note/",
    "xmlns:GImage": b"http://ns.google.com/photos/1.0/image/",
    "xmlns:GAudio": b"http://ns.google.com/photos/1.0/audio/",
    "xmlns:GPano": b"http://ns.google.com/photos/1.0/panorama/",
}
_PIECE_BYTES = 65_000
"""A JPEG segment holds 65,533 bytes, and each piece needs a header."""
_MAX_TAGS = 100
_MAX_SHORT_BYTES = 500
"""A longer value goes into the extended XMP, so that `_MAX_TAGS` short ones still fit one segment."""


@dataclass(frozen=True, eq=False)
class TaggedPicture(Picture):
    """A picture with the tags that must be written with it again."""

    tags: Tags = field(default_factory=dict)


def extended_xmp(image: Image.Image) -> bytes:
    """XMP part 3: each piece of extended XMP starts with a 32-byte digest, the whole length, and its own offset."""
    return b"".join(piece[40:] for piece in sorted(segments(image, 1, _EXTENSION), key=lambda piece: piece[:40]))


def read_tags(image: Image.Image) -> Tags:
    packets = xmp_of(image) + extended_xmp(image)
    tags = {match[1].decode(): match[2] for match in islice(_PROPERTY.finditer(packets), _MAX_TAGS)}
    # Beside a depth map, the embedded image is a portrait before it was blurred.
    return {} if any(name.startswith("GDepth") for name in tags) else tags


def right_eye(tags: Tags) -> bytes:
    """The embedded file, if there is one. Writers leave out its padding, and break its lines."""
    return base64.b64decode(re.sub(rb"&#\w+;", b"", tags.get("GImage:Data", b"")) + b"==")


def projection(tags: Tags) -> Panorama | None:
    """The tags give the picture's place in a full sphere, in pixels of any scale."""
    names = "CroppedAreaLeft CroppedAreaImageWidth FullPanoWidth CroppedAreaTop CroppedAreaImageHeight FullPanoHeight"
    values = (tags.get(f"GPano:{name}Pixels", b"").strip() for name in names.split())
    left, width, full_width, top, height, full_height = (
        float(value) if re.fullmatch(rb"-?\d{1,9}(\.\d*)?", value) else math.nan for value in values
    )
    full_height = full_height if full_height > 0 else full_width / 2
    if not (math.isfinite(left + width + full_width + top + height) and min(width, full_width, height) > 0):
        return Panorama() if tags.get("GPano:ProjectionType") == b"equirectangular" else None
    west, north = 360 * left / full_width - 180, 90 - 180 * top / full_height
    south = north - 180 * height / full_height
    return Panorama(west, west + min(360 * width / full_width, 360), max(south, -90), min(north, 90))


def with_tags(jpeg: bytes, tags: Tags, right: bytes | None = None, packet: bytes = b"") -> bytes:
    """A JPEG without XMP, with those tags added to `packet` and, if given, a right eye.

    What is too long for one segment goes in the extended XMP.
    """
    tags = {name: value for name, value in tags.items() if not name.startswith("GImage")}
    if right:
        tags |= {"GImage:Mime": b"image/jpeg", "GImage:Data": base64.b64encode(right)}
    short = {name: value for name, value in tags.items() if len(value) <= _MAX_SHORT_BYTES}
    pieces = []
    if len(short) < len(tags):
        extended = xmp.with_properties(b"", _NAMESPACES | {name: tags[name] for name in tags if name not in short})
        digest = hashlib.md5(extended, usedforsecurity=False).hexdigest().upper().encode()
        short["xmpNote:HasExtendedXMP"] = digest
        for at in range(0, len(extended), _PIECE_BYTES):
            pieces.append(
                _EXTENSION + digest + struct.pack(">II", len(extended), at) + extended[at : at + _PIECE_BYTES]
            )
    others = fitting(xmp.without(packet, "GPano", "GAudio", "GImage"), MAX_XMP_BYTES)
    main = xmp.with_properties(others, _NAMESPACES | short)
    return with_segments(jpeg, 1, _XMP + main, *pieces)
