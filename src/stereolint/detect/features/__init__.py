"""What the network is shown: for each cell of each eye, how well the other eye explains it.

The gains in this package spread each measure over a byte. Trained networks depend on them, so they must not change.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from stereolint.detect.features.cells import ROOT, SIGNED_ROOT, compare_colours, compare_depths, measure_room
from stereolint.detect.features.sparks import sparks
from stereolint.geometry.analysis import Geometry
from stereolint.geometry.working_size import CELLS, HALF, detail, resize

CHANNELS = (
    *("red", "green", "blue", "red_gap", "green_gap", "blue_gap"),
    *("fine", "coarse", "fine_gap", "coarse_gap", "brighter", "darker"),
    *("unexplained", "best_cost", "wide_cost", "other_unexplained", "other_best_cost", "astray"),
    *("nearness", "step", "best_step", "best_agreement", "room", "valid"),
)
_COMPARED = ("fine", "coarse", "unexplained", "best_cost")
"""The channels that are also read in the other eye, at each cell's match."""
_CELL_Y, _CELL_X = np.indices(CELLS[::-1], np.float32)
_ON_ROW_PX = 1.5
"""A sparse match that rises by more than this has left its row."""
_FARTHEST_MOVE_PX = 180
"""A sparse match that lies farther than this from its place is a mismatch, and not a moved object."""
Planes = dict[str, np.ndarray]


def features(geometry: Geometry) -> tuple[np.ndarray, np.ndarray]:
    """The network's two inputs, for the eyes of `geometry.straight`.

    They are `CHANNELS` as uint8 of shape (2, channels, rows, columns), and for each cell the column of its match
    in the other eye, from -1 to 1, as float32 of shape (2, rows / 4, columns / 4).
    """
    planes = np.empty((2, len(CHANNELS), *CELLS[::-1]), np.uint8)
    named = [dict(zip(CHANNELS, eye, strict=True)) for eye in planes]
    for side, own in enumerate(named):
        colours, gaps = planes[side, :3], planes[side, 3:6]
        compare_colours(geometry.strips[side], geometry.seen[side], colours, gaps, own["unexplained"])
        _fill_detail(geometry, side, own)
        _fill_matching(geometry, side, own)
    columns = [CELLS[0] - 1 - _CELL_X[0] + match.disparity[:, ::2] / 2 for match in geometry.rows]
    for side, own in enumerate(named):
        _fill_from_other(named[1 - side], columns[side], own)
    return planes, (np.array([each[2::4, 2::4] for each in columns]) + 0.5) / CELLS[0] * 2 - 1


def channels_for(colours: Sequence[int]) -> list[int]:
    """The order of `CHANNELS` that gives a pair's features as if its red, green and blue came in this order."""
    return [*colours, *(colour + 3 for colour in colours), *range(6, len(CHANNELS))]


def _fill_detail(geometry: Geometry, side: int, own: Planes) -> None:
    picture = geometry.greys[side]
    cv2.LUT(resize(geometry.fine[side], CELLS), ROOT, own["fine"])
    _fill_strength(detail(resize(picture, HALF), 5), 5, own["coarse"])
    brighter, darker = sparks(picture, geometry.greys[1 - side], geometry.rows[side].disparity)
    cv2.LUT(brighter, ROOT, own["brighter"])
    cv2.LUT(darker, ROOT, own["darker"])


def _fill_matching(geometry: Geometry, side: int, own: Planes) -> None:
    match, other = geometry.rows[side], geometry.rows[1 - side]
    _fill_strength(match.best_cost, 1.5, own["best_cost"])
    _fill_strength(match.wide_cost, 1.5, own["wide_cost"])
    disparities = match.disparity, match.best_disparity, other.disparity, other.best_disparity
    compared = (own[name] for name in ("nearness", "step", "best_step", "best_agreement"))
    compare_depths(*disparities, np.float32(geometry.far), *compared)
    measure_room(geometry.straight_valid[1 - side], np.float32(geometry.far / 2), own["room"])
    own["astray"][:] = _astray(geometry, side)
    own["valid"][:] = geometry.straight_valid[side] * np.uint8(255 if geometry.alignment.is_identity else 160)


def _fill_from_other(other: Planes, columns: np.ndarray, own: Planes) -> None:
    merged = cv2.merge([other[name] for name in _COMPARED])
    merged = cv2.remap(merged, columns, _CELL_Y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    seen = dict(zip(_COMPARED, cv2.split(merged), strict=True))
    for name in ("fine", "coarse"):
        cv2.LUT(cv2.addWeighted(own[name], 1, seen[name], -1, 128), SIGNED_ROOT, own[f"{name}_gap"])
    for name in ("unexplained", "best_cost"):
        own[f"other_{name}"][:] = seen[name]


def _fill_strength(levels: np.ndarray, gain: float, plane: np.ndarray) -> None:
    cv2.LUT(resize(cv2.convertScaleAbs(levels, alpha=gain), CELLS), ROOT, plane)


def _astray(geometry: Geometry, side: int) -> np.ndarray:
    """Marks around sparse matches that lie on another row, as those of a moved or stretched object do."""
    marks = np.zeros(CELLS[::-1], np.uint8)
    own, other = geometry.all_points[side], geometry.all_points[1 - side]
    rise, run = np.abs(own - other)[:, 1], np.abs((own - other)[:, 0] * (1 - 2 * side) - 2 * geometry.far)
    off_row = (rise > _ON_ROW_PX) & (rise < _FARTHEST_MOVE_PX) & (run < _FARTHEST_MOVE_PX)
    strengths = np.minimum(60 * np.log(rise[off_row]) + 20, 255)
    for centre, strength in zip((own[off_row] / 4).astype(int).tolist(), strengths.tolist(), strict=True):
        cv2.circle(marks, centre, 2, strength, -1)
    return marks[:, ::-1] if side else marks
