"""Judging every frame of a video, and giving one finding for each fault."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

import cv2

from stereolint.core.errors import InputError
from stereolint.core.judgement import Examination, Exhibit, Judge, Judgement
from stereolint.core.pair import StereoPair
from stereolint.core.result import Finding, Result
from stereolint.detect.panorama import judge_views
from stereolint.detect.video.watch import Watch
from stereolint.geometry.alignment.clip import settle_alignment
from stereolint.geometry.threads import map_ahead, usable_threads

if TYPE_CHECKING:
    from stereolint.media import Frame, Video

UNCHANGED_LEVELS = 8
"""A frame keeps the last judgement while no pixel differs from that frame's by more than this."""
MAX_THREADS = 6
"""Decoding and following the frames take one thread, which keeps about this many busy."""


def examine_video(video: Video, judge: Judge, *, sensitivity: float = 0.5, threads: int | None = None) -> Examination:
    """By default, frames are judged on as many threads as OpenCV may use: in a worker, its share of the cores."""
    watch, error = Watch(), None
    judge = partial(judge, clip_alignment=settle_alignment(video.samples()))
    try:
        for frame, judgement in _judged(video, judge, threads or usable_threads(MAX_THREADS)):
            watch.add(frame, judgement)
    except InputError as problem:
        if not watch.frame_count:
            raise
        error = str(problem)
    findings = [finding for finding in watch.findings() if finding.confidence >= 1 - sensitivity]
    result = Result(
        video.name,
        "error" if error else "fault" if findings else "ok",
        findings[0].confidence if findings else watch.quiet_score,
        findings,
        error,
        layout=watch.pair.layout,
        assumed=list(watch.pair.assumed),
        frame_count=watch.frame_count,
        fps=round(video.fps, 3),
    )
    return Examination(result, partial(_exhibits, video, judge, findings))


def _judged(video: Video, judge: Judge, threads: int) -> Iterator[tuple[Frame, Judgement | None]]:
    """The frames in order, each with its judgement unless it repeats the last one judged."""

    def work(item: tuple[Frame, bool]) -> tuple[Frame, Judgement | None]:
        frame, is_new = item
        return frame, judge_views(frame.pair, judge) if is_new else None

    return map_ahead(work, _with_novelty(video), threads=threads)


def _with_novelty(video: Video) -> Iterator[tuple[Frame, bool]]:
    last = None
    for frame in video:
        if last is None or _differ(frame.pair, last):
            last = frame.pair
        yield frame, last is frame.pair


def _differ(first: StereoPair, second: StereoPair) -> bool:
    return any(cv2.norm(a, b, cv2.NORM_INF) > UNCHANGED_LEVELS for a, b in zip(first.eyes, second.eyes, strict=True))


def _exhibits(video: Video, judge: Judge, findings: list[Finding]) -> Iterator[Exhibit]:
    wanted = {finding.best_frame for finding in findings if finding.best_frame is not None}
    for frame in islice(video.frames(wanted), len(wanted)):
        yield Exhibit(frame.index, frame.pair, judge_views(frame.pair, judge))
