"""One eye's whole view is shifted, turned, scaled or late."""

import math
from collections.abc import Iterator

import numpy as np

from stereolint.core.displays import Headset
from stereolint.core.result import Finding
from stereolint.detect.subject import Subject, beyond
from stereolint.geometry.alignment.model import Terms
from stereolint.geometry.analysis import Geometry

# Each lies between what viewers notice and what they tolerate. Lowering one flags more camera footage.
VERTICAL_LIMIT = 0.01
"""A share of the eye's height."""
ROLL_LIMIT_DEG = 0.8
SIZE_LIMIT = 0.02

# In the units of `Terms.yaw`. The Index's canted displays give 0.44; converging cameras stay well inside the other.
OUTWARD_LIMIT, INWARD_LIMIT = 0.53, 0.3
NOMINAL_FOCAL = 0.42
"""In eye widths: a view 100° wide, which turns a measured keystone into an angle where the headset is unknown."""


def has_rotated_panels(geometry: Geometry) -> bool:
    """Whether the eyes are turned in mirror image inside masks, as the Quest 3's panels are."""
    terms, errors = geometry.alignment.terms, geometry.alignment.errors
    doubt = 0 if abs(terms.roll) > math.radians(30) else 2 * errors.tilt
    cornered = geometry.masked or geometry.valid[0].mean() < 0.97
    return bool(cornered and abs(terms.roll) > math.radians(16) and abs(terms.tilt) + doubt < 0.2 * abs(terms.roll))


def check(subject: Subject) -> Iterator[Finding]:
    """Report the one term that is farthest beyond its limit, since a large error leaks into the other terms."""
    geometry = subject.geometry
    if geometry.alignment.is_identity:
        return
    terms, aspect = geometry.alignment.terms, geometry.alignment.aspect
    sure = Terms(*(np.abs(terms) - 2.5 * np.array(geometry.alignment.errors)))
    panels = has_rotated_panels(geometry)
    slack = 3 if panels else 1
    headset = geometry.display if isinstance(geometry.display, Headset) else None
    focal = headset.focal if headset else NOMINAL_FOCAL
    outward_limit = max(OUTWARD_LIMIT, 1.2 * math.radians(2 * headset.cant_deg) / focal if headset else 0)
    vertical = (
        f"The right eye is {abs(terms.drop) / aspect:.1%} {'lower' if terms.drop > 0 else 'higher'} than the left"
    )
    pitched = sure.pitch > 0.08
    candidates = [
        (
            sure.drop / aspect / (VERTICAL_LIMIT * slack),
            "asymmetric_angle" if pitched else "view_misalignment",
            f"{vertical}, as if its camera were tilted." if pitched else f"{vertical}.",
            ("vertical_shift", terms.drop / aspect),
        ),
        (
            0 if panels else math.degrees(sure.roll) / ROLL_LIMIT_DEG,
            "asymmetric_angle",
            f"The right eye is rotated {abs(math.degrees(terms.roll)):.1f}° "
            f"{'clockwise' if terms.roll > 0 else 'anticlockwise'} against the left.",
            ("roll_deg", math.degrees(terms.roll)),
        ),
        (
            sure.stretch / (SIZE_LIMIT * slack),
            "warped_view",
            f"The right eye's view is {abs(math.expm1(terms.stretch)):.1%} "
            f"{'taller' if terms.stretch > 0 else 'shorter'} than the left's.",
            ("height_change", math.expm1(terms.stretch)),
        ),
        (
            (max(sure.yaw, 0) / (outward_limit if terms.yaw > 0 else INWARD_LIMIT) / slack) ** 2,
            "asymmetric_angle",
            f"The eyes look {'apart' if terms.yaw > 0 else 'toward each other'} "
            f"by about {math.degrees(abs(terms.yaw) * focal):.0f}°.",
            ("yaw_deg", math.degrees(terms.yaw * focal)),
        ),
    ]
    excess, category, message, (quantity, size) = max(candidates)
    yield subject.finding(category, beyond(excess, 1), message, quantity=quantity, size=round(size, 4))


def check_unmeasured(subject: Subject) -> Iterator[Finding]:
    """What leaves the rows level, or fits no one model, and so takes the network to tell from depth."""
    view = subject.prediction.view
    if view["temporal_lag"] > view["warped_view"]:
        message = "The eyes see the scene from places or moments that do not belong together."
        yield subject.finding("temporal_lag", view["temporal_lag"], message)
        return
    left, right = (points[:, 0] for points in subject.geometry.points)
    message = "One eye's view is stretched sideways."
    measured = {}
    if len(left) > 10 and left.std() > 1:
        wider = right.std() / left.std() - 1
        measured = {"quantity": "width_change", "size": round(float(wider), 4)}
        message = (
            f"The right eye's view is about {abs(wider):.0%} {'wider' if wider > 0 else 'narrower'} than the left's."
        )
    yield subject.finding("warped_view", view["warped_view"], message, **measured)
