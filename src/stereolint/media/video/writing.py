"""Writing a video again with new eyes, and with its sound, timing and stereo tags."""

import io
import math
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import av
import numpy as np
from av.codec.context import Flags
from av.video.reformatter import ColorRange, Interpolation, VideoReformatter
from PIL import Image

from stereolint.core.errors import OutputError, UsageError
from stereolint.core.files import PathLike, atomic, refuse_overwrite
from stereolint.media.formats import mp4
from stereolint.media.layouts import Layout
from stereolint.media.packing import ANAGLYPH, output_layout, pack
from stereolint.media.pictures import to_depth
from stereolint.media.video.decoding import opened
from stereolint.media.video.reading import Frame, Video
from stereolint.media.video.tracks import TrackCopier


class Codec(NamedTuple):
    encoder: str
    quality: int | None
    """The constant rate factor that looks lossless. Lower is better."""
    options: dict[str, str]


CODECS = {
    "h264": Codec("libx264", 12, {"preset": "veryfast"}),
    "hevc": Codec("libx265", 14, {"preset": "fast", "x265-params": "log-level=none"}),
    "vp9": Codec("libvpx-vp9", 15, {"b": "0", "cpu-used": "4", "row-mt": "1"}),
    "ffv1": Codec("ffv1", None, {}),
    "gif": Codec("gif", None, {}),
}
_FORMATS = {".mp4": "mp4", ".m4v": "mp4", ".mov": "mov", ".mkv": "matroska", ".mk3d": "matroska", ".webm": "webm"}
_FORMATS |= {".avi": "avi", ".gif": "gif"}
_MATROSKA_MODES = {
    "sbs": ("left_right", "right_left"),
    "tb": ("top_bottom", "bottom_top"),
    "interlaced": ("row_interleaved_lr", "row_interleaved_rl"),
}
_MP4, _MATROSKA = ("mp4", "mov"), ("matroska", "webm")
_COLOUR_TAGS = ("colorspace", "color_range", "color_primaries", "color_trc")
_RGB_MATRIX, _BT709 = 0, 1


class VideoWriter:
    """Takes new eyes for the frames of a video, in order."""

    def __init__(self, output: Any, original: Any, video: Video, codec: Codec, layout: str | None) -> None:
        self._output, self._video, self._codec, self._layout = output, video, codec, layout
        self._original, self._original_stream = original
        self._stream: Any = None
        self._tracks: Any = None
        self._converter = VideoReformatter()
        self.layout: Layout | None = None
        """What the stereo tags must say, if anything."""
        self.left_out: list[str] = []
        """What of the original the output cannot hold, in words."""

    def write(self, frame: Frame, left: np.ndarray, right: np.ndarray) -> None:
        """Encode the next frame."""
        pixels = pack(frame.pair, left, right, self._layout)
        if self._stream is None:
            self._start(frame, (pixels.shape[1], pixels.shape[0]))
        picture, base = self._convert(pixels), self._original_stream.time_base
        picture.pts = round(frame.time_s / base) if frame.pts is None else frame.pts
        picture.time_base, picture.duration = base, frame.duration
        self._output.mux(self._stream.encode(picture))
        self._tracks.copy_until(picture.time)

    def finish(self) -> None:
        if self._stream is None:
            raise OutputError("no frame was written")
        self._output.mux(self._stream.encode(None))
        self._tracks.copy_until(math.inf)

    def _start(self, frame: Frame, size: tuple[int, int]) -> None:
        video = self._video
        sphere = None if self._layout == ANAGLYPH else _sphere_box(video)
        if (
            sphere
            and self._output.format.name in _MATROSKA
            and video.tags.projection
            and self._codec.quality is not None
        ):
            stream = self._stream = self._add_panorama(size, mp4.sv3d(video.tags.projection))
        else:
            stream = self._stream = self._add_video(self._output, size)
            if sphere and self._output.format.name not in _MP4:
                self.left_out.append("the projection")
        kept = ("title", "language", "timecode")
        stream.metadata.update({key: value for key, value in self._original_stream.metadata.items() if key in kept})
        if self._layout != ANAGLYPH:
            layout = output_layout(frame.pair, self._layout)
            was_tagged = video.tags.layout.packing or frame.pair.layout == "mv-hevc"
            self.layout = layout if was_tagged or layout.right_first or self._layout else None
        if self.layout and self.layout.packing:
            if self.layout.right_first and not mp4.st3d(self.layout) and self._output.format.name in _MP4:
                raise UsageError("an MP4 cannot say that the right eye is on top; write .mkv, or another layout")
            stream.metadata["stereo_mode"] = _MATROSKA_MODES[self.layout.packing][bool(self.layout.right_first)]
        self._tracks = TrackCopier(self._original, self._original_stream, self._output)
        self.left_out += self._tracks.left_out

    def _add_video(self, output: Any, size: tuple[int, int], template: Any = None) -> Any:
        source, original = self._video.first_frame, self._original_stream
        rate = Fraction(self._video.fps).limit_denominator(1001)
        stream = output.add_stream_from_template(template) if template else output.add_stream(self._codec.encoder, rate)
        context = stream.codec_context
        context.options, context.framerate = dict(self._codec.options), rate
        context.width, context.height = size
        context.pix_fmt = _pixel_format(source, context.codec, even=size[0] % 2 == size[1] % 2 == 0)
        stream.time_base = context.time_base = original.time_base
        for tag in _COLOUR_TAGS:
            setattr(context, tag, getattr(source, tag))
        if (source.format.is_rgb or source.colorspace == _RGB_MATRIX) and not context.format.is_rgb:
            context.colorspace, context.color_range = _BT709, ColorRange.MPEG
        if original.sample_aspect_ratio and not source.rotation and not self._layout:
            context.sample_aspect_ratio = original.codec_context.sample_aspect_ratio or original.sample_aspect_ratio
        if context.name == "libx265" and output.format.name in _MP4:
            context.codec_tag = "hvc1"  # Apple's players take no other
        return stream

    def _add_panorama(self, size: tuple[int, int], box: bytes) -> Any:
        """PyAV cannot set a stream's projection, but copies a template's. So an MP4 of one frame serves as that."""
        with TemporaryDirectory() as folder:
            path = Path(folder, "template.mp4")
            with av.open(f"file:{path}", "w") as file:
                stream = self._add_video(file, size)
                black = av.VideoFrame.from_ndarray(np.zeros((size[1], size[0], 3), np.uint8), "rgb24")
                (packet,) = stream.encode(black) + stream.encode(None)
                packet.dts = packet.pts = 0  # x265 leaves that of a lone frame unset
                file.mux(packet)
            mp4.add_boxes(path, box)
            with opened(path) as (_, template):
                stream = self._add_video(self._output, size, template)
        # A copied stream is not opened for encoding, and has the template's header and rate in place of its own.
        context = stream.codec_context
        context.extradata, context.bit_rate, context.flags = None, 0, Flags.global_header
        context.open()
        return stream

    def _convert(self, pixels: np.ndarray) -> av.VideoFrame:
        context = self._stream.codec_context
        if context.pix_fmt == "pal8":
            image = Image.fromarray(to_depth(pixels, np.uint8)).quantize(dither=Image.Dither.NONE)
            palette = np.full((256, 4), 255, np.uint8)
            palette[:, 1:] = np.resize(np.array(image.getpalette()), (256, 3))
            return av.VideoFrame.from_ndarray((np.asarray(image), palette), "pal8")  # type: ignore[arg-type]
        picture = av.VideoFrame.from_ndarray(pixels, "rgb24" if pixels.dtype == np.uint8 else "rgb48le")
        picture.colorspace = context.colorspace  # the result inherits it; dst_colorspace takes other codes
        return self._converter.reformat(
            picture,
            format=context.pix_fmt,
            dst_color_range=context.color_range,
            interpolation=Interpolation.AREA | Interpolation.ACCURATE_RND,
        )


