"""A track of a video, its decoded moments, and pairing the moments of two eyes by time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

import av

from stereolint.core.boxes import EYES
from stereolint.core.errors import InputError

MAX_DROPPED = 3
"""Recorders drop a frame now and then, and the other eye's frame is then passed over.

An eye that lacks more than this many in a row has stalled: its last frame stands in, as it would in a player.
"""


@dataclass(frozen=True)
class Moment:
    """One instant: a frame that holds both eyes or one of them, or the left eye's frame and the right's."""

    time_s: float
    """Since its track's `start_s`."""
    duration_s: float
    views: tuple[av.VideoFrame, ...]
    """Empty if only one eye has a frame for it."""

    @property
    def size_bytes(self) -> int:
        return sum(plane.buffer_size for view in self.views for plane in view.planes)


@dataclass(frozen=True)
class Track:
    """The pictures of a file, or those of one eye."""

    path: Path
    index: int | None
    """FFmpeg's number for it. None in an animation, which Pillow decodes."""
    codec: str
    fps: float
    duration_s: float
    frame_count: int | None
    """What the header promises."""
    time_base: Fraction
    first_frame: av.VideoFrame
    decoder: Callable[["Track", float], Iterator[Moment]]
    start_s: float = 0.0
    """On the file's clock."""
    pixel_aspect: float = 1.0
    form: str | None = None
    """The name of a way to keep both eyes in one track, but in frames of their own."""
    has_packing_sei: bool = False

    def moments(self, from_s: float = 0) -> Iterator[Moment]:
        """From the key frame before `from_s` to the end. Raises if that is not where the video should end."""
        return self.decoder(self, from_s)


def paired(left: Iterator[Moment], right: Iterator[Moment], period_s: float) -> Iterator[Moment]:
    """The moments of two eyes as one. Frames are partners if they lie within half of `period_s`."""
    eyes = left, right
    waiting = [next(eye, None) for eye in eyes]
    shown: list[Moment | None] = [None, None]
    missed = [0, 0]
    while any(waiting):
        now = min((moment for moment in waiting if moment), key=lambda moment: moment.time_s)
        due = [side for side, moment in enumerate(waiting) if moment and moment.time_s < now.time_s + period_s / 2]
        for side in (0, 1):
            shown[side], missed[side] = (waiting[side], 0) if side in due else (shown[side], missed[side] + 1)
            if missed[side] > MAX_DROPPED and not waiting[side]:
                raise InputError(f"the {EYES[side]} eye's video ends")
        if shown[0] and shown[1] and (len(due) == 2 or max(missed) > MAX_DROPPED):
            yield replace(now, views=(shown[0].views[0], shown[1].views[0]))
        else:
            yield replace(now, views=())
        for side in due:
            waiting[side] = next(eyes[side], None)
