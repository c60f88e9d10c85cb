"""Making one picture of two warped eyes."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from stereolint.geometry.loops import compiled, helper, pixels
from stereolint.geometry.warp.rows import NOTHING, sample_rows

_SAME_SURFACE_SHARE = 0.04
"""The eyes are mixed while their disparities differ by less than this share of the width."""
_GHOST_SHARE = 0.3
"""Eyes whose channels differ by this share of white, summed, are not mixed at all. Higher leaves more ghosts."""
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

    The eyes are mixed where they show one surface alike. Where they differ, mixing would show a thing twice, so the
    nearer camera is taken. Where one shows a much nearer surface than the other, that one is taken.
    """
    white, (_, width, channels) = float(np.iinfo(eyes[0].dtype).max), eyes[0].shape
    slack = max(tear_px, _SAME_SURFACE_SHARE * width)
    # At or beyond one camera, the other eye has nothing to add but what that one lacks.
    leads = -slack if right_share < 1 else NOTHING / 2, slack if right_share else -NOTHING / 2
    left, right = (eye if channels == 4 else cv2.cvtColor(eye, cv2.COLOR_RGB2RGBA) for eye in eyes)
    tone = _tone((left, right), sources, depths, white, tear_px)
    picture, depth, room = np.empty_like(left), np.empty_like(depths[0]), np.empty((3, 4 * (width + 3)), np.float32)
    left_rows, right_rows, tone_rows, rows = (each.reshape(len(each), -1) for each in (left, right, tone, picture))
    numbers = np.array([*leads, right_share, _GHOST_SHARE * white, white], np.float32)
    _blend(left_rows, right_rows, *sources, *depths, *numbers, tone_rows, _CUBIC, room, rows, depth)
    return picture if channels == 4 else cv2.cvtColor(picture, cv2.COLOR_RGBA2RGB), depth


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
    difference[..., 3] = 0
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
    ghost: float,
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
    black = pixels.black()
    nearer_share = np.float32(right_share > 0.5)
    for y in range(height):
        _widen(left[y], wide_left)
        _widen(right[y], wide_right)
        tones = tone[y // _TONE_STRIDE]
        for x in range(width):
            lead = right_depth[y, x] - left_depth[y, x]
            share = whole if lead > most_lead else nothing if lead < least_lead else right_share
            depth[y, x] = right_depth[y, x] if lead > most_lead or share == whole else left_depth[y, x]
            own = _cubic(wide_left, left_source[y, x], cubic) if share < whole else black
            other = _cubic(wide_right, right_source[y, x], cubic) if share else black
            brighter = pixels.load(tones, x // _TONE_STRIDE)
            change = pixels.add(pixels.add(other, brighter, whole), own, -whole)
            if nothing < share < whole and abs(lead) < whole and abs(pixels.brightness(change)) > ghost:
                # Along any outline the eyes differ by a fraction of a pixel, and that is no ghost.
                lacking = _lack(own, wide_right, right_source[y, x]), _lack(other, wide_left, left_source[y, x])
                share = nearer_share if max(lacking) > ghost else share
            pixels.store(mixed, x, pixels.add(pixels.add(own, change, share), brighter, -right_share))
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
def _cubic(wide: np.ndarray, column: float, cubic: np.ndarray) -> Any:
    """The colour at a column of a widened row."""
    place = min(max(int(column * np.float32(_PHASES) + np.float32(0.5)), 0), (len(wide) // 4 - 4) * _PHASES)
    colour = pixels.black()
    for tap in range(4):
        colour = pixels.add(colour, pixels.load(wide, place // _PHASES + tap), cubic[np.uint64(place % _PHASES), tap])
    return colour


@helper
def _lack(colour: Any, wide: np.ndarray, column: float) -> Any:
    """How far a colour's brightness lies outside that of the four pixels around a column of a widened row."""
    first = min(max(int(column), 0), len(wide) // 4 - 4)
    darkest = brightest = pixels.brightness(pixels.load(wide, first))
    for tap in range(1, 4):
        value = pixels.brightness(pixels.load(wide, first + tap))
        darkest, brightest = min(darkest, value), max(brightest, value)
    return max(darkest - pixels.brightness(colour), pixels.brightness(colour) - brightest)
