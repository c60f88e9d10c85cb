"""Pops: the sudden change in one eye by which a fault shows that it has begun or ended.

A pop's strength is the change beyond what is usual at its place, over all that could explain it by chance. Most frames
have none above 3, and a fault's is seldom below 5.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from stereolint.detect.video.places import DRIFT_CELLS, Cells, is_whole
from stereolint.geometry.motion import Change, carried
from stereolint.geometry.threads import once

NOTABLE = 3.0
"""A frame with such a pop is judged. Raising it is faster, and misses faint faults."""
NOISE_LEVELS, MEAN_NOISE_LEVELS = 0.5, 0.1
"""The change that compression alone makes, at a place and over an eye. Raising them weakens faint faults' pops."""
MOTION_NOISE = 0.3
"""The share of a place's usual change that may pass for a pop by chance."""
ONE_SIDED = 1 / 3
"""The worth of a change that stands out from one neighbouring frame only, as a flash of one frame does."""
SHARPENING_LEVELS = 20
"""A blur over a whole eye hardly changes its levels, so its loss of detail counts too, at this rate."""
_POOL = (3, 3)
_COUNTERPARTS = np.ones((3, 45), np.uint8)
"""The cells in which the other eye may show the same thing."""
_INSIDE = np.s_[2:-2, DRIFT_CELLS:-DRIFT_CELLS]
"""Things enter the view at its edges, and one eye sees them first."""

Changes = tuple[Change, Change]


@dataclass(frozen=True, eq=False)
class Pops:
    """Those of one frame."""

    strengths: np.ndarray
    """For each eye, a map on `motion.GRID`."""
    whole_eyes: list[float]
    """The strength for all of each eye."""
    both_eyes: float
    """The same if the other eye may change too, as when the two are swapped."""

    @once
    def inner(self) -> np.ndarray:
        """`strengths`, without the edges of the view."""
        inner = np.zeros_like(self.strengths)
        inner[:, *_INSIDE] = self.strengths[:, *_INSIDE]
        return inner

    @once
    def is_notable(self) -> bool:
        return bool(max(self.inner.max(), *self.whole_eyes, self.both_eyes) >= NOTABLE)

    def at(self, cells: Cells) -> float:
        if is_whole(cells):
            return max(self.whole_eyes)
        boxes = zip(self.strengths, cells, strict=True)
        return float(max(eye[y : y + height, x : x + width].max() for eye, (x, y, width, height) in boxes))


def find_pops(now: Changes, before: Changes | None, after: Changes | None) -> Pops:
    """From the changes of a frame and of its neighbours, of which the ends of a clip lack one."""
    beside = [(changes, way) for changes, way in ((before, 1), (after, -1)) if changes]
    usual = [[_around(changes[eye], way * now[eye].flow_cells) for eye in (0, 1)] for changes, way in beside]
    levels = np.array([cv2.blur(eye.levels, _POOL) for eye in now])
    strengths = np.zeros_like(levels)
    whole_eyes, both_eyes = np.zeros(2), 0.0
    means, *usual_means = (_means(changes) for changes in (now, *(changes for changes, _ in beside)))
    for (worth, base), (_, base_means) in zip(_bases(usual), _bases(usual_means), strict=True):
        excess = np.maximum(levels - base, 0)
        in_other_eye = np.array([cv2.dilate(eye, _COUNTERPARTS) for eye in excess[::-1]])
        strengths = np.maximum(strengths, worth * excess / (NOISE_LEVELS + MOTION_NOISE * base + in_other_eye))

        excess, chance = np.maximum(means - base_means, 0), MEAN_NOISE_LEVELS + MOTION_NOISE * base_means
        whole_eyes = np.maximum(whole_eyes, worth * excess / (chance + excess[::-1]))
        both_eyes = max(both_eyes, worth * float((excess / chance).min()))
    return Pops(strengths, whole_eyes.tolist(), both_eyes)


def _around(change: Change, flow_cells: np.ndarray) -> np.ndarray:
    """A neighbouring frame's change, at and beside each place of this one."""
    return cv2.dilate(carried(cv2.blur(change.levels, _POOL), flow_cells), None)


def _means(changes: Changes) -> np.ndarray:
    return np.array([cv2.mean(eye.levels[_INSIDE])[0] + SHARPENING_LEVELS * abs(eye.sharpening) for eye in changes])


def _bases(neighbours: Sequence) -> list[tuple[float, np.ndarray]]:
    """What may be taken for the usual change, and what it is worth to exceed it."""
    if len(neighbours) < 2:  # nor is the steady motion known, then
        return [(ONE_SIDED**2, np.array(neighbours[0] if neighbours else 0))]
    return [(1, np.maximum(*neighbours)), (ONE_SIDED, np.minimum(*neighbours))]
