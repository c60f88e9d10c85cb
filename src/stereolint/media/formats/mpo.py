"""The Multi-Picture Format of CIPA DC-007: several JPEGs in one file, with an index in the first."""

import io
import re
import struct
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from PIL import ExifTags, Image, TiffImagePlugin

from stereolint.core.pair import Picture
from stereolint.media.formats.jpeg_segments import header_end, image_end, segments, with_segments
from stereolint.media.pictures import decode

_VIEWS = ("Multi-Frame Image: (Disparity)", "Multi-Frame Image: (Multi-Angle)")
_GAIN_MAP = re.compile(b"(?i)gain_?map|hdrgm|urn:iso:std:iso:ts:21496")
_VERSION, _COUNT, _ENTRIES = 0xB000, 0xB001, 0xB002
_VIEWPOINT, _BASE_VIEWPOINT, _CONVERGENCE, _BASELINE = 0xB101, 0xB204, 0xB205, 0xB206
_LONG, _RATIONAL, _UNDEFINED, _SRATIONAL = 4, 5, 7, 10
_DISPARITY_IMAGE, _REPRESENTATIVE = 0x020002, 0x20000000
_UNKNOWN, _STEPS = 0xFFFFFFFF, 100_000
_Entry = tuple[int, int, int, bytes]


@dataclass(frozen=True, eq=False)
class Viewpoint(Picture):
    """A picture with where its camera was, measured from the base viewpoint's."""

    convergence_deg: float | None = None
    baseline_m: float | None = None


def read_eyes(image: Image.Image, data: bytes | None) -> tuple[Picture, ...]:
    """The left and the right view, or nothing. Of more than two, the middle neighbours. `data` is the whole file."""
    views = _views(image)
    if len(views) < 2:
        return ()
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)  # later images need not repeat it
    unread = ("the MPO's other views and previews",) if getattr(image, "n_frames", 0) > 2 else ()
    eyes = []
    middle = len(views) // 2
    for index in views[middle - 1 : middle + 1]:
        cameras = _cameras(_attributes(image, index))
        image.getexif().setdefault(ExifTags.Base.Orientation, orientation)
        jpeg = data and data[getattr(image, "offset") :]  # noqa: B009 (only an MPO has it)
        picture = decode(image, jpeg and jpeg[: image_end(jpeg)])
        eyes.append(Viewpoint(**vars(replace(picture, unread=unread)) | cameras))
    return tuple(eyes)


def _views(image: Image.Image) -> list[int]:
    """The images that are viewpoints, from left to right. Thumbnails and gain maps are stored in the same way."""
    kinds = [entry["Attribute"]["MPType"] for entry in getattr(image, "mpinfo", {}).get(_ENTRIES, [])]
    views = [index for index, kind in enumerate(kinds) if kind in _VIEWS]
    if len(views) > 1:
        # Viewpoints are numbered from the left, in whatever order they are stored. Number 0 is a composite.
        numbers = {index: int(_attributes(image, index).get(_VIEWPOINT, index + 1)) for index in views}
        views = sorted(filter(numbers.get, views), key=numbers.__getitem__)
    elif kinds[1:2] == ["Undefined"]:  # Pillow and some other writers leave the type open
        first = image.size, image.mode
        image.seek(1)
        is_gain_map = any(_GAIN_MAP.search(data) for number in (1, 2) for data in segments(image, number, b""))
        views = [0, 1] if (image.size, image.mode) == first and not is_gain_map else []
    if kinds:
        image.seek(0)
    return views


def _attributes(image: Image.Image, index: int) -> dict[int, Any]:
    """Go to an image, and give its attributes. In the first image they follow the index."""
    image.seek(index)
    for data in segments(image, 2, b"MPF\0"):
        file, directory = io.BytesIO(data), TiffImagePlugin.ImageFileDirectory_v2(data[:8])
        for _ in range(2):
            if directory.next:
                file.seek(directory.next)
                directory.load(file)
        return dict(directory)
    return {}


def _cameras(attributes: dict[int, Any]) -> dict[str, Any]:
    """All ones above and below the line stand for unknown."""
    found = {"convergence_deg": attributes.get(_CONVERGENCE), "baseline_m": attributes.get(_BASELINE)}
    fractions = {name: value for name, value in found.items() if isinstance(value, TiffImagePlugin.IFDRational)}
    return {name: float(value) for name, value in fractions.items() if 0 < value.denominator < _UNKNOWN}


def _fraction(value: float | None) -> bytes:
    if value is None or abs(value) * _STEPS >= 2**31:
        return _UNKNOWN.to_bytes(4) * 2
    return struct.pack(">iI", round(value * _STEPS), _STEPS)


def join(left: bytes, right: bytes, sources: Sequence[Picture] = (), baseline_scale: float | None = None) -> bytes:
    """Two JPEGs as disparity images. Pillow's own writer leaves their type undefined.

    If they replace the `sources` of an MPO, at a known multiple of its baseline, they say where the cameras are now.
    """

    def attributes(viewpoint: int) -> list[_Entry]:
        convergence_deg = baseline_m = None
        if sources and isinstance(source := sources[viewpoint - 1], Viewpoint) and baseline_scale is not None:
            convergence_deg = source.convergence_deg
            baseline_m = source.baseline_m and source.baseline_m * baseline_scale
        return [
            (_VIEWPOINT, _LONG, 1, viewpoint.to_bytes(4)),
            (_BASE_VIEWPOINT, _LONG, 1, (1).to_bytes(4)),
            (_CONVERGENCE, _SRATIONAL, 1, _fraction(convergence_deg)),
            (_BASELINE, _RATIONAL, 1, _fraction(baseline_m)),
        ]

    start, version = b"MPF\0MM\0*\0\0\0\x08", (_VERSION, _UNDEFINED, 4, b"0100")
    second = with_segments(right, 2, start + _directory(8, [version, *attributes(2)]))

    def first(size: int) -> bytes:
        # Offsets count from the byte-order mark, eight bytes into the segment.
        offset = max(size - header_end(left) - 8, 0)
        entries = struct.pack(
            ">8I", _DISPARITY_IMAGE | _REPRESENTATIVE, size, 0, 0, _DISPARITY_IMAGE, len(second), offset, 0
        )
        tags = [version, (_COUNT, _LONG, 1, (2).to_bytes(4)), (_ENTRIES, _UNDEFINED, 32, entries)]
        index = _directory(8, tags, more=True)
        return with_segments(left, 2, start + index + _directory(8 + len(index), attributes(1)))

    return first(len(first(0))) + second  # the index holds the size of the very picture that it is in


def _directory(start: int, entries: list[_Entry], *, more: bool = False) -> bytes:
    """A TIFF directory that lies at `start`, with `more` if another follows it."""
    table, data, data_start = b"", b"", start + 2 + 12 * len(entries) + 4
    for tag, kind, count, value in entries:
        inline = len(value) <= 4
        table += struct.pack(">HHI", tag, kind, count) + (value if inline else (data_start + len(data)).to_bytes(4))
        data += b"" if inline else value
    return len(entries).to_bytes(2) + table + (more * (data_start + len(data))).to_bytes(4) + data
