"""Opening a picture file: the eyes that it keeps apart, or what it says of how they are packed."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from stereolint.core.errors import InputError
from stereolint.core.pair import Panorama, Picture
from stereolint.media.formats import mpo, vr_photo
from stereolint.media.formats.animation import frame_numbers
from stereolint.media.formats.capture_record import RIG_KEY, CaptureRecord
from stereolint.media.formats.dumps import dds, exr, linear
from stereolint.media.formats.heif import avif, boxes, heic
from stereolint.media.formats.layout_tags import Tag, read_tag
from stereolint.media.layouts import Layout, parse_layout
from stereolint.media.pictures import check_size, decode, decoding, open_image
from stereolint.media.suffixes import REFUSED_PICTURES

MPO, SPATIAL_HEIC, VR180, TWO_LAYERS = "mpo", "spatial-heic", "vr180", "two-layers"
_FLOAT_PICTURE = re.compile(rb"#\?(?:RADIANCE|RGBE).*?\n-Y (\d+) \+X (\d+)|P[Ff]\s+(\d+)\s+(\d+)", re.DOTALL)
"""The header of a Radiance picture or a portable float map, which OpenCV reads."""
_HEAD_BYTES = 4096


@dataclass(frozen=True)
class Contents:
    """What a file holds: one picture with both eyes in it, or the left eye's and the right's."""

    pictures: tuple[Picture, ...]
    container: str | None = None
    tag: Tag = field(default_factory=Tag)
    projection: Panorama | None = None
    record: CaptureRecord | None = None
    assumed: tuple[str, ...] = ()
    player_shift: float = 0.0


def read_contents(path: Path) -> Contents:
    """Open a picture file. What is in it tells its format, and not its suffix."""
    if path.suffix.lower() in REFUSED_PICTURES:  # most camera raw would open as a TIFF, and give only its thumbnail
        raise InputError(f"stereolint does not read {path.suffix} files; convert it to PNG")
    with decoding(), path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
        file.seek(0)
        if boxes.is_heic(head):
            pictures, player_shift = heic.read(file.read())
            return Contents(pictures, SPATIAL_HEIC if len(pictures) == 2 else None, player_shift=player_shift)
        if head.startswith((exr.MAGIC, dds.MAGIC)):
            pictures = (exr if head.startswith(exr.MAGIC) else dds).read(file.read())
            return Contents(pictures, TWO_LAYERS if len(pictures) == 2 else None)
        if header := _FLOAT_PICTURE.match(head):
            check_size(*map(int, header.group(2, 1) if header[1] else header.group(3, 4)))
            return Contents((_float_picture(file.read()),))
        with open_image(file) as image:
            check_size(*image.size)
            file.seek(0)
            contents = image_contents(image, file.read())
    if path.suffix.lower() == ".mpo" and len(contents.pictures) < 2:
        why = "this MPO holds one view, and at most a preview or gain map of it"
        return Contents(contents.pictures, tag=Tag(not_stereo=why))
    return contents


def image_contents(image: Image.Image, data: bytes | None = None) -> Contents:
    """The contents of an opened image. `data` is its file, which tells more and decodes faster."""
    if eyes := mpo.read_eyes(image, data):
        return Contents(eyes, MPO)
    deep = avif.decode_deep(data, image.size) if data and image.format == "AVIF" else None
    picture, tags = decode(image, data, deep), vr_photo.read_tags(image)
    projection = None
    if tags:
        picture, projection = vr_photo.TaggedPicture(**vars(picture), tags=tags), vr_photo.projection(tags)
        if right := vr_photo.right_eye(tags):
            return Contents((picture, decode(open_image(right), right)), VR180, projection=projection)
    has_more = len(frame_numbers(image)) > 1
    assumed = ("The file holds several pictures, and only the first was read.",) if has_more else ()
    record = CaptureRecord.from_text(image.info[RIG_KEY]) if RIG_KEY in image.info else None
    tag = _recorded(record) if record else read_tag(image, data)
    return Contents((picture,), None, tag, projection, record, assumed)


def _float_picture(data: bytes) -> Picture:
    light = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if light is None:
        raise InputError("the file is damaged or cut short")
    return linear.shown(cv2.cvtColor(light, cv2.COLOR_GRAY2RGB if light.ndim == 2 else cv2.COLOR_BGR2RGB))


def _recorded(record: CaptureRecord) -> Tag:
    layout = parse_layout(record.layout)
    return Tag(layout | Layout(half=False), 0) if record.fills else Tag(layout)
