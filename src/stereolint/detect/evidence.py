"""The pictures that show why a pair was judged as it was."""

import cv2
import numpy as np

from stereolint.core.judgement import Evidence
from stereolint.detect.subject import Subject
from stereolint.geometry.alignment.model import cell_centres
from stereolint.geometry.working_size import CELLS, SIZE, remap, resize

LONGEST_SIDE_PX = 1280
_AROUND_PX = (61, 35)
_TRUSTED = 0.3
"""Where the fourth power of one minus the heat is below this, a match gives way to its surroundings."""


def draw_evidence(subject: Subject) -> Evidence:
    geometry, heat = subject.geometry, subject.prediction.heat
    pair, alignment = geometry.pair, geometry.alignment
    shrink = min(1, LONGEST_SIDE_PX / max(pair.size))
    size = (max(1, round(pair.size[0] * shrink)), max(1, round(pair.size[1] * shrink)))
    heats = [alignment.unrectify(cv2.resize(heat[side, :, :: 1 - 2 * side], SIZE), side) for side in (0, 1)]

    smooth = _bridged(geometry.rows[0].disparity, heat[0])
    places = alignment.straighten(cell_centres(), 0).copy()
    places[..., 0] -= 2 * alignment.unrectify(cv2.resize(smooth, CELLS), 0)
    shift = ((alignment.restore(places, 1) - cell_centres()) / SIZE * size).astype(np.float32)
    rows, columns = np.indices(size[::-1], np.float32, sparse=True)
    x, y = (cv2.resize(shift[..., axis], size) + grid for axis, grid in enumerate((columns, rows)))
    left, right = (resize(eye, size) for eye in pair.eyes)
    aligned = remap(right, x, y, cv2.INTER_LINEAR, cv2.BORDER_REPLICATE)
    # What only the left eye can see is blacked out in both pictures, so that it does not flash in a blink.
    shared = cv2.inRange(x, 0, size[0] - 1) & cv2.inRange(y, 0, size[1] - 1)
    left, aligned = (cv2.bitwise_and(eye, eye, mask=shared) for eye in (left, aligned))
    return Evidence(left, aligned, (heats[0], heats[1]))


def _bridged(disparity: np.ndarray, heat: np.ndarray) -> np.ndarray:
    """Inside a fault, matching is a guess that would smear what the blink should show. Take the depth around it."""
    trust = cv2.resize(1 - cv2.dilate(heat, np.ones((3, 3))), disparity.shape[::-1]).clip(1e-3, 1) ** 2
    trust *= trust
    around = cv2.blur(disparity * trust, _AROUND_PX) / cv2.blur(trust, _AROUND_PX).clip(1e-9)
    return np.where(trust > _TRUSTED, cv2.medianBlur(disparity, 5), around.clip(disparity.min(), disparity.max()))
