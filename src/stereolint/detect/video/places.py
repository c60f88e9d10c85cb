"""Where a finding is, on the grid on which a video is watched."""

import numpy as np

from stereolint.core.boxes import EYES, Box, Eye, overlap
from stereolint.core.pair import StereoPair
from stereolint.core.result import Finding
from stereolint.geometry.motion import GRID

DRIFT_CELLS = 3
"""How far a box may move in a frame."""

Cells = tuple[tuple[int, int, int, int], ...]
"""A finding's box in each eye, on `motion.GRID`."""
WHOLE_EYES: Cells = ((0, 0, *GRID),) * 2


def cells_of(finding: Finding, pair: StereoPair) -> Cells:
    boxes = []
    for eye, place in zip(EYES, pair.placements, strict=True):
        x, y, width, height = finding.boxes[eye]
        scale = np.divide(GRID, pair.size) / (place.scale_x, place.scale_y)
        start = np.clip(np.floor((x - place.x, y - place.y) * scale), 0, np.subtract(GRID, 1))
        size = np.clip(np.ceil((width, height) * scale), 1, GRID - start)
        boxes.append((int(start[0]), int(start[1]), int(size[0]), int(size[1])))
    return tuple(boxes)


def boxes_of(cells: Cells, pair: StereoPair) -> dict[Eye, Box]:
    boxes = {}
    for eye, box in zip(EYES, cells, strict=True):
        corner, size = np.reshape(box, (2, 2)) * pair.size // GRID
        boxes[eye] = pair.source_box(eye, (*corner.tolist(), *np.maximum(size, 1).tolist()))
    return boxes


def is_whole(cells: Cells) -> bool:
    return max(width * height for _, _, width, height in cells) > 0.5 * GRID[0] * GRID[1]


def same_place(first: Cells, second: Cells, frames_apart: int) -> bool:
    if is_whole(first) or is_whole(second):
        return is_whole(first) and is_whole(second)
    slack = DRIFT_CELLS * min(max(frames_apart, 1), 3)
    grown = [(x - slack, y - slack, width + 2 * slack, height + 2 * slack) for x, y, width, height in first]
    return any(overlap(a, b) > 0 for a, b in zip(grown, second, strict=True))
