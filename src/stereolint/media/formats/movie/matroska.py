"""The header of a Matroska file's video track: reading its elements, and adding some to a file that FFmpeg wrote."""

import io
import os
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from stereolint.media.formats.facts import HDR_COLOUR_STEPS, HDR_LIGHT_STEPS, Hdr
from stereolint.media.formats.movie.sphere import CUBE_MAP, DEGREE, EQUIRECTANGULAR, MESH, Sphere

Elements = dict[int, bytes]
"""Contents by element ID."""

VIDEO, BLOCK_ADDITIONS, STEREO_MODE, COLOUR, PROJECTION = 0xE0, 0x41E4, 0x53B8, 0x55B0, 0x7670
DISPLAY_SIZE = (0x54B0, 0x54BA, 0x54B2)
"""Width, height, and their unit."""
CROP = (0x54AA, 0x54BB, 0x54CC, 0x54DD)
FORM_OF_FRAME = (0xB0, 0xBA, 0x9A, 0x9D, 0x54B3, 0x2383E3, 0x2EB524)
"""A frame's width and height, interlacing and field order, way of resizing, rate and raw format."""
VOID, CHECKSUM = 0xEC, 0xBF
_MAGIC = b"\x1a\x45\xdf\xa3"
_SEGMENT, _TRACKS, _TRACK, _NAME = 0x18538067, 0x1654AE6B, 0xAE, 0x536E
_PROJECTION_TYPE, _PROJECTION_PRIVATE, _POSE = 0x7671, 0x7672, (0x7673, 0x7674, 0x7675)
_SHAPES = {1: EQUIRECTANGULAR, 2: CUBE_MAP, 3: MESH}
_MAX_CLL, _MAX_FALL, _MASTERING, _RED_X = 0x55BC, 0x55BD, 0x55D0, 0x55D1
_MAX_TRACK_BYTES = 32 << 20
_SIZE_BYTES = 4
"""How long we write every size."""


class _Element(NamedTuple):
    id: int
    body: int
    end: int


def is_cut_short(path: Path) -> bool:
    """Whether the file is shorter than its header says. A live stream's does not say."""
    with path.open("rb") as file:
        size = file.seek(0, os.SEEK_END)
        return any(element.id == _SEGMENT and element.end > size for element in _top_level(file))


def video_track(path: Path) -> Elements:
    """The elements of the first video track's entry. Nothing for another format."""
    with path.open("rb") as file:
        found = _video_track(file)
    return found[1] if found else {}


def parse(data: bytes) -> Elements:
    return {element.id: data[element.body : element.end] for element in _elements(io.BytesIO(data), 0, len(data))}


def read_sphere(video: Elements) -> Sphere | None:
    found = parse(video.get(PROJECTION, b""))
    shape = _SHAPES.get(int.from_bytes(found.get(_PROJECTION_TYPE, b"")))
    angles = (_float(found.get(angle, b"")) for angle in _POSE)
    pose = tuple(round(angle * DEGREE) if abs(angle) <= 360 else 0 for angle in angles)
    return Sphere(shape, found.get(_PROJECTION_PRIVATE, bytes(20)), pose) if shape else None


def sphere_elements(sphere: Sphere) -> Elements:
    """The projection's private data is the body of its MP4 box."""
    types = {shape: number for number, shape in _SHAPES.items()}
    if sphere.shape not in types:
        return {}
    pose = {element: struct.pack(">d", angle / DEGREE) for element, angle in zip(_POSE, sphere.pose, strict=True)}
    shape = {_PROJECTION_TYPE: bytes([types[sphere.shape]]), _PROJECTION_PRIVATE: sphere.body}
    return {PROJECTION: _joined(shape | pose)}


