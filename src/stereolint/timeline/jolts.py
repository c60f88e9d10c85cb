"""Faults that no single frame shows, such as a small turn of one eye, but which jolt that eye as they come and go."""

from typing import NamedTuple

from stereolint.pair import EYES, Eye
from stereolint.timeline.merging import FLICKER_FRAMES
from stereolint.timeline.pops import RecentChanges
from stereolint.timeline.shots import GRID

JOLT_POP = 4.0
LONGEST_FRAMES = 30
"""Two jolts further apart than this need not belong together."""
_SHARED = ((GRID[0] // 4, 0, GRID[0] // 2, GRID[1]),) * 2
"""The middle of each eye. Near its sides, things come and go that the other eye cannot see."""


class Jolt(NamedTuple):
    first: int
    last: int
    eye: Eye


class Jolts:
    """Notes the frames at which much of one eye pops."""

    def __init__(self, changes: RecentChanges) -> None:
        self._changes = changes
        self._frames: dict[int, Eye] = {}

    def look_at(self, index: int) -> None:
        if (changes := self._changes.at(index)) is not None and self._changes.pop(_SHARED, index) >= JOLT_POP:
            self._frames[index] = EYES[int(changes[1].mean() > changes[0].mean())]

    def unexplained(self, explained: list[range]) -> list[Jolt]:
        """The frames between two jolts of one eye, other than the jolts in `explained`."""
        frames = [(at, eye) for at, eye in self._frames.items() if not any(at in span for span in explained)]
        found: list[Jolt] = []
        while len(frames) > 1:
            (first, eye), (end, again) = frames.pop(0), frames[0]
            if eye == again and end - first <= LONGEST_FRAMES:
                frames.pop(0)
                flickers = found and found[-1].eye == eye and first - found[-1].last - 1 <= FLICKER_FRAMES
                found.append(Jolt(found.pop().first if flickers else first, end - 1, eye))
        return found
