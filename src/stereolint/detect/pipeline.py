"""Runs the checks on a pair, and keeps the findings that no broader one explains."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

from stereolint.core.displays import Display
from stereolint.core.errors import InputError
from stereolint.core.judgement import Judgement
from stereolint.core.pair import StereoPair
from stereolint.core.result import Finding
from stereolint.detect.checks import blank, eye_order, local, no_stereo, relation, tone, view_pose, viewport
from stereolint.detect.equalising import evened
from stereolint.detect.evidence import draw_evidence
from stereolint.detect.subject import Subject
from stereolint.geometry.alignment.model import Alignment
from stereolint.geometry.analysis import Geometry

Check = Callable[[Subject], Iterable[Finding]]
"""Gives every candidate with its confidence, however low."""

# In order of breadth. The first that finds something ends them, since it upsets what the later ones measure.
VIEW_CHECKS: tuple[Check, ...] = (
    blank.check,
    relation.check,
    view_pose.check,
    viewport.check,
    no_stereo.check,
    tone.check,
    view_pose.check_unmeasured,
    eye_order.check,
)
SMALLEST_EYE_PX = 32


def judge(
    pair: StereoPair,
    *,
    display: Display | None = None,
    sensitivity: float = 0.5,
    device: str = "cpu",
    model: Path | None = None,
    clip_alignment: Alignment | None = None,
    **_: object,
) -> Judgement:
    """Judge one pair by itself. A finding is reported when its confidence is at least 1 - `sensitivity`."""
    if min(pair.size) < SMALLEST_EYE_PX:
        raise InputError(f"an eye of {pair.size[0]}x{pair.size[1]} pixels is too small to judge")
    subject = Subject(Geometry(pair, display, clip_alignment), model, device)
    least = max(1 - sensitivity, 0.01)
    candidates: list[Finding] = []
    local_score = 0.0
    for check in VIEW_CHECKS:
        candidates += check(subject)
        if (strongest := max((found.confidence for found in candidates), default=0.0)) >= max(least, 0.5):
            also = _behind(check, subject, least)
            candidates += [replace(found, confidence=min(found.confidence, strongest)) for found in also]
            break
    else:
        candidates += local.check(subject, least)
        local_score = round(float(subject.confidence.max()), 4)
    candidates.sort(key=lambda found: -found.confidence)
    findings = [found for found in candidates if found.confidence >= least]
    score = max([local_score, *(found.confidence for found in candidates)])
    return Judgement(score, findings, partial(draw_evidence, subject))


def _behind(check: Check, subject: Subject, least: float) -> Iterable[Finding]:
    """The local faults behind a view fault, which must not hide them once it is ignored or accepted."""
    geometry = subject.geometry
    if check in (blank.check, relation.check) or len(geometry.points[0]) <= 0.8 * geometry.match_count:
        return ()
    if check is tone.check:
        subject = replace(subject, geometry=evened(geometry))
        if all(found.confidence < 0.1 for found in tone.check(subject)):
            return local.check(subject, max(least, 0.7))
    # The view fault's own effects are weak, or lie at the edges.
    return local.check(subject, max(least, 0.9), margin=0.15)
