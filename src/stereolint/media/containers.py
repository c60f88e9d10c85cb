"""Picture files that keep their eyes apart, or say how they are packed: MPO, spatial HEIC, VR180, JPS and PNG."""

import base64
import re
import struct
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from stereolint.errors import InputError, NotStereoError
from stereolint.media.layouts import Layout, Packing, parse_layout
from stereolint.media.pictures import check_size, decode, decoding, from_array, open_image
from stereolint.media.rig import RIG_KEY, Record
from stereolint.pair import Panorama, Picture

_MPO_VIEWS = ("Multi-Frame Image: (Disparity)", "Multi-Frame Image: (Multi-Angle)")
XMP_EXTENSION = b"http://ns.adobe.com/xmp/extension/\0"
JPS_MARK = b"_JPSJPS_"
JPS_PACKINGS: dict[int, Packing] = {1: "interlaced", 2: "sbs", 3: "tb"}
_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"mif1", b"msf1")


@dataclass(frozen=True)
class Contents:
    """What a file holds: one picture with both eyes in it, or the left eye's and the right's."""

    pictures: tuple[Picture, ...]
    container: str | None = None
    layout: Layout = field(default_factory=Layout)
    """What the file's own tags say."""
    projection: Panorama | None = None
    gap_px: int | None = None
    """What lies between the eyes, where the tags say that they fill the rest."""
    record: Record | None = None
    assumed: tuple[str, ...] = ()


def read_contents(path: Path, *, expect_stereo: bool = True) -> Contents:
    """Open a picture file by what is in it, not by its suffix."""
    with decoding():
        with path.open("rb") as file:
            head = file.read(12)
        if head[4:8] == b"ftyp" and head[8:] in _HEIF_BRANDS:
            return _read_heif(path)
        with open_image(path) as image:
            contents = image_contents(image, path)
    if expect_stereo and path.suffix.lower() == ".mpo" and len(contents.pictures) < 2:
        raise NotStereoError("not a stereo pair: this MPO holds one view, and at most a preview or gain map of it")
    return contents


def image_contents(image: Image.Image, path: Path | None = None) -> Contents:
    """The contents of an opened image."""
    if views := _mpo_views(image):
        return Contents(tuple(_mpo_picture(image, index, path) for index in views), "mpo")
    picture = decode(image, path)
    xmp = _xmp(image)
    if right := _xmp_value(xmp, "GImage:Data"):
        other = decode(open_image(base64.b64decode(right + b"==")))
        return Contents((picture, other), "vr180", projection=_photo_sphere(xmp))
    has_more = image.format != "MPO" and getattr(image, "is_animated", False)
    assumed = ("The file holds several pictures, and only the first was read.",) if has_more else ()
    record = Record.from_text(image.info[RIG_KEY]) if RIG_KEY in image.info else None
    layout, gap_px = _tagged_layout(image, path, record)
    return Contents((picture,), None, layout, _photo_sphere(xmp), gap_px, record, assumed)


