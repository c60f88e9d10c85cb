"""The NAL units of H.264 and HEVC, for the SEI messages that encoders do not write and decoders do not report."""

import re
from collections.abc import Iterator

from stereolint.media.formats.facts import Hdr
from stereolint.media.layouts import Layout

CODECS = ("h264", "hevc")
FRAME_PACKING = 45
_HDR_MESSAGES = {b"mdcv": 137, b"clli": 144, b"amve": 148}
_ARRANGEMENTS = {"sbs": 3, "tb": 4}
_START = b"\0\0\1"
_SEI_HEADERS = {"h264": b"\x06", "hevc": b"\x4e\x01"}
_H264_TYPE, _H264_FURTHER_VIEW, _H264_SCALABLE = 0x1F, 20, 0x80


def units(codec: str, extradata: bytes | None, packet: bytes) -> list[bytes]:
    """A packet's units. Each follows its length if the extradata is a configuration record, or else a start code."""
    at = {"h264": 4, "hevc": 21}[codec]  # where the record says how many bytes a length takes
    if not extradata or extradata[0] != 1 or len(extradata) <= at:
        return [unit for unit in packet.split(_START)[1:] if unit]
    found, start, length_bytes = [], 0, extradata[at] % 4 + 1
    while size := int.from_bytes(packet[start : start + length_bytes]):
        found.append(packet[start + length_bytes : start + length_bytes + size])
        start += length_bytes + size
    return found


def is_mvc(h264_units: list[bytes]) -> bool:
    """Whether there is a slice of a second view. Scalable coding has the same type of unit, with a flag set."""
    return any(len(u) > 1 and u[0] & _H264_TYPE == _H264_FURTHER_VIEW and not u[1] & _H264_SCALABLE for u in h264_units)


def message_types(codec: str, found: list[bytes]) -> Iterator[int]:
    """A message's type and its size are each a sum of bytes, which goes on while they are 255."""
    header, numbers = _SEI_HEADERS[codec], re.compile(rb"(\xff*[^\xff])(\xff*[^\xff])")
    for unit in (unit.replace(b"\0\0\3", b"\0\0") for unit in found if unit.startswith(header)):
        at = len(header)
        while match := numbers.match(unit, at):
            yield sum(match[1])
            at = match.end() + sum(match[2])


def sei(codec: str, hdr: Hdr, layout: Layout | None) -> bytes:
    """Units, with their start codes, that say this HDR metadata and packing. They hold until the next key frame."""
    messages = {_HDR_MESSAGES[kind]: body for kind, body in hdr.items()}
    if layout and layout.packing in _ARRANGEMENTS:
        messages[FRAME_PACKING] = _frame_packing(codec, _ARRANGEMENTS[layout.packing], bool(layout.right_first))
    bodies = (bytes([kind, len(payload)]) + payload + b"\x80" for kind, payload in messages.items())
    # Two zero bytes and then one below 4 would look like a start code, so a 3 goes between.
    return b"".join(b"\0" + _START + _SEI_HEADERS[codec] + re.sub(rb"\0\0(?=[\0-\3])", b"\0\0\3", b) for b in bodies)


def with_sei(codec: str, packet: bytes, added: bytes) -> bytes:
    """An encoder's packet with those units before its first slice."""
    for start in re.finditer(b"\0?" + _START + b"(.)", packet, re.DOTALL):
        if _is_slice(codec, start[1][0]):
            return packet[: start.start()] + added + packet[start.start() :]
    return packet


def _is_slice(codec: str, first_byte: int) -> bool:
    """Slices have the lowest types of unit."""
    return (first_byte & _H264_TYPE) <= 5 if codec == "h264" else (first_byte >> 1) < 32


def _frame_packing(codec: str, arrangement: int, right_first: bool) -> bytes:
    """ITU-T H.264 D.1.26 and H.265 D.2.16."""
    fields = [
        "1" + "0",  # arrangement number 0, not cancelled
        f"{arrangement:07b}" + "0",  # not quincunx
        f"{1 + right_first:06b}",  # which eye the first half is
        "0" * (6 + 16 + 8),  # six flags, the halves' grid positions and a reserved byte
        "010" if codec == "h264" else "1",  # it persists
        "0",  # no extension, or in HEVC no upsampled aspect ratio
    ]
    bits = "".join(fields) + "1"
    size = -(-len(bits) // 8)
    return int(bits.ljust(8 * size, "0"), 2).to_bytes(size)
