"""Which disparities to try, in strip pixels."""

from typing import NamedTuple

import numpy as np

FEWEST_POINTS = 3
"""Fewer sparse matches give no range of disparity."""
_SCENE_RANGE = 56
"""The widest range of disparity, in strip pixels, that is believed of one scene."""
_HAND_RANGE = 38
"""The disparity of a hand at 18 cm, beyond that of the farthest match."""
_MARGIN, WIDE_MARGIN, _MANY_MATCHES = 8, 24, 40
"""How far beyond the matches to search, where there are more than so many and where there are not."""
_BLIND_STEPS = 112
_MATCHES_A_STRAY, _TOO_FEW_TO_SPARE = 60, 12
"""At each end, one match in so many is taken for wrong, and one more unless there are too few."""


class Search(NamedTuple):
    """The disparities to try. The number of steps is a multiple of 16."""

    low: int
    steps: int


def search_range(disparities_px: np.ndarray) -> Search:
    """The range to search, from the disparities of sparse matches in working pixels.

    It reaches from a little beyond the farthest match to what a hand at 18 cm would have.
    """
    if len(disparities_px) < FEWEST_POINTS:
        return Search(-WIDE_MARGIN, _BLIND_STEPS)
    ordered = np.sort(disparities_px) / 2
    # A repeating texture gives matches that are a whole period off, so keep to the fullest stretch.
    ends = np.searchsorted(ordered, ordered + _SCENE_RANGE)
    start = int((ends - np.arange(len(ordered))).argmax())
    ordered = ordered[start : ends[start]]
    stray = len(ordered) // _MATCHES_A_STRAY + (len(ordered) > _TOO_FEW_TO_SPARE)
    far, near = ordered[stray], ordered[-1 - stray]
    low = int(np.floor(far)) - (_MARGIN if len(ordered) > _MANY_MATCHES else WIDE_MARGIN)
    high = max(far + _HAND_RANGE, near + _MARGIN)
    return Search(low, 16 * int(np.ceil((high - low) / 16)))
