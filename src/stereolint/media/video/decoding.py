"""Finding the tracks of a video file that hold the eyes, and decoding them."""

import re
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

import av
from av.stream import Disposition

from stereolint.core.errors import InputError
from stereolint.media.formats.animation import is_animation
from stereolint.media.formats.movie import matroska, mp4, nal
from stereolint.media.pictures import MAX_PIXELS, check_size, enough_memory
from stereolint.media.video.animation import animation_track
from stereolint.media.video.moments import MAX_DROPPED, Moment, Track
from stereolint.media.video.side_data import ALTERNATING, FIRST_VIEW, SECOND_VIEW, side_data, stereo

MV_HEVC, FRAME_ALTERNATING = "mv-hevc", "frame-alternating"
MAX_STEP_BACK_S = 0.5
"""A clock that goes back by more than this was started anew, as where two recordings are joined."""
# Without the list, a playlist named like a video could make FFmpeg open other files.
_FORMATS = "mov,matroska,avi,asf,flv,mpeg,mpegts,gif,ogg,mxf,yuv4mpegpipe,h264,hevc,mpegvideo"
_OPEN_OPTIONS = {"format_whitelist": _FORMATS, "protocol_whitelist": "file"}
# PyAV 18, the last for Python 3.11, must be told to let a tag that is not UTF-8 pass. Later ones refuse to be told.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}
_BROADCAST_FORMATS = ("mpeg", "mpegts")
"""A recording in these may begin anywhere, with frames that cannot be decoded."""
_MVC_STREAM_TYPE = " \0\0\0"
"""In a transport stream. FFmpeg gives it as the codec's tag."""


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    """A video file's container."""
    try:
        with enough_memory():
            container = av.open(f"file:{path}", container_options=_OPEN_OPTIONS, **_ANY_TAGS)
    except av.FFmpegError as error:
        if _is_cut_short(path):
            raise InputError(
                "the video is cut short, and lacks the header or index that is needed to read it"
            ) from error
        raise InputError("the file is not a video in a known format, or its header is damaged or cut short") from error
    with container:
        yield container


def find_tracks(path: Path) -> tuple[list[Track], int]:
    """A file's main track, or two of one size with the left eye's first; and how many video tracks it has."""
    if is_animation(path):
        return [animation_track(path)], 1
    with opened(path) as container:
        best = container.streams.best("video")
        if best is None or best.codec_context is None:
            raise InputError("the file holds no video that FFmpeg can decode")
        _refuse_mvc(container, best, path)
        stills = Disposition.attached_pic | Disposition.timed_thumbnails
        moving = [
            stream for stream in container.streams.video if stream.codec_context and not stream.disposition & stills
        ]
        alike = [stream for stream in moving if _size(stream) == _size(best)]
        indices = [stream.index for stream in sorted(alike, key=_eye_in_title)] if len(alike) == 2 else [best.index]
    tracks = [_track(path, index) for index in indices]
    return [replace(track, start_s=min(track.start_s for track in tracks)) for track in tracks], len(moving)


def _eye_in_title(stream: Any) -> int:
    """Sorts a track that is called left to the front, and one that is called right to the back."""
    names = (value for key, value in stream.metadata.items() if key.lower() in ("title", "name", "handler_name"))
    words = re.findall("[a-z]+", " ".join(names).lower())
    return ("right" in words) - ("left" in words)


def _refuse_mvc(container: Any, stream: Any, path: Path, units: list[bytes] | None = None) -> None:
    """FFmpeg decodes the base view of MVC and drops the other without a word."""
    decoders = (other.codec_context for other in container.streams.video if other.codec_context)
    if stream.codec_context.name == "h264" and (
        nal.is_mvc(units or [])
        or stream.metadata.get("stereo_mode", "").startswith("block")
        or b"mvcC" in (stream.codec_context.extradata or b"")
        or b"mvcC" in mp4.read_boxes(path).get(mp4.VIDEO_ENTRY, {})
        or (container.format.name == "mpegts" and any(other.codec_tag == _MVC_STREAM_TYPE for other in decoders))
    ):
        raise InputError(
            "the video is MVC, as on a 3D Blu-ray, and FFmpeg cannot decode its second eye; convert it to side by side"
        )


def _track(path: Path, index: int) -> Track:
    with _decoder(path, index) as (container, stream):
        codec, units = stream.codec_context.codec.canonical_name, []
        first = None
        for packet in _packets(container, stream):
            if codec in nal.CODECS:
                units += nal.units(codec, stream.codec_context.extradata, bytes(packet))
            if first := next(_sound_frames(packet), None):
                break
        if first is None:
            raise InputError("the video is cut short" if _is_cut_short(path) else "the video holds no frames")
        _refuse_mvc(container, stream, path, units)
        tag = stereo(side_data(first))
        form = MV_HEVC if _is_multilayer(stream) else FRAME_ALTERNATING if tag.packing == ALTERNATING else None
        frames_to_moment = 2 if form == FRAME_ALTERNATING else 1
        fps = float(stream.average_rate or stream.guessed_rate or 25) / frames_to_moment
        duration_s = float(stream.duration * stream.time_base if stream.duration else (container.duration or 0) / 1e6)
        return Track(
            path,
            index,
            codec,
            fps,
            duration_s,
            stream.frames // frames_to_moment or round(duration_s * fps) or None,
            stream.time_base,
            first,
            _moments,
            float((stream.start_time or 0) * stream.time_base),
            float(stream.sample_aspect_ratio or 1),
            form,
            has_packing_sei=bool(units) and nal.FRAME_PACKING in nal.message_types(codec, units),
        )


