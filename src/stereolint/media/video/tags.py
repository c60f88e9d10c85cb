"""What a video says of its eyes: their packing, their place on a sphere, their shape and which way up they are."""

import struct
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from stereolint.core.errors import InputError
from stereolint.core.pair import Panorama
from stereolint.media.formats.facts import Hdr
from stereolint.media.formats.movie import matroska, mesh, mp4
from stereolint.media.formats.movie.sphere import MESH, V1_BOX, V1_TAG, Sphere, v1_layout
from stereolint.media.layouts import Layout, Packing
from stereolint.media.video.moments import Track
from stereolint.media.video.opening import opened
from stereolint.media.video.side_data import SideData, hdr, side_data, stereo

# AVStereo3DType and AVSphericalProjection in libavutil.
_PACKINGS: dict[int, Packing] = {1: "sbs", 2: "tb", 5: "sbs", 6: "interlaced"}
_UNREADABLE_PACKINGS = {4: "as a checkerboard", 7: "in alternate columns"}
_PANORAMAS = {0: Panorama(), 3: Panorama(-90, 90)}
_NARROWEST_FILM = 4 / 3


@dataclass(frozen=True)
class Orientation:
    """What turns the stored pixels into those that a player shows."""

    transposed: bool = False
    mirrored: bool = False
    flipped: bool = False

    def upright(self, pixels: np.ndarray) -> np.ndarray:
        if self == Orientation():
            return pixels
        pixels = pixels.swapaxes(0, 1) if self.transposed else pixels
        return pixels[:: -1 if self.flipped else 1, :: -1 if self.mirrored else 1].copy()


@dataclass(frozen=True)
class VideoTags:
    layout: Layout
    pixel_aspect: float
    """Of the upright frame, apart from any squeeze that `layout` says."""
    orientation: Orientation
    hdr: Hdr
    player_shift: float = 0.0
    sphere: Sphere | None = None
    sphere_xml: bytes = b""
    """Spherical Video V1."""
    projection: Panorama | None = None
    right_shift: np.ndarray | None = None


def read_tags(track: Track) -> VideoTags:
    """FFmpeg turns Matroska's StereoMode, the frame-packing SEI and most MP4 boxes into side data on the frames."""
    frame, data = track.first_frame, side_data(track.first_frame)
    boxes, elements = mp4.read_boxes(track.path), matroska.video_track(track.path)
    entry, tag = boxes.get(mp4.VIDEO_ENTRY, {}), stereo(data)
    v1_box = boxes.get(mp4.VIDEO_TRACK, {}).get(V1_BOX, b"")
    xml = _matroska_xml(track.path) if elements else v1_box.partition(V1_BOX)[2]
    if tag.packing in _UNREADABLE_PACKINGS:
        raise InputError(f"the video holds its eyes {_UNREADABLE_PACKINGS[tag.packing]}; convert it to side by side")
    layout = Layout(_PACKINGS[tag.packing], tag.is_inverted) if tag.packing in _PACKINGS else v1_layout(xml)
    if st3d := entry.get(b"st3d"):  # FFmpeg does not know its right-left mode
        layout = mp4.ST3D_MODES.get(st3d[-1], layout)

    pixel_aspect, orientation = track.pixel_aspect, orientation_of(track)
    video = matroska.parse(elements.get(matroska.VIDEO, b""))
    # FFmpeg turns a display size with the whole frame's shape into such a pixel aspect.
    shown_whole = bool(video) and (layout.packing, pixel_aspect) in (("sbs", 2), ("tb", 0.5))
    says_so_in_sei = track.has_packing_sei and layout.packing in ("sbs", "tb") and pixel_aspect == 1
    if shown_whole or says_so_in_sei:
        layout, pixel_aspect = replace(layout, half=_is_squeezed(layout, frame.width / frame.height)), 1.0
    elif layout.packing and matroska.DISPLAY_SIZE[0] in video:
        layout = replace(layout, half=False)
    pixel_aspect = 1 / pixel_aspect if orientation.transposed else pixel_aspect

    # A file with lens meshes also claims to be equirectangular in version 1, so that comes last but for FFmpeg's.
    sphere = (
        Sphere.from_box(entry.get(b"sv3d", b""))
        or matroska.read_sphere(video)
        or Sphere.from_v1(xml)
        or _apple_sphere(data)
    )
    tags = VideoTags(layout, pixel_aspect, orientation, hdr(data), -tag.adjustment or 0.0, sphere, xml)
    if sphere and sphere.shape == MESH:
        return replace(tags, layout=Layout(half=False, span_deg=0) | layout, right_shift=mesh.right_shift(sphere.body))
    return replace(tags, projection=sphere.panorama() if sphere else None)


def _matroska_xml(path: Path) -> bytes:
    with opened(path) as container:
        found = (stream.metadata.items() for stream in container.streams.video)
        return next((value.encode() for tags in found for key, value in tags if key.lower() == V1_TAG), b"")


def _apple_sphere(data: SideData) -> Sphere | None:
    """Apple's boxes name the projection, and have no bounds."""
    panorama = _PANORAMAS.get(struct.unpack_from("i", data["SPHERICAL"])[0]) if "SPHERICAL" in data else None
    return Sphere.of(panorama) if panorama else None


def orientation_of(track: Track) -> Orientation:
    """The matrix shows the pixel at (x, y) at (a x + c y, b x + d y). A slant is taken as the nearest quarter turn."""
    data = side_data(track.first_frame)
    if "DISPLAYMATRIX" not in data:
        return Orientation()
    a, b, _, c, d = struct.unpack_from("5i", data["DISPLAYMATRIX"])
    return Orientation(True, c < 0, b < 0) if abs(b) > abs(a) else Orientation(False, a < 0, d < 0)


def _is_squeezed(layout: Layout, frame_aspect: float) -> bool:
    """For a file that says that an eye is shown at the whole frame's size, in its SEI or its Matroska display size.

    That is how a squeezed film says so. But x264 and mkvmerge also write it where an eye has a film's shape already.
    """
    return frame_aspect < 2 * _NARROWEST_FILM if layout.packing == "sbs" else frame_aspect >= _NARROWEST_FILM
