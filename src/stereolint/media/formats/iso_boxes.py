"""The boxes of ISO/IEC 14496-12, which MP4 and HEIF files are made of."""

import struct
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

_FIELDS_BYTES = {b"meta": 4, b"stsd": 8}
"""What lies between a box's header and its first child."""


class IsoBox(NamedTuple):
    """A box's place in its file."""

    kind: bytes
    start: int
    body: int
    end: int


def children(file: BinaryIO, start: int, end: int) -> Iterator[IsoBox]:
    """The boxes in a stretch of a file. The last may claim to go on past its end."""
    while start + 8 <= end:
        file.seek(start)
        header = file.read(16).ljust(16, b"\0")
        size, kind, large = struct.unpack(">I4sQ", header)
        size, body = (large, start + 16) if size == 1 else (size or end - start, start + 8)
        if size < body - start:
            return
        yield IsoBox(kind, start, body + _FIELDS_BYTES.get(kind, 0), start + size)
        start += size


def boxed(kind: bytes, body: bytes) -> bytes:
    return struct.pack(">I4s", len(body) + 8, kind) + body
