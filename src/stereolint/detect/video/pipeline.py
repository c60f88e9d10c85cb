"""Judging a video, and giving one finding for each fault."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from stereolint.core.errors import InputError
from stereolint.core.judgement import Examination, Exhibit, Judge, Judgement
from stereolint.core.pair import StereoPair
from stereolint.core.result import Finding, Result
from stereolint.detect.look import with_looks
from stereolint.detect.panorama import judge_views
from stereolint.detect.video.lag.fit import MAX_LAG_FRAMES
from stereolint.detect.video.lag.undoing import in_step
from stereolint.detect.video.lag.watch import Lag
from stereolint.detect.video.moments import watched
from stereolint.detect.video.sampling import STRIDE_FRAMES, judged
from stereolint.detect.video.watch import Watch, shows_as_recorded
from stereolint.geometry.alignment.clip import settle_alignment

if TYPE_CHECKING:
    from stereolint.media import Frame, Video

FAINTEST = 0.03
"""The least confidence of a finding that a blink may bear out. Lowering it finds little more."""
EVERY_FRAME_FROM = 0.7
"""The sensitivity from which no frame is passed over."""

PairJudge = Callable[[StereoPair], Judgement]


def examine_video(video: Video, judge: Judge, *, sensitivity: float = 0.5, threads: int | None = None) -> Examination:
    """By default, frames are judged on as many threads as OpenCV may use: in a worker, its share of the cores."""
    judge = partial(judge, clip_alignment=settle_alignment(video.samples()), faintest=FAINTEST)
    judge_pair = partial(_judge_pair, judge)
    stride = 1 if sensitivity >= EVERY_FRAME_FROM else STRIDE_FRAMES
    follow = partial(_follow, judge=judge_pair, least=1 - sensitivity, stride=stride, threads=threads)
    watch, error = follow(video)
    if not (watch.shows_something or error):
        raise InputError("both eyes are blank throughout, so the recording seems to have failed")
    # A late eye differs from the other in every way, so what else is wrong shows only once it is back in step.
    steady = [lag for lag in watch.lags if lag.is_steady]
    again = follow(in_step(video, steady))[0] if steady else None
    findings = [finding for finding in watch.findings(again) if finding.confidence >= 1 - sensitivity]
    result = Result(
        video.name,
        "error" if error else "fault" if findings else "ok",
        findings[0].confidence if findings else watch.quiet_score,
        findings,
        error,
        layout=watch.pair.layout,
        assumed=list(video.assumed),
        frame_count=watch.frame_count,
        fps=round(video.fps, 3),
        duration_s=round(watch.duration_s, 3),
    )
    if watch.frame_count > 1 and not watch.moves:
        result = result.with_summary("The picture never moves, so the recording may have frozen.")
    return Examination(result, partial(_exhibits, video, judge_pair, findings, steady))


def _judge_pair(judge: Judge, pair: StereoPair) -> Judgement:
    judgement = judge_views(pair, judge)
    return replace(judgement, findings=with_looks(pair, judgement.findings))


def _follow(
    frames: Iterable[Frame], *, judge: PairJudge, least: float, stride: int, threads: int | None
) -> tuple[Watch, str | None]:
    """One pass over the frames, and the error that ended it early, if one did."""
    watch = Watch(least)
    try:
        for moment in judged(watched(frames, threads), judge, least=least, stride=stride, threads=threads):
            watch.add(moment)
    except InputError as problem:
        if not watch.frame_count:
            raise
        return watch, str(problem)
    return watch, None


def _exhibits(video: Video, judge: PairJudge, findings: list[Finding], lags: list[Lag]) -> Iterator[Exhibit]:
    """What was found behind a lag is shown with the eyes in step, as it was judged."""
    for are_as_recorded in (True, False):
        chosen = (finding for finding in findings if shows_as_recorded(finding) == are_as_recorded)
        wanted = {finding.best_frame for finding in chosen if finding.best_frame is not None}
        undone = [] if are_as_recorded else lags
        needed = {at - back for at in wanted for back in range(MAX_LAG_FRAMES + 1 if undone else 1)}
        for frame in in_step(video.frames(needed), undone) if wanted else ():
            if frame.index in wanted:
                yield Exhibit(frame.index, frame.pair, judge(frame.pair))
            if frame.index >= max(wanted):
                break
