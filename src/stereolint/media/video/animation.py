"""An animated picture, or the pages of a TIFF, as a video. FFmpeg cannot decode most of them."""

from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from PIL import Image

from stereolint.core.errors import InputError
from stereolint.media.formats.animation import frame_numbers
from stereolint.media.pictures import decode, decoding, open_image
from stereolint.media.video.moments import Moment, Track

UNTIMED_S = 0.1
"""How long a frame lasts that does not say, such as a page. Browsers give it as much."""


def animation_track(path: Path) -> Track:
    with decoding(), open_image(path) as image:
        numbers = frame_numbers(image)
        first = _moment(image, numbers[0], 0)
        codec = {"PNG": "apng"}.get(image.format or "", str(image.format).lower())
    return Track(
        path=path,
        index=None,
        codec=codec,
        fps=1 / first.duration_s,
        duration_s=len(numbers) * first.duration_s,
        frame_count=len(numbers),
        time_base=Fraction(1, 1000),
        first_frame=first.views[0],
        decoder=_moments,
    )


def plays(track: Track) -> int:
    """How often an animation is played, where 0 is for ever, as it is for what was a video."""
    is_gif = track.codec == "gif" and track.path.suffix.lower() == ".gif"  # the one animation that FFmpeg decodes
    if track.index is not None and not is_gif:
        return 0
    with decoding(), open_image(track.path) as image:
        loop = image.info.get("loop")
    if track.codec == "gif":  # it counts the repeats, and has none unless it says so
        return 1 if loop is None else loop and loop + 1
    return loop or 0


def _moments(track: Track, from_s: float) -> Iterator[Moment]:
    """Each frame is drawn over the last, so decoding always starts at the first."""
    with decoding():
        image = open_image(track.path)
        numbers = frame_numbers(image)
    with image:
        time_s = 0.0
        for number in numbers:
            with decoding():
                moment = _moment(image, number, time_s)
            if (moment.views[0].width, moment.views[0].height) != (track.first_frame.width, track.first_frame.height):
                raise InputError("the pages differ in size, so save each as its own file; the size changes")
            yield moment
            time_s += moment.duration_s


def _moment(image: Image.Image, number: int, time_s: float) -> Moment:
    image.seek(number)
    picture = decode(image)
    if picture.alpha is not None and picture.alpha.min() < 255:
        frame = av.VideoFrame.from_ndarray(np.dstack([picture.rgb, picture.alpha.astype(np.uint8)]), "rgba")
    else:
        frame = av.VideoFrame.from_ndarray(picture.rgb, "rgb24")
    return Moment(time_s, image.info.get("duration", 0) / 1000 or UNTIMED_S, (frame,))
