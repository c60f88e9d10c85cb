"""Judging a whole input with any method: a picture, a panorama or a video."""

from dataclasses import replace
from typing import TYPE_CHECKING

from stereolint.core.judgement import Examination, Exhibit, Judge, Judgement
from stereolint.core.pair import StereoPair
from stereolint.core.result import Result, Verdict
from stereolint.detect.look import with_looks
from stereolint.detect.panorama import judge_views
from stereolint.media.formats.capture_record import captured_from

if TYPE_CHECKING:
    from stereolint.media import Video


def examine(opened: "StereoPair | Video", judge: Judge, *, sensitivity: float, by_twin: bool = True) -> Examination:
    """With `by_twin`, a pair from a driven app is judged by its twin, and by `judge` only if that cannot be done."""
    # The imports wait until they are needed, so that `check` starts sooner on a screenshot.
    if not isinstance(opened, StereoPair):
        from stereolint.detect.video.pipeline import examine_video

        return examine_video(opened, judge, sensitivity=sensitivity)
    if (captured := captured_from(opened.notes, opened.source)) is None:
        return _examination(opened, judge_views(opened, judge))
    from stereolint.detect.twin.driven import judge_driven, with_troubles
    from stereolint.media.formats.capture_twin import read_behind

    behind = read_behind(opened)
    judgement, judged_by, remark = judge_driven(opened, behind, judge, sensitivity=sensitivity, by_twin=by_twin)
    result, exhibits = _examination(opened, judgement)
    result = replace(result, captured=replace(captured, judged_by=judged_by))
    result = result.with_summary(remark) if remark else result
    return Examination(with_troubles(result, behind) if behind else result, exhibits)


def _examination(pair: StereoPair, judgement: Judgement) -> Examination:
    verdict: Verdict = "fault" if judgement.findings else "ok"
    findings = with_looks(pair, judgement.findings)
    result = Result(pair.source, verdict, judgement.score, findings, layout=pair.layout, assumed=list(pair.assumed))
    result = replace(result, summary=judgement.summary)
    return Examination(result, lambda: [Exhibit(None, pair, judgement)])
