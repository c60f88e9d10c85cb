"""Which container, codec and pixel format a video is written in."""

import io
import os
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import av

from stereolint.core.errors import UsageError
from stereolint.core.files import PathLike
from stereolint.media.suffixes import WRITTEN_VIDEOS
from stereolint.media.video.colour import bits_of
from stereolint.media.video.moments import Track

MP4, MATROSKA, ANIMATIONS = ("mp4", "mov"), ("matroska", "webm"), ("gif", "apng", "webp")
WORST_QUALITY = 51


class Codec(NamedTuple):
    encoder: str
    quality: int | None
    """The constant rate factor that looks lossless. Lower is better."""
    options: dict[str, str]
    formats: tuple[str, str] = ("yuv420p", "yuv420p10le")
    """The pixel formats that players decode, for 8 bits and for more."""
    keeps_format: bool = False
    """Whether the input's own pixel format comes before those."""

    def add_stream(self, output: Any, rate: Fraction) -> Any:
        os.environ.setdefault("SVT_LOG", "1")  # the AV1 encoder prints its settings otherwise
        return output.add_stream(self.encoder, rate, dict(self.options))

    def can_encode(self, pixel_format: str) -> bool:
        return pixel_format in [form.name for form in av.Codec(self.encoder, "w").video_formats or ()]


CODECS = {
    # With its macroblock tree on, this preset looks as good as `veryfast` in half the time, for a fifth more bytes.
    "h264": Codec("libx264", 12, {"preset": "superfast", "mbtree": "1", "rc-lookahead": "10"}),
    "hevc": Codec("libx265", 14, {"preset": "fast", "x265-params": "log-level=none"}),
    "vp9": Codec("libvpx-vp9", 15, {"b": "0", "cpu-used": "4", "row-mt": "1"}),
    "av1": Codec("libsvtav1", 15, {"preset": "9"}),
    "prores": Codec("prores_ks", None, {"profile": "hq"}, ("yuv422p10le", "yuv422p10le")),
    "mjpeg": Codec("mjpeg", None, {"qmin": "2", "qmax": "2"}, ("yuv420p", "yuv420p"), keeps_format=True),
    "ffv1": Codec("ffv1", None, {}, ("bgr0", "gbrp16le"), keeps_format=True),
    "gif": Codec("gif", None, {}, ("pal8", "pal8")),
    "apng": Codec("apng", None, {}, ("rgb24", "rgb48be")),
    "webp": Codec("libwebp_anim", None, {"lossless": "1"}, ("bgra", "bgra")),
}
_FALLBACKS = {"webm": "vp9", "gif": "gif", "apng": "apng", "webp": "webp"}
"""For an input whose own codec the container cannot hold. Other containers get H.264."""
_USUAL_CONTAINERS = {
    "hevc": (*MP4, "matroska"),
    "av1": ("mp4", *MATROSKA),
    "prores": ("mov", "matroska"),
    "mjpeg": ("mov", "matroska", "avi"),
    "ffv1": ("matroska", "avi"),
    **{name: (name,) for name in ANIMATIONS},
}
"""By default these codecs are written only where players look for them, though FFmpeg would put them elsewhere too."""


def require_output(path: PathLike, codec: str | None = None, quality: int | None = None) -> str:
    """The container for a name. It raises before any work is done if the options are wrong."""
    if not (form := WRITTEN_VIDEOS.get(Path(path).suffix.lower())):
        raise UsageError(f"cannot write {path}: a video's name must end in one of {' '.join(WRITTEN_VIDEOS)}")
    if codec and codec not in CODECS:
        raise UsageError(f"unknown codec {codec!r}; choose from {', '.join(CODECS)}")
    if codec and not _can_hold(form, codec):
        raise UsageError(f"a {Path(path).suffix} file cannot hold the codec {codec}")
    rated = [name for name, known in CODECS.items() if known.quality is not None]
    if quality is not None and not ((codec or _FALLBACKS.get(form, "h264")) in rated and 0 <= quality <= WORST_QUALITY):
        raise UsageError(f"the quality runs from 0 (best) to {WORST_QUALITY}, and applies to {', '.join(rated)}")
    return form


def choose_codec(form: str, track: Track, name: str | None, quality: int | None) -> Codec:
    """The codec that was asked for, in the input's pixel format; or else the input's, in a profile for players."""
    codec = CODECS[name or _default_codec(form, track, needs_quality=quality is not None)]
    rate_factor = codec.quality if quality is None else quality
    if rate_factor is None:
        return codec
    return codec._replace(options={**codec.options, "crf": str(rate_factor)}, keeps_format=bool(name))


def pixel_format(source: av.VideoFrame, codec: Codec) -> str:
    own = source.format.name.replace("yuvj", "yuv")
    wishes = [own] if codec.keeps_format and not has_alpha(source) else []
    return next(filter(codec.can_encode, [*wishes, codec.formats[bits_of(source) > 8]]), codec.formats[0])


def has_alpha(frame: av.VideoFrame) -> bool:
    return len(frame.format.components) in (2, 4) and not frame.format.has_palette


def _default_codec(form: str, track: Track, *, needs_quality: bool) -> str:
    """Few players decode H.264 of more than 8 bits, and PyAV's VP9 cannot encode them, so HEVC or AV1 steps in."""
    is_deep = bits_of(track.first_frame) > 8
    own = [track.codec] if track.codec in CODECS and track.codec != "h264" else []
    for name in [*own, "hevc", "av1"] if is_deep else own:
        codec = CODECS[name]
        fits_container = form in _USUAL_CONTAINERS.get(name, (form,)) and _can_hold(form, name)
        heeds_options = codec.quality is not None or not needs_quality
        if fits_container and heeds_options and codec.can_encode(codec.formats[is_deep]):
            return name
    return _FALLBACKS.get(form, "h264")


def _can_hold(form: str, codec: str) -> bool:
    with av.open(io.BytesIO(), "w", form) as probe:
        return CODECS[codec].encoder in probe.supported_codecs
