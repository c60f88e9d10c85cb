"""Painting what neither eye saw with texture from the background around it.

A hole is filled in small blocks, from its background side inward. Each block copies from the places whose
surroundings look most like its own, so lines and patterns go on (after Criminisi, Pérez and Toyama 2004). Places are
compared in a grey copy with cells of several pixels, so the time hardly depends on the picture's size.
"""

import cv2
import numpy as np

from stereolint.geometry.gaps import fill_gaps
from stereolint.geometry.loops import compiled, helper
from stereolint.geometry.warp.rows import NOTHING

_CELLS_ACROSS = 512
_BLOCK_WIDTH, _BLOCK_HEIGHT, _RIM = 2, 4, 3
"""In cells: a block, and the surroundings that are compared."""
_REACH_X, _REACH_Y = 24, 16
"""How many cells away a block may copy from. Farther finds longer patterns, and is slower."""
_PAD = _REACH_X + _RIM + _BLOCK_HEIGHT
_MIN_HOLE_PX = 3
"""A narrower crack just continues the background."""
_MAX_DIFFERENCE = 60.0
"""The most that a cell's difference in grey counts, which is also what a cell that is still empty costs."""
_LIKENESS, _AVERAGED_CELLS = 3.0, 6
"""Places whose misfit is within about this share of the best one's are averaged. Higher is safer, and blurs more.

It halves at so many cells from what was seen, so that a wide hole keeps its texture.
"""
_COPY_OF_COPY = 0.1
"""The share that is added to a place's misfit for each of its cells that was painted itself."""


def paint_holes(picture: np.ndarray, depth: np.ndarray, wanted: np.ndarray, tear_px: float, steady: bool) -> None:
    """In place, give a colour and a disparity to each `wanted` pixel whose `depth` is NOTHING.

    In a video, noise would change the choice of places from frame to frame, so `steady` mirrors the background.
    """
    seen = (depth > NOTHING) & wanted
    fill_gaps(depth, seen, picture)
    holes = (wanted & ~seen).view(np.uint8)
    cell_px = max(1, round(depth.shape[1] / _CELLS_ACROSS))
    holes = cv2.morphologyEx(holes, cv2.MORPH_OPEN, np.ones((1, _MIN_HOLE_PX), np.uint8))
    if not cv2.countNonZero(holes):
        return
    if steady:
        _mirror(picture, depth, seen, holes, tear_px)
        return

    def cells(values: np.ndarray, outside: float) -> np.ndarray:
        return np.pad(values[::cell_px, ::cell_px], _PAD, constant_values=outside)

    def anywhere_in_cell(mask: np.ndarray) -> np.ndarray:
        return cv2.dilate(mask.view(np.uint8), np.ones((cell_px, cell_px), np.uint8), anchor=(0, 0)).view(bool)

    white, empty = np.iinfo(picture.dtype).max, cells(anywhere_in_cell(holes), False)
    is_source = cells(~anywhere_in_cell(holes.view(bool) | ~wanted), False)
    green = cv2.blur(cv2.extractChannel(picture, 1), (cell_px, cell_px), anchor=(0, 0))
    grey = np.where(is_source, cells(green, 0) * np.float32(255 / white), np.float32(-1e3))
    behind = cells(depth, 0)
    blocks, distances = _blocks_in_order(empty, behind, is_source)
    likeness = _LIKENESS / (1 + (distances / _AVERAGED_CELLS) ** 2)
    source_depth = np.where(is_source, behind, np.float32(np.inf))
    maps = grey, behind, source_depth, empty
    room = np.empty((2 * _REACH_Y + 1, 4), np.float32), np.empty((3, 2 * _REACH_X), np.float32)
    _paint(blocks, likeness, *maps, np.float32(tear_px), cell_px, holes, white, *room, picture)


def _mirror(picture: np.ndarray, depth: np.ndarray, seen: np.ndarray, holes: np.ndarray, tear_px: float) -> None:
    y, x = np.nonzero(holes)
    mirrored = (2 * _background_columns(depth, seen)[y, x].astype(int) - x).clip(0, depth.shape[1] - 1)
    usable = seen[y, mirrored] & (depth[y, mirrored] < depth[y, x] + tear_px)
    picture[y[usable], x[usable]] = picture[y[usable], mirrored[usable]]


