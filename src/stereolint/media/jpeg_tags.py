"""Writing the stereo containers that are JPEG underneath: JPS, MPO and VR180."""

import base64
import hashlib
import struct

from stereolint.media.containers import JPS_MARK, JPS_PACKINGS, XMP_EXTENSION
from stereolint.media.layouts import Layout
from stereolint.pair import Panorama

_XMP_PIECE_BYTES = 65_000
_LONG, _RATIONAL, _UNDEFINED, _SRATIONAL = 4, 5, 7, 10
_DISPARITY_IMAGE, _REPRESENTATIVE = 0x020002, 0x20000000


def _segment(number: int, data: bytes) -> bytes:
    return struct.pack(">BBH", 0xFF, 0xE0 + number, len(data) + 2) + data


def _header_end(jpeg: bytes) -> int:
    """JFIF and EXIF must stay first."""
    at = 2
    while jpeg[at + 1] in (0xE0, 0xE1):
        at += 2 + int.from_bytes(jpeg[at + 2 : at + 4])
    return at


def _insert(jpeg: bytes, segments: bytes) -> bytes:
    at = _header_end(jpeg)
    return jpeg[:at] + segments + jpeg[at:]


def with_jps_descriptor(jpeg: bytes, layout: Layout) -> bytes:
    """Say in the file how its eyes are packed."""
    code = next(code for code, packing in JPS_PACKINGS.items() if packing == layout.packing)
    flags = (2 if layout.packing == "sbs" else 1) * bool(layout.half) + 4 * (not layout.right_first)
    return _insert(jpeg, _segment(3, JPS_MARK + struct.pack(">HBBBBH", 4, 0, flags, code, 1, 0)))


def mpo(left: bytes, right: bytes) -> bytes:
    """Two JPEGs as the disparity images of CIPA DC-007. Pillow's own writer leaves their type undefined."""

    def directory(start: int, entries: list[tuple[int, int, int, bytes]], more: bool = False) -> bytes:
        table, data, data_start = b"", b"", start + 2 + 12 * len(entries) + 4
        for tag, kind, count, value in entries:
            inline = len(value) <= 4
            table += struct.pack(">HHI", tag, kind, count) + (value if inline else (data_start + len(data)).to_bytes(4))
            data += b"" if inline else value
        return len(entries).to_bytes(2) + table + (more * (data_start + len(data))).to_bytes(4) + data

    def view(number: int) -> list[tuple[int, int, int, bytes]]:
        unknown = b"\xff" * 8  # convergence angle and baseline
        numbers = [(0xB101, _LONG, 1, number.to_bytes(4)), (0xB204, _LONG, 1, (1).to_bytes(4))]
        return [*numbers, (0xB205, _SRATIONAL, 1, unknown), (0xB206, _RATIONAL, 1, unknown)]

    start, version = b"MPF\0MM\0*\0\0\0\x08", (0xB000, _UNDEFINED, 4, b"0100")
    second = _insert(right, _segment(2, start + directory(8, [version, *view(2)])))

    def first(size: int) -> bytes:
        # Offsets count from the byte-order mark, eight bytes into the segment.
        offset = max(size - _header_end(left) - 8, 0)
        entries = struct.pack(
            ">8I", _DISPARITY_IMAGE | _REPRESENTATIVE, size, 0, 0, _DISPARITY_IMAGE, len(second), offset, 0
        )
        index = directory(8, [version, (0xB001, _LONG, 1, (2).to_bytes(4)), (0xB002, _UNDEFINED, 32, entries)], True)
        return _insert(left, _segment(2, start + index + directory(8 + len(index), view(1))))

    return first(len(first(0))) + second


def vr180(left: bytes, right: bytes, size: tuple[int, int], panorama: Panorama | None) -> bytes:
    """Google's VR photo: the left eye is the JPEG, and the right eye lies in its extended XMP."""
    extended = _xmp({"GImage:Data": base64.b64encode(right).decode()})
    digest = hashlib.md5(extended, usedforsecurity=False).hexdigest().upper()
    tags: dict[str, object] = {"GImage:Mime": "image/jpeg", "xmpNote:HasExtendedXMP": digest}
    if panorama:
        per_deg = size[0] / (panorama.east_deg - panorama.west_deg)
        pixels = {
            "CroppedAreaLeft": (panorama.west_deg + 180) * per_deg,
            "CroppedAreaTop": (90 - panorama.north_deg) * per_deg,
            "CroppedAreaImageWidth": size[0],
            "CroppedAreaImageHeight": size[1],
            "FullPanoWidth": 360 * per_deg,
            "FullPanoHeight": 180 * per_deg,
        }
        tags |= {f"GPano:{name}Pixels": round(value) for name, value in pixels.items()}
        tags["GPano:ProjectionType"] = "equirectangular"
    segments = [b"http://ns.adobe.com/xap/1.0/\0" + _xmp(tags)]
    for at in range(0, len(extended), _XMP_PIECE_BYTES):
        header = XMP_EXTENSION + digest.encode() + struct.pack(">II", len(extended), at)
        segments.append(header + extended[at : at + _XMP_PIECE_BYTES])
    return _insert(left, b"".join(_segment(1, segment) for segment in segments))


def _xmp(tags: dict[str, object]) -> bytes:
    attributes = " ".join(f'{name}="{value}"' for name, value in tags.items())
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description rdf:about="" xmlns:xmpNote="http://ns.adobe.com/xmp/note/" '
        'xmlns:GImage="http://ns.google.com/photos/1.0/image/" xmlns:GPano="http://ns.google.com/photos/1.0/panorama/" '
        f"{attributes}/></rdf:RDF></x:xmpmeta>"
    ).encode()
