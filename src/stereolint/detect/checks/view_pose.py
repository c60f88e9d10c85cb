"""One eye's whole view is shifted, turned or scaled."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from stereolint.core.displays import Headset
from stereolint.core.result import Finding
from stereolint.detect.subject import Subject, beyond
from stereolint.geometry.alignment.model import ROW_TOLERANCE_PX, Terms
from stereolint.geometry.alignment.search import MIN_MATCHES
from stereolint.geometry.analysis import Geometry
from stereolint.geometry.mask import has_cut_corners
from stereolint.geometry.quantiles import median
from stereolint.geometry.working_size import WIDTH

# Each lies between what viewers notice and what they tolerate. Lowering one flags more camera footage.
VERTICAL_LIMIT = 0.01
"""A share of the eye's height."""
ROLL_LIMIT_DEG = 0.8
SIZE_LIMIT = 0.02
WIDTH_LIMIT = 0.04
"""Larger than for the height, since a slanting wall is wider in one eye too."""
STRAY_LIMIT = 0.25
"""The share of matches that lie off their row. Repeating textures give some in a correct pair."""
STRAY_REACH_PX = 24
"""A match that is farther off its row than this is a wrong match, and says nothing."""
LEAK = 0.25
"""How much of the largest error may show in each other term. Lowering it gives several findings for one cause."""

# In the units of `Terms.yaw`. The Index's canted displays give 0.44; converging cameras stay well inside the other.
OUTWARD_LIMIT, INWARD_LIMIT = 0.53, 0.3
NOMINAL_FOCAL = 0.42
"""In eye widths: a view 100° wide, which turns a measured keystone into an angle where the headset is unknown."""

LEAST_PANEL_ROLL, PLAIN_PANEL_ROLL = math.radians(16), math.radians(30)
"""Between a headset's turned panels. From the second, the errors of the fit are not held against them."""
UNEQUAL_TURN = 0.2
"""The most that two panels may be turned the same way, as a share of the roll between them."""
PANEL_SLACK = 3
"""How many times as wide the limits are between turned panels, whose fit is less exact."""
SURE_ERRORS = 2.5
"""So many standard errors are taken off each term. Lowering it flags pairs with few matches."""
TILTED_PITCH = 0.08
"""A vertical shift with more of `Terms.pitch` than this comes from a tilted camera."""

NOT_LINED_UP = "faint faults, since the eyes could not be lined up"


def has_rotated_panels(geometry: Geometry) -> bool:
    """Whether the eyes are turned in mirror image inside masks, as the Quest 3's panels are."""
    terms, errors = geometry.alignment.terms, geometry.alignment.errors
    doubt = 0 if abs(terms.roll) > PLAIN_PANEL_ROLL else 2 * errors.tilt
    cornered = geometry.masked or has_cut_corners(geometry.valid[0])
    is_mirrored = abs(terms.tilt) + doubt < UNEQUAL_TURN * abs(terms.roll)
    return bool(cornered and abs(terms.roll) > LEAST_PANEL_ROLL and is_mirrored)


class _Measure(NamedTuple):
    """One term of the alignment. `amount` and `limit` are in that term's units."""

    amount: float
    limit: float
    lever: float
    """How far one unit moves a typical point, in eye widths."""
    category: str
    quantity: str
    size: float
    message: str


def check(subject: Subject) -> Iterator[Finding]:
    """Report the term that is farthest beyond its limit, and those others that are too large to have leaked from it."""
    geometry = subject.geometry
    if not any(geometry.alignment.terms):
        return
    main, *others = sorted(_measures(geometry), key=lambda measure: -measure.amount / measure.limit)
    leak = LEAK * main.amount * main.lever
    unjudged = NOT_LINED_UP if _stray_share(geometry) > STRAY_LIMIT else None
    for measure in [main, *(other for other in others if other.amount > other.limit + leak / other.lever)]:
        excess = max(measure.amount, 0) / measure.limit
        confidence = beyond(excess**2 if measure.quantity == "yaw_deg" else excess, 1)  # a cant is near its limit
        fields: dict[str, Any] = {"quantity": measure.quantity, "size": round(measure.size, 4), "unjudged": unjudged}
        yield subject.finding(measure.category, confidence, measure.message, **fields)


def undo(geometry: Geometry) -> Geometry:
    """Straightening has undone all but the change of width that goes with a change of height."""
    return geometry.narrowed(math.exp(geometry.alignment.terms.stretch)) if _is_zoomed(geometry) else geometry


def check_width(subject: Subject) -> Iterator[Finding]:
    """A change of width leaves the rows level, so it takes the network to tell it from depth."""
    wider = _right_width(subject.geometry) - 1
    if abs(wider) > WIDTH_LIMIT / 2:
        confidence = min(subject.prediction.view["warped_view"], beyond(abs(wider), WIDTH_LIMIT))
        words = "wider" if wider > 0 else "narrower"
        message = f"The right eye's view is about {abs(wider):.0%} {words} than the left's."
        yield subject.finding("warped_view", confidence, message, quantity="width_change", size=round(wider, 4))