def hdr_elements(hdr: Hdr) -> Elements:
    colour: Elements = {}
    if b"clli" in hdr:
        colour |= {_MAX_CLL: hdr[b"clli"][:2], _MAX_FALL: hdr[b"clli"][2:]}
    if b"mdcv" in hdr:  # the elements run red, green, blue, white, brightest, darkest; the box starts with green
        *colours, brightest, darkest = struct.unpack(">8H2I", hdr[b"mdcv"])
        values = [steps / HDR_COLOUR_STEPS for steps in colours[4:6] + colours[:4] + colours[6:]]
        values += [brightest / HDR_LIGHT_STEPS, darkest / HDR_LIGHT_STEPS]
        colour[_MASTERING] = _joined({_RED_X + index: struct.pack(">d", value) for index, value in enumerate(values)})
    return {COLOUR: _joined(colour)} if colour else {}


def placeholder(added: Elements, title: str) -> str:
    """A title for the video track that keeps room for `rewrite_video_track`, since nothing after it may move."""
    return "-" * (len(_joined(added)) + len(title.encode()) + 256)  # the rest is for sizes that we write longer


def rewrite_video_track(path: Path, added: Elements, title: str) -> None:
    """Set the display size and other elements of the track's `Video`, and replace the placeholder with its title.

    The file must have been written without checksums.
    """
    with path.open("r+b") as file:
        found = _video_track(file)
        assert found
        place, track = found
        video = {id: body for id, body in parse(track[VIDEO]).items() if id not in DISPLAY_SIZE}
        colour = video.get(COLOUR, b"") + added.get(COLOUR, b"")
        track |= {VIDEO: _joined(video | added | {COLOUR: colour}), _NAME: title.encode(), VOID: b""}
        body = _joined(track)
        spare = place.end - place.body - len(body) - 1 - _SIZE_BYTES  # less the padding's own ID and size
        file.seek(place.body)
        file.write(body + _joined({VOID: bytes(spare)}))


def _video_track(file: BinaryIO) -> tuple[_Element, Elements] | None:
    """The search ends at the first `Tracks`, which comes before the media."""

    def first(elements: Iterator[_Element], id: int) -> Iterator[_Element]:
        parent = next((element for element in elements if element.id == id), _Element(0, 0, 0))
        return _elements(file, parent.body, parent.end)

    for element in first(first(_top_level(file), _SEGMENT), _TRACKS):
        if element.id == _TRACK:
            file.seek(element.body)
            if VIDEO in (track := parse(file.read(min(element.end - element.body, _MAX_TRACK_BYTES)))):
                return element, track
    return None


def _top_level(file: BinaryIO) -> Iterator[_Element]:
    file.seek(0)
    return _elements(file, 0, file.seek(0, os.SEEK_END) if file.read(4) == _MAGIC else 0)


def _elements(file: BinaryIO, start: int, end: int) -> Iterator[_Element]:
    """An ID and a size each say by their leading zero bits how long they are. A size of all ones runs to the end."""
    end = min(end, file.seek(0, os.SEEK_END))
    while start + 2 <= end:
        file.seek(start)
        header = file.read(17).ljust(18, b"\0")
        id_bytes = 9 - header[0].bit_length()
        size_bytes = 9 - header[id_bytes].bit_length()
        if id_bytes > 4 or size_bytes > 8:
            return
        all_ones, body = (1 << 7 * size_bytes) - 1, start + id_bytes + size_bytes
        size = int.from_bytes(header[id_bytes : id_bytes + size_bytes]) & all_ones
        start = max(end, body) if size == all_ones else body + size
        yield _Element(int.from_bytes(header[:id_bytes]), body, start)


def _joined(elements: Elements) -> bytes:
    """Those without contents are left out."""
    return b"".join(
        id.to_bytes((id.bit_length() + 7) // 8) + (1 << 7 * _SIZE_BYTES | len(body)).to_bytes(_SIZE_BYTES) + body
        for id, body in elements.items()
        if body
    )


def _float(data: bytes) -> float:
    return struct.unpack({4: ">f", 8: ">d"}[len(data)], data)[0] if len(data) in (4, 8) else 0.0
