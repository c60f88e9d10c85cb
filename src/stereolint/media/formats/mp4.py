"""The few MP4 boxes that FFmpeg does not hand over: those of Google's Spherical Video V2."""

import os
import struct
from pathlib import Path
from typing import BinaryIO

from stereolint.core.pair import Panorama
from stereolint.media.formats.iso_boxes import VISUAL_ENTRIES, IsoBox, boxed, children
from stereolint.media.layouts import Layout

ST3D_MODES = {1: Layout("tb", False), 2: Layout("sbs", False), 4: Layout("sbs", True)}
MAX_BOX_BYTES = 16 << 20
_TO_SAMPLE_ENTRY = (b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd")


def _sample_entry(file: BinaryIO, start: int, end: int, depth: int = 0) -> list[IsoBox]:
    """The first video track's sample entry, after all the boxes that hold it."""
    for box in children(file, start, end):
        if depth == len(_TO_SAMPLE_ENTRY):
            return [box] if box.kind in VISUAL_ENTRIES and box.end <= end else []
        if box.kind == _TO_SAMPLE_ENTRY[depth] and (
            inner := _sample_entry(file, box.body, min(box.end, end), depth + 1)
        ):
            return [box, *inner]
    return []


def is_cut_short(path: Path) -> bool:
    """Whether the file is an MP4 that ends inside its media or its index."""
    size = path.stat().st_size
    with path.open("rb") as file:
        is_mp4 = file.read(8)[4:] == b"ftyp"
        return is_mp4 and any(b.end > size and b.kind in (b"mdat", b"moov", b"moof") for b in children(file, 0, size))


def stereo_boxes(path: Path) -> dict[bytes, bytes]:
    """The whole `st3d` and `sv3d` boxes, where the file has them."""
    found = {}
    with path.open("rb") as file:
        for entry in _sample_entry(file, 0, path.stat().st_size)[-1:]:
            for box in children(file, entry.body, entry.end):
                if box.kind in (b"st3d", b"sv3d") and box.end <= min(entry.end, box.start + MAX_BOX_BYTES):
                    file.seek(box.start)
                    found[box.kind] = file.read(box.end - box.start)
    return found


def st3d(layout: Layout) -> bytes | None:
    """The box for a layout. There is none for a right eye on top."""
    modes = [mode for mode, known in ST3D_MODES.items() if known == Layout(layout.packing, layout.right_first)]
    return boxed(b"st3d", bytes(4) + bytes(modes)) if modes else None


def sv3d(panorama: Panorama) -> bytes:
    """The box for an equirectangular projection. Its bounds are the shares cut from each edge, in 0.32 fixed point."""
    west, east, south, north = panorama
    shares = (90 - north) / 180, (south + 90) / 180, (west + 180) / 360, (180 - east) / 360
    bounds = boxed(b"equi", struct.pack(">5I", 0, *(int(max(share, 0) * 0xFFFFFFFF) for share in shares)))
    return boxed(
        b"sv3d", boxed(b"svhd", bytes(4) + b"stereolint\0") + boxed(b"proj", boxed(b"prhd", bytes(16)) + bounds)
    )


def add_boxes(path: Path, boxes: bytes) -> None:
    """Put boxes into the video's sample entry. The index must be the file's last box, so that no media moves."""
    with path.open("r+b") as file:
        chain = _sample_entry(file, 0, file.seek(0, os.SEEK_END))
        if not chain:
            return
        # They belong after the decoder's configuration, and before the optional boxes.
        at = next(children(file, chain[-1].body, chain[-1].end)).end
        file.seek(at)
        rest = file.read()
        file.seek(at)
        file.write(boxes + rest)
        for box in chain:
            file.seek(box.start)
            file.write((box.end - box.start + len(boxes)).to_bytes(4))
