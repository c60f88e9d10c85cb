"""Findings that releases up to 0.2.0 stored, which state a measured size only in their message."""

import re
from dataclasses import replace

from stereolint.core.result import Finding

_NUMBER = r"(?P<number>\d+(?:\.\d+)?)(?P<percent>%)?"
_SIZES = {
    # Each pattern matches the group `negative` where the size is below zero.
    "vertical_shift": rf"The right eye is {_NUMBER} (lower|(?P<negative>higher)) than",
    "roll_deg": rf"The right eye is rotated {_NUMBER}° (?P<negative>anti)?clockwise",
    "yaw_deg": rf"The eyes look (apart|(?P<negative>toward each other)) by about {_NUMBER}",
    "height_change": rf"The right eye's view is {_NUMBER} (taller|(?P<negative>shorter))",
    "width_change": rf"The right eye's view is about {_NUMBER} (wider|(?P<negative>narrower))",
    "undrawn_share": rf"The (right|(?P<negative>left)) eye is shifted sideways: {_NUMBER}",
    "brightness_change": rf"The (right|(?P<negative>left)) eye is {_NUMBER} brighter",
    "colour_change": rf"The (right|(?P<negative>left)) eye has {_NUMBER} more (red|green|blue)",
    "detail_change": rf"The (right|(?P<negative>left)) eye has {_NUMBER} more fine detail",
    "lag_frames": rf"The (right|(?P<negative>left)) eye is (more than )?{_NUMBER} frames? behind",
}


def with_measured_size(finding: Finding) -> Finding:
    """The finding with the `quantity` and `size` that its message gives."""
    if finding.quantity is not None:
        return finding
    for quantity, pattern in _SIZES.items():
        if match := re.match(pattern, finding.message):
            size = float(match["number"]) / (100 if match["percent"] else 1)
            return replace(finding, quantity=quantity, size=-size if match["negative"] else size)
    return finding


def as_named_today(finding: Finding) -> list[Finding]:
    """Each finding that today's checks may make of the fault that this old one saw."""
    finding = with_measured_size(finding)
    if finding.quantity == "height_change":  # a zoom was reported by its height
        return [finding, replace(finding, quantity="size_change")]
    if finding.category == "temporal_lag" and not finding.frames:  # a still cannot show that the cause is a lag
        return [replace(finding, category="view_misalignment", quantity="stray_share")]
    return [finding]
