"""Runs the checks on a pair. Each fault of the whole view is undone once it is found, so that it hides no other."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from stereolint.core.displays import Display
from stereolint.core.errors import InputError
from stereolint.core.judgement import Judgement
from stereolint.core.pair import StereoPair
from stereolint.core.result import Finding
from stereolint.detect import equalising
from stereolint.detect.checks import (
    blank,
    eye_order,
    ghosting,
    local,
    near_sky,
    no_stereo,
    relation,
    tone,
    view_pose,
    viewport,
)
from stereolint.detect.evidence import draw_evidence
from stereolint.detect.subject import Subject
from stereolint.geometry.alignment.model import Alignment
from stereolint.geometry.analysis import Geometry
from stereolint.media.eyes.halves import MIN_EYE_PX


class Stage(NamedTuple):
    """A check of the whole view, and what follows if it finds its fault."""

    check: Callable[[Subject], Iterable[Finding]]
    """Gives every candidate with its confidence, however low. It sets `unjudged` where the fault cannot be undone."""
    undo: Callable[[Geometry], Geometry] | None = None
    """Gives the pair without the fault, for the later checks."""
    is_last: bool = False
    """Whether the fault leaves nothing to compare."""


# Each fault upsets what the later checks measure, and not the earlier ones.
STAGES = (
    Stage(blank.check, is_last=True),
    Stage(relation.check_flip, relation.undo_flip),
    Stage(ghosting.check, ghosting.undo),
    Stage(relation.check, is_last=True),
    Stage(view_pose.check, view_pose.undo),
    Stage(viewport.check, viewport.undo),
    Stage(tone.check_vignette, tone.undo_vignette),
    Stage(tone.check_brightness, equalising.even_brightness),
    Stage(tone.check_colour, equalising.even_colour),
    Stage(tone.check_detail, equalising.even_focus),
    Stage(view_pose.check_width, view_pose.undo_width),
    Stage(tone.check_effect),
    Stage(view_pose.check_strays),
    Stage(no_stereo.check),
    Stage(eye_order.check, Geometry.mirrored),
    Stage(near_sky.check),
)
LIKELY = 0.5
"""The confidence from which a fault is undone."""
PLAIN = 0.9
"""The confidence that it takes behind a fault that could not be undone, whose own effects may pass for others."""


def judge(
    pair: StereoPair,
    *,
    display: Display | None = None,
    sensitivity: float = 0.5,
    device: str = "cpu",
    model: Path | None = None,
    clip_alignment: Alignment | None = None,
    faintest: float = 1.0,
    **_: object,
) -> Judgement:
    """Judge one pair by itself. A finding is reported when its confidence is at least 1 - `sensitivity`.

    A video also asks for local findings down to `faintest`, since the frames around may bear them out.
    """
    if min(pair.size) < MIN_EYE_PX:
        raise InputError(f"an eye of {pair.size[0]}x{pair.size[1]} pixels is too small to judge")
    subject = Subject(Geometry(pair, display, clip_alignment), model, device)
    least, ceiling = max(1 - sensitivity, 0.01), 1.0
    findings: list[Finding] = []
    scores = []
    for stage in STAGES:
        candidates = list(stage.check(subject))
        scores += [found.confidence for found in candidates]
        reported = [found for found in candidates if found.confidence >= least]
        findings += _capped(reported, ceiling)
        if sure := [found for found in reported if found.confidence >= LIKELY]:
            if stage.is_last:
                break
            ceiling = min(ceiling, max(found.confidence for found in sure))
            if any(found.unjudged for found in sure):
                least = max(least, PLAIN)
        if stage.undo and any(found.confidence >= LIKELY for found in candidates):
            subject = replace(subject, geometry=stage.undo(subject.geometry))
    else:
        findings += _capped(local.check(subject, least if findings else min(least, faintest)), ceiling)
        scores.append(round(float(subject.confidence.max()), 4))
    findings.sort(key=lambda found: -found.confidence)
    score = findings[0].confidence if findings else max(scores)
    summary = (
        "Both eyes are blank, so there was nothing to compare." if blank.is_empty(subject.geometry.cells) else None
    )
    return Judgement(score, findings, partial(draw_evidence, subject), summary)


def _capped(findings: Iterable[Finding], ceiling: float) -> list[Finding]:
    """What is found behind a fault is no surer than that fault, and so is listed after it."""
    return [replace(found, confidence=min(found.confidence, ceiling)) for found in findings]
