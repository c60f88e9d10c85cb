"""A frame among its neighbours, and the sudden change in one eye by which a fault shows that it has begun or ended."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from stereolint.pair import EYES, StereoPair
from stereolint.result import Finding
from stereolint.timeline.shots import GRID, Step

MEMORY_FRAMES = 64
POP_RATIO = 1.5
"""How many times more a place must change than the other eye does, and than it does itself a frame apart."""
NOISE_LEVELS = 1.5

Cells = tuple[tuple[int, int, int, int], ...]
"""A finding's box in each eye, on the grid of `shots`."""


def cells_of(finding: Finding, pair: StereoPair) -> Cells:
    boxes = []
    for eye, place in zip(EYES, pair.placements, strict=True):
        x, y, width, height = finding.boxes[eye]
        scale = np.divide(GRID, pair.size) / (place.scale_x, place.scale_y)
        start = np.clip(np.floor((x - place.x, y - place.y) * scale), 0, np.subtract(GRID, 1))
        size = np.clip(np.ceil((width, height) * scale), 1, GRID - start)
        boxes.append((int(start[0]), int(start[1]), int(size[0]), int(size[1])))
    return tuple(boxes)


@dataclass(frozen=True)
class _Moment:
    index: int
    changes: np.ndarray
    """For each eye, the two maps of `Step.changes`."""


class RecentChanges:
    """Where each eye changed, over the last frames in which anything did."""

    def __init__(self) -> None:
        self._moments: deque[_Moment] = deque(maxlen=MEMORY_FRAMES)

    def add(self, index: int, steps: tuple[Step, Step]) -> None:
        self._moments.append(_Moment(index, np.stack([step.changes for step in steps])))

    def pops(self, cells: Cells, first: int, last: int, *, both_eyes: bool = False) -> dict[int, float]:
        """The frames from `first` to `last` at which a place changes abruptly in one eye alone, and how clearly.

        With `both_eyes`, the other eye may change too, as when the two are swapped.
        """
        moments = [moment for moment in self._moments if first - 1 <= moment.index <= last + 1]
        levels = np.zeros((last - first + 3, 2, 2))  # frame, eye, map
        for moment in moments:
            for eye, (x, y, width, height) in enumerate(cells):
                levels[moment.index - first + 1, eye] = moment.changes[eye, :, y : y + height, x : x + width].mean(
                    (1, 2)
                )
        calm = np.minimum(levels[:-2], levels[2:])
        usual = calm if both_eyes else np.maximum(calm, levels[1:-1, ::-1])
        ratios = ((levels[1:-1] + NOISE_LEVELS) / (usual + NOISE_LEVELS)).max(axis=(1, 2))
        return {first + int(at): float(ratios[at]) for at in np.flatnonzero(ratios >= POP_RATIO)}
