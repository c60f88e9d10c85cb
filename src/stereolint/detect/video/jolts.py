"""Faults that no single frame shows, such as a small turn of one eye, but which jolt that eye as they come and go."""

from collections import deque
from typing import NamedTuple

import numpy as np

from stereolint.core.boxes import EYES, Eye
from stereolint.detect.video.merging import FLICKER_FRAMES
from stereolint.detect.video.pops import RecentChanges
from stereolint.geometry.motion import GRID, Motion

JOLT_POP = 4.0
JOLT_PX = 0.5
"""How far one eye must jump against the other, in thumbnail pixels, beyond the unsteadiness of their motion."""
LONGEST_FRAMES = 30
"""Two jolts further apart than this need not belong together."""
_SHARED = ((GRID[0] // 4, 0, GRID[0] // 2, GRID[1]),) * 2
"""The middle of each eye. Near its sides, things come and go that the other eye cannot see."""


class Jolt(NamedTuple):
    first: int
    last: int
    eye: Eye


class _Edge(NamedTuple):
    frame: int
    eye: Eye
    jump_px: complex
    pops: bool

    def is_undone_by(self, later: "_Edge") -> bool:
        return abs(self.jump_px + later.jump_px) < 0.5 * max(abs(self.jump_px), abs(later.jump_px))


class Jolts:
    """Notes the frames at which much of one eye pops, or jumps."""

    def __init__(self, changes: RecentChanges) -> None:
        self._changes = changes
        self._edges: list[_Edge] = []
        self._drifts: deque[np.ndarray] = deque([np.zeros(2)], maxlen=3)

    def add(self, motions: tuple[Motion, Motion] | None) -> None:
        """Take the frame that was last added to the changes. It tells whether the one before was a jolt."""
        self._drifts.append(np.array([motion.drift_px for motion in motions]) if motions else np.zeros(2))
        index = self._changes.count - 2
        if (changes := self._changes.at(index)) is None:
            return
        before, now, after = self._drifts
        jumps = now - (before + after) / 2
        side, unsteady = int(np.abs(jumps).argmax()), abs(np.subtract(*(after - before)))
        if abs(jumps[side]) - 2 * abs(jumps[1 - side]) > JOLT_PX + 2 * unsteady:
            self._edges.append(_Edge(index, EYES[side], complex(jumps[side]), self._pops(index)))
        elif self._pops(index):
            self._edges.append(_Edge(index, EYES[int(changes[1].mean() > changes[0].mean())], 0, True))

    def _pops(self, index: int) -> bool:
        return self._changes.pop(_SHARED, index) >= JOLT_POP

    def unexplained(self, explained: list[range]) -> list[Jolt]:
        """The frames between two jolts of one eye, other than the jolts in `explained`."""
        edges = [edge for edge in self._edges if not any(edge.frame in span for span in explained)]
        found: list[Jolt] = []
        while edges:
            start = edges.pop(0)
            soon = (edge for edge in edges[:LONGEST_FRAMES] if edge.frame - start.frame <= LONGEST_FRAMES)
            near = [edge for edge in soon if edge.eye == start.eye]
            jumps_back = [edge for edge in near if start.is_undone_by(edge)]  # the surer end
            if ends := jumps_back or [edge for edge in near if start.pops and edge.pops]:
                del edges[: edges.index(ends[0]) + 1]
                flickers = found and found[-1].eye == start.eye and start.frame - found[-1].last - 1 <= FLICKER_FRAMES
                found.append(Jolt(found.pop().first if flickers else start.frame, ends[0].frame - 1, start.eye))
        return found
