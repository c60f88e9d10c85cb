"""Writing a video again with new eyes, and with its sound, timing and tags."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.stream import Disposition
from av.video.reformatter import ColorRange
from PIL import Image

from stereolint.core.errors import OutputError
from stereolint.core.files import PathLike, atomic, refuse_overwrite
from stereolint.media.formats.colour_codes import BT601_PAL, BT709, RGB_MATRIX
from stereolint.media.formats.facts import Fact, in_words
from stereolint.media.formats.movie import nal
from stereolint.media.packing import pack
from stereolint.media.pictures import to_depth
from stereolint.media.video.animation import plays
from stereolint.media.video.codecs import MATROSKA, MP4, Codec, choose_codec, pixel_format, require_output
from stereolint.media.video.colour import to_frame
from stereolint.media.video.copying import TrackCopier, own_tags
from stereolint.media.video.headers import Header
from stereolint.media.video.losses import find_losses
from stereolint.media.video.opening import opened
from stereolint.media.video.reading import Frame, Video

MAX_TIME_ERROR_S = 0.002
"""If a container's clock moves a frame by more than this, that is named as a loss."""
_COLOUR_TAGS = ("colorspace", "color_range", "color_primaries", "color_trc")
_MP4_TAGS = {"title", "artist", "album", "date", "comment", "genre", "copyright", "creation_time", "timecode"}
_MP4_TAGS |= {"location", "location-eng"}
"""These have boxes of their own, which more players read than the list of keys that can hold any tag."""


class VideoWriter:
    """Takes new eyes for the frames of a video, in order."""

    def __init__(self, output: Any, original: Any, video: Video, codec: Codec, layout: str | None) -> None:
        self._output, self._original, self._video, self._codec, self._layout = output, original, video, codec, layout
        self._stream: Any = None
        self._tracks: TrackCopier | None = None
        self._last_tick = -math.inf
        self._lost: set[Fact] = set()
        self.left_out: list[str] = []
        """What the original holds or says of itself and the output does not, in words. Known once it is closed."""

    def write(self, frame: Frame, left: np.ndarray, right: np.ndarray) -> None:
        """Encode the next frame."""
        pixels = pack(frame.pair, left[..., :3], right[..., :3], self._layout)
        if self._stream is None:
            self._start(frame, left, (pixels.shape[1], pixels.shape[0]))
        time_s = frame.time_s + (self._video.start_s - self._tracks.origin_s if self._tracks else 0)
        picture, base = self._convert(pixels), self._stream.codec_context.time_base
        picture.pts = self._last_tick = int(max(round(time_s / base), self._last_tick + 1))
        picture.time_base, picture.duration = base, round(frame.duration_s / base)
        if abs(picture.pts * base - time_s) > MAX_TIME_ERROR_S:
            self._lost.add(Fact("the exact frame times"))
        self._encode(picture)
        if self._tracks:
            self._tracks.copy_until(time_s)

    def flush(self) -> None:
        if self._stream is None:
            raise OutputError("no frame was written")
        self._encode(None)
        if self._tracks:
            self._tracks.copy_until(math.inf)

    def finish(self, path: Path) -> None:
        """Complete the closed file, and read it back."""
        self._header.finish(path)
        self.left_out = in_words(self._lost | find_losses(self._header, path, self._size))

    def _start(self, frame: Frame, eye: np.ndarray, size: tuple[int, int]) -> None:
        self._size = size
        self._header = Header(self._video, frame.pair, eye, self._layout, self._output.format.name)
        self._stream = self._add_video()
        self._sei = self._header.sei(self._stream.codec_context.codec.canonical_name)
        if self._original:
            eyes = [track.index for track in self._video.tracks if track.path == self._video.paths[0]]
            old = self._original.streams[eyes[0]]
            self._stream.disposition = old.disposition & ~Disposition.multilayer
            for key, value in own_tags(old.metadata).items():
                if len(eyes) == 1 or key.lower() != "title":  # with a track for each eye, the title names one
                    self._stream.metadata[key] = value
            self._tracks = TrackCopier(self._original, eyes, self._output)
            self._lost |= self._tracks.lost
        self._header.prepare(self._stream)

    def _add_video(self) -> Any:
        track, form = self._video.tracks[0], self._output.format.name
        source, rate = track.first_frame, Fraction(self._video.fps).limit_denominator(1001)
        stream = self._codec.add_stream(self._output, rate)
        context = stream.codec_context
        context.pix_fmt = pixel_format(source, self._codec)
        # Chroma that is shared between pixels needs an even size.
        steps = 2 // context.format.chroma_width(2), 2 // context.format.chroma_height(2)
        context.width, context.height = (side + side % step for side, step in zip(self._size, steps, strict=True))
        # An AVI has a frame for every tick of its clock, and cannot say in which order to show them.
        stream.time_base = context.time_base = {"avi": 1 / rate, "gif": Fraction(1, 100)}.get(form, track.time_base)
        if form == "avi":
            context.max_b_frames = 0
        for tag in _COLOUR_TAGS:
            setattr(context, tag, getattr(source, tag))
        if context.format.is_rgb:
            context.colorspace, context.color_range = RGB_MATRIX, ColorRange.JPEG
        elif context.name == "mjpeg":
            context.colorspace, context.color_range = BT601_PAL, ColorRange.JPEG
        elif source.format.is_rgb or source.colorspace == RGB_MATRIX:
            context.colorspace, context.color_range = BT709, ColorRange.MPEG
        context.sample_aspect_ratio = Fraction(self._header.pixel_aspect).limit_denominator(10_000)
        if context.name == "libx265" and form in MP4:
            context.codec_tag = "hvc1"  # Apple's players take no other
        return stream

    def _encode(self, picture: av.VideoFrame | None) -> None:
        for packet in self._stream.encode(picture):
            self._output.mux(self._with_sei(packet) if self._sei and packet.is_keyframe else packet)

    def _with_sei(self, packet: Any) -> Any:
        longer = av.Packet(nal.with_sei(self._stream.codec_context.codec.canonical_name, bytes(packet), self._sei))
        for field in ("stream", "time_base", "pts", "dts", "duration", "is_keyframe"):
            setattr(longer, field, getattr(packet, field))
        return longer

    def _convert(self, pixels: np.ndarray) -> av.VideoFrame:
        context = self._stream.codec_context
        if context.pix_fmt == "pal8":
            image = Image.fromarray(to_depth(pixels, np.uint8)).quantize(dither=Image.Dither.NONE)
            palette = np.full((256, 4), 255, np.uint8)
            palette[:, 1:] = np.resize(np.array(image.getpalette()), (256, 3))
            planes: Any = np.asarray(image), palette  # PyAV 18 takes these, though its types do not say so
            return av.VideoFrame.from_ndarray(planes, "pal8")
        if (context.width, context.height) != self._size:
            padding = (0, context.height - self._size[1]), (0, context.width - self._size[0]), (0, 0)
            pixels = np.pad(pixels, padding, "edge")
        return to_frame(pixels, context)