def _background_columns(depth: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """For each pixel of a gap, the column of the gap's farther end."""
    columns = np.tile(np.arange(depth.shape[1], dtype=np.uint16), (len(depth), 1))[..., None]
    fill_gaps(depth.copy(), seen, columns)
    return columns[..., 0]


def _blocks_in_order(empty: np.ndarray, behind: np.ndarray, is_source: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The top and left of each block with a hole in it, and its distance from the background, the nearest first."""
    y, x = np.nonzero(empty)
    distances = np.abs(_background_columns(behind, is_source)[y, x] - x)
    blocks = np.column_stack([y - y % _BLOCK_HEIGHT, x - x % _BLOCK_WIDTH, distances])[np.argsort(distances)]
    _, firsts = np.unique(blocks[:, 0] * empty.shape[1] + blocks[:, 1], return_index=True)
    blocks = blocks[np.sort(firsts)]
    return blocks[:, :2].copy(), blocks[:, 2]


@compiled
def _paint(
    blocks: np.ndarray,
    likeness: np.ndarray,
    grey: np.ndarray,
    behind: np.ndarray,
    source_depth: np.ndarray,
    empty: np.ndarray,
    tear_px: float,
    cell_px: int,
    holes: np.ndarray,
    white: int,
    places: np.ndarray,
    sums: np.ndarray,
    picture: np.ndarray,
) -> None:
    """`source_depth` is infinite in the cells that have no colour yet. Nothing nearer than a hole is copied into it."""
    for block in range(len(blocks)):
        top, left = blocks[block, 0], blocks[block, 1]
        rows, columns = range(top, top + _BLOCK_HEIGHT), range(left, left + _BLOCK_WIDTH)
        nearest = np.float32(np.inf)
        for y in rows:
            for x in columns:
                nearest = min(nearest, behind[y, x] + tear_px) if empty[y, x] else nearest
        for row in range(len(places)):
            _best_in_row(top, left, row - _REACH_Y, nearest, grey, source_depth, empty, sums, places[row])
        chosen = places[: _weigh(places, likeness[block])]
        for y in rows:
            for x in columns:
                if empty[y, x] and len(chosen):
                    grey[y, x], source_depth[y, x] = 0, behind[y, x]
                    for weight, down, across, brighter in chosen:
                        grey[y, x] += weight * (grey[y + int(down), x + int(across)] + brighter)
                    _copy_cell((y - _PAD) * cell_px, (x - _PAD) * cell_px, cell_px, chosen, holes, white, picture)


@helper
def _weigh(places: np.ndarray, likeness: float) -> int:
    """Count the places that fit nearly as well as the best, and move them to the front with a weight for a misfit."""
    best, total, count = np.float32(np.inf), np.float32(0), 0
    for index in range(len(places)):
        best = min(best, places[index, 0])
    for index in range(len(places)):
        closeness = 1 - (places[index, 0] / best - 1) / likeness
        if closeness > 0:  # not so if no place was allowed, which gives NaN
            places[count, 0] = closeness**2
            for column in range(1, 4):
                places[count, column] = places[index, column]
            total, count = total + places[count, 0], count + 1
    for index in range(count):
        places[index, 0] /= total
    return count


@helper
def _best_in_row(
    top: int,
    left: int,
    down: int,
    nearest: np.floating,
    grey: np.ndarray,
    source_depth: np.ndarray,
    empty: np.ndarray,
    sums: np.ndarray,
    place: np.ndarray,
) -> None:
    """Of the places `down` rows from a block, the best one's misfit, its offset, and how much darker it is."""
    squares, differences, factors = sums[0], sums[1], sums[2]
    squares[:], differences[:], factors[:] = 0, 0, 1
    total, most, count = np.float32(1e-6), np.float32(_MAX_DIFFERENCE), np.uint64(len(squares))
    for y in range(top - _RIM, top + _BLOCK_HEIGHT + _RIM):
        for x in range(left - _RIM, left + _BLOCK_WIDTH + _RIM):
            if source_depth[y, x] < nearest:
                gap_squared = (y - top - (_BLOCK_HEIGHT - 1) / 2) ** 2 + (x - left - (_BLOCK_WIDTH - 1) / 2) ** 2
                weight, own = np.float32(1 / (1 + gap_squared / _RIM**2)), grey[y, x]
                total += weight
                row, first = np.uint64(y + down), np.uint64(x - _REACH_X)
                for index in range(count):
                    difference = min(max(own - grey[row, first + index], -most), most)
                    squares[index] += weight * difference * difference
                    differences[index] += weight * difference
    for y in range(top, top + _BLOCK_HEIGHT):
        for x in range(left, left + _BLOCK_WIDTH):
            if empty[y, x]:
                row, first = np.uint64(y + down), np.uint64(x - _REACH_X)
                for index in range(count):
                    penalty = np.float32(_COPY_OF_COPY) * empty[row, first + index]
                    factors[index] += penalty if source_depth[row, first + index] < nearest else np.float32(np.inf)
    place[0] = np.inf
    for index in range(count):
        brighter = differences[index] / total
        # A difference in brightness can be made up for, so it counts for a fifth.
        misfit = (squares[index] / total - np.float32(0.8) * brighter**2 + 1) * factors[index]
        if misfit < place[0]:
            place[0], place[1], place[2], place[3] = misfit, down, np.int64(index) - _REACH_X, brighter


@helper
def _copy_cell(
    top: int, left: int, cell_px: int, places: np.ndarray, holes: np.ndarray, white: int, picture: np.ndarray
) -> None:
    height, width, channels = picture.shape
    for y in range(top, min(top + cell_px, height)):
        for x in range(left, min(left + cell_px, width)):
            for channel in range(channels * holes[y, x]):
                value, level = 0.5, white / 255 if channel < 3 else 0.0
                for index in range(len(places)):
                    v = min(y + int(places[index, 1]) * cell_px, height - 1)
                    u = min(x + int(places[index, 2]) * cell_px, width - 1)
                    value += places[index, 0] * (picture[v, u, channel] + level * places[index, 3])
                picture[y, x, channel] = min(max(value, 0), white)
