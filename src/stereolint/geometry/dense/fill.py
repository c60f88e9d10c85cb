"""Telling which matches hold, and giving a disparity to the pixels that have none."""

from typing import Any

import cv2
import numpy as np

from stereolint.geometry.dense.search import contrast, is_plain
from stereolint.geometry.gaps import fill_rows
from stereolint.geometry.loops import compiled
from stereolint.geometry.working_size import brightest

_ISLAND_SHARE = 1 / 2500
"""Matches that form a smaller island than this share of the picture are dropped. Higher drops small things too."""
_ISLAND_STEP_EIGHTHS = 10
"""Neighbours belong to one island while their disparities differ by no more eighths of a pixel than this."""
_EDGE_CONTRAST = 8
"""A change of colour that ends a plain region. Higher lets a region, and its plane, run over faint outlines."""
_REGION_SHARE, _MIN_REGION_PIXELS = 1 / 800, 200
"""A plain region gets a plane only from this size on."""
_MIN_MATCHED_SHARE, _MIN_ON_PLANE_SHARE = 0.15, 0.5
"""How much of a region must be matched, and how many of its matches lie on one plane. Higher gives fewer planes."""
_SURE_COST = 14
"""A plain pixel whose match costs more than this has matched only noise."""
_BLANK_CONTRAST = 2
"""With less contrast than this, a pixel has nothing at all to match."""
_OFF_PLANE_PX = 1.5
"""An unsure match that lies farther than this from its region's plane gives way to the plane."""
_OFF_COARSE_PX = 3.0
"""The same for the coarse search's match, which is less exact."""
_MISSED_AREA_PX, _MISSED_SHARE = 15, 0.6
"""The coarse search stands in where the fine one misses this share of a square with this side."""
_PLANE_REACH = 2.0
"""A plane is followed beyond its matches by at most this many times the depth that they span."""
_SLOPE_CELLS = 9
"""A slope is measured over so many cells of 4x4 pixels each way. More is steadier, and mixes surfaces."""
_STEADINESS = 0.3, 0.7
"""A slope's mean squared over its mean square: below the first it is noise, and above the second followed in full."""
_MAX_SLOPE = 1.0
"""A steeper change of disparity from pixel to pixel is an outline."""
_DROPPED = -32768
_SAMPLES = 200
_TRIOS = np.arange(32 * 3).reshape(32, 3) ** 2 * 7919 % 1009 % _SAMPLES
"""Which samples each trial plane goes through: scattered, and the same on every run."""
_STEP_ALONG, _STEP_ACROSS = 2, 8
"""The length of a step along and across rows, in levels of colour. Higher prefers near pixels to like ones."""
_UNREACHED = 1 << 30


def consistent(disparity: np.ndarray, other: np.ndarray, valid: np.ndarray, other_valid: np.ndarray) -> np.ndarray:
    """The pixels whose partner, at x - disparity in the other eye, points back at them, less small islands."""
    eighths = np.empty(disparity.shape, np.int16)
    _agree(disparity, other, valid, other_valid, eighths)
    cv2.filterSpeckles(eighths, _DROPPED, max(8, int(_ISLAND_SHARE * disparity.size)), _ISLAND_STEP_EIGHTHS)
    return eighths != _DROPPED


@compiled
def _agree(
    disparity: np.ndarray, other: np.ndarray, valid: np.ndarray, other_valid: np.ndarray, eighths: np.ndarray
) -> None:
    height, width = disparity.shape
    for y in range(height):
        for x in range(width):
            own = disparity[y, x]
            partner = int(np.rint(x - own))
            seen = 0 <= partner < width and valid[y, x] and other_valid[y, partner]
            eighths[y, x] = int(own * 8) if seen and abs(other[y, partner] - own) < 1 else _DROPPED


