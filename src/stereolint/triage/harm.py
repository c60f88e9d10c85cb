"""How much a finding hurts whoever wears the headset, so that a black eye is listed before a speck."""

import math

from stereolint.core.categories import FAMILY
from stereolint.triage.looks import contrast
from stereolint.triage.sightings import Sighting

WHOLE_VIEW_HARM = {"blank": 1.0, "depth": 0.9, "view": 0.8}
OTHER_WHOLE_VIEW_HARM = 0.6
LARGEST_LOCAL_HARM = 0.7
FULL_CONTRAST = 150
"""The RGB distance between the eyes beyond which a difference gets no worse."""


def harm(sighting: Sighting) -> float:
    """From 0 to 1. These are our own weights, and only order the list."""
    finding = sighting.finding
    if finding.is_of_whole_view:
        return finding.confidence * WHOLE_VIEW_HARM.get(FAMILY.get(finding.category, ""), OTHER_WHOLE_VIEW_HARM)
    extent = math.sqrt(finding.place[2] * finding.place[3]) if finding.place else 0.0
    strength = min(contrast(finding.look) / FULL_CONTRAST, 1) if finding.look else 1
    return finding.confidence * LARGEST_LOCAL_HARM * extent * (1 + strength) / 2
