"""HEIC pictures and spatial photos. In ISO/IEC 23008-12, a `ster` group names the left view and then the right."""

import io
import struct
from dataclasses import dataclass
from typing import Any

import numpy as np

from stereolint.core.errors import InputError
from stereolint.core.pair import Picture
from stereolint.media.formats.colour_codes import UNSPECIFIED, matrix_for
from stereolint.media.formats.heif import boxes
from stereolint.media.formats.heif.boxes import ADJUSTMENT, LENS, POSITION
from stereolint.media.formats.iso_boxes import boxed
from stereolint.media.formats.metadata.model import Metadata
from stereolint.media.pictures import check_size, enough_memory, from_array

QUALITY = 95
_ADJUSTMENT_STEPS = 10_000
"""Apple's adjustment counts these to an eye's width."""


@dataclass(frozen=True, eq=False)
class HeifPicture(Picture):
    """A picture with what only another HEIF file can hold."""

    tiling: dict[str, Any] | None = None
    camera: tuple[bytes, ...] = ()
    """Its camera's properties, each a box without the size."""
    group: tuple[bytes, ...] = ()
    """The same of its stereo group."""


Image = tuple[np.ndarray, Metadata, Picture | None]
"""New pixels, their metadata, and the picture that they replace."""


def read(data: bytes) -> tuple[tuple[Picture, ...], float]:
    """The left and the right view, whichever image is primary, or else the only image; and the `player_shift`."""
    file = _open(data)
    groups = file.info.get("entity_groups", [])
    stereo = next((group for group in groups if group["type"] == "ster"), None)
    if stereo is None:
        if len(file) > 1 and not any(group["type"] == "altr" for group in groups):
            raise InputError(f"the file holds {len(file)} pictures and no stereo group; save each as its own file")
        return (_picture(file[file.primary_index], file=data),), 0
    # A view with a gain map is a group of alternatives, and libheif lists only the plain one as an image.
    alternatives = {group["id"]: group for group in groups if group["type"] == "altr"}
    eyes = []
    for entity, index in zip(stereo["entities"], stereo["images"], strict=True):
        choices = alternatives.get(entity, {"entities": [entity], "images": [index]})
        listed = zip(choices["entities"], choices["images"], strict=True)
        eyes += [(item, image) for item, image in listed if image is not None][:1]
    if len(eyes) != 2:
        raise InputError("the file is damaged: its stereo group does not name two pictures")
    properties = boxes.properties(data)
    group = properties.get(stereo["id"], [])
    unread = ("the pictures outside the stereo pair",) if len(file) > 2 else ()
    shared = {"file": data, "unread": unread, "group": _camera(group)}
    pictures = tuple(_picture(file[index], camera=_camera(properties.get(item, [])), **shared) for item, index in eyes)
    # The adjustment belongs to the group, but the Vision Pro's own camera gives it to each view.
    adjustment = next((box for box in group + properties.get(eyes[0][0], []) if box.startswith(ADJUSTMENT)), bytes(4))
    return pictures, -int.from_bytes(adjustment[-4:], signed=True) / _ADJUSTMENT_STEPS


def describe(data: bytes, found: Metadata) -> None:
    info = _open(data).info
    found.icc_profile, found.exif, found.xmp = info.get("icc_profile"), info["exif"], info.get("xmp") or b""
    boxes.describe(data, found)


def _open(data: bytes) -> Any:
    import pillow_heif

    return pillow_heif.open_heif(data, convert_hdr_to_8bit=False)


def _picture(image: Any, **fields: Any) -> HeifPicture:
    import pillow_heif

    check_size(*image.size)
    info = dict(image.info)
    pillow_heif.set_orientation(info)  # libheif turns the pixels upright, and EXIF must not turn them again
    with enough_memory(*image.size):
        picture = from_array(
            np.array(image), icc_profile=info.get("icc_profile"), exif=info["exif"], xmp=info.get("xmp")
        )
    return HeifPicture(**vars(picture) | fields, tiling=info.get("tiling"))


def _camera(properties: list[bytes]) -> tuple[bytes, ...]:
    """A camera is described before any turn, flip or crop, so it no longer holds once the pixels have had one."""
    if any(box.startswith((b"irot", b"imir", b"clap")) and box != b"irot\0" for box in properties):
        return ()
    return tuple(box for box in properties if box.startswith((*POSITION, *LENS, *ADJUSTMENT)))


def encode(pixels: np.ndarray, metadata: Metadata, source: Picture | None) -> bytes:
    return boxes.with_properties(_encode((pixels, metadata, source)), boxes.hdr_boxes(metadata))


def encode_spatial(left: Image, right: Image, baseline_scale: float | None, player_shift: float) -> bytes:
    """A spatial photo, for eyes whose baseline was scaled by that much, or by an unknown amount."""
    cameras = [getattr(source, "camera", ()) for _, _, source in (left, right)]
    group = getattr(left[2], "group", ())
    if player_shift and not any(box.startswith(ADJUSTMENT) for box in (*group, *cameras[0])):
        group = (*group, ADJUSTMENT[0] + bytes(4))
    is_cropped = left[2] is not None and left[0].shape[:2] != left[2].rgb.shape[:2]

    def kept(properties: tuple[bytes, ...]) -> list[bytes]:
        valid = (box for box in properties if not (is_cropped and box.startswith(LENS)))
        return [boxed(new[:4], new[4:]) for box in valid if (new := _moved(box, baseline_scale, player_shift))]

    views = [kept(camera) + boxes.hdr_boxes(image[1]) for camera, image in zip(cameras, (left, right), strict=True)]
    return boxes.with_stereo_group(_encode(left, right), views[0], views[1], kept(group))


def _encode(*images: Image) -> bytes:
    """16 bits are stored as 10."""
    import pillow_heif

    file, buffer = pillow_heif.HeifFile(), io.BytesIO()
    for pixels, metadata, source in images:
        mode = ("L" if pixels.ndim == 2 else "RGBA"[: pixels.shape[2]]) + (";16" if pixels.itemsize == 2 else "")
        info = file.add_frombytes(mode, pixels.shape[1::-1], pixels.tobytes()).info
        info |= {"icc_profile": metadata.icc_profile, "exif": metadata.exif, "xmp": metadata.xmp or None}
        info["tiling"] = getattr(source, "tiling", None)
        if metadata.colours or metadata.icc_profile:  # without tags, pillow-heif would declare sRGB beside the profile
            primaries, transfer = metadata.colours or (UNSPECIFIED, UNSPECIFIED)
            info["nclx_profile"] = {
                "color_primaries": primaries,
                "transfer_characteristics": transfer,
                "matrix_coefficients": matrix_for(primaries),
                "full_range_flag": 1,
            }
    file.save(buffer, quality=QUALITY)
    return buffer.getvalue()


def _moved(box: bytes, baseline_scale: float | None, player_shift: float) -> bytes | None:
    """A property as it holds for the new eyes, or None if that is not known. A camera's x grows with the baseline."""
    if box.startswith(ADJUSTMENT):
        return box[:-4] + _signed(-player_shift * _ADJUSTMENT_STEPS)
    if box.startswith(LENS):
        return box
    if baseline_scale is None:
        return None
    flags_at = 20 if box.startswith(b"uuid") else 4
    at = flags_at + 4
    if not int.from_bytes(box[flags_at:at]) & 1:  # the lowest flag says that x follows
        return box
    return box[:at] + _signed(int.from_bytes(box[at : at + 4], signed=True) * baseline_scale) + box[at + 4 :]


def _signed(value: float) -> bytes:
    return struct.pack(">i", max(-(2**31), min(round(value), 2**31 - 1)))