def _pixel_format(source: av.VideoFrame, codec: Any, *, even: bool) -> str:
    """The input's own, if the encoder has it and the size allows it."""
    known = [form.name for form in codec.video_formats]
    depth = "10le" if source.format.components[0].bits > 8 else ""
    wishes = ["pal8", source.format.name.replace("yuvj", "yuv"), f"yuv420p{depth}"] if even else ["pal8"]
    return next(name for name in (*wishes, f"yuv444p{depth}", "yuv444p") if name in known)


@contextmanager
def write_video(
    path: PathLike, video: Video, *, codec: str | None = None, quality: int | None = None, layout: str | None = None
) -> Iterator[VideoWriter]:
    """Write `video` again with the eyes given to the writer. The file appears only if the block succeeds.

    `quality` is a constant rate factor, and `layout` is as for `pack`. Eyes kept apart come out side by side.
    """
    refuse_overwrite(path, video.paths)
    form, chosen = require_output(path, codec, quality)
    with atomic(path) as scratch, opened(video.paths[0]) as original:
        try:
            with av.open(f"file:{scratch}", "w", form) as output:
                writer = VideoWriter(output, original, video, chosen, layout)
                yield writer
                writer.finish()
        except av.FFmpegError as error:
            raise OutputError(f"cannot write {path}: {error.strerror}") from error
        if form in _MP4 and layout != ANAGLYPH:
            tag = writer.layout and mp4.st3d(writer.layout)
            mp4.add_boxes(scratch, (tag or b"") + (_sphere_box(video) or b""))


def _sphere_box(video: Video) -> bytes | None:
    """The video's projection as an MP4 states it: its own box if it has one, which may hold lens meshes."""
    own = mp4.stereo_boxes(video.paths[0]).get(b"sv3d")
    return own or (mp4.sv3d(video.tags.projection) if video.tags.projection else None)


def require_output(path: PathLike, codec: str | None = None, quality: int | None = None) -> tuple[str, Codec]:
    """The container and the codec for these options. It raises before any work is done if they are wrong."""
    if not (form := _FORMATS.get(Path(path).suffix.lower())):
        raise UsageError(f"cannot write {path}: a video's name must end in one of {' '.join(_FORMATS)}")
    chosen = _choose_codec(codec or {"webm": "vp9", "gif": "gif"}.get(form, "h264"), quality)
    with av.open(io.BytesIO(), "w", form) as probe:
        if chosen.encoder not in probe.supported_codecs:
            raise UsageError(f"a {Path(path).suffix} file cannot hold the codec {codec}")
    return form, chosen


def _choose_codec(name: str, quality: int | None) -> Codec:
    if name not in CODECS:
        raise UsageError(f"unknown codec {name!r}; choose from {', '.join(CODECS)}")
    codec = CODECS[name]
    if quality is not None and (codec.quality is None or not 0 <= quality <= 51):
        raise UsageError("the quality runs from 0 (best) to 51, and applies to h264, hevc and vp9")
    rate_factor = codec.quality if quality is None else quality
    return codec if rate_factor is None else codec._replace(options={**codec.options, "crf": str(rate_factor)})
