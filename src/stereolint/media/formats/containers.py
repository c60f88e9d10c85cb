"""Opening a picture file: the eyes that it keeps apart, or what it says of how they are packed."""

from dataclasses import dataclass, field
from pathlib import Path

from PIL import Image

from stereolint.core.pair import Panorama, Picture
from stereolint.media.formats import mpo, vr_photo
from stereolint.media.formats.capture_record import RIG_KEY, CaptureRecord
from stereolint.media.formats.layout_tags import Tag, read_tag
from stereolint.media.layouts import Layout, parse_layout
from stereolint.media.pictures import check_size, decode, decoding, open_image

MPO, SPATIAL_HEIC, VR180 = "mpo", "spatial-heic", "vr180"
_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"mif1", b"msf1")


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
    """Open a picture file by what is in it, not by its suffix."""
    with decoding(), path.open("rb") as file:
        head = file.read(64)
        file.seek(0)
        if head[4:8] == b"ftyp" and head[8:12] in _HEIF_BRANDS and b"avif" not in head[: int.from_bytes(head[:4])]:
            from stereolint.media.formats import heif

            pictures = heif.read(file.read())
            return Contents(pictures, SPATIAL_HEIC if len(pictures) == 2 else None)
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
    picture, tags = decode(image, data), vr_photo.read_tags(image)
    projection = None
    if tags:
        picture, projection = vr_photo.TaggedPicture(**vars(picture), tags=tags), vr_photo.projection(tags)
        if right := vr_photo.right_eye(tags):
            return Contents((picture, decode(open_image(right), right)), VR180, projection=projection)
    has_more = image.format != "MPO" and getattr(image, "is_animated", False)
    assumed = ("The file holds several pictures, and only the first was read.",) if has_more else ()
    record = CaptureRecord.from_text(image.info[RIG_KEY]) if RIG_KEY in image.info else None
    tag = _recorded(record) if record else read_tag(image, data)
    return Contents((picture,), None, tag, projection, record, assumed)


def _recorded(record: CaptureRecord) -> Tag:
    layout = parse_layout(record.layout)
    return Tag(layout | Layout(half=False), 0) if record.fills else Tag(layout)
