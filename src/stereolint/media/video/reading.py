"""A video as a stream of pairs."""

from collections.abc import Callable, Container, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, dropwhile, islice
from typing import Any

import numpy as np

from stereolint.core import progress
from stereolint.core.boxes import Box
from stereolint.core.errors import InputError
from stereolint.core.files import PathLike
from stereolint.core.pair import Picture, StereoPair
from stereolint.media.cutting import Clues, Guard, settle_cutting
from stereolint.media.eyes.halves import slices
from stereolint.media.layouts import layout_in_name, parse_layout
from stereolint.media.pictures import from_array
from stereolint.media.sources import Source
from stereolint.media.video.colour import Converter
from stereolint.media.video.decoding import FRAME_ALTERNATING
from stereolint.media.video.moments import Moment, paired
from stereolint.media.video.side_data import side_data
from stereolint.media.video.tags import orientation_of, read_tags
from stereolint.media.video.tracks import find_tracks

TWO_TRACKS = "two-tracks"
SAMPLE_AT = (0.0, 0.25, 0.5, 0.75, 0.95)
"""Where the layout is looked at, as shares of the length."""
MAX_FRAMES_TO_SAMPLE = 40
"""How many frames are decoded to get to such a place, and again to find one that shows something.

More find the eyes behind longer titles and fades, and make opening a video slower.
"""
MIN_SPREAD_LEVELS = 8
"""A frame shows something if the standard deviation of one of its channels is above this."""
MAX_HELD_BYTES = 128 << 20
"""A clip whose frames fit in this is decoded once and held, since finding its layout decodes most of it anyway."""


@dataclass(frozen=True)
class Frame:
    """One moment of a video."""

    index: int
    time_s: float
    """Since the first frame."""
    pair: StereoPair
    duration_s: float = 0.0


@dataclass(frozen=True)
class Decoded:
    """A frame before it is turned into RGB, which takes about as long as decoding and is often not needed."""

    index: int
    time_s: float
    size_bytes: int
    """What it takes to hold."""
    frame: Callable[[], Frame]
    grey_eye: Callable[[], np.ndarray]
    """The brightness of the eye that is stored first."""


