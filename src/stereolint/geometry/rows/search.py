"""Which disparities to try, in strip pixels."""

from typing import NamedTuple

import numpy as np

FEWEST_POINTS = 3
"""Fewer sparse matches give no range of disparity."""
_SCENE_RANGE = 56
"""The widest range of disparity, in strip pixels, that is believed of one scene."""
_HAND_RANGE = 38
"""The disparity of a hand at 18 cm, beyond that of the farthest match."""


class Search(NamedTuple):
    """The disparities to try. The number of steps is a multiple of 16."""

    low: int
    steps: int


def search_range(disparities_px: np.ndarray) -> Search:
    """The range to search, from the disparities of sparse matches in working pixels.

    It reaches from a little beyond the farthest match to what a hand at 18 cm would have.
    """
    if len(disparities_px) < FEWEST_POINTS:
        return Search(-24, 112)
    ordered = np.sort(disparities_px) / 2
    # A repeating texture gives matches that are a whole period off, so keep to the fullest stretch.
    ends = np.searchsorted(ordered, ordered + _SCENE_RANGE)
    start = int((ends - np.arange(len(ordered))).argmax())
    ordered = ordered[start : ends[start]]
    stray = len(ordered) // 60 + (len(ordered) > 12)
    far, near = ordered[stray], ordered[-1 - stray]
    low = int(np.floor(far)) - (8 if len(ordered) > 40 else 24)
    return Search(low, 16 * int(np.ceil(max(far + _HAND_RANGE - low, near + 8 - low) / 16)))
