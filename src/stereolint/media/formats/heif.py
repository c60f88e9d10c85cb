"""HEIF pictures and spatial photos. In ISO/IEC 23008-12, a `ster` group names the left view and then the right."""

import io
import struct
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pillow_heif

from stereolint.core.errors import InputError
from stereolint.core.pair import Picture
from stereolint.media.formats import heif_boxes
from stereolint.media.formats.iso_boxes import boxed
from stereolint.media.pictures import check_size, from_array

QUALITY = 95
_KEPT_INFO = ("xmp", "nclx_profile", "tiling", "content_light_level", "mastering_display_colour_volume")
_BY_PROFILE = {"color_primaries": 2, "transfer_characteristics": 2, "matrix_coefficients": 6, "full_range_flag": 1}
"""H.273's "unspecified", or pillow-heif would declare sRGB beside an ICC profile that says otherwise."""
# Apple writes a camera's position and its own disparity adjustment as `uuid` boxes, and the standard has `cmex`.
_POSITION = b"cmex", b"uuid" + bytes.fromhex("4363e9145b7d4aab97aebea69803b434")
_LENS = b"cmin", b"uuid" + bytes.fromhex("22cc04c7d6d94e079d904eb6ecbaf3a3")
_ADJUSTMENT = b"uuid" + bytes.fromhex("de22508536cb436587432f8705e7c78a")


@dataclass(frozen=True, eq=False)
class HeifPicture(Picture):
    """A picture with what only another HEIF file can hold."""

    info: dict[str, Any] = field(default_factory=dict)
    camera: tuple[bytes, ...] = ()
    """Its camera's properties, each a box without the size."""
    group: tuple[bytes, ...] = ()
    """The same of its stereo group."""


def read(data: bytes) -> tuple[Picture, ...]:
    """The left and the right view, whichever image is primary, or else the primary image."""
    file = pillow_heif.open_heif(data, convert_hdr_to_8bit=False)
    groups = file.info.get("entity_groups", [])
    stereo = next((group for group in groups if group["type"] == "ster"), None)
    if stereo is None:
        return (_picture(file[file.primary_index]),)
    # A view with a gain map is a group of alternatives, and libheif lists only the plain one as an image.
    alternatives = {group["id"]: group for group in groups if group["type"] == "altr"}
    eyes = []
    for entity, index in zip(stereo["entities"], stereo["images"], strict=True):
        choices = alternatives.get(entity, {"entities": [entity], "images": [index]})
        eyes += [both for both in zip(choices["entities"], choices["images"], strict=True) if both[1] is not None][:1]
    if len(eyes) != 2:
        raise InputError("the file is damaged: its stereo group does not name two pictures")
    properties = heif_boxes.properties(data)
    group = _camera(properties.get(stereo["id"], []))
    return tuple(_picture(file[index], camera=_camera(properties.get(item, [])), group=group) for item, index in eyes)


def _picture(image: Any, **fields: Any) -> HeifPicture:
    check_size(*image.size)
    info = dict(image.info)
    pillow_heif.set_orientation(info)  # libheif turns the pixels upright, and EXIF must not turn them again
    picture = from_array(np.array(image), icc_profile=info.get("icc_profile"), exif=info["exif"])
    return HeifPicture(**vars(picture), info={name: info[name] for name in _KEPT_INFO if name in info}, **fields)


def _camera(properties: list[bytes]) -> tuple[bytes, ...]:
    """A camera is described before any turn, flip or crop, so it no longer holds once the pixels have had one."""
    if any(box.startswith((b"irot", b"imir", b"clap")) and box != b"irot\0" for box in properties):
        return ()
    return tuple(box for box in properties if box.startswith((*_POSITION, *_LENS, _ADJUSTMENT)))


def encode(*images: tuple[np.ndarray, Picture]) -> bytes:
    """A file of new pixels, each with the metadata of the picture that it replaces. 16 bits are stored as 10."""
    file, buffer = pillow_heif.HeifFile(), io.BytesIO()
    for pixels, source in images:
        mode = ("L" if pixels.ndim == 2 else "RGBA"[: pixels.shape[2]]) + (";16" if pixels.itemsize == 2 else "")
        image = file.add_frombytes(mode, pixels.shape[1::-1], pixels.tobytes())
        image.info |= {"nclx_profile": _BY_PROFILE} if source.icc_profile else {}
        image.info |= getattr(source, "info", {}) | {"icc_profile": source.icc_profile, "exif": source.exif}
    file.save(buffer, quality=QUALITY)
    return buffer.getvalue()


def encode_spatial(
    left: tuple[np.ndarray, Picture], right: tuple[np.ndarray, Picture], baseline_scale: float | None, shifted: bool
) -> bytes:
    """A spatial photo, for eyes whose baseline was scaled by that much, or by an unknown amount."""
    cameras = [getattr(left[1], "camera", ()), getattr(right[1], "camera", ()), getattr(left[1], "group", ())]
    kept = [
        [boxed(moved[:4], moved[4:]) for box in camera if (moved := _moved(box, baseline_scale, shifted))]
        for camera in cameras
    ]
    return heif_boxes.with_stereo_group(encode(left, right), *kept)


def _moved(box: bytes, baseline_scale: float | None, shifted: bool) -> bytes | None:
    """A camera's x grows with the baseline. So does the adjustment, unless the eyes now have their own shift."""
    if box.startswith(_LENS):
        return box
    if baseline_scale is None:
        return None
    at, scale = 20 if box.startswith(b"uuid") else 4, baseline_scale
    if box.startswith(_ADJUSTMENT):
        scale *= not shifted
    elif int.from_bytes(box[at : at + 4]) & 1:  # the lowest flag says that x follows
        at += 4
    else:
        return box
    value = round(int.from_bytes(box[at : at + 4], signed=True) * scale)
    return box[:at] + struct.pack(">i", max(-(2**31), min(value, 2**31 - 1))) + box[at + 4 :]
