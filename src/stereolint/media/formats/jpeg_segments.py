"""The application segments of a JPEG, which hold its metadata."""

import struct

from PIL import Image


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


def with_segments(jpeg: bytes, number: int, *contents: bytes) -> bytes:
    at = header_end(jpeg)
    added = b"".join(struct.pack(">BBH", 0xFF, 0xE0 + number, len(data) + 2) + data for data in contents)
    return jpeg[:at] + added + jpeg[at:]