def undo_width(geometry: Geometry) -> Geometry:
    return geometry.narrowed(_right_width(geometry))


def check_strays(subject: Subject) -> Iterator[Finding]:
    """The eyes see the scene from places that no headset gives. One picture cannot say whether an eye is late."""
    share = _stray_share(subject.geometry)
    if share > STRAY_LIMIT / 2:
        yield subject.finding(
            "view_misalignment",
            min(subject.prediction.view["temporal_lag"], beyond(share, STRAY_LIMIT)),
            f"The eyes' viewpoints do not belong together: {share:.0%} of the points lie at different heights in them.",
            quantity="stray_share",
            size=round(share, 4),
            unjudged=NOT_LINED_UP,
        )


def _is_zoomed(geometry: Geometry) -> bool:
    """Whether a change of height comes with one of width."""
    height, width = math.exp(geometry.alignment.terms.stretch), _right_width(geometry)
    return abs(height - 1) > SIZE_LIMIT and abs(width - height) < abs(width - 1)


def _stray_share(geometry: Geometry) -> float:
    left, right = geometry.all_points
    gaps_px = np.abs(left - right)[:, 1]
    near = gaps_px[gaps_px < STRAY_REACH_PX]
    return float(np.mean(near > 1.5 * ROW_TOLERANCE_PX)) if len(near) >= MIN_MATCHES else 0.0


def _right_width(geometry: Geometry) -> float:
    """How many times as wide the right eye's view is, by the median over pairs of points that lie well apart."""
    left, right = (points[np.argsort(geometry.points[0][:, 0]), 0] for points in geometry.points)
    half = len(left) // 2
    in_left, in_right = (eye[half : 2 * half] - eye[:half] for eye in (left, right))
    apart = in_left > WIDTH / 16
    return float(np.clip(median(in_right[apart] / in_left[apart]), 0.5, 2)) if apart.sum() >= 5 else 1.0


def _measures(geometry: Geometry) -> list[_Measure]:
    terms, aspect = geometry.alignment.terms, geometry.alignment.aspect
    sure = Terms(*(np.abs(terms) - SURE_ERRORS * np.array(geometry.alignment.errors)))
    panels = has_rotated_panels(geometry)
    slack = PANEL_SLACK if panels else 1
    headset = geometry.display if isinstance(geometry.display, Headset) else None
    focal = headset.focal if headset else NOMINAL_FOCAL
    outward_limit = max(OUTWARD_LIMIT, 1.2 * math.radians(2 * headset.cant_deg) / focal if headset else 0)
    drop, roll_deg, taller = terms.drop / aspect, math.degrees(terms.roll), math.expm1(terms.stretch)
    yaw_deg, pitched = math.degrees(terms.yaw * focal), sure.pitch > TILTED_PITCH
    is_zoomed = _is_zoomed(geometry)
    more, less = ("larger", "smaller") if is_zoomed else ("taller", "shorter")
    return [
        _Measure(
            amount=sure.drop,
            limit=VERTICAL_LIMIT * aspect * slack,
            lever=1,
            category="asymmetric_angle" if pitched else "view_misalignment",
            quantity="vertical_shift",
            size=drop,
            message=f"The right eye is {abs(drop):.1%} {'lower' if drop > 0 else 'higher'} than the left"
            + (", as if its camera were tilted." if pitched else "."),
        ),
        _Measure(
            amount=0 if panels else sure.roll,
            limit=math.radians(ROLL_LIMIT_DEG),
            lever=0.5,
            category="asymmetric_angle",
            quantity="roll_deg",
            size=roll_deg,
            message=f"The right eye is rotated {abs(roll_deg):.1f}° "
            f"{'clockwise' if roll_deg > 0 else 'anticlockwise'} against the left.",
        ),
        _Measure(
            amount=sure.stretch,
            limit=SIZE_LIMIT * slack,
            lever=0.5,
            category="warped_view",
            quantity="size_change" if is_zoomed else "height_change",
            size=taller,
            message=f"The right eye's view is {abs(taller):.1%} {more if taller > 0 else less} than the left's.",
        ),
        _Measure(
            amount=sure.yaw,
            limit=(outward_limit if terms.yaw > 0 else INWARD_LIMIT) * slack,
            lever=0.25,
            category="asymmetric_angle",
            quantity="yaw_deg",
            size=yaw_deg,
            message=f"The eyes look {'apart' if yaw_deg > 0 else 'toward each other'} by about {abs(yaw_deg):.0f}°.",
        ),
    ]
