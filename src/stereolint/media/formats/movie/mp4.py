"""The boxes of an MP4 or QuickTime file: finding them, and adding some to a file that FFmpeg wrote."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from stereolint.media.formats.iso_boxes import IsoBox, boxed, children
from stereolint.media.layouts import Layout

ST3D_MODES = {1: Layout("tb", False), 2: Layout("sbs", False), 4: Layout("sbs", True)}
MAX_BOX_BYTES = 16 << 20
VIDEO, SOUND = b"vide", b"soun"
_FIRST_BOXES = (b"ftyp", b"moov", b"mdat", b"wide", b"free", b"skip")
_VIDEO_FIELDS_BYTES = 78
_SOUND_FIELDS_BYTES = {0: 28, 1: 44, 2: 64}
"""What lies before a sample entry's first child. For sound it goes by QuickTime's version of the entry."""


class Place(NamedTuple):
    """A box that holds others: the file itself, `moov`, a `trak`, the `udta` of either, or a track's sample entry."""

    name: str
    handler: bytes = b""
    """The kind of track that it is in."""
    track: int = 0
    """Counted among the tracks of that kind."""


FILE, VIDEO_TRACK, VIDEO_ENTRY = Place("file"), Place("trak", VIDEO), Place("entry", VIDEO)


def is_cut_short(path: Path) -> bool:
    """Whether the file is an MP4 that ends inside its media or its index."""
    size = path.stat().st_size
    with path.open("rb") as file:
        is_mp4 = file.read(8)[4:] == b"ftyp"
        return is_mp4 and any(b.end > size and b.kind in (b"mdat", b"moov", b"moof") for b in children(file, 0, size))


def read_boxes(path: Path) -> dict[Place, dict[bytes, bytes]]:
    """For each place, its boxes by kind, which for a `uuid` includes the identifier. Nothing for another format.

    Each is whole, unless it is media or an index, which are given as empty.
    """
    found: dict[Place, dict[bytes, bytes]] = {}
    with path.open("rb") as file:
        if file.read(8)[4:] not in _FIRST_BOXES:
            return found
        for place, chain in list(_places(file)):
            boxes = found.setdefault(place, {})
            for box in _inside(file, chain[-1]):
                is_small = box.end - box.start <= MAX_BOX_BYTES and box.kind not in (b"mdat", b"moov", b"trak", b"mdia")
                kind = box.kind + _read(file, box.body, 16) if box.kind == b"uuid" else box.kind
                boxes[kind] = _read(file, box.start, box.end - box.start) if is_small else b""
    return found


def add_boxes(path: Path, boxes: bytes, place: Place = VIDEO_ENTRY) -> None:
    """Put boxes into a place, if the file has it. The index must come after the media, so that no media moves."""
    with path.open("r+b") as file:
        chain = dict(_places(file)).get(place)
        if not chain or not boxes:
            return
        # In a video's entry they belong after the decoder's configuration, and before the optional boxes.
        inside = _inside(file, chain[-1])
        at = inside[0 if place == VIDEO_ENTRY else -1].end if inside else chain[-1].end
        rest = _read(file, at, -1)
        file.seek(at)
        file.write(boxes + rest)
        for box in chain[1:]:
            file.seek(box.start)
            file.write((box.end - box.start + len(boxes)).to_bytes(4))


def st3d(layout: Layout) -> bytes | None:
    """The box for a layout. There is none for a right eye on top."""
    modes = [mode for mode, known in ST3D_MODES.items() if known == Layout(layout.packing, layout.right_first)]
    return boxed(b"st3d", bytes(4) + bytes(modes)) if modes else None


def _places(file: BinaryIO) -> Iterator[tuple[Place, list[IsoBox]]]:
    """Each place, with the boxes that lead to it from the whole file down."""
    root = [IsoBox(b"", 0, 0, file.seek(0, os.SEEK_END))]
    yield FILE, root
    handlers: list[bytes] = []
    for movie in _below(file, root, b"moov"):
        yield Place("moov"), movie
        yield from ((Place("udta"), chain) for chain in _below(file, movie, b"udta"))
        for track in _below(file, movie, b"trak"):
            handler = b"".join(_read(file, chain[-1].body + 8, 4) for chain in _below(file, track, b"mdia", b"hdlr"))
            which = handler, handlers.count(handler)
            handlers.append(handler)
            yield Place("trak", *which), track
            yield from ((Place("udta", *which), chain) for chain in _below(file, track, b"udta"))
            if handler not in (VIDEO, SOUND):
                continue
            for table in _below(file, track, b"mdia", b"minf", b"stbl", b"stsd"):
                for entry in _inside(file, table[-1])[:1]:
                    version = int.from_bytes(_read(file, entry.body + 8, 2))
                    skipped = _VIDEO_FIELDS_BYTES if handler == VIDEO else _SOUND_FIELDS_BYTES.get(version, 0)
                    yield Place("entry", *which), [*table, entry._replace(body=entry.body + skipped)]


def _below(file: BinaryIO, chain: list[IsoBox], *kinds: bytes) -> list[list[IsoBox]]:
    """Every way to go on from a chain of boxes through boxes of these kinds."""
    chains = [chain]
    for kind in kinds:
        chains = [[*chain, box] for chain in chains for box in _inside(file, chain[-1]) if box.kind == kind]
    return chains


def _inside(file: BinaryIO, parent: IsoBox) -> list[IsoBox]:
    return [box for box in children(file, parent.body, parent.end) if box.end <= parent.end]


def _read(file: BinaryIO, start: int, size: int) -> bytes:
    file.seek(start)
    return file.read(size)