class Video:
    """The frames of a video, or of one for each eye, all cut by one plan.

    Unless the clip is short, each iteration decodes them anew and holds one at a time.
    """

    def __init__(self, source: Source | PathLike, layout: str = "auto", crop: Box | None = None) -> None:
        source = source if isinstance(source, Source) else Source.of(source)
        self.name, self.paths = source.name, source.readable_paths()
        asked, found = parse_layout(layout), [find_tracks(path) for path in self.paths]
        self.tracks = [tracks[0] for tracks, _ in found]
        """One that holds both eyes, or the left eye's and the right's."""
        main = self.tracks[0]
        self.tags = tags = read_tags(main)
        if len(found) == 1 and not (main.form or asked.packing or tags.layout.packing):  # it may have a track an eye
            self.tracks = found[0][0]
        self.fps, self.duration_s, self.frame_count = main.fps, main.duration_s, main.frame_count
        self.unpaired = 0
        """How many frames have so far been passed over, because the other eye has none for their time."""
        self.side_data_kinds: set[str] = set()
        """What FFmpeg has so far found attached to the frames."""

        self._held: list[Moment] | None = None
        if not (first := next(_with_views(self._moments()), None)):
            raise InputError("the video has no moment at which both eyes have a frame")
        self._first = first
        self._held = self._hold()
        self._converters = [Converter(view) for view in self._first.views]
        self._orientations = [orientation_of(track) for track in (main, self.tracks[-1])]
        self._sampled = list(self._sample())
        clues = Clues(asked, tags.layout, layout_in_name(self.paths[0]), crop, tags.projection, tags.pixel_aspect)
        samples = map(self._pictures, self._sampled or [self._first])
        self.plan = settle_cutting(([picture.rgb for picture in pictures] for pictures in samples), clues)

        form = None
        if len(self.paths) == 1:
            form = TWO_TRACKS if len(self.tracks) == 2 else main.form
        chosen = _assumptions(form, sum(count for _, count in found), len(self.tracks))
        self._assumed = (*source.assumed, *self.plan.assumed, *chosen)
        self._fields: dict[str, Any] = {"source": self.name, "layout": form or self.plan.layout.name}
        self._fields |= {"right_shift": None if crop else tags.right_shift, "player_shift": tags.player_shift}

    @property
    def start_s(self) -> float:
        """The first frame's time on the clock of the file."""
        return self.tracks[0].start_s + self._first.time_s

    @property
    def assumed(self) -> tuple[str, ...]:
        """What had to be assumed or passed over, in sentences. It is complete once all frames have been read."""
        passed_over = f"Paired the eyes by time, and passed over {self.unpaired} frames that only one eye has."
        return (*self._assumed, passed_over) if self.unpaired else self._assumed

    def __iter__(self) -> Iterator[Frame]:
        return self.frames()

    def frames(self, only: Container[int] | None = None) -> Iterator[Frame]:
        """All frames, or `only` those. Raises `InputError` after the last intact one of a damaged or cut-off video."""
        return (decoded.frame() for decoded in self.decoded(only))

    def decoded(self, only: Container[int] | None = None) -> Iterator[Decoded]:
        """The same frames, for a caller that needs the pairs of only some."""
        index, unpaired, guard = 0, 0, Guard(self.plan)
        try:
            for moment in self._moments():
                if not moment.views:
                    unpaired += 1
                    self.unpaired = max(self.unpaired, unpaired)
                    continue
                self.side_data_kinds.update(side_data(moment.views[0]))
                if only is None or index in only:
                    yield self._decoded(index, moment, guard)
                index += 1
                progress.advance(index, self.frame_count)
        except InputError as error:
            raise InputError(f"{error} after {index} frames") from error

    def samples(self) -> Iterator[StereoPair]:
        """A few frames that show something, spread over the clip."""
        return (self._cut(self._pictures(moment)) for moment in self._sampled)

    @property
    def sample_times_s(self) -> list[float]:
        """When each of `samples` is shown, as in `Frame`."""
        return [moment.time_s - self._first.time_s for moment in self._sampled]

    def _decoded(self, index: int, moment: Moment, guard: Guard) -> Decoded:
        self._require_views(moment)
        time_s = moment.time_s - self._first.time_s
        pictures: tuple[Picture, ...] = ()
        if self.plan.found:  # the guard must see every frame
            pictures = self._pictures(moment)
            guard.look(pictures[0].rgb)

        def frame() -> Frame:
            return Frame(index, time_s, self._cut(pictures or self._pictures(moment)), moment.duration_s)

        def grey_eye() -> np.ndarray:
            return self._orientations[0].upright(self._converters[0].grey(moment.views[0]))[slices(self.plan.boxes[0])]

        size_bytes = moment.size_bytes + sum(picture.rgb.nbytes for picture in pictures)
        return Decoded(index, time_s, size_bytes, frame, grey_eye)

    def _require_views(self, moment: Moment) -> None:
        if len(moment.views) != len(self._converters):
            raise InputError("the video changes its number of views")

    def _hold(self) -> list[Moment] | None:
        """All the moments of a short, intact clip. A damaged one is decoded anew, to fail at the right frame."""
        most = MAX_HELD_BYTES // self._first.size_bytes
        if self.frame_count and self.frame_count <= most:
            with suppress(InputError):
                moments = list(islice(self._moments(), most + 1))  # the header may understate the count
                return moments if len(moments) <= most else None
        return None

    def _moments(self, from_s: float = 0) -> Iterator[Moment]:
        if self._held and not from_s:
            return iter(self._held)
        eyes = [track.moments(from_s) for track in self.tracks]
        return eyes[0] if len(eyes) == 1 else paired(eyes[0], eyes[1], 1 / max(track.fps for track in self.tracks))

    def _cut(self, pictures: tuple[Picture, ...]) -> StereoPair:
        return self.plan.cut(pictures, assumed=self.assumed, **self._fields)

    def _pictures(self, moment: Moment) -> tuple[Picture, ...]:
        self._require_views(moment)
        arrays = (convert(view) for convert, view in zip(self._converters, moment.views, strict=True))
        return tuple(from_array(way.upright(pixels)) for way, pixels in zip(self._orientations, arrays, strict=False))

    def _sample(self) -> Iterator[Moment]:
        """A moment near each place in `SAMPLE_AT`.

        A near place is reached by decoding on. For a far one, it seeks to the key frame before; and if there is none
        on the way, it decodes as far as `MAX_FRAMES_TO_SAMPLE` allows.
        """
        reach_s = MAX_FRAMES_TO_SAMPLE / self.fps
        moments, now_s = self._moments(), self._first.time_s
        for share in SAMPLE_AT:
            wanted_s = share * (self.duration_s or len(SAMPLE_AT) * reach_s)
            with suppress(InputError):  # damage is reported when reading gets there
                if wanted_s > now_s + reach_s:
                    sought = self._moments(wanted_s)
                    key_frame = next(_with_views(sought), None)
                    if key_frame and key_frame.time_s > now_s:
                        moments, wanted_s = chain([key_frame], sought), 0  # the key frame itself will do
                    else:
                        wanted_s = now_s + reach_s
                for moment in islice(_from(wanted_s, moments), MAX_FRAMES_TO_SAMPLE):
                    now_s = moment.time_s
                    if _shows_something(self._pictures(moment)[0].rgb):
                        yield moment
                        break


def _shows_something(rgb: np.ndarray) -> bool:
    return bool(rgb[::16, ::16].std(axis=(0, 1)).max() > MIN_SPREAD_LEVELS)


def _with_views(moments: Iterator[Moment]) -> Iterator[Moment]:
    return (moment for moment in moments if moment.views)


def _from(time_s: float, moments: Iterator[Moment]) -> Iterator[Moment]:
    """The paired moments, from the one that is on show at that time."""
    return dropwhile(lambda moment: moment.time_s + moment.duration_s <= time_s, _with_views(moments))


def _assumptions(form: str | None, tracks: int, read: int) -> tuple[str, ...]:
    sentences = {
        TWO_TRACKS: "Read as one track for each eye: the left eye's first, unless their titles say otherwise.",
        FRAME_ALTERNATING: "Read as frames that alternate between the eyes, going by the file's tags.",
    }
    others = (f"Of {tracks} video tracks, only {read} {'was' if read == 1 else 'were'} read.",) if tracks > read else ()
    return (sentences[form], *others) if form in sentences else others
