"""Deciding in which frames a fault is really there, from the method's findings and the pops at their place.

A false alarm comes and goes as the view moves. A bug switches on and off in one eye, or it stays. So each finding earns
a little, switching on or off costs much, and a pop or the edge of a shot pays for the switch.
"""

import math
from collections.abc import Sequence

SWITCH_COST = 2.5
POP_WEIGHT = 2.0
"""What a pop takes off the cost, times the logarithm of its strength. A strength of 3.5 makes a switch free."""
_TRUST = {(True, False): 1.0, (False, False): 0.85, (True, True): 1.0, (False, True): 0.0}
"""Some places pop by chance, so a pop counts in full only on the edge of a finding."""
CUT_COST = 0.8
LOCAL_GAIN, LOCAL_LOSS = 0.25, 0.2
"""For a frame with a sure finding, and for one with none. Without pops or cuts, it takes 20 findings to pay."""
WHOLE_GAIN, WHOLE_LOSS = 0.9, 0.4
"""The checks of the whole eye are less often wrong."""


def switch_cost(pop: float, seen_inside: bool, seen_outside: bool, shot_frames: float = math.inf) -> float:
    """The cost of a span's edge, given whether the frames on its two sides have findings.

    At a cut, `shot_frames` is the length of the shorter shot beside it: what fills a shot counts, however short.
    """
    paid = POP_WEIGHT * _TRUST[seen_inside, seen_outside] * math.log(max(pop, 1))
    # A faulty thing that moves pops all the while, which is no reason to stop while it is still being found.
    cost = max(SWITCH_COST - paid, SWITCH_COST if seen_outside else -SWITCH_COST)
    return cost if math.isinf(shot_frames) or not seen_inside else min(cost, CUT_COST, LOCAL_GAIN * shot_frames / 5)


def shimmer(pops: list[float]) -> float:
    """How strongly a place pops while nothing is found there, as aliased detail does. Two may be a fault's edges."""
    others = sorted(pops)[:-2]
    return max(1, others[len(others) * 9 // 10]) if others else 1


def gain(confidence: float | None, *, whole: bool, is_faint: bool) -> float:
    """What a frame earns. A faint finding speaks neither for a fault nor against one."""
    earned, lost = (WHOLE_GAIN, WHOLE_LOSS) if whole else (LOCAL_GAIN, LOCAL_LOSS)
    return -lost if confidence is None else 0.0 if is_faint else confidence * earned


def best_spans(gains: Sequence[float], on_costs: Sequence[float], off_costs: Sequence[float]) -> list[tuple[int, int]]:
    """The runs of frames, first and last, that gain most. Cost i is for switching just before frame i."""
    off: tuple[float, list[int]] = (0.0, [])
    on: tuple[float, list[int]] = (-math.inf, [])
    for at, (earned, on_cost, off_cost) in enumerate(zip([*gains, 0.0], on_costs, off_costs, strict=True)):
        off, on = max(off, (on[0] - off_cost, [*on[1], at - 1])), max(on, (off[0] - on_cost, [*off[1], at]))
        on = on[0] + earned, on[1]
    return list(zip(off[1][::2], off[1][1::2], strict=True))
