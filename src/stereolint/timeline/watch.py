"""The state of one pass over a video."""

from array import array
from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from stereolint.errors import NotStereoError
from stereolint.media import Frame, judge_views
from stereolint.pair import EYES, Box, Eye, StereoPair
from stereolint.result import Evidence, Finding, Judgement
from stereolint.text import counted
from stereolint.timeline.lag import Lag, LagWatch
from stereolint.timeline.lag_fit import MAX_LAG_FRAMES
from stereolint.timeline.merging import merge
from stereolint.timeline.moments import RecentChanges, cells_of
from stereolint.timeline.shots import Step, thumbnail
from stereolint.timeline.tracks import Track, Tracker

Judge = Callable[[StereoPair], Judgement]

UNCHANGED_LEVELS = 8
"""A frame keeps the last judgement while no pixel differs from that frame's by more than this."""
SURE = 0.95
"""The confidence of what is measured here and not by the method."""


def judge_frame(pair: StereoPair, judge: Judge) -> tuple[Judgement, str | None]:
    """The judgement, and why the eyes seem unrelated if they do. In a stereo video, that is a fault."""
    try:
        return judge_views(pair, judge), None
    except NotStereoError as error:
        finding = Finding("monocular_blindness", SURE, _whole_eyes(pair), "The eyes show different things entirely.")
        heat = np.ones((1, 1), np.float32)
        return Judgement(SURE, [finding], lambda: Evidence(pair.left, pair.right, (heat, heat))), str(error)


def _whole_eyes(pair: StereoPair) -> dict[Eye, Box]:
    return {eye: pair.source_box(eye, (0, 0, *pair.size)) for eye in EYES}


class Watch:
    """Takes the frames in order. It keeps a few small pictures, and eight bytes a frame."""

    pair: StereoPair
    """The last pair that was judged."""

    def __init__(self, judge: Judge) -> None:
        self._judge = judge
        self._changes = RecentChanges()
        self._tracker = Tracker(self._changes)
        self._lag = LagWatch()
        self._thumbnails: list[np.ndarray] = []
        self._times_s = array("d")
        self._shot_starts = [0]
        self._quiet_sum = 0.0
        self.shown_count = self.unrelated_count = 0
        self.unrelated_reason = ""

    @property
    def frame_count(self) -> int:
        return len(self._times_s)

    @property
    def quiet_score(self) -> float:
        """The mean score of the frames, with those whose findings came to nothing counting as half."""
        return self._quiet_sum / self.frame_count

    def add(self, frame: Frame) -> None:
        if not self._thumbnails or _differ(frame.pair, self.pair):
            self._judgement, self._unrelated = judge_frame(frame.pair, self._judge)
            self.pair = frame.pair
            self._follow(frame)
        findings = self._judgement.findings
        self._tracker.add(frame.index, [(finding, cells_of(finding, self.pair)) for finding in findings])
        self._times_s.append(frame.time_s)
        self._quiet_sum += self._judgement.score / (2 if findings else 1)
        self.shown_count += any(np.ptp(small[::8, ::8, 1]) > 16 for small in self._thumbnails)
        if self._unrelated:
            self.unrelated_count, self.unrelated_reason = self.unrelated_count + 1, self._unrelated

    def _follow(self, frame: Frame) -> None:
        before, self._thumbnails = self._thumbnails, [thumbnail(eye) for eye in frame.pair.eyes]
        if before:
            steps = Step(before[0], self._thumbnails[0]), Step(before[1], self._thumbnails[1])
            self._changes.add(frame.index, steps)
            self._lag.add(frame.index, steps)
            if all(step.is_cut for step in steps):
                self._shot_starts.append(frame.index)

    def findings(self) -> list[Finding]:
        """All that was found, strongest first."""
        lags = self._lag.finish(self.frame_count)
        tracks = merge(self._tracker.finish(), [*self._shot_starts, self.frame_count])
        found = [self._timed(track.best, track, track.best_frame) for track in tracks if not _absorbed(track, lags)]
        found += [self._timed(self._lag_finding(lag), lag, (lag.first + lag.last) // 2) for lag in lags]
        return sorted(found, key=lambda finding: -finding.confidence)

    def _timed(self, finding: Finding, span: Track | Lag, best_frame: int) -> Finding:
        extra = {"times_s": [round(self._times_s[at], 3) for at in (span.first, span.last)], "best_frame": best_frame}
        return replace(finding, frames=(span.first, span.last), extra=finding.extra | extra)

    def _lag_finding(self, lag: Lag) -> Finding:
        late, early = EYES[:: -1 if lag.frames > 0 else 1]
        size = min(abs(lag.frames), MAX_LAG_FRAMES)
        amount = "more than " * (abs(lag.frames) > size) + counted(size, "frame")
        message = f"The {late} eye is {amount} behind the {early}."
        return Finding(
            "temporal_lag", SURE, _whole_eyes(self.pair), message, extra={"lag_frames": size, "late_eye": late}
        )


def _differ(first: StereoPair, second: StereoPair) -> bool:
    return any(cv2.norm(a, b, cv2.NORM_INF) > UNCHANGED_LEVELS for a, b in zip(first.eyes, second.eyes, strict=True))


def _absorbed(track: Track, lags: list[Lag]) -> bool:
    """A late eye differs from the other in every way, so a lag takes in the tracks that lie mostly within it."""
    for lag in lags:
        if min(track.last, lag.last) - max(track.first, lag.first) + 1 >= track.length / 2:
            lag.first = min(lag.first, track.first if track.pops_in else lag.first)
            lag.last = max(lag.last, track.last if track.pops_out else lag.last)
            return True
    return False
