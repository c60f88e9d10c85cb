"""Blinks: a place of one eye that pops, and later pops back. The frames around it show what belongs there."""

from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from stereolint.core.boxes import Box, overlap
from stereolint.core.result import Finding
from stereolint.detect.video.places import Cells, is_whole
from stereolint.detect.video.pops import NOTABLE, Changes, Pops
from stereolint.detect.video.witness import Correspondence
from stereolint.geometry.motion import GRID, Change
from stereolint.geometry.working_size import resize

LONGEST_FRAMES = 30
"""Two pops further apart than this need not belong together."""
PLAIN, BACKED = 14.0, 5.0
"""The strength of a blink that counts by itself, and of one at which the method found something.

It is the geometric mean of the two pops, times how well the second undoes the first. Each pop must reach `BACKED`
too. Lower values give false alarms.
"""
LEAST_UNDOING = 2 / 3
"""How well the second pop must undo the first, unless the method found something there. A near edge that sweeps over
things pops strongly too, but gives back other things than it took."""
LEAST_AREA = 0.0008
"""The share of an eye that must change, unless the method found something there. A glint is smaller."""
MOST_POPS = 4
"""In an eye and a frame."""
SLIP_CELLS = 6
"""How far a place may stray from the flow, which it does by up to a cell a frame."""
_PRINT_SCALE = 2
"""Pixels of an imprint to a cell."""
_PRINT_SIZE = GRID[0] * _PRINT_SCALE, GRID[1] * _PRINT_SCALE
_PRINT_PX = (8, 60)
_SEARCH_PX = 16


class Blink(NamedTuple):
    first: int
    last: int
    fit: float
    """Of blinks that share a pop, the true one fits best."""
    finding: Finding | None
    """What the method made of it, however faintly."""
    side: int
    cells: Cells


@dataclass
class _Pop:
    frame: int
    side: int
    box: Box
    strength: float
    imprint: np.ndarray
    """The signed change around it, with `_SEARCH_PX` to spare on each side."""
    finding: Finding | None
    moved_cells: np.ndarray = field(default_factory=lambda: np.zeros(2))

    @property
    def centre(self) -> np.ndarray:
        return np.add(self.box[:2], np.divide(self.box[2:], 2))

    @property
    def area(self) -> float:
        """The share of the eye that changed by a fair part of the most."""
        levels = np.abs(self.imprint[_SEARCH_PX:-_SEARCH_PX, _SEARCH_PX:-_SEARCH_PX]).max(axis=2)
        return float((levels > levels.max() / 3).sum() / np.prod(_PRINT_SIZE))

    def follow(self, flow_cells: np.ndarray) -> None:
        column, row = np.clip(self.centre + self.moved_cells, 0, np.subtract(GRID, 1)).astype(int)
        self.moved_cells -= flow_cells[row, column]

    def fit(self, later: "_Pop") -> float:
        """How well the two make a blink, or 0 if they make none."""
        if later.frame - self.frame == 1 and not self.finding:
            return 0  # whatever passes quickly through one eye's view looks like this
        needed, at_best = BACKED if self.finding else PLAIN, (self.strength * later.strength) ** 0.5
        undoing = self._undoing(later) if at_best >= needed and self._is_at(later) else 0
        is_undone = undoing * at_best >= needed and (self.finding or undoing >= LEAST_UNDOING)
        return undoing * min(self.strength, later.strength) if is_undone else 0

    def _is_at(self, later: "_Pop") -> bool:
        """The place may move with the scene, or be fixed to the view."""
        reach, apart = np.add(self.box[2:], later.box[2:]) / 2, later.centre - self.centre
        slip = min(later.frame - self.frame, SLIP_CELLS)
        is_near = (abs(apart - self.moved_cells) <= reach + slip).all() or (abs(apart) <= reach).all()
        return self.side == later.side and bool(is_near)

    def _undoing(self, later: "_Pop") -> float:
        """1 if the later change is the very opposite of this one, and 0 if they have nothing in common."""
        height, width = np.minimum(self.imprint.shape, later.imprint.shape)[:2] - 2 * _SEARCH_PX
        middle = (self.imprint.shape[1] - 1) / 2, (self.imprint.shape[0] - 1) / 2
        own = cv2.getRectSubPix(self.imprint, (int(width), int(height)), middle)
        opposed = cv2.matchTemplate(later.imprint, -own, cv2.TM_CCORR)
        energy = cv2.matchTemplate(np.square(later.imprint), np.ones_like(own), cv2.TM_CCORR) + np.square(own).sum()
        return float((2 * opposed / (energy + 1)).max())


class Blinks:
    """Takes each frame in which something changed."""

    def __init__(self) -> None:
        self._open: list[_Pop] = []
        self.found: list[Blink] = []
        """They may overlap, and share a pop."""

    def add(self, index: int, changes: Changes, pops: Pops, findings: list[tuple[Finding, Cells]]) -> None:
        self._open = [pop for pop in self._open if index - pop.frame <= LONGEST_FRAMES]
        for pop in self._open:
            pop.follow(changes[pop.side].flow_cells)
        local = [(finding, cells) for finding, cells in findings if not is_whole(cells)]
        new = []
        for side in (0, 1):
            for box, strength in _peaks(pops.inner[side]):
                finding = next((finding for finding, cells in local if overlap(cells[side], box)), None)
                new.append(_Pop(index, side, box, strength, _imprint(changes[side], box), finding))
        # The eyes are matched where the blink is over, and so cannot upset the matching.
        eyes = Correspondence(changes)
        for start, end in product(self._open, new):
            if (fit := start.fit(end)) and (start.finding or eyes.is_shared(end.side, end.box)):
                cells = eyes.in_both_eyes(start.side, start.box)
                self.found.append(Blink(start.frame, index - 1, fit, start.finding, start.side, cells))
        self._open += [pop for pop in new if pop.finding or pop.area >= LEAST_AREA]


def _peaks(strengths: np.ndarray) -> list[tuple[Box, float]]:
    """The places that pop most, and how strongly."""
    if strengths.max() < BACKED:
        return []
    count, labels, stats, _ = cv2.connectedComponentsWithStats(cv2.dilate(np.uint8(strengths >= NOTABLE), None))
    peaks = [(tuple(stats[at, :4].tolist()), float(strengths[labels == at].max())) for at in range(1, count)]
    return sorted((peak for peak in peaks if peak[1] >= BACKED), key=lambda peak: -peak[1])[:MOST_POPS]


def _imprint(change: Change, box: Box) -> np.ndarray:
    signed = cv2.subtract(resize(change.actual, _PRINT_SIZE), resize(change.expected, _PRINT_SIZE), dtype=cv2.CV_32F)
    x, y, width, height = np.multiply(box, _PRINT_SCALE)
    patch = np.clip((width, height), *_PRINT_PX) + 2 * _SEARCH_PX
    return cv2.getRectSubPix(cv2.GaussianBlur(signed, (3, 3), 0), patch.tolist(), (x + width / 2, y + height / 2))
