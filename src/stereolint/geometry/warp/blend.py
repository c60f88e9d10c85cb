"""Making one picture of two warped eyes."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from stereolint.geometry.dense.loops import compiled, helper
from stereolint.geometry.warp.rows import NOTHING, sample_rows

_TONE_STRIDE, _PHASES = 8, 64
_GAPS = np.abs(np.arange(_PHASES)[:, None] / _PHASES - np.arange(-1, 3)).astype(np.float32)
_CUBIC = np.where(_GAPS < 1, 1.25 * _GAPS**3 - 2.25 * _GAPS**2 + 1, -0.75 * (_GAPS - 1) * (_GAPS - 2) ** 2)
"""The weights of four pixels in a row, by where a place lies between the middle two, as in OpenCV's INTER_CUBIC."""


def blend(
    eyes: Sequence[np.ndarray],
    sources: Sequence[np.ndarray],
    depths: Sequence[np.ndarray],
    right_share: float,
    tear_px: float,
) -> tuple[np.ndarray, np.ndarray]:
    """The picture and its depth, from the column of each eye that lands on each place and the disparity there.

    The eyes are mixed where they show one surface, and elsewhere the one that shows the nearer is taken.
    """
    white, width = float(np.iinfo(eyes[0].dtype).max), eyes[0].shape[1]
    slack = max(tear_px, 0.04 * width)
    # Beyond the left camera, the right eye has nothing to add but what the left one lacks.
    leads = -slack, slack if right_share else -NOTHING / 2
    # With a fourth channel, one instruction handles a pixel.
    left, right = (cv2.cvtColor(eye, cv2.COLOR_RGB2RGBA) for eye in eyes)
    tone = _tone((left, right), sources, depths, white, tear_px)
    picture, depth, room = np.empty_like(left), np.empty_like(depths[0]), np.empty((3, 4 * (width + 3)), np.float32)
    left_rows, right_rows, tone_rows, rows = (each.reshape(len(each), -1) for each in (left, right, tone, picture))
    numbers = np.float32([*leads, right_share, white])
    _blend(left_rows, right_rows, *sources, *depths, *numbers, tone_rows, _CUBIC, room, rows, depth)
    return cv2.cvtColor(picture, cv2.COLOR_RGBA2RGB), depth


def _tone(
    eyes: Sequence[np.ndarray],
    sources: Sequence[np.ndarray],
    depths: Sequence[np.ndarray],
    white: float,
    tear_px: float,
) -> np.ndarray:
    """How much brighter the left eye is, on a grid. An eye that stands in alone is corrected, else its patch shows."""
    sparse = np.s_[::_TONE_STRIDE, ::_TONE_STRIDE]
    left, right = (sample_rows(eyes[eye][::_TONE_STRIDE], sources[eye][sparse]) for eye in (0, 1))
    left_depth, right_depth = (depth[sparse] for depth in depths)
    shared = ((np.abs(right_depth - left_depth) < tear_px) & (left_depth > NOTHING)).astype(np.float32)[..., None]
    difference = (left.astype(np.float32) - right).clip(-white / 5, white / 5) * shared
    reach = max(2.0, shared.shape[1] / 30)
    return cv2.GaussianBlur(difference, (0, 0), reach) / (cv2.GaussianBlur(shared, (0, 0), reach)[..., None] + 1e-3)


@compiled
def _blend(
    left: np.ndarray,
    right: np.ndarray,
    left_source: np.ndarray,
    right_source: np.ndarray,
    left_depth: np.ndarray,
    right_depth: np.ndarray,
    least_lead: float,
    most_lead: float,
    right_share: float,
    white: float,
    tone: np.ndarray,
    cubic: np.ndarray,
    room: np.ndarray,
    picture: np.ndarray,
    depth: np.ndarray,
) -> None:
    """A row of a picture is flat, with four values a pixel."""
    height, width = depth.shape
    wide_left, wide_right, mixed = room[0], room[1], room[2]
    nothing, whole = np.float32(0), np.float32(1)
    black = nothing, nothing, nothing, nothing
    for y in range(height):
        _widen(left[y], wide_left)
        _widen(right[y], wide_right)
        for x in range(width):
            lead = right_depth[y, x] - left_depth[y, x]
            share = whole if lead > most_lead else nothing if lead < least_lead else right_share
            depth[y, x] = right_depth[y, x] if lead > most_lead else left_depth[y, x]
            colour = _add(black, tone[y // _TONE_STRIDE], x // _TONE_STRIDE, share - right_share)
            colour = _add_cubic(colour, wide_left, left_source[y, x], whole - share, cubic)
            if share:
                colour = _add_cubic(colour, wide_right, right_source[y, x], share, cubic)
            mixed[4 * x], mixed[4 * x + 1], mixed[4 * x + 2], mixed[4 * x + 3] = colour
        for index in range(4 * width):
            picture[y, index] = min(max(mixed[index] + np.float32(0.5), nothing), white)


@helper
def _widen(row: np.ndarray, wide: np.ndarray) -> None:
    """A row as numbers, with its first pixel once more before it and its last twice after."""
    for index in range(len(row)):
        wide[index + 4] = row[index]
    for channel in range(4):
        wide[channel] = row[channel]
        wide[channel - 4] = wide[channel - 8] = row[channel - 4]


@helper
def _add_cubic(colour: Any, wide: np.ndarray, column: float, share: Any, cubic: np.ndarray) -> Any:
    place = min(max(int(column * np.float32(_PHASES) + np.float32(0.5)), 0), (len(wide) // 4 - 4) * _PHASES)
    for tap in range(4):
        colour = _add(colour, wide, place // _PHASES + tap, share * cubic[place % _PHASES, tap])
    return colour


@helper
def _add(colour: Any, row: np.ndarray, x: int, weight: Any) -> Any:
    red, green, blue, spare = colour

    def part(channel: int) -> Any:
        return weight * row[np.uint64(4 * x + channel)]

    return red + part(0), green + part(1), blue + part(2), spare + part(3)