def _mpo_views(image: Image.Image) -> list[int]:
    """CIPA DC-007 numbers viewpoints from left to right. Of more than two, take the middle neighbours."""
    entries = (getattr(image, "mpinfo", None) or {}).get(0xB002, [])
    types = [entry["Attribute"]["MPType"] for entry in entries]
    views = [index for index, kind in enumerate(types) if kind in _MPO_VIEWS]
    if len(views) < 2 and len(types) > 1:
        # Some writers, Pillow among them, leave the type open. A preview or gain map differs in size or mode.
        first, views = (image.size, image.mode), [0]
        image.seek(1)
        if (image.size, image.mode) == first and not re.search(b"(?i)gain_?map|hdrgm", _xmp(image)):
            views.append(1)
        image.seek(0)
    return views[len(views) // 2 - 1 :][:2] if len(views) > 1 else []


def _mpo_picture(image: Image.Image, index: int, path: Path | None) -> Picture:
    image.seek(index)
    return decode(image, path if index == 0 else None)


def _read_heif(path: Path) -> Contents:
    """ISO/IEC 23008-12: the first entity of a `ster` group is the left view, whichever image is primary."""
    import pillow_heif

    file = pillow_heif.open_heif(path, convert_hdr_to_8bit=False)
    groups = [group["images"] for group in file.info.get("entity_groups", []) if group["type"] == "ster"]
    if groups and (len(groups[0]) != 2 or None in groups[0]):
        raise InputError("the file is damaged: its stereo group does not name two pictures")
    images = [file[index] for index in (groups[0] if groups else [file.primary_index])]
    for image in images:
        check_size(*image.size)
    # libheif has turned the pixels upright, so the EXIF data, whose orientation would turn them again, is left out.
    pictures = tuple(from_array(np.array(image), icc_profile=image.info.get("icc_profile")) for image in images)
    return Contents(pictures, "spatial-heic" if groups else None)


def _segments(image: Image.Image, marker: str, prefix: bytes) -> list[bytes]:
    segments = getattr(image, "applist", [])
    return [data[len(prefix) :] for name, data in segments if name == marker and data.startswith(prefix)]


def _xmp(image: Image.Image) -> bytes:
    """XMP part 3: each piece of extended XMP starts with a 32-byte digest, the whole length, and its own offset."""
    pieces = sorted(_segments(image, "APP1", XMP_EXTENSION), key=lambda piece: piece[:40])
    main = image.info.get("xmp") or b""
    return (main.encode() if isinstance(main, str) else main) + b"".join(piece[40:] for piece in pieces)


def _xmp_value(xmp: bytes, name: str) -> bytes | None:
    """A simple property, written as an attribute or as an element."""
    match = re.search(name.encode() + rb"""\s*(?:=\s*["']|>)([^"'<]*)""", xmp)
    return re.sub(rb"&#\w+;", b"", match[1]) if match else None


def _photo_sphere(xmp: bytes) -> Panorama | None:
    """Google's Photo Sphere tags place the picture within a full sphere, at any scale."""
    names = ("CroppedAreaLeft", "CroppedAreaTop", "CroppedAreaImageWidth", "CroppedAreaImageHeight", "FullPanoWidth")
    values: list[Any] = [_xmp_value(xmp, f"GPano:{name}Pixels") for name in names]
    if not all(values) or min(map(float, values[2:])) <= 0:
        return Panorama() if _xmp_value(xmp, "GPano:ProjectionType") == b"equirectangular" else None
    left, top, width, height, _ = (360 * float(value) / float(values[-1]) for value in values)
    return Panorama(left - 180, left + min(width, 360) - 180, max(90 - top - height, -90), min(90 - top, 90))


def _tagged_layout(image: Image.Image, path: Path | None, record: Record | None) -> tuple[Layout, int | None]:
    if record:
        layout = parse_layout(record.layout)
        return (layout | Layout(half=False), 0) if record.fills else (layout, None)
    for segment in _segments(image, "APP3", JPS_MARK):
        # VRex's descriptor. Its flags are 1 for half height, 2 for half width, and 4 for the left eye first.
        _, gap_px, flags, packing, stereo = struct.unpack_from(">HBBBB", segment)
        if stereo == 1 and packing in JPS_PACKINGS:
            return Layout(JPS_PACKINGS[packing], not flags & 4, half=bool(flags & 3)), gap_px or None
    if path and image.format == "PNG":
        with path.open("rb") as file:  # Pillow drops public chunks that it does not know
            chunk = re.search(rb"\0\0\0\x01sTER(.)", file.read(1 << 16).partition(b"IDAT")[0])
        if chunk:  # mode 0 is cross-fuse, and the second eye starts at a multiple of eight
            padding_px = -image.width % 16
            return Layout("sbs", chunk[1] == b"\0", half=False), padding_px if padding_px < 8 else None
    return Layout(), None