def complete(
    disparity: np.ndarray,
    cost: np.ndarray,
    matched: np.ndarray,
    picture: np.ndarray,
    other: np.ndarray,
    coarse: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """A disparity for every pixel, and where it was matched, given the `other` eye's and a `coarse` search's or NaN.

    A pixel without a sure match takes that of the coarse search, in which faint texture stands above the noise. Else
    it takes the plane of its plain surface, else the surface of the matched pixel that it can reach across the least
    change of colour, else the background.
    """
    if not matched.any():
        return disparity, matched
    contrasts = contrast(picture, 5)
    plain = is_plain(contrasts)
    unsure = plain & ((cv2.blur(cost, (7, 7)) > _SURE_COST) | (contrasts < _BLANK_CONTRAST))
    # Only whole areas are taken. Along an outline the coarse search is the one that errs.
    missed = ~np.isnan(coarse) & (~matched | (plain & (np.abs(coarse - disparity) > _OFF_COARSE_PX)))
    inside = cv2.blur(missed * np.uint8(255), (_MISSED_AREA_PX,) * 2) > _MISSED_SHARE * 255
    taken = missed & cv2.dilate(inside.view(np.uint8), np.ones((_MISSED_AREA_PX,) * 2, np.uint8)).view(bool)
    planed, matched = cv2.copyTo(coarse, taken.view(np.uint8), disparity.copy()), matched | taken
    low, high = map(np.float32, cv2.minMaxLoc(planed, matched.view(np.uint8))[:2])
    known = matched.copy()
    _take_planes(*_planes(planed, matched, picture), low, high, unsure, other, planed, known)
    # The last match before a gap leans towards the surface beyond it, so the gap takes the farthest of the last few.
    seeds = cv2.erode(cv2.copyTo(planed, known.view(np.uint8), np.full_like(planed, high)), np.ones((1, 3), np.uint8))
    filled, smooth = fill_rows(seeds, known), cv2.GaussianBlur(picture, (5, 5), 1)
    _spread(filled, *_slopes(planed, matched), ~known * np.int32(_UNREACHED), smooth, other)
    return cv2.copyTo(planed, known.view(np.uint8), filled), matched


def _slopes(disparity: np.ndarray, matched: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How the matched surface around each pixel slopes along and across rows, as far as that slope is steady."""
    size = disparity.shape[1], len(disparity)
    cells, full = (
        cv2.resize(values, (size[0] // 4, size[1] // 4), interpolation=cv2.INTER_AREA)
        for values in (disparity, matched.astype(np.float32))
    )
    along, across = (cv2.Sobel(cells, cv2.CV_32F, *order, scale=1 / 32) for order in ((1, 0), (0, 1)))
    weights = np.float32((cv2.blur(full, (3, 3)) > 0.7) & (np.abs(along) + np.abs(across) < _MAX_SLOPE))
    window = _SLOPE_CELLS, _SLOPE_CELLS
    total = cv2.blur(weights, window) + 0.01

    def steady(slope: np.ndarray) -> np.ndarray:
        mean, square = (cv2.blur(values * weights, window) / total for values in (slope, slope**2))
        steadiness = mean**2 / (square + 1e-6)
        return cv2.resize(mean * np.interp(steadiness, _STEADINESS, (0, 1)).astype(np.float32), size)

    return steady(along), steady(across)


@compiled
def _take_planes(
    regions: np.ndarray,
    planes: np.ndarray,
    low: float,
    high: float,
    unsure: np.ndarray,
    other: np.ndarray,
    disparity: np.ndarray,
    known: np.ndarray,
) -> None:
    height, width = disparity.shape
    for y in range(height):
        for x in range(width):
            region = regions[y, x]
            if (known[y, x] and not unsure[y, x]) or np.isnan(planes[region, 2]):
                continue
            # A plane may come nearer than all matches only in the band that the other eye does not see.
            most = max(high, planes[region, 3]) if x < high else high
            plane = min(max(planes[region, 0] * x + planes[region, 1] * y + planes[region, 2], low), most)
            partner = int(np.rint(x - plane))
            # A surface cannot lie in front of what the other eye sees through it.
            possible = not 0 <= partner < width or other[y, partner] > plane - 2
            if possible and (not known[y, x] or abs(plane - disparity[y, x]) > _OFF_PLANE_PX):
                disparity[y, x], known[y, x] = plane, True


@compiled
def _spread(
    disparity: np.ndarray,
    along: np.ndarray,
    across: np.ndarray,
    distance: np.ndarray,
    picture: np.ndarray,
    other: np.ndarray,
) -> None:
    """Carry surfaces from each corner in turn to the pixels that they reach by a shorter way than `distance`."""
    height, width = disparity.shape

    def offer(y: Any, x: Any, v: Any, u: Any, step: int, rise: Any) -> None:
        way = distance[v, u] + step
        if way < distance[y, x]:
            for channel in range(3):
                way += abs(np.int32(picture[y, x, channel]) - np.int32(picture[v, u, channel]))
            offered = disparity[v, u] + rise
            partner = int(np.int64(x) - offered + 0.5)
            if way < distance[y, x] and (not 0 <= partner < width or other[y, partner] > offered - 1):
                distance[y, x], disparity[y, x] = way, offered
                along[y, x], across[y, x] = along[v, u], across[v, u]

    for dy, dx in ((1, 1), (-1, -1), (1, -1), (-1, 1)):
        for row in range(1, height):
            y = row if dy > 0 else height - 1 - row
            for column in range(1, width):
                x = column if dx > 0 else width - 1 - column
                v, u = np.uint64(y), np.uint64(x)
                if distance[v, u]:
                    above, beside = np.uint64(y - dy), np.uint64(x - dx)
                    offer(v, u, above, u, _STEP_ACROSS, dy * across[above, u])
                    offer(v, u, v, beside, _STEP_ALONG, dx * along[v, beside])


def _planes(disparity: np.ndarray, matched: np.ndarray, picture: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The number of each pixel's region without edges, and the plane through each region's matches, or NaN.

    A plane is (a, b, c) of ax + by + c, and the nearest that it is trusted to come.
    """
    edges = brightest(cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)))
    count, regions = cv2.connectedComponents(cv2.compare(edges, _EDGE_CONTRAST, cv2.CMP_LT), connectivity=4)
    planes = np.full((count, 4), np.nan, np.float32)
    # One pixel in four is enough to measure a region by.
    sparse = regions[::2, ::2].ravel()
    places = np.flatnonzero(matched[::2, ::2].ravel() & (sparse > 0))
    areas, matches = (np.bincount(numbers, minlength=count) for numbers in (sparse, sparse[places]))
    is_large = 4 * areas >= max(_MIN_REGION_PIXELS, _REGION_SHARE * disparity.size)
    chosen = is_large & (matches >= _MIN_MATCHED_SHARE * areas)
    # Sort the matches by region, and take the same number from each, evenly spaced.
    places = places[chosen[sparse[places]]]
    places, sizes = places[np.argsort(sparse[places], kind="stable")], matches[chosen, None]
    picked = places[np.cumsum(sizes, axis=0) - sizes + np.arange(_SAMPLES) * sizes // _SAMPLES]
    y, x = 2 * np.array(np.unravel_index(picked, regions[::2, ::2].shape))
    points = np.stack([x, y, np.ones(x.shape)], axis=1)
    planes[chosen, :3] = _fit_planes(points, disparity[y, x][:, None])
    fitted = (planes[chosen, None, :3] @ points)[:, 0]
    planes[chosen, 3] = fitted.max(axis=1) + _PLANE_REACH * np.ptp(fitted, axis=1)
    return regions, planes


def _fit_planes(points: np.ndarray, z: np.ndarray) -> np.ndarray:
    """For each region, (a, b, c) such that most z lie within a pixel of ax + by + c, or NaN.

    `points` has the rows x, y and 1, so the shapes are (regions, 3, samples) and (regions, 1, samples).
    """

    def fit(points: np.ndarray, z: np.ndarray, pull: np.ndarray | float) -> np.ndarray:
        # A little pull towards the level plane keeps a thin region from tilting freely.
        return np.linalg.solve(points @ points.mT + pull * np.diag([1, 1, 0]) + 1e-9 * np.eye(3), points @ z.mT)[..., 0]

    trials = fit(points[..., _TRIOS].swapaxes(1, 2), z[..., _TRIOS].swapaxes(1, 2), 0.01)
    errors = np.abs(trials @ points - z)
    best = np.minimum(errors, _OFF_PLANE_PX).sum(axis=2).argmin(axis=1)
    near = errors[np.arange(len(z)), best, None] < 1
    planes = fit(points * near, z, 4 * near.sum(axis=2, keepdims=True))
    return np.where(near.mean(axis=2) >= _MIN_ON_PLANE_SHARE, planes, np.nan)
