"""Checking a video, from the file to the result."""

from collections.abc import Callable
from dataclasses import replace
from itertools import islice
from typing import Any

from stereolint.errors import InputError, NotStereoError
from stereolint.media import Source, Video
from stereolint.pair import Box, StereoPair
from stereolint.result import Finding, Judgement, Result
from stereolint.text import counted
from stereolint.timeline.watch import Judge, Watch, judge_frame

Illustrate = Callable[[StereoPair, Judgement, Finding], dict[str, Any]]


def check_video(
    source: Source, judge: Judge, *, layout: str = "auto", crop: Box | None = None, illustrate: Illustrate | None = None
) -> Result:
    """Judge every frame, and give one finding for each fault, with its frames.

    `illustrate` gets each finding with its best frame, and returns further fields for it. Those frames are decoded
    a second time, so that no picture is kept meanwhile.
    """
    video, watch, error = Video(source, layout, crop), Watch(judge), None
    try:
        for frame in video:
            watch.add(frame)
    except InputError as problem:
        if not watch.frame_count:
            raise
        error = str(problem)
    if watch.unrelated_count > watch.shown_count / 2:
        raise NotStereoError(watch.unrelated_reason)

    findings = watch.findings()
    if illustrate:
        findings = _illustrated(findings, video, judge, illustrate)
    assumed = list(watch.pair.assumed)
    if watch.unrelated_count:
        assumed.append(f"The eyes share nothing in {counted(watch.unrelated_count, 'frame')}.")
    extra = {
        "layout": watch.pair.layout,
        "assumed": assumed,
        "frame_count": watch.frame_count,
        "fps": round(video.fps, 3),
    }
    score = findings[0].confidence if findings else watch.quiet_score
    return Result(source.name, "error" if error else "fault" if findings else "ok", score, findings, error, extra=extra)


def _illustrated(findings: list[Finding], video: Video, judge: Judge, illustrate: Illustrate) -> list[Finding]:
    drawn, wanted = list(findings), {finding.extra["best_frame"] for finding in findings}
    for frame in islice(video.frames(wanted), len(wanted)):
        judgement, _ = judge_frame(frame.pair, judge)
        for at, finding in enumerate(findings):
            if finding.extra["best_frame"] == frame.index:
                drawn[at] = replace(finding, extra=finding.extra | illustrate(frame.pair, judgement, finding))
    return drawn
