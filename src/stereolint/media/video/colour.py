"""Frames as RGB and back, by their own matrix and range."""

import re
from functools import cache
from typing import Any

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Interpolation, VideoReformatter

from stereolint.geometry.working_size import grey
from stereolint.media.formats.colour_codes import BT601, BT601_PAL, BT709, BT2020, UNSPECIFIED
from stereolint.media.pictures import DEEP_LEVELS, to_depth

_LUMA_SHARES = {
    BT709: (0.2126, 0.0722),
    **dict.fromkeys((BT601, BT601_PAL, UNSPECIFIED), (0.299, 0.114)),
    BT2020: (0.2627, 0.0593),
}
"""Of red and blue, for each matrix. An untagged video is BT.601, as it is to FFmpeg."""
_PLANAR_YUV = re.compile(r"yuvj?4\d\dp(1\dle)?")
# FFmpeg's default conversion comes out a level too dark, which would show when a video is written again.
_EXACT = Interpolation.BILINEAR | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT


def bits_of(frame: av.VideoFrame) -> int:
    return frame.format.components[0].bits


class Converter:
    """Gives every frame the size and the depth of the first, since a stream may change midway."""

    def __init__(self, first: av.VideoFrame) -> None:
        self._size, self._is_deep = (first.width, first.height), bits_of(first) > 8
        self._reformatter = VideoReformatter()

    def __call__(self, frame: av.VideoFrame) -> np.ndarray:
        """RGB as uint8, or as uint16 for a video of more than 8 bits."""
        if self._is_plain(frame):
            return _from_yuv(frame)
        form, flags = ("rgb48le", Interpolation.BILINEAR) if self._is_deep else ("rgb24", _EXACT)
        return self._reformatter.reformat(frame, *self._size, format=form, interpolation=flags, threads=1).to_ndarray()

    def grey(self, frame: av.VideoFrame) -> np.ndarray:
        """The brightness as uint8. Most frames store it, so it takes a fraction of the time."""
        if not self._is_plain(frame):
            return grey(to_depth(self(frame), np.uint8))
        # From luma to green, since a grey pixel has the same level in all three channels.
        gain, *from_chroma, offset = _matrix_of(frame)[1] / (DEEP_LEVELS if self._is_deep else 1)
        offset += sum(from_chroma) * 2 ** (bits_of(frame) - 1)
        luma = _planes(frame)[0]
        return cv2.addWeighted(luma, gain, luma, 0, offset, dtype=cv2.CV_8U)

    def _is_plain(self, frame: av.VideoFrame) -> bool:
        is_unchanged = (frame.width, frame.height) == self._size and (bits_of(frame) > 8) == self._is_deep
        return is_unchanged and _is_plain_yuv(frame)


def to_frame(rgb: np.ndarray, encoder: Any) -> av.VideoFrame:
    """Pixels of 8 or 16 bits in an encoder's format, matrix and range."""
    frame = av.VideoFrame(rgb.shape[1], rgb.shape[0], encoder.pix_fmt)
    frame.colorspace, frame.color_range = encoder.colorspace, encoder.color_range
    if not _is_plain_yuv(frame):
        frame = av.VideoFrame.from_ndarray(rgb, "rgb24" if rgb.dtype == np.uint8 else "rgb48le")
        frame.colorspace = encoder.colorspace  # the result inherits it; dst_colorspace takes other codes
        return frame.reformat(format=encoder.pix_fmt, dst_color_range=encoder.color_range, interpolation=_EXACT)
    luma, *chroma = _planes(frame)
    rgb = to_depth(rgb, luma.dtype)
    to_yuv = np.linalg.inv(np.vstack([_matrix_of(frame), [0, 0, 0, 1]]))[:3]
    # Averaging rounds halves upward. In RGB that is a shade of grey, where in chroma it would be a tint.
    coarse = cv2.transform(cv2.resize(rgb, chroma[0].shape[::-1], interpolation=cv2.INTER_AREA), to_yuv)
    values = cv2.extractChannel(cv2.transform(rgb, to_yuv), 0), *cv2.split(coarse)[1:]
    for plane, levels in zip((luma, *chroma), values, strict=True):
        np.minimum(levels, 2 ** bits_of(frame) - 1, out=plane)
    return frame


def _is_plain_yuv(frame: av.VideoFrame) -> bool:
    """OpenCV converts these in a third of FFmpeg's time, and without the tint that FFmpeg gives to 10 bits."""
    return bool(_PLANAR_YUV.fullmatch(frame.format.name)) and frame.colorspace in _LUMA_SHARES


def _from_yuv(frame: av.VideoFrame) -> np.ndarray:
    luma, *chroma = _planes(frame)
    pixels = cv2.merge([luma, *(cv2.resize(plane, (frame.width, frame.height)) for plane in chroma)])
    return cv2.transform(pixels, _matrix_of(frame))


def _planes(frame: av.VideoFrame) -> list[np.ndarray]:
    dtype = np.uint8 if bits_of(frame) == 8 else np.uint16
    planes: Any = frame.planes
    return [np.frombuffer(plane, dtype).reshape(plane.height, -1)[:, : plane.width] for plane in planes]


def _matrix_of(frame: av.VideoFrame) -> np.ndarray:
    is_full_range = frame.color_range == ColorRange.JPEG or frame.format.name.startswith("yuvj")
    return _matrix(frame.colorspace, bits_of(frame), is_full_range)


@cache
def _matrix(colorspace: int, bits: int, is_full_range: bool) -> np.ndarray:
    """From stored Y, Cb, Cr and 1 to R, G and B."""
    red, blue = _LUMA_SHARES[colorspace]
    green, step, peak = 1 - red - blue, 2 ** (bits - 8), 2**bits - 1
    to_rgb = np.array(
        [
            [1, 0, 2 - 2 * red],
            [1, -blue * (2 - 2 * blue) / green, -red * (2 - 2 * red) / green],
            [1, 2 - 2 * blue, 0],
        ]
    )
    spans = np.array([peak] * 3 if is_full_range else [219 * step, 224 * step, 224 * step])
    zeros = np.array([0 if is_full_range else 16, 128, 128]) * step
    scaled = to_rgb / spans * (255 if bits == 8 else 65535)
    return np.column_stack([scaled, -scaled @ zeros])
