"""The application segments of a JPEG, which hold its metadata."""

import re
import struct

from PIL import Image

MAX_SEGMENT_BYTES = 65_533
MAX_XMP_BYTES = MAX_SEGMENT_BYTES - 4000
"""The rest of the segment is for its header and for the tags of a VR photo."""
COMMENT_MARKER = 30
"""The marker of a comment, counted as those of the application segments are."""
PHOTOSHOP, PHOTOSHOP_MARKER = b"Photoshop 3.0\0", 13
_END_OF_IMAGE = b"\xd9"
_MARKER = re.compile(rb"\xff([\xc0-\xcf\xd9-\xfe])")


def segments(image: Image.Image, number: int, prefix: bytes) -> list[bytes]:
    """What follows `prefix` in each APP segment of that number."""
    found = getattr(image, "applist", [])
    return [data[len(prefix) :] for name, data in found if name == f"APP{number}" and data.startswith(prefix)]


def header_end(jpeg: bytes) -> int:
    """Where new segments go, since JFIF and EXIF must stay first."""
    at = 2
    while jpeg[at + 1] in (0xE0, 0xE1):
        at += 2 + int.from_bytes(jpeg[at + 2 : at + 4])
    return at


def fitting(data: bytes | None, most_bytes: int = MAX_SEGMENT_BYTES) -> bytes:
    """The data, or nothing if it is too long."""
    return data if data and len(data) <= most_bytes else b""


def image_end(jpeg: bytes) -> int:
    """Where the first image ends. Segments are stepped over, since one may hold a thumbnail."""
    at = 2
    while marker := _MARKER.search(jpeg, at):
        if marker[1] == _END_OF_IMAGE:
            return marker.end()
        at = marker.end() + int.from_bytes(jpeg[marker.end() : marker.end() + 2])
    return len(jpeg)


def with_segments(jpeg: bytes, number: int, *contents: bytes) -> bytes:
    at = header_end(jpeg)
    added = b"".join(struct.pack(">BBH", 0xFF, 0xE0 + number, len(data) + 2) + data for data in contents)
    return jpeg[:at] + added + jpeg[at:]
