"""Decoding a track of a video file into moments."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import av
from av.stream import Disposition

from stereolint.core.errors import InputError
from stereolint.media.pictures import MAX_PIXELS, check_size, enough_memory
from stereolint.media.video.moments import MAX_DROPPED, Moment, Track
from stereolint.media.video.opening import is_cut_short, opened
from stereolint.media.video.side_data import FIRST_VIEW, SECOND_VIEW, side_data, stereo

MV_HEVC, FRAME_ALTERNATING = "mv-hevc", "frame-alternating"
MAX_STEP_BACK_S = 0.5
"""A clock that goes back by more than this was started anew, as where two recordings are joined."""
_BROADCAST_FORMATS = ("mpeg", "mpegts")
"""A recording in these may begin anywhere, with frames that cannot be decoded."""
_StampedFrames = Iterator[tuple[int | None, av.VideoFrame]]
_StampedViews = Iterator[tuple[int | None, list[av.VideoFrame]]]
"""A stamp is a time in ticks of the track's clock, if the file gives one."""


@contextmanager
def decoder(path: Path, index: int) -> Iterator[tuple[Any, Any]]:
    """The container and a stream that is ready to decode every view. Names the cause if decoding fails in the block."""
    with opened(path) as container:
        stream = container.streams[index]
        check_size(*frame_size(stream))
        every_view = {"view_ids": "-1"} if is_multilayer(stream) else {}
        stream.codec_context.options = {"max_pixels": str(MAX_PIXELS), **every_view}
        stream.codec_context.thread_count = 1  # frame threads swallow decoding errors
        try:
            with enough_memory(*frame_size(stream)):
                yield container, stream
        except (av.FFmpegError, EOFError) as error:
            raise InputError(f"the video is {'cut short' if is_cut_short(path) else 'damaged'}") from error


def frame_size(stream: Any) -> tuple[int, int]:
    return stream.codec_context.width, stream.codec_context.height


def is_multilayer(stream: Any) -> bool:
    return bool(stream.disposition & Disposition.multilayer)


def decode_moments(track: Track, from_s: float) -> Iterator[Moment]:
    assert track.index is not None
    with decoder(track.path, track.index) as (container, stream):
        if from_s:
            container.seek(round((from_s + track.start_s) / stream.time_base), stream=stream)
        frames = _stamped_frames(container, stream)
        if track.form == MV_HEVC:
            yield from _timed(_layered(frames), track)
        elif track.form == FRAME_ALTERNATING:
            yield from _timed(_alternating(frames), track)
        else:
            yield from _timed(((stamp, [frame]) for stamp, frame in frames), track)
    if is_cut_short(track.path):
        raise InputError("the video is cut short")


def packets(container: Any, stream: Any) -> Iterator[Any]:
    has_begun = container.format.name not in _BROADCAST_FORMATS
    for packet in container.demux(stream):
        has_begun = has_begun or packet.is_keyframe
        if has_begun:
            yield packet


def intact_frames(packet: Any) -> Iterator[av.VideoFrame]:
    """Stop at the first damage, since what the decoder paints over it would be taken for a fault."""
    if packet.is_corrupt:
        raise EOFError
    for frame in packet.decode():
        if frame.is_corrupt:
            raise EOFError
        yield frame


def _stamped_frames(container: Any, stream: Any) -> _StampedFrames:
    """AVI and WMV store only the order of decoding, so their frames take the packets' times in turn."""
    times: deque[int] = deque()
    for packet in packets(container, stream):
        if container.format.name in ("avi", "asf") and packet.size:
            times.append(packet.dts)
        for frame in intact_frames(packet):
            yield times.popleft() if times else frame.pts, frame


def _layered(frames: _StampedFrames) -> _StampedViews:
    """MV-HEVC's views of a moment come one after the other, and either eye may be the base layer."""
    for stamp, group in groupby(frames, key=itemgetter(0)):
        yield stamp, sorted((frame for _, frame in group), key=lambda frame: stereo(side_data(frame)).view)


def _alternating(frames: _StampedFrames) -> _StampedViews:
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


def _timed(stamped: _StampedViews, track: Track) -> Iterator[Moment]:
    """Times that always rise, whatever the file says or fails to say."""
    tick_s, offset_s, last = float(track.time_base), -track.start_s, None
    for stamp, views in stamped:
        ticks = sum(view.duration or 0 for view in (views if track.form == FRAME_ALTERNATING else views[:1]))
        expected_s = last.time_s + last.duration_s if last else 0.0
        if last and stamp is not None and stamp * tick_s + offset_s < last.time_s - MAX_STEP_BACK_S:
            offset_s = expected_s - stamp * tick_s
        time_s = expected_s if stamp is None else stamp * tick_s + offset_s
        if last:
            time_s = max(time_s, last.time_s + tick_s)
        last = Moment(time_s, ticks * tick_s or 1 / track.fps, tuple(views))
        yield last
