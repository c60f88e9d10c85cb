"""Copying all of a video but its pictures: sound, subtitles, data, attachments and chapters."""

import io
from collections.abc import Iterator
from typing import Any

import av
from av.stream import Discard

from stereolint.core.errors import UsageError


class TrackCopier:
    """Adds the original's tracks but `video` to an output that has not begun, and copies them packet for packet."""

    def __init__(self, original: Any, video: Any, output: Any) -> None:
        self._output = output
        self._copies: dict[int, Any] = {}
        self.left_out: list[str] = []
        """What the output cannot hold, in words. Sound and subtitles are never left out, but raise."""
        output.metadata.update(original.metadata)
        if output.format.name != "gif":
            output.set_chapters(original.chapters())
            for track in original.streams:
                if track.index != video.index and not _is_rewritten(track):
                    self._add(track)
        copied = [track for track in original.streams if track.index in self._copies]
        self._packets: Iterator[Any] = original.demux(*copied) if copied else iter(())

    def copy_until(self, time_s: float) -> None:
        """Keep the tracks abreast of the picture, or the muxer would hold one of them in memory."""
        for packet in self._packets:
            if packet.size:
                reached_s = (packet.pts or 0) * packet.time_base
                packet.stream = self._copies[packet.stream.index]
                self._output.mux(packet)
                if reached_s >= time_s:
                    return

    def _add(self, track: Any) -> None:
        if track.type != "video" and _can_hold(self._output.format.name, track):
            copy = self._copies[track.index] = self._output.add_stream_from_template(track)
            copy.metadata.update(track.metadata)
            copy.disposition = track.disposition
        elif track.type in ("audio", "subtitle"):
            raise UsageError(f"this container cannot hold the video's {track.type}; use the input's suffix")
        else:
            name = track.metadata.get("filename") or track.metadata.get("handler_name", "").strip()
            self.left_out.append(f"the {track.type} track {name or track.index}")


def _is_rewritten(track: Any) -> bool:
    """An MP4 keeps its timecode and its chapters as data tracks, which the muxer makes anew."""
    return track.type == "data" and ("timecode" in track.metadata or track.discard == Discard.all)


def _can_hold(form: str, track: Any) -> bool:
    """A muxer says so only when it writes its header, which for a real output would be too late."""
    if track.type == "data" and track.name is None:
        return False  # FFmpeg does not know its format, and a MOV would describe it with a broken header
    try:
        with av.open(io.BytesIO(), "w", form) as trial:
            trial.add_stream_from_template(track)
            trial.start_encoding()
    except (ValueError, av.FFmpegError):
        return False
    return True
