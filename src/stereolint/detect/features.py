"""What the network is shown: for each cell of each eye, how well the other eye explains it.

The gains here only spread each measure over a byte. Trained networks depend on them, so they must not change.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from stereolint.geometry.analysis import Geometry
from stereolint.geometry.row_matching import from_other
from stereolint.geometry.working_size import CELLS, HALF, SIZE, brightest, detail, out_of_range, resize

CHANNELS = (
    *("red", "green", "blue", "red_gap", "green_gap", "blue_gap"),
    *("fine", "coarse", "fine_gap", "coarse_gap", "brighter", "darker"),
    *("unexplained", "best_cost", "wide_cost", "other_unexplained", "other_best_cost", "astray"),
    *("nearness", "step", "best_step", "best_agreement", "room", "valid"),
)
_COMPARED = ("fine", "coarse", "unexplained", "best_cost")
"""The channels that are also read in the other eye, at each cell's match."""

_LEVELS = np.arange(256)
_ROOT = np.uint8(np.sqrt(_LEVELS / 255) * 255)
_SIGNED_ROOT = np.uint8(128 + np.sign(_LEVELS - 128) * np.sqrt(np.abs(_LEVELS - 128) / 128) * 127)
_FULL_Y = np.indices(SIZE[::-1], np.float32)[0]
_MIRRORED_X = np.arange(SIZE[0] - 1, -1, -1, dtype=np.float32)
_CELL_Y, _CELL_X = np.indices(CELLS[::-1], np.float32)
_NEAR = np.ones((3, 5), np.uint8)
_ALONG = np.ones((1, 3), np.uint8)
_ON_ROW_PX = 1.5
"""A sparse match that rises by more than this has left its row."""
_FARTHEST_MOVE_PX = 180
"""A sparse match that lies farther than this from its place is a mismatch, and not a moved object."""


def _cells(strip: np.ndarray) -> np.ndarray:
    return strip if strip.shape[1] == CELLS[0] else cv2.resize(strip, CELLS)


def _strength(levels: np.ndarray, gain: float) -> np.ndarray:
    """Cells of a magnitude, on a root scale that keeps small values apart."""
    amplified = cv2.convertScaleAbs(levels, alpha=gain)
    return cv2.LUT(resize(amplified, CELLS) if levels.shape[0] > CELLS[1] else _cells(amplified), _ROOT)


def _gap(own: np.ndarray, other: np.ndarray, gain: float) -> np.ndarray:
    """A signed difference on a root scale, with 128 for none."""
    return cv2.LUT(cv2.addWeighted(own, gain, other, -gain, 128, dtype=cv2.CV_8U), _SIGNED_ROOT)


def features(geometry: Geometry) -> tuple[np.ndarray, np.ndarray]:
    """The network's two inputs, for the eyes of `geometry.straight`.

    They are `CHANNELS` as uint8 of shape (2, channels, rows, columns), and for each cell the column of its match
    in the other eye, from -1 to 1, as float32 of shape (2, rows / 4, columns / 4).
    """
    planes, columns = [_own_planes(geometry, side) for side in (0, 1)], []
    for side, (own, other) in enumerate((planes, planes[::-1])):
        match, other_match = geometry.rows[side], geometry.rows[1 - side]
        disparity = match.disparity[:, ::2].copy()
        column = CELLS[0] - 1 - _CELL_X[0] + disparity / 2
        columns.append((column[2::4, 2::4] + 0.5) / CELLS[0] * 2 - 1)
        compared = cv2.merge([other[name] for name in _COMPARED])
        compared = cv2.remap(compared, column, _CELL_Y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        seen = dict(zip(_COMPARED, cv2.split(compared), strict=True))
        own |= {f"{name}_gap": _gap(own[name], seen[name], 1) for name in ("fine", "coarse")}
        own |= {f"other_{name}": seen[name] for name in ("unexplained", "best_cost")}
        own["astray"] = _astray(geometry, side)
        back = from_other(other_match.disparity, match.disparity, nearest=True)
        best_back = from_other(other_match.best_disparity, match.best_disparity, nearest=True)
        own["step"] = _cells(_gap(back, match.disparity, 3))
        own["best_step"] = _cells(_gap(match.best_disparity, match.disparity, 3))
        own["best_agreement"] = _strength(cv2.absdiff(best_back, match.best_disparity), 16)
        own["nearness"] = _gap(disparity, np.full_like(disparity, geometry.far), 3)
        own["room"] = _room(geometry.straight_valid[1 - side], geometry.far / 2)
        own["valid"] = geometry.straight_valid[side] * np.uint8(255 if geometry.alignment.is_identity else 160)
    return np.array([[eye[name] for name in CHANNELS] for eye in planes]), np.array(columns)


def channels_for(colours: Sequence[int]) -> list[int]:
    """The order of `CHANNELS` that gives a pair's features as if its red, green and blue came in this order."""
    return [*colours, *(colour + 3 for colour in colours), *range(6, len(CHANNELS))]


def _own_planes(geometry: Geometry, side: int) -> dict[str, np.ndarray]:
    match, strip, picture = geometry.rows[side], geometry.strips[side], geometry.greys[side]
    seen, cells = cv2.cvtColor(geometry.seen[side], cv2.COLOR_RGBA2RGB), _cells(strip)
    planes = dict(zip(CHANNELS[:3], cv2.split(cv2.LUT(cells, _ROOT)), strict=True))
    planes |= zip(CHANNELS[3:6], cv2.split(_gap(cells, _cells(seen), 1)), strict=True)
    # A colour that lies between the match's neighbours may be the same surface, sampled elsewhere.
    beyond = out_of_range(strip, seen, _ALONG)
    # Sparks are too thin for strips, so they are looked for at the full working size.
    columns = cv2.resize(2 * match.disparity, SIZE)
    columns += _MIRRORED_X
    full = cv2.remap(geometry.greys[1 - side], columns, _FULL_Y, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
    return planes | {
        "unexplained": _strength(brightest(beyond), 2),
        "brighter": _strength(cv2.subtract(picture, cv2.dilate(full, _NEAR)), 3),
        "darker": _strength(cv2.subtract(cv2.erode(full, _NEAR), picture), 3),
        "fine": cv2.LUT(resize(geometry.fine[side], CELLS), _ROOT),
        "coarse": _strength(detail(resize(picture, HALF), 5), 5),
        "best_cost": _strength(match.best_cost, 1.5),
        "wide_cost": _strength(match.wide_cost, 1.5),
    }


def _room(other_valid: np.ndarray, far_cells: float) -> np.ndarray:
    """How much nearer than the farthest content a cell can be and still show in the other eye.

    This marks the outer band that only one eye sees, which is wider for near things.
    """
    # The other eye is mirrored, so its last valid column is the edge that a nearing point leaves by.
    rows = other_valid[:1] if other_valid.all() else other_valid
    first, last = rows.argmax(1)[:, None], CELLS[0] - 1 - rows[:, ::-1].argmax(1)[:, None]
    column = CELLS[0] - 1 - _CELL_X[0] + far_cells
    room = np.where((column >= first) & rows.any(1, keepdims=True), last - column, -4)
    return np.broadcast_to((32 + 8 * room).clip(0, 255).astype(np.uint8), other_valid.shape)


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
