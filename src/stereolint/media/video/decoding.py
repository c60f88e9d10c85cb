"""Decoding one video file, and what its tags say."""

import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import av
import numpy as np

from stereolint.core.errors import InputError
from stereolint.core.pair import Panorama
from stereolint.media.formats import mesh, mp4
from stereolint.media.layouts import Layout, Packing
from stereolint.media.pictures import MAX_PIXELS, check_size

DecodedViews = tuple[av.VideoFrame, ...]
"""One moment: a frame that holds both eyes, or the left eye's frame and the right's."""

# Without the list, a playlist named like a video could make FFmpeg open other files.
_OPEN_OPTIONS = {"format_whitelist": "mov,matroska,avi,asf,flv,mpeg,mpegts,gif", "protocol_whitelist": "file"}
# PyAV 18, the last for Python 3.11, must be told to let a tag that is not UTF-8 pass. Later ones refuse to be told.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}
# AVStereo3DType and AVSphericalProjection in libavutil.
_PACKINGS: dict[int, Packing] = {1: "sbs", 2: "tb", 5: "sbs", 6: "interlaced"}
_UNREADABLE_PACKINGS = {4: "as a checkerboard", 7: "in alternate columns"}  # 3, alternate frames, is MV-HEVC's too
_EQUIRECTANGULAR, _CUBEMAP, _HALF_EQUIRECTANGULAR = (0, 2), 1, 3
_MULTILAYER = 1 << 21
_MATROSKA_SEGMENT = re.compile(rb"\x1a\x45\xdf\xa3.*?\x18\x53\x80\x67\x01(.{7})", re.DOTALL)


@dataclass(frozen=True)
class VideoTags:
    """What a video says of its own layout."""

    layout: Layout
    projection: Panorama | None = None
    right_shift: np.ndarray | None = None


@contextmanager
def opened(path: Path) -> Iterator[tuple[Any, Any]]:
    """The container and its video stream, ready to decode every view."""
    try:
        container = av.open(f"file:{path}", container_options=_OPEN_OPTIONS, **_ANY_TAGS)
    except av.FFmpegError as error:
        if _is_cut_short(path):
            raise InputError(
                "the video is cut short, and lacks the header or index that is needed to read it"
            ) from error
        raise InputError("the file is not a video in a known format, or its header is damaged or cut short") from error
    with container:
        stream: Any = container.streams.best("video")
        if stream is None or stream.codec_context is None:
            raise InputError("the file holds no video that FFmpeg can decode")
        check_size(stream.codec_context.width, stream.codec_context.height)
        every_view = {"view_ids": "-1"} if int(stream.disposition) & _MULTILAYER else {}
        stream.codec_context.options = {"max_pixels": str(MAX_PIXELS), **every_view}
        stream.codec_context.thread_count = 1  # frame threads swallow decoding errors
        yield container, stream


def moments(container: Any, stream: Any, path: Path, *, start_s: float = 0) -> Iterator[DecodedViews]:
    """Decode from the key frame before `start_s` to the end, and raise if that is not where the video should end."""
    try:
        if start_s:
            container.seek(round(start_s / stream.time_base) + (stream.start_time or 0), stream=stream)
        frames = _sound_frames(container, stream)
        if not int(stream.disposition) & _MULTILAYER:
            yield from zip(frames)
        else:  # MV-HEVC: the views of a moment come one after the other, and either may be the base layer
            for _, views in groupby(frames, lambda frame: frame.pts):
                yield tuple(sorted(views, key=lambda view: _side_data(view, "STEREO3D", "3i")[2:]))
    except (av.FFmpegError, EOFError) as error:
        raise InputError(f"the video is {'cut short' if _is_cut_short(path) else 'damaged'}") from error
    if _is_cut_short(path):
        raise InputError("the video is cut short")


def _sound_frames(container: Any, stream: Any) -> Iterator[av.VideoFrame]:
    """Stop at the first damage, since what the decoder paints over it would be taken for a fault."""
    for packet in container.demux(stream):
        if packet.is_corrupt:
            raise EOFError
        for frame in packet.decode():
            if frame.is_corrupt:
                raise EOFError
            yield frame


def _is_cut_short(path: Path) -> bool:
    """FFmpeg takes the end of a file for the end of the video, so compare its size with what its header promises."""
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(128)
        file.seek(max(size - 16, 0))
        tail = file.read()
    if head.startswith(b"GIF8"):
        return not tail.rstrip(b"\0\r\n").endswith(b"\0;")
    if head.startswith(b"RIFF"):
        return int.from_bytes(head[4:8], "little") + 8 > size
    if segment := _MATROSKA_SEGMENT.match(head):
        return (
            segment.end() + int.from_bytes(segment[1]) > size and segment[1] != b"\xff" * 7
        )  # all ones: a live stream
    return mp4.is_cut_short(path)


def _side_data(frame: av.VideoFrame, kind: str, fields: str) -> tuple[int, ...]:
    data = next((data for key, data in frame.side_data.items() if key.name == kind), None)
    return () if data is None else struct.unpack_from(fields, bytes(data))


def read_tags(frame: av.VideoFrame, path: Path) -> VideoTags:
    """FFmpeg turns Matroska's StereoMode, the frame-packing SEI and most MP4 boxes into side data on the frames."""
    boxes = mp4.stereo_boxes(path)
    kind, flags = _side_data(frame, "STEREO3D", "2i") or (0, 0)
    if kind in _UNREADABLE_PACKINGS:
        raise InputError(f"the video holds its eyes {_UNREADABLE_PACKINGS[kind]}; convert it to side by side")
    layout = Layout(_PACKINGS[kind], bool(flags & 1)) if kind in _PACKINGS else Layout()
    layout = mp4.ST3D_MODES.get(boxes.get(b"st3d", b"\0")[-1], layout)  # FFmpeg does not know right-left
    if b"mshp" in boxes.get(b"sv3d", b""):
        # Such files also claim to be equirectangular in the older tags, which is all that FFmpeg reads of them.
        return VideoTags(layout | Layout(half=False, span_deg=0), None, mesh.right_shift(boxes[b"sv3d"]))
    shape, _, _, _, *bounds = _side_data(frame, "SPHERICAL", "4i4I") or (None,) * 4
    if shape in _EQUIRECTANGULAR:
        left, top, right, bottom = (bound / 2**32 for bound in bounds)
        return VideoTags(layout, Panorama(360 * left - 180, 180 - 360 * right, 180 * bottom - 90, 90 - 180 * top))
    if shape == _HALF_EQUIRECTANGULAR:
        return VideoTags(layout, Panorama(-90, 90))
    if shape == _CUBEMAP:
        raise InputError("the video is a cube map, which stereolint cannot read; convert it to equirectangular")
    return VideoTags(layout)
