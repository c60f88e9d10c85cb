"""Backing off from a plan until our own detector finds nothing in the result that the input lacks."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from stereolint.core.pair import StereoPair
from stereolint.detect.panorama import judge_views
from stereolint.detect.pipeline import judge
from stereolint.geometry.dense.both_eyes import Both
from stereolint.media.pictures import to_depth
from stereolint.retarget.goal import Plan
from stereolint.retarget.render import framed, render_eyes
from stereolint.retarget.widening import widest
from stereolint.viewing.scene import Scene
from stereolint.viewing.solver import Widest

_WORTH_WIDENING, _WORTH_NARROWING = 1.1, 0.98
"""Between these, a new baseline is not worth a render."""
_BLUR_SHARES = 0.0, 0.015, 0.05
"""The blurs of depth to try, as shares of the width. A wider one bends things less, and loses more of their depth."""
_REPORTED, _MARGIN = 0.5, 0.3
"""The confidence at which `check` reports a finding, and how far a render may raise one below that. The margin
allows for the compression of the file."""

Confidences = dict[str, float]
"""For each category, that of its strongest finding."""


class Outcome(NamedTuple):
    plan: Plan
    eyes: Both
    is_swapped: bool = False


def sound_outcome(scene: Scene, wanted: Plan, target: float) -> Outcome:
    """What is safe to do of a picture's plan, and its render."""
    before = confidences(scene.pair)
    if is_swapped(before):
        wanted = wanted.at_scale(min(wanted.scale, 1))
    elif wanted.scale >= 1:
        wanted = _within(wanted, widest(scene))
    plan, eyes = first_sound(scene, wanted, before, is_comfortable=scene.profile.score() >= target)
    return Outcome(plan, eyes, is_swapped(before))


def first_sound(
    scene: Scene, wanted: Plan, before: Confidences, *, is_comfortable: bool = False, disparity: Both | None = None
) -> tuple[Plan, Both]:
    """The first of ever gentler plans whose render is sound, and that render. The last leaves the picture as it is.

    `disparity` is as for `render`.
    """
    for plan in _ever_gentler(wanted, is_comfortable):
        plan = framed(scene, plan)
        eyes = render_eyes(scene, plan, disparity)
        if not (plan.moves or plan.window) or _is_sound(scene, eyes, before):
            return plan, eyes
    untouched = Plan(1.0, limit="detector")
    return untouched, render_eyes(scene, untouched)


def is_swapped(found: Confidences) -> bool:
    return found.get("swapped_eyes", 0) >= _REPORTED


def _within(plan: Plan, most: Widest) -> Plan:
    """A plan that is not held back gets the limit "depth", which counts only if it misses its target."""
    if plan.scale > most.scale:
        return replace(plan.at_scale(most.scale), limit=most.limit)
    return replace(plan, limit="depth")


def _ever_gentler(plan: Plan, is_comfortable: bool) -> Iterator[Plan]:
    """Widening is halved again and again. Narrowing is needed for comfort, so its depth is blurred first."""
    while plan.scale >= _WORTH_WIDENING:
        yield plan
        plan = replace(plan.at_scale((1 + plan.scale) / 2), limit="detector")
    if plan.scale <= _WORTH_NARROWING:
        yield from (replace(plan, blur_share=share) for share in _BLUR_SHARES)
        plan = replace(plan.at_scale(plan.scale**0.5), limit="detector")
        yield plan
    # With the baseline as it was, the screen plane is still worth moving unless the picture is comfortable anyway.
    yield replace(plan.at_scale(1), shift=0.0) if is_comfortable else plan.at_scale(1)


def _is_sound(scene: Scene, eyes: Both, before: Confidences) -> bool:
    left, right = (np.ascontiguousarray(to_depth(eye[..., :3], np.uint8)) for eye in eyes)
    after = confidences(replace(scene.pair, left=left, right=right, deep=None))
    return not any(_is_new(before.get(category, 0), confidence) for category, confidence in after.items())


def _is_new(before: float, after: float) -> bool:
    """Whether a render has brought a finding about. One that the input is reported for anyway does not count."""
    return before < _REPORTED and after >= min(before + _MARGIN, _REPORTED)


def confidences(pair: StereoPair) -> Confidences:
    """What the detector finds, down to what is too weak to be reported."""
    findings = judge_views(pair, partial(judge, display=pair.display, sensitivity=1 - _MARGIN)).findings
    return {finding.category: finding.confidence for finding in sorted(findings, key=lambda one: one.confidence)}