@contextmanager
def _decoder(path: Path, index: int) -> Iterator[tuple[Any, Any]]:
    """The container and a stream that is ready to decode every view. Names the cause if decoding fails in the block."""
    with opened(path) as container:
        stream = container.streams[index]
        check_size(*_size(stream))
        every_view = {"view_ids": "-1"} if _is_multilayer(stream) else {}
        stream.codec_context.options = {"max_pixels": str(MAX_PIXELS), **every_view}
        stream.codec_context.thread_count = 1  # frame threads swallow decoding errors
        try:
            with enough_memory(*_size(stream)):
                yield container, stream
        except (av.FFmpegError, EOFError) as error:
            raise InputError(f"the video is {'cut short' if _is_cut_short(path) else 'damaged'}") from error


def _size(stream: Any) -> tuple[int, int]:
    return stream.codec_context.width, stream.codec_context.height


def _is_multilayer(stream: Any) -> bool:
    return bool(stream.disposition & Disposition.multilayer)


def _moments(track: Track, from_s: float) -> Iterator[Moment]:
    assert track.index is not None
    with _decoder(track.path, track.index) as (container, stream):
        if from_s:
            container.seek(round((from_s + track.start_s) / stream.time_base), stream=stream)
        frames = _stamped_frames(container, stream)
        if track.form == MV_HEVC:  # the views of a moment come one after the other, and either may be the base layer
            groups = ((stamp, [frame for _, frame in views]) for stamp, views in groupby(frames, lambda both: both[0]))
            stamped = ((stamp, sorted(views, key=lambda view: stereo(side_data(view)).view)) for stamp, views in groups)
            yield from _timed(stamped, track)
        elif track.form == FRAME_ALTERNATING:
            yield from _timed(_alternating(frames), track)
        else:
            yield from _timed(((stamp, [frame]) for stamp, frame in frames), track)
    if _is_cut_short(track.path):
        raise InputError("the video is cut short")


def _packets(container: Any, stream: Any) -> Iterator[Any]:
    has_begun = container.format.name not in _BROADCAST_FORMATS
    for packet in container.demux(stream):
        has_begun = has_begun or packet.is_keyframe
        if has_begun:
            yield packet


def _sound_frames(packet: Any) -> Iterator[av.VideoFrame]:
    """Stop at the first damage, since what the decoder paints over it would be taken for a fault."""
    if packet.is_corrupt:
        raise EOFError
    for frame in packet.decode():
        if frame.is_corrupt:
            raise EOFError
        yield frame


def _stamped_frames(container: Any, stream: Any) -> Iterator[tuple[int | None, av.VideoFrame]]:
    """AVI and WMV store only the order of decoding, so their frames take the packets' times in turn."""
    times: deque[int] = deque()
    for packet in _packets(container, stream):
        if container.format.name in ("avi", "asf") and packet.size:
            times.append(packet.dts)
        for frame in _sound_frames(packet):
            yield times.popleft() if times else frame.pts, frame


def _alternating(
    frames: Iterator[tuple[int | None, av.VideoFrame]],
) -> Iterator[tuple[int | None, list[av.VideoFrame]]]:
    """Each first view with the second view that follows it. A frame that has lost its partner gives no views."""
    first, is_inverted, alone = None, False, 0
    for stamp, frame in frames:
        tag = stereo(side_data(frame))
        is_inverted = tag.is_inverted if tag.view else is_inverted
        view = tag.view or (SECOND_VIEW if first else FIRST_VIEW)
        if first and view == SECOND_VIEW:
            yield first[0], [frame, first[1]] if is_inverted else [first[1], frame]
            alone = 0
        elif first or view == SECOND_VIEW:
            yield first[0] if first else stamp, []
            if (alone := alone + 1) > MAX_DROPPED:
                raise InputError("the video says that its frames alternate between the eyes, but has only one eye's")
        first = (stamp, frame) if view == FIRST_VIEW else None
    if first:
        yield first[0], []


def _timed(stamped: Iterator[tuple[int | None, list[av.VideoFrame]]], track: Track) -> Iterator[Moment]:
    """Times that always rise, whatever the file says or fails to say."""
    tick_s, offset_s, last = float(track.time_base), -track.start_s, None
    for stamp, views in stamped:
        ticks = sum(view.duration or 0 for view in (views if track.form == FRAME_ALTERNATING else views[:1]))
        expected_s = last.time_s + last.duration_s if last else 0.0
        if last and stamp is not None and stamp * tick_s + offset_s < last.time_s - MAX_STEP_BACK_S:
            offset_s = expected_s - stamp * tick_s
        time_s = expected_s if stamp is None else stamp * tick_s + offset_s
        time_s = max(time_s, last.time_s + tick_s) if last else time_s
        yield (last := Moment(time_s, ticks * tick_s or 1 / track.fps, tuple(views)))


def _is_cut_short(path: Path) -> bool:
    """FFmpeg takes the end of a file for the end of the video, so compare its size with what its header promises."""
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(8)
        file.seek(max(size - 16, 0))
        tail = file.read()
    if head.startswith(b"GIF8"):
        return not tail.rstrip(b"\0\r\n").endswith(b"\0;")
    if head.startswith(b"RIFF"):
        return int.from_bytes(head[4:8], "little") + 8 > size
    return matroska.is_cut_short(path) or mp4.is_cut_short(path)
