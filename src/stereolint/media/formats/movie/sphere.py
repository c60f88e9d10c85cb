"""How a video lies on a sphere, in the two versions of Google's Spherical Video.

Version 2's `sv3d` box is our form for all of them, since it can hold what any other says.
"""

import io
import re
import struct
from typing import NamedTuple

from stereolint.core.errors import InputError
from stereolint.core.pair import Panorama
from stereolint.media.formats import vr_photo
from stereolint.media.formats.iso_boxes import boxed, children
from stereolint.media.layouts import Layout

V1_BOX = b"uuid" + bytes.fromhex("ffcc8263f8554a938814587a02521fdd")
V1_TAG = "spherical-video"
"""Where an MP4 and a Matroska file keep version 1, which is XML."""
EQUIRECTANGULAR, CUBE_MAP, MESH = b"equi", b"cbmp", b"mshp"
DEGREE = 1 << 16
_V1_PROPERTY = re.compile(rb"<GSpherical:(\w+)>\s*([^<]*?)\s*<")
_V1_LAYOUTS = {b"left-right": Layout("sbs", False), b"top-bottom": Layout("tb", False)}


class Sphere(NamedTuple):
    shape: bytes
    """The kind of box that describes the projection."""
    body: bytes
    """That box's contents."""
    pose: tuple[int, ...] = (0, 0, 0)
    """Yaw, pitch and roll, in steps of which `DEGREE` make one degree."""

    @classmethod
    def of(cls, panorama: Panorama, pose: tuple[int, ...] = (0, 0, 0)) -> "Sphere":
        """The bounds are the shares cut from each edge, in 0.32 fixed point."""
        west, east, south, north = panorama
        shares = (90 - north) / 180, (south + 90) / 180, (west + 180) / 360, (180 - east) / 360
        bounds = (int(min(max(share, 0), 1) * 0xFFFFFFFF) for share in shares)
        return cls(EQUIRECTANGULAR, struct.pack(">5I", 0, *bounds), pose)

    @classmethod
    def from_box(cls, sv3d: bytes) -> "Sphere | None":
        boxes = _boxes(_boxes(sv3d[8:]).get(b"proj", b""))
        pose = struct.unpack(">3i", boxes.pop(b"prhd", b"")[4:16].ljust(12, b"\0"))
        return next((cls(shape, body, pose) for shape, body in boxes.items()), None)

    @classmethod
    def from_v1(cls, xml: bytes) -> "Sphere | None":
        """Its crop has the names and the meaning of a Photo Sphere's."""
        found = _v1_properties(xml)
        tags = {"GPano:CroppedAreaLeftPixels": b"0", "GPano:CroppedAreaTopPixels": b"0"}
        panorama = vr_photo.projection(tags | {f"GPano:{name}": value for name, value in found.items()})
        angles = (found.get(f"InitialView{name}Degrees", b"") for name in ("Heading", "Pitch", "Roll"))
        degrees = (int(angle) if re.fullmatch(rb"-?\d{1,3}", angle) else 0 for angle in angles)
        return panorama and cls.of(panorama, tuple(((angle + 180) % 360 - 180) * DEGREE for angle in degrees))

    def to_box(self) -> bytes:
        projection = boxed(b"prhd", struct.pack(">I3i", 0, *self.pose)) + boxed(self.shape, self.body)
        return boxed(b"sv3d", boxed(b"svhd", bytes(4) + b"stereolint\0") + boxed(b"proj", projection))

    def panorama(self) -> Panorama | None:
        """None for lens meshes."""
        if self.shape == CUBE_MAP:
            raise InputError("the video is a cube map, which stereolint cannot read; convert it to equirectangular")
        if self.shape != EQUIRECTANGULAR:
            return None
        top, bottom, left, right = (bound / 2**32 for bound in struct.unpack(">4I", self.body[4:20].ljust(16, b"\0")))
        if left + right >= 1 or top + bottom >= 1:
            raise InputError("the video's spherical bounds are damaged")
        return Panorama(360 * left - 180, 180 - 360 * right, 180 * bottom - 90, 90 - 180 * top)


def v1_layout(xml: bytes) -> Layout:
    return _V1_LAYOUTS.get(_v1_properties(xml).get("StereoMode", b""), Layout())


def _v1_properties(xml: bytes) -> dict[str, bytes]:
    return {name.decode(): value for name, value in _V1_PROPERTY.findall(xml)}


def _boxes(data: bytes) -> dict[bytes, bytes]:
    return {box.kind: data[box.body : box.end] for box in children(io.BytesIO(data), 0, len(data))}
