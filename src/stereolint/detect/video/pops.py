"""Pops: the sudden change in one eye by which a fault shows that it has begun or ended."""

from collections import deque

import cv2
import numpy as np

from stereolint.core.boxes import EYES, overlap
from stereolint.core.pair import StereoPair
from stereolint.core.result import Finding
from stereolint.geometry.motion import GRID

MEMORY_FRAMES = 20
"""How far back a pop can be looked for."""
NOISE_LEVELS = 0.5
"""The change that compression alone makes. Raising it weakens the pops of faint faults."""
MOTION_NOISE = 0.02
"""The share of a place's usual change that may pass for a pop by chance."""
MOTION_MARGIN = 1.2
"""A place may change this many times more than a frame earlier or later, and not pop."""
DRIFT_CELLS = 3
"""How far a box may move in a frame."""

Cells = tuple[tuple[int, int, int, int], ...]
"""A finding's box in each eye, on `motion.GRID`."""


def cells_of(finding: Finding, pair: StereoPair) -> Cells:
    boxes = []
    for eye, place in zip(EYES, pair.placements, strict=True):
        x, y, width, height = finding.boxes[eye]
        scale = np.divide(GRID, pair.size) / (place.scale_x, place.scale_y)
        start = np.clip(np.floor((x - place.x, y - place.y) * scale), 0, np.subtract(GRID, 1))
        size = np.clip(np.ceil((width, height) * scale), 1, GRID - start)
        boxes.append((int(start[0]), int(start[1]), int(size[0]), int(size[1])))
    return tuple(boxes)


def is_whole(cells: Cells) -> bool:
    return max(width * height for _, _, width, height in cells) > 0.5 * GRID[0] * GRID[1]


def same_place(first: Cells, second: Cells, frames_apart: int) -> bool:
    if is_whole(first) or is_whole(second):
        return is_whole(first) and is_whole(second)
    slack = DRIFT_CELLS * min(max(frames_apart, 1), 3)
    grown = [(x - slack, y - slack, width + 2 * slack, height + 2 * slack) for x, y, width, height in first]
    return any(overlap(a, b) > 0 for a, b in zip(grown, second, strict=True))


class RecentChanges:
    """Where each eye changed, over the last few frames."""

    def __init__(self) -> None:
        self._changes: deque[np.ndarray | None] = deque(maxlen=MEMORY_FRAMES)
        self.count = 0

    def add(self, changes: np.ndarray | None) -> None:
        """Take the next frame's `Motion.changes` for both eyes, or None if nothing changed."""
        self._changes.append(changes)
        self.count += 1

    def at(self, index: int) -> np.ndarray | None:
        return self._changes[index - self.count] if self.count - len(self._changes) <= index < self.count else None

    def pop(self, cells: Cells, index: int, *, both_eyes: bool = False) -> float:
        """How many times more abruptly a place changes at a frame in one eye than in the other.

        Abruptly means beyond what motion does nearby a frame earlier or later. With `both_eyes`, the other eye may
        change too, as when the two are swapped.
        """
        now = self.at(index)
        beside = [self.at(near) for near in (index - 1, index + 1) if 0 < near < self.count] or [None]
        if now is None:
            return 1.0
        excess, usual = np.zeros((2, len(beside), *now.shape[:2]))
        for at, other in enumerate(beside):
            for eye, kind in np.ndindex(now.shape[:2]):
                x, y, width, height = cells[eye]
                place = np.s_[y : y + height, x : x + width]
                moving = np.zeros_like(now[eye, kind]) if other is None else other[eye, kind]
                allowed = MOTION_MARGIN * cv2.dilate(moving, np.ones((3, 3)))[place]
                excess[at, eye, kind] = np.maximum(now[eye, kind][place] - allowed, 0).mean()
                usual[at, eye, kind] = moving[place].mean()
        abrupt = excess.max(axis=0) + NOISE_LEVELS
        return float(
            (abrupt / ((NOISE_LEVELS if both_eyes else abrupt[::-1]) + MOTION_NOISE * usual.min(axis=0))).max()
        )


def strongest_pop(now: np.ndarray, before: np.ndarray | None) -> float:
    """A quick `RecentChanges.pop` for the row that pops most, from both eyes' changes in a frame and the one before."""
    eyes = [np.dstack(eye) for eye in now]
    if before is not None:
        moving = (cv2.dilate(np.dstack(eye), np.ones((5, 5))) for eye in before)
        eyes = [cv2.addWeighted(eye, 1, usual, -MOTION_MARGIN, 0) for eye, usual in zip(eyes, moving, strict=True)]
    # Things enter the view at its sides, and one eye sees them first.
    rows = [cv2.blur(eye.astype(np.float32), (3, 3))[:, DRIFT_CELLS:-DRIFT_CELLS].max(1) for eye in eyes]
    near = [cv2.dilate(eye, np.ones((3, 1))) + 4 * NOISE_LEVELS for eye in rows]
    return float(max((rows[0] / near[1]).max(), (rows[1] / near[0]).max()))
