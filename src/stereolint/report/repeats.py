"""Telling which findings are probably one bug, seen again."""

import math
from collections import defaultdict

from stereolint.core.boxes import overlap
from stereolint.core.result import Finding
from stereolint.triage.accepted import SAME_PLACE, wording

SAME_COLOUR = 36
"""The RGB distance within which two findings look like the same thing. Higher makes fewer groups."""
RECENT_GROUPS = 50
"""How many groups of one wording a finding is compared with, which keeps a long run's cost linear."""


class Repeats:
    """Gives findings one number if they say the same, and lie at the same place or have the same colour.

    The place catches what is fixed to the head or fills the eye, and the colour an object seen from elsewhere.
    """

    def __init__(self) -> None:
        self._firsts: dict[tuple[str, str], list[tuple[int, Finding]]] = defaultdict(list)
        self._count = 0

    def group_of(self, finding: Finding) -> int:
        firsts = self._firsts[wording(finding)]
        for index, (group, first) in enumerate(firsts):
            if _alike(first, finding):
                firsts.insert(0, firsts.pop(index))
                return group
        self._count += 1
        firsts[:] = [(self._count, finding), *firsts[: RECENT_GROUPS - 1]]
        return self._count


def _alike(a: Finding, b: Finding) -> bool:
    if a.colour and b.colour and math.dist(a.colour, b.colour) <= SAME_COLOUR:
        return True
    return overlap(a.boxes["left"], b.boxes["left"]) >= SAME_PLACE
