"""Judging a whole input with any method: a picture, a panorama or a video."""

from dataclasses import replace
from typing import TYPE_CHECKING

from stereolint.core.judgement import Examination, Exhibit, Judge
from stereolint.core.pair import StereoPair
from stereolint.core.result import Result, Verdict
from stereolint.detect.panorama import judge_views
from stereolint.detect.video.pipeline import examine_video
from stereolint.media.formats.capture_record import captured_from

if TYPE_CHECKING:
    from stereolint.media import Video


def examine(opened: "StereoPair | Video", judge: Judge, *, sensitivity: float) -> Examination:
    if not isinstance(opened, StereoPair):
        return examine_video(opened, judge, sensitivity=sensitivity)
    judgement = judge_views(opened, judge)
    verdict: Verdict = "fault" if judgement.findings else "ok"
    result = Result(
        opened.source, verdict, judgement.score, judgement.findings, layout=opened.layout, assumed=list(opened.assumed)
    )
    result = replace(result, captured=captured_from(opened.notes, opened.source))
    return Examination(result, lambda: [Exhibit(None, opened, judgement)])
