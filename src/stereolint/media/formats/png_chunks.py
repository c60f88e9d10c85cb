"""The chunks of a PNG, which hold its metadata."""

import struct
import zlib
from collections.abc import Iterable, Iterator

Chunk = tuple[bytes, bytes]
"""Its kind and its contents."""

TEXT_KINDS = (b"tEXt", b"zTXt", b"iTXt")
_SIGNATURE_BYTES, _HEADER_BYTES = 8, 33
_MAX_TEXT_BYTES = 16 << 20


def chunks(png: bytes) -> Iterator[Chunk]:
    """All chunks but those of the pixels."""
    at, kind = _SIGNATURE_BYTES, b""
    while at + 8 <= len(png) and kind != b"IEND":
        size, kind = struct.unpack_from(">I4s", png, at)
        if kind not in (b"IDAT", b"fdAT"):
            yield kind, png[at + 8 : at + 8 + size]
        at += size + 12


def with_chunks(png: bytes, added: Iterable[Chunk]) -> bytes:
    """They go right after the header, where every kind is allowed."""
    whole = (len(body).to_bytes(4) + kind + body + zlib.crc32(kind + body).to_bytes(4) for kind, body in added)
    return b"".join([png[:_HEADER_BYTES], *whole, png[_HEADER_BYTES:]])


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
