"""Finding the tracks of a video file that hold the eyes."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import av
from av.stream import Disposition

from stereolint.core.errors import InputError
from stereolint.media.formats.animation import is_animation
from stereolint.media.formats.movie import mp4, nal
from stereolint.media.video.animation import animation_track
from stereolint.media.video.decoding import (
    FRAME_ALTERNATING,
    MV_HEVC,
    decode_moments,
    decoder,
    frame_size,
    intact_frames,
    is_multilayer,
    packets,
)
from stereolint.media.video.moments import Track
from stereolint.media.video.opening import is_cut_short, opened
from stereolint.media.video.side_data import ALTERNATING, side_data, stereo

_MVC_STREAM_TYPE = " \0\0\0"
"""In a transport stream. FFmpeg gives it as the codec's tag."""
UNTIMED_FPS = 25
"""For a stream that gives no rate. FFmpeg assumes the same."""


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
        alike = [stream for stream in moving if frame_size(stream) == frame_size(best)]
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
    with decoder(path, index) as (container, stream):
        codec, units = stream.codec_context.codec.canonical_name, []
        first = None
        for packet in packets(container, stream):
            if codec in nal.CODECS:
                units += nal.units(codec, stream.codec_context.extradata, bytes(packet))
            if first := next(intact_frames(packet), None):
                break
        if first is None:
            raise InputError("the video is cut short" if is_cut_short(path) else "the video holds no frames")
        _refuse_mvc(container, stream, path, units)
        tag = stereo(side_data(first))
        form = MV_HEVC if is_multilayer(stream) else FRAME_ALTERNATING if tag.packing == ALTERNATING else None
        frames_to_moment = 2 if form == FRAME_ALTERNATING else 1
        fps = float(stream.average_rate or stream.guessed_rate or UNTIMED_FPS) / frames_to_moment
        duration_s = float(
            stream.duration * stream.time_base if stream.duration else (container.duration or 0) / av.time_base
        )
        return Track(
            path=path,
            index=index,
            codec=codec,
            fps=fps,
            duration_s=duration_s,
            frame_count=stream.frames // frames_to_moment or round(duration_s * fps) or None,
            time_base=stream.time_base,
            first_frame=first,
            decoder=decode_moments,
            start_s=float((stream.start_time or 0) * stream.time_base),
            pixel_aspect=float(stream.sample_aspect_ratio or 1),
            form=form,
            has_packing_sei=bool(units) and nal.FRAME_PACKING in nal.message_types(codec, units),
        )
