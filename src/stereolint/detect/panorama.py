"""Judging a panorama through its perspective views."""

from collections.abc import Callable
from dataclasses import replace
from itertools import chain
from operator import attrgetter

import cv2
import numpy as np

from stereolint.core.boxes import EYES, overlap
from stereolint.core.categories import FAMILIES, FAMILY, UNCLASSIFIED
from stereolint.core.judgement import Evidence, Judgement
from stereolint.core.pair import StereoPair
from stereolint.core.result import Finding
from stereolint.media.panorama import calibrated
from stereolint.media.panorama_views import View, all_views

_NOT_IN_CAPS = (*FAMILIES["view"], *FAMILIES["depth"], UNCLASSIFIED)
"""Towards the poles, a sound panorama fades its parallax out or twists it. The level views show such faults."""
_EVIDENCE_WIDTH_PX = 1024
_CONFIDENCE = attrgetter("confidence")


def judge_views(pair: StereoPair, judge: Callable[[StereoPair], Judgement]) -> Judgement:
    """Judge a pair, a panorama through its perspective views. Boxes and evidence refer to the pair itself."""
    if pair.projection is None:
        return judge(calibrated(pair))
    level, caps = all_views(pair, pair.projection)
    judged = [(view, judge(view.look(pair))) for view in level]
    judged += [(view, _in_cap(judge(view.look(pair)))) for view in caps]
    groups: list[list[Finding]] = []
    for view, judgement in judged:
        for finding in (_on_panorama(finding, view, pair) for finding in judgement.findings):
            same = [group for group in groups if any(_same_fault(finding, other) for other in group)]
            groups = [*(group for group in groups if group not in same), [finding, *chain(*same)]]
    findings = sorted((max(group, key=_CONFIDENCE) for group in groups), key=_CONFIDENCE, reverse=True)

    def evidence() -> Evidence:
        size = _EVIDENCE_WIDTH_PX, _EVIDENCE_WIDTH_PX * pair.size[1] // pair.size[0]
        heat = np.zeros((128, 256), np.float32), np.zeros((128, 256), np.float32)
        for view, judgement in judged:
            for view_heat, onto in zip(judgement.evidence().heat, heat, strict=True):
                view.paint(view_heat, onto)
        left, right = (cv2.resize(eye, size, interpolation=cv2.INTER_AREA) for eye in pair.eyes)
        return Evidence(left, right, (cv2.resize(heat[0], size), cv2.resize(heat[1], size)))

    return Judgement(max(judgement.score for _, judgement in judged), findings, evidence)


def _in_cap(judgement: Judgement) -> Judgement:
    kept = [finding for finding in judgement.findings if finding.category not in _NOT_IN_CAPS]
    if len(kept) == len(judgement.findings):
        return judgement
    return replace(judgement, score=max(map(_CONFIDENCE, kept), default=0.0), findings=kept)


def _on_panorama(finding: Finding, view: View, pair: StereoPair) -> Finding:
    return replace(finding, boxes={eye: pair.source_box(eye, view.box(finding.boxes[eye])) for eye in EYES})


def _same_fault(first: Finding, second: Finding) -> bool:
    """Neighbouring views both see what lies where they overlap, and so a fault of the whole eye runs all round."""
    a, b = first.boxes["left"], second.boxes["left"]
    return overlap(a, b) > (0.05 if FAMILY.get(first.category) == FAMILY.get(second.category) else 0.3)
