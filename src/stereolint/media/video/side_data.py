"""What FFmpeg attaches to a decoded frame, from the container's tags and from the stream's own messages."""

import struct
from typing import NamedTuple

import av
from av.sidedata.sidedata import SideDataContainer

from stereolint.media.formats.facts import HDR_COLOUR_STEPS, HDR_LIGHT_STEPS, Hdr

SideData = dict[str, bytes]
"""The structures of libavutil, by the names of their types."""

ALTERNATING = 3
"""The `Stereo.packing` of views that come one after the other."""
FIRST_VIEW, SECOND_VIEW = 1, 2


class Stereo(NamedTuple):
    """From AVStereo3D."""

    packing: int = 0
    is_inverted: bool = False
    view: int = 0
    adjustment: float = 0.0
    """Apple's, as a share of the width."""


def side_data(frame: av.VideoFrame) -> SideData:
    """`frame.side_data` would tie the frame into a cycle, and its pixels would outlive it until the next collection."""
    return {kind.name: bytes(data) for kind, data in SideDataContainer(frame).items()}  # type: ignore[call-arg]


def stereo(data: SideData) -> Stereo:
    if "STEREO3D" not in data:
        return Stereo()
    packing, flags, view, _, _, above, below = struct.unpack_from("7i", data["STEREO3D"])
    return Stereo(packing, bool(flags & 1), view, above / (below or 1))


def hdr(data: SideData) -> Hdr:
    found = {}
    if display := data.get("MASTERING_DISPLAY_METADATA"):  # red, green, blue, white, darkest, brightest
        *colours, darkest, brightest = _fractions(display, 10)
        in_order = colours[2:6] + colours[:2] + colours[6:]  # the box starts with green
        found[b"mdcv"] = _steps(in_order, HDR_COLOUR_STEPS, 2) + _steps([brightest, darkest], HDR_LIGHT_STEPS, 4)
    if levels := data.get("CONTENT_LIGHT_LEVEL"):
        found[b"clli"] = _steps(list(struct.unpack_from("2I", levels)), 1, 2)
    if ambient := data.get("AMBIENT_VIEWING_ENVIRONMENT"):
        lux, *colour = _fractions(ambient, 3)
        found[b"amve"] = _steps([lux], HDR_LIGHT_STEPS, 4) + _steps(colour, HDR_COLOUR_STEPS, 2)
    return found


def _fractions(data: bytes, count: int) -> list[float]:
    return [above / (below or 1) for above, below in struct.iter_unpack("2i", data[: 8 * count])]


def _steps(values: list[float], steps_to_one: int, size: int) -> bytes:
    """The values as whole numbers of `size` bytes each."""
    return b"".join(min(max(round(value * steps_to_one), 0), 256**size - 1).to_bytes(size) for value in values)
