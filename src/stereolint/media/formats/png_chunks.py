"""The chunks of a PNG, which hold its pixels and its metadata."""

import struct
import zlib
from collections.abc import Iterable, Iterator

import numpy as np
from isal import isal_zlib

Chunk = tuple[bytes, bytes]
"""Its kind and its contents."""

TEXT_KINDS = (b"tEXt", b"zTXt", b"iTXt")
_SIGNATURE, _HEADER_BYTES = b"\x89PNG\r\n\x1a\n", 33
_COLOUR_TYPES = {1: 0, 3: 2, 4: 6}
"""By the number of channels."""
_SUB_FILTER = 1
"""Each byte is stored as its difference from the pixel to its left."""
_MAX_TEXT_BYTES = 16 << 20


def chunks(png: bytes) -> Iterator[Chunk]:
    """All chunks but those of the pixels."""
    at, kind = len(_SIGNATURE), b""
    while at + 8 <= len(png) and kind != b"IEND":
        size, kind = struct.unpack_from(">I4s", png, at)
        if kind not in (b"IDAT", b"fdAT"):
            yield kind, png[at + 8 : at + 8 + size]
        at += size + 12


def from_pixels(pixels: np.ndarray) -> bytes:
    """A PNG of grey, RGB or RGBA pixels of 8 or 16 bits. ISA-L packs them at least three times as fast as OpenCV."""
    height, width, channels = np.atleast_3d(pixels).shape
    rows = np.ascontiguousarray(pixels, pixels.dtype.newbyteorder(">")).view(np.uint8).reshape(height, -1)
    step = channels * pixels.itemsize
    filtered = np.empty((height, 1 + rows.shape[1]), np.uint8)
    filtered[:, 0], filtered[:, 1 : 1 + step] = _SUB_FILTER, rows[:, :step]
    np.subtract(rows[:, step:], rows[:, :-step], out=filtered[:, 1 + step :])
    header = struct.pack(">IIBBxxx", width, height, 8 * pixels.itemsize, _COLOUR_TYPES[channels])
    parts = (b"IHDR", header), (b"IDAT", isal_zlib.compress(filtered.data)), (b"IEND", b"")
    return b"".join([_SIGNATURE, *map(_framed, parts)])


def with_chunks(png: bytes, added: Iterable[Chunk]) -> bytes:
    """They go right after the header, where every kind is allowed."""
    return b"".join([png[:_HEADER_BYTES], *map(_framed, added), png[_HEADER_BYTES:]])


def _framed(chunk: Chunk) -> bytes:
    kind, body = chunk
    return b"".join([len(body).to_bytes(4), kind, body, isal_zlib.crc32(body, isal_zlib.crc32(kind)).to_bytes(4)])


def read_text(kind: bytes, body: bytes) -> tuple[str, str]:
    """The keyword and the text of a chunk of one of the `TEXT_KINDS`."""
    keyword, _, text = body.partition(b"\0")
    if kind == b"iTXt":  # a flag and a method of compression, a language and a translated keyword come first
        is_compressed, text = text[:1] == b"\1", text[2:].split(b"\0", 2)[-1]
    else:
        is_compressed, text = kind == b"zTXt", text[kind == b"zTXt" :]
    if is_compressed:
        text = zlib.decompressobj().decompress(text, _MAX_TEXT_BYTES)
    return keyword.decode("latin-1"), text.decode("utf-8" if kind == b"iTXt" else "latin-1", "replace")


def text_chunk(keyword: str, text: str) -> Chunk:
    start = keyword.encode("latin-1") + b"\0"
    return (b"tEXt", start + text.encode()) if text.isascii() else (b"iTXt", start + bytes(4) + text.encode())
