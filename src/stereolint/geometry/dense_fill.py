"""Telling which matches hold, and giving a disparity to the pixels that have none."""

import cv2
import numpy as np

from stereolint.geometry.dense_jit import compiled
from stereolint.geometry.dense_search import contrast, is_plain, strongest_channel
from stereolint.geometry.warp_rows import at_partner, fill_rows

_ISLAND_SHARE, _REGION_SHARE = 1 / 2500, 1 / 800
_EDGE_CONTRAST, _SURE_COST = 8, 7
# The length of a step along and across rows, in the units of a colour difference.
_STEP_ALONG, _STEP_ACROSS = 2.0, 8.0


def consistent(disparity: np.ndarray, other: np.ndarray, valid: np.ndarray, other_valid: np.ndarray) -> np.ndarray:
    """The pixels whose partner, at x - disparity in the other eye, points back at them, less small islands."""
    theirs = at_partner(np.where(other_valid, other, np.float32(1e6)), disparity, outside=1e6)
    agreed = valid & (np.abs(theirs - disparity) < 1)
    dropped = -32768
    eighths = np.where(agreed, disparity * 8, dropped).astype(np.int16)
    cv2.filterSpeckles(eighths, dropped, max(8, int(_ISLAND_SHARE * disparity.size)), 10)
    return eighths != dropped


def complete(
    disparity: np.ndarray, cost: np.ndarray, matched: np.ndarray, picture: np.ndarray, other: np.ndarray
) -> np.ndarray:
    """A disparity for every pixel, given the `other` eye's.

    A pixel without a match takes the plane of its plain surface, else the disparity of the matched pixel that it
    can reach across the least change of colour, else that of the background.
    """
    if not matched.any():
        return disparity
    plane, on_plane = _planes(disparity, matched, picture)
    plane = plane.clip(disparity[matched].min(), disparity[matched].max())
    # A surface cannot lie in front of what the other eye sees through it.
    on_plane &= at_partner(other, plane, outside=1e6) > plane - 2
    # A plain pixel also takes the plane if it matched only noise, or had nothing at all to match.
    unsure = is_plain(picture) & ((cv2.blur(cost, (7, 7)) > _SURE_COST) | (contrast(picture, 5) < 2))
    stray = unsure & (np.abs(plane - disparity) > 1.5)
    taken = on_plane & (~matched | stray)
    known = matched | taken
    filled = fill_rows(np.where(taken, plane, disparity), known)
    distance = np.where(known, np.float32(0), np.float32(np.inf))
    _spread(filled, distance, cv2.GaussianBlur(picture, (5, 5), 1), other)
    return filled


@compiled
def _spread(disparity: np.ndarray, distance: np.ndarray, picture: np.ndarray, other: np.ndarray) -> None:
    """Carry disparities from each corner in turn to the pixels that they reach by a shorter way than `distance`."""
    height, width = disparity.shape
    for dy, dx in ((1, 1), (-1, -1), (1, -1), (-1, 1)):
        for row in range(1, height):
            y = row if dy > 0 else height - 1 - row
            for column in range(1, width):
                x = column if dx > 0 else width - 1 - column
                if distance[y, x] == 0:
                    continue
                for v, u, step in ((y - dy, x, _STEP_ACROSS), (y, x - dx, _STEP_ALONG)):
                    way, offered = distance[v, u] + step, disparity[v, u]
                    for channel in range(3):
                        way += abs(np.float32(picture[y, x, channel]) - np.float32(picture[v, u, channel]))
                    partner = int(x - offered + 0.5)
                    if way < distance[y, x] and (not 0 <= partner < width or other[y, partner] > offered - 1):
                        distance[y, x], disparity[y, x] = way, offered


def _planes(disparity: np.ndarray, matched: np.ndarray, picture: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The plane through the matches of each region without edges, and the pixels whose region fits its plane."""
    edges = strongest_channel(cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)))
    smooth = cv2.compare(edges, _EDGE_CONTRAST, cv2.CMP_LT)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(smooth, connectivity=4)
    plane, on_plane = np.zeros_like(disparity), np.zeros_like(matched)
    rng = np.random.default_rng(0)
    for label in 1 + np.flatnonzero(stats[1:, cv2.CC_STAT_AREA] >= max(200, _REGION_SHARE * disparity.size)):
        x, y, width, height, area = stats[label]
        box = np.s_[y : y + height, x : x + width]
        region = labels[box] == label
        rows, columns = np.nonzero(region & matched[box])
        if len(rows) < 0.15 * area:
            continue
        rows, columns = rows[:: 1 + len(rows) // 400], columns[:: 1 + len(rows) // 400]
        fit = _fit_plane(columns, rows, disparity[box][rows, columns], rng)
        if fit is not None:
            rows, columns = np.nonzero(region)
            plane[box][region] = fit[0] * columns + fit[1] * rows + fit[2]
            on_plane[box] |= region
    return plane, on_plane


def _fit_plane(x: np.ndarray, y: np.ndarray, z: np.ndarray, rng: np.random.Generator) -> np.ndarray | None:
    """(a, b, c) such that most z lie within a pixel of ax + by + c, by random sampling, or None."""
    points = np.column_stack([x, y, np.ones(len(x))])
    # A little pull towards the level plane keeps a thin region from tilting freely.
    pull = np.diag([1.0, 1.0, 0.0])
    trios = rng.integers(len(z), size=(32, 3))
    chosen = points[trios].transpose(0, 2, 1)
    guesses = np.linalg.solve(chosen @ points[trios] + 0.01 * pull, chosen @ z[trios, None])[..., 0]
    errors = np.abs(guesses @ points.T - z)
    near = errors[np.minimum(errors, 1.5).sum(axis=1).argmin()] < 1
    if near.mean() < 0.5:
        return None
    return np.linalg.solve(points[near].T @ points[near] + 4 * near.sum() * pull, points[near].T @ z[near])
