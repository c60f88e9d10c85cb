"""A video as a stream of pairs."""

from collections import Counter
from collections.abc import Container, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import islice, zip_longest
from typing import Any

import av
import numpy as np
from av.video.reformatter import Interpolation, VideoReformatter

from stereolint.core import progress
from stereolint.core.boxes import Box
from stereolint.core.errors import InputError, NotStereoError
from stereolint.core.files import PathLike
from stereolint.core.pair import Picture, StereoPair
from stereolint.media.cutting import Clues, Cutting, plan_cutting
from stereolint.media.layouts import Layout, layout_in_name, parse_layout
from stereolint.media.pictures import from_array
from stereolint.media.sources import Source
from stereolint.media.video.decoding import DecodedViews, moments, opened, read_tags

SAMPLE_AT = (0.0, 0.2, 0.4, 0.6, 0.8)
"""Where the layout is looked at, as shares of the length. Clips begin and end with black screens and titles."""
MAX_FRAMES_TO_SAMPLE = 60
"""How far to go on from each of those places for a frame that shows something."""
# The default conversion to RGB comes out a level too dark, which would show when a video is written again.
_EIGHT_BITS = "rgb24", Interpolation.BILINEAR | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
_DEEP = "rgb48le", Interpolation.BILINEAR


@dataclass(frozen=True)
class Frame:
    """One moment of a video."""

    index: int
    time_s: float
    """Since the first frame."""
    pair: StereoPair
    pts: int | None
    duration: int
    """Like `pts`, in the time base of the file."""


class Video:
    """The frames of a video, all cut by one plan. Each iteration decodes them anew, and holds one at a time."""

    def __init__(self, source: Source | PathLike, layout: str = "auto", crop: Box | None = None) -> None:
        source = source if isinstance(source, Source) else Source.of(source)
        self.name, self.paths = source.name, source.readable_paths()
        with opened(self.paths[0]) as (container, stream):
            self.fps = float(stream.average_rate or stream.guessed_rate or 25)
            self.duration_s = (container.duration or 0) / av.time_base
            self.frame_count: int | None = stream.frames or round(self.duration_s * self.fps) or None
            """What the header promises."""
            pixel_aspect = float(stream.sample_aspect_ratio or 1)
            is_matroska = "matroska" in container.format.name
        first = next(self._moments(), None)
        if first is None:
            raise InputError("the video holds no frames")
        self.first_frame = first[0]
        self.tags = read_tags(first[0], self.paths[0])
        self._sizes = [(view.width, view.height) for view in first]
        self._converters = [VideoReformatter() for _ in first]
        self._fields: dict[str, Any] = {"source": self.name, "right_shift": None if crop else self.tags.right_shift}
        if len(first) > len(self.paths):
            self._fields["layout"] = "mv-hevc"
        if is_matroska and _declares_whole_frame(self.tags.layout, pixel_aspect, first[0].width / first[0].height):
            pixel_aspect = 1.0
        if first[0].rotation % 180:
            pixel_aspect = 1 / pixel_aspect
        named, tags = layout_in_name(self.paths[0]), self.tags
        self.plan = self._settle(
            first, Clues(parse_layout(layout), tags.layout, named, crop, tags.projection, pixel_aspect)
        )

    def __iter__(self) -> Iterator[Frame]:
        return self.frames()

    def frames(self, only: Container[int] | None = None) -> Iterator[Frame]:
        """All frames, or `only` those. Raises `InputError` after the last sound one of a damaged or cut-off video."""
        index, start_s = -1, self.first_frame.time or 0
        try:
            for index, views in enumerate(self._moments()):
                if only is None or index in only:
                    pair = self.plan.cut(self._pictures(views), **self._fields)
                    time_s = index / self.fps if views[0].time is None else views[0].time - start_s
                    yield Frame(index, time_s, pair, views[0].pts, views[0].duration)
                progress.advance(index + 1, self.frame_count)
        except InputError as error:
            raise InputError(f"{error} after {index + 1} frames") from error

    def samples(self) -> Iterator[StereoPair]:
        """A few frames that show something, spread over the clip."""
        return (self.plan.cut(pictures, **self._fields) for pictures in self._samples())

    def _moments(self, start_s: float = 0) -> Iterator[DecodedViews]:
        with ExitStack() as stack:
            files = [moments(*stack.enter_context(opened(path)), path, start_s=start_s) for path in self.paths]
            for views in zip_longest(*files):
                if None in views:
                    raise InputError(f"the {'left' if views[0] is None else 'right'} eye's video ends")
                yield views[0] if len(views) == 1 else (views[0][0], views[1][0])

    def _pictures(self, views: DecodedViews) -> tuple[Picture, ...]:
        """A stream may change size midway, and is then scaled to its first."""
        if len(views) != len(self._sizes):
            raise InputError("the video changes its number of views")
        form, flags = _DEEP if self.first_frame.format.components[0].bits > 8 else _EIGHT_BITS
        turns = round(self.first_frame.rotation / 90) % 4
        arrays = (
            converter.reformat(view, *size, format=form, interpolation=flags, threads=1).to_ndarray()
            for view, size, converter in zip(views, self._sizes, self._converters, strict=True)
        )
        return tuple(from_array(np.rot90(pixels, turns).copy() if turns else pixels) for pixels in arrays)

    def _settle(self, first: DecodedViews, clues: Clues) -> Cutting:
        """The plan that most of the samples agree on; of equals, the one that leaves out least."""

        def plan(pictures: tuple[Picture, ...]) -> Cutting:
            return plan_cutting([picture.rgb for picture in pictures], clues)

        votes: Counter[Cutting] = Counter()
        refusal = None
        for pictures in self._samples():
            try:
                votes[plan(pictures)] += 1
            except NotStereoError as error:  # the window on a recorded desktop may open late
                refusal = error
        if refusal and not votes:
            raise refusal
        votes = votes or Counter([plan(self._pictures(first))])
        return max(votes, key=lambda plan: (votes[plan], plan.boxes[0][2] * plan.boxes[0][3]))

    def _samples(self) -> Iterator[tuple[Picture, ...]]:
        """In a short clip all seeks end on one key frame, so a sample must lie well after the one before."""
        next_s = 0.0
        for share in SAMPLE_AT:
            with suppress(InputError):  # damage is reported when reading gets there
                for views in islice(self._moments(share * self.duration_s), MAX_FRAMES_TO_SAMPLE):
                    if (time_s := views[0].time or 0) < next_s:
                        continue
                    pictures = self._pictures(views)
                    if pictures[0].rgb[::16, ::16].std(axis=(0, 1)).max() > 8:
                        next_s = time_s + min(self.duration_s / 10, 0.2)
                        yield pictures
                        break


def _declares_whole_frame(layout: Layout, pixel_aspect: float, frame_aspect: float) -> bool:
    """Matroska's display size is one eye's, and FFmpeg doubles it. But mkvmerge writes the whole frame's.

    That is right by chance for a squeezed film, and wrong where an eye already has a film's shape.
    """
    if layout.packing == "sbs":
        return pixel_aspect == 2 and frame_aspect >= 8 / 3
    return layout.packing == "tb" and pixel_aspect == 0.5 and frame_aspect < 4 / 3


@contextmanager
def open_video(source: Source | PathLike, *, layout: str = "auto", crop: Box | None = None) -> Iterator[Video]:
    """Open a video, or one for each eye, and settle its layout."""
    yield Video(source, layout, crop)