@contextmanager
def write_video(
    path: PathLike, video: Video, *, codec: str | None = None, quality: int | None = None, layout: str | None = None
) -> Iterator[VideoWriter]:
    """Write `video` again with the eyes given to the writer. The file appears only if the block succeeds.

    `quality` is a constant rate factor, and `layout` is as for `pack`. Eyes kept apart come out side by side.
    """
    refuse_overwrite(path, video.paths)
    form, track = require_output(path, codec, quality), video.tracks[0]
    chosen = choose_codec(form, track, codec, quality)
    with atomic(path) as scratch, ExitStack() as stack:
        original = None if track.index is None else stack.enter_context(opened(track.path))
        try:
            with av.open(f"file:{scratch}", "w", form, container_options=_muxing(form, video, original)) as output:
                writer = VideoWriter(output, original, video, chosen, layout)
                yield writer
                writer.flush()
        except av.FFmpegError as error:
            raise OutputError(f"cannot write {path}: {error.strerror}") from error
        writer.finish(scratch)


def _muxing(form: str, video: Video, original: Any) -> dict[str, str]:
    """The muxer's options."""
    if form in MATROSKA:
        return {"write_crc32": "0"}  # the header is changed afterwards
    if form in MP4:
        keys = {key.lower() for key in own_tags(original.metadata)} if original else set()
        return {"movflags": "use_metadata_tags"} if keys - _MP4_TAGS else {}
    times = plays(video.tracks[0])
    repeats = -1 if times == 1 else max(times - 1, 0)  # a GIF counts these: -1 is none, and 0 is for ever
    return {"apng": {"plays": str(times)}, "webp": {"loop": str(times)}, "gif": {"loop": str(repeats)}}.get(form, {})
