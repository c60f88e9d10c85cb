"""Judging a pair that was taken from a driven app: by its twin if that can be trusted, and else by the picture."""

from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from stereolint.core.displays import Headset
from stereolint.core.judgement import Judge, Judgement
from stereolint.core.pair import StereoPair
from stereolint.core.result import Finding, Result
from stereolint.core.text import counted
from stereolint.detect.look import place_in_eye
from stereolint.detect.twin.depth.placing import FAR_M, place_of
from stereolint.detect.twin.pipeline import Untrusted, judge_twin
from stereolint.geometry.cameras import cameras_of
from stereolint.media.formats.capture_twin import Behind, head_of

QUOTED_TROUBLES = 3


class Driven(NamedTuple):
    judgement: Judgement
    judged_by: Literal["twin", "picture"]
    remark: str | None = None
    """Why the twin was not used, if it should have been."""


def judge_driven(pair: StereoPair, behind: Behind | None, judge: Judge, *, sensitivity: float, by_twin: bool) -> Driven:
    remark = None
    if by_twin and pair.notes.get("twin"):
        gone = Untrusted("its .twin.zip file is missing, or the picture has been changed")
        outcome = judge_twin(pair, behind, sensitivity=sensitivity) if behind else gone
        if isinstance(outcome, Judgement):
            return Driven(outcome, "twin")
        remark = f"Judged by the picture alone, without its twin: {outcome.why}."
    judgement = judge(pair)
    findings = [replace(found, basis="picture", **_place(pair, behind, found)) for found in judgement.findings]
    return Driven(replace(judgement, findings=findings), "picture", remark)


def with_troubles(result: Result, behind: Behind) -> Result:
    """The result, with what went wrong in the app and what was said of the run."""
    troubles = behind.about.troubles
    if others := [trouble.message for trouble in troubles if not trouble.spoils_run]:
        unquoted = len(others) - QUOTED_TROUBLES
        more = [f"and {counted(unquoted, 'more trouble')}"] if unquoted > 0 else []
        result = result.with_summary(f"The app reported: {'; '.join(others[:QUOTED_TROUBLES] + more).rstrip('.')}.")
    for remark in behind.about.remarks:
        result = result.with_summary(remark)
    if spoilers := [trouble.message for trouble in troubles if trouble.spoils_run]:
        result = replace(result, verdict="error", error=f"this run proves little: {'; '.join(spoilers)}")
    return replace(result, captured=result.captured and replace(result.captured, troubles=troubles))


def _place(pair: StereoPair, behind: Behind | None, finding: Finding) -> dict:
    """From the app's depth, or else from the disparity of the finding's two boxes."""
    head = head_of(pair)
    if not (head and isinstance(pair.display, Headset) and len(finding.boxes) == 2):
        return {}
    boxes = [np.multiply(place_in_eye(pair, finding, eye), pair.size * 2).round().astype(int) for eye in finding.boxes]
    x, y, width, height = boxes[0]
    if (width, height) == pair.size:
        return {}
    cameras = cameras_of(pair.display)
    if behind and behind.depth_m:
        depth_m = float(np.median(behind.depth_m[0][y : y + height, x : x + width].astype(np.float32)))
    else:
        rays = (camera.rays(box[:2] + box[2:] / 2, pair.size) for camera, box in zip(cameras, boxes, strict=True))
        left_slope, right_slope = (ray[0] / -ray[2] for ray in rays)
        depth_m = pair.display.ipd_m / max(left_slope - right_slope, pair.display.ipd_m / FAR_M)
    return place_of(head, cameras[0], pair.size, np.array([(x, y), (x + width, y + height)]), depth_m)
