"""Copying all of a video but its pictures: sound, subtitles, data, attachments, chapters and tags."""

import io
from collections.abc import Iterator
from typing import Any

import av
from av.stream import Discard

from stereolint.core.errors import UsageError
from stereolint.media.formats.facts import Fact
from stereolint.media.formats.movie.sphere import V1_TAG
from stereolint.media.suffixes import WRITTEN_VIDEOS
from stereolint.media.video.codecs import ANIMATIONS

_LOSSLESS_SOUND = {"matroska": "flac", "mp4": "alac", "mov": "alac", "avi": "pcm_s24le"}
"""What sound becomes in a container that cannot hold its own codec, such as a Blu-ray's PCM."""
_OF_THE_ENCODING = (
    *("major_brand", "minor_version", "compatible_brands", "encoder", "vendor_id", "duration", "bps", "number_of_"),
    *("_statistics_", "stereo_mode", "alpha_mode", V1_TAG),
)


def own_tags(metadata: dict[str, str]) -> dict[str, str]:
    """Without those that tell how one file was encoded. An MP4 calls a track's title its name."""
    kept = {key: value for key, value in metadata.items() if not key.lower().startswith(_OF_THE_ENCODING)}
    return {"title" if key == "name" else key: value for key, value in kept.items()}


def track_fact(track: Any) -> Fact:
    name = track.metadata.get("filename") or track.metadata.get("handler_name", "").strip()
    return Fact(f"the {track.type} track {name or track.index}")


class TrackCopier:
    """Adds the original's tracks but the eyes' to an output that has not begun, and copies them packet for packet.

    The output begins at 0, wherever the original's clock began.
    """

    def __init__(self, original: Any, eyes: list[int | None], output: Any) -> None:
        self._output, self._form = output, output.format.name
        self.origin_s = max(original.start_time or 0, 0) / av.time_base
        """The original's time at the output's 0."""
        self._copies: dict[int, Any] = {}
        self._converted: set[int] = set()
        self.lost: set[Fact] = set()
        """What the output cannot hold. If that is sound or subtitles that would fit another container, it raises."""
        output.metadata.update(own_tags(original.metadata))
        output.set_chapters([self._moved(chapter) for chapter in original.chapters()])
        for track in original.streams:
            if track.index not in eyes and not _is_rewritten(track):
                self._add(track)
        copied = [track for track in original.streams if track.index in self._copies]
        self._packets: Iterator[Any] = original.demux(*copied) if copied else iter(())

    def copy_until(self, time_s: float) -> None:
        """Keep the tracks abreast of the picture, or the muxer would hold one of them in memory."""
        for packet in self._packets:
            copy, origin = self._copies[packet.stream.index], round(self.origin_s / packet.time_base)
            packet.pts, packet.dts = (None if time is None else time - origin for time in (packet.pts, packet.dts))
            reached_s = (packet.pts or 0) * packet.time_base
            if packet.stream.index in self._converted:
                for samples in packet.decode():
                    self._output.mux(copy.encode(samples))
                if not packet.size:  # an empty packet is the last
                    self._output.mux(copy.encode(None))
            elif packet.size:
                packet.stream = copy
                self._output.mux(packet)
            if reached_s >= time_s:
                return

    def _moved(self, chapter: dict[str, Any]) -> dict[str, Any]:
        origin = round(self.origin_s / chapter["time_base"])
        return chapter | {edge: max(chapter[edge] - origin, 0) for edge in ("start", "end")}

    def _add(self, track: Any) -> None:
        if track.type != "video" and _can_hold(self._form, track):
            copy = self._output.add_stream_from_template(track)
        elif track.type == "audio" and track.codec_context and self._form in _LOSSLESS_SOUND:
            copy = self._add_converted(track)
        else:
            self._leave_out(track)
            return
        self._copies[track.index] = copy
        copy.metadata.update(own_tags(track.metadata))
        copy.disposition = track.disposition

    def _add_converted(self, track: Any) -> Any:
        codec, decoder = _LOSSLESS_SOUND[self._form], track.codec_context
        copy = self._output.add_stream(codec, decoder.rate)
        encoder = copy.codec_context
        encoder.layout = decoder.layout
        encoder.format = max(encoder.codec.audio_formats, key=lambda form: form.bits)
        self._converted.add(track.index)
        self.lost.add(Fact("the sound's own codec", f"{decoder.name} became {codec}"))
        return copy

    def _leave_out(self, track: Any) -> None:
        if track.type in ("audio", "subtitle") and track.codec_context and self._form not in ANIMATIONS:
            converters = _LOSSLESS_SOUND if track.type == "audio" else {}
            others = [suffix for suffix, form in WRITTEN_VIDEOS.items() if form in converters or _can_hold(form, track)]
            if others:
                what = f"{track.type} ({track.codec_context.name})"
                raise UsageError(f"this container cannot hold the video's {what}; write one of {' '.join(others)}")
        self.lost.add(track_fact(track))


def _is_rewritten(track: Any) -> bool:
    """An MP4 keeps its timecode and its chapters as data tracks, which the muxer makes anew."""
    return track.type == "data" and ("timecode" in track.metadata or track.discard == Discard.all)


def _can_hold(form: str, track: Any) -> bool:
    """A muxer says so only when it writes its header, which for a real output would be too late."""
    if form in ANIMATIONS or (track.type == "data" and track.name is None):
        return False  # FFmpeg does not know such a track's format, and a MOV would describe it with a broken header
    try:
        with av.open(io.BytesIO(), "w", form) as trial:
            trial.add_stream_from_template(track)
            trial.start_encoding()
    except (ValueError, av.FFmpegError):
        return False
    return True
