"""The state of one pass over a video."""

from array import array
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from stereolint.core.boxes import EYES, Box, Eye
from stereolint.core.categories import UNCLASSIFIED
from stereolint.core.judgement import Judgement
from stereolint.core.pair import StereoPair
from stereolint.core.result import Finding
from stereolint.core.text import counted
from stereolint.detect.video.jolts import Jolt, Jolts
from stereolint.detect.video.lag.fit import MAX_LAG_FRAMES
from stereolint.detect.video.lag.watch import Lag, LagWatch
from stereolint.detect.video.merging import merge
from stereolint.detect.video.pops import RecentChanges, cells_of, is_whole
from stereolint.detect.video.tracks import Episode, Tracker
from stereolint.geometry.motion import Motion, thumbnail

if TYPE_CHECKING:
    from stereolint.media import Frame

SURE, JOLTED = 0.95, 0.8
"""The confidences of what is found here and not by the method."""


def _whole_eyes(pair: StereoPair) -> dict[Eye, Box]:
    return {eye: pair.source_box(eye, (0, 0, *pair.size)) for eye in EYES}


class Watch:
    """Takes the frames in order. It keeps a few small pictures, and eight bytes a frame."""

    pair: StereoPair
    """The last pair that was judged."""

    def __init__(self) -> None:
        self._changes = RecentChanges()
        self._tracker, self._jolts = Tracker(self._changes), Jolts(self._changes)
        self._lag = LagWatch()
        self._thumbnails: list[np.ndarray] = []
        self._times_s = array("d")
        self._quiet_sum = 0.0

    @property
    def frame_count(self) -> int:
        return len(self._times_s)

    @property
    def quiet_score(self) -> float:
        """The mean score of the frames, with those whose findings came to nothing counting as half."""
        return self._quiet_sum / self.frame_count

    def add(self, frame: "Frame", judgement: Judgement | None) -> None:
        """Take a frame and its judgement, which is None if nothing has changed."""
        motions = None
        if judgement:
            self._judgement = judgement
            self.pair = frame.pair
            before, self._thumbnails = self._thumbnails, [thumbnail(eye) for eye in frame.pair.eyes]
            if before:
                motions = Motion(before[0], self._thumbnails[0]), Motion(before[1], self._thumbnails[1])
                self._lag.add(frame.index, motions)
        findings = self._judgement.findings
        self._changes.add(np.stack([motion.changes for motion in motions]) if motions else None)
        self._jolts.add(motions)
        is_cut = motions is not None and all(motion.is_cut for motion in motions)
        self._tracker.add([(finding, cells_of(finding, self.pair)) for finding in findings], is_cut=is_cut)
        self._times_s.append(frame.time_s)
        self._quiet_sum += self._judgement.score / (2 if findings else 1)

    def findings(self) -> list[Finding]:
        """All that was found, strongest first."""
        lags = self._lag.finish(self.frame_count)
        faults = [fault for fault in merge(self._tracker.finish()) if not _absorbed(fault, lags)]
        found = [self._timed(fault.best.finding, fault, fault.best.frame) for fault in faults]
        found += [self._timed(self._lag_finding(lag), lag, (lag.first + lag.last) // 2) for lag in lags]
        for jolt in self._jolts.unexplained(_frames_of(faults, lags)):
            length = counted(jolt.last + 1 - jolt.first, "frame")
            message = f"The {jolt.eye} eye alone changes abruptly, and again {length} later."
            found.append(self._timed(Finding(UNCLASSIFIED, JOLTED, _whole_eyes(self.pair), message), jolt, jolt.first))
        return sorted(found, key=lambda finding: -finding.confidence)

    def _timed(self, finding: Finding, span: Episode | Lag | Jolt, best_frame: int) -> Finding:
        times_s = round(self._times_s[span.first], 3), round(self._times_s[span.last], 3)
        return replace(finding, frames=(span.first, span.last), times_s=times_s, best_frame=best_frame)

    def _lag_finding(self, lag: Lag) -> Finding:
        late, early = EYES[:: -1 if lag.frames > 0 else 1]
        size = min(abs(lag.frames), MAX_LAG_FRAMES)
        amount = "more than " * (abs(lag.frames) > size) + counted(size, "frame")
        message = f"The {late} eye is {amount} behind the {early}."
        finding = Finding("temporal_lag", SURE, _whole_eyes(self.pair), message, lag_frames=size, late_eye=late)
        return replace(finding, quantity="lag_frames", size=size if late == "right" else -size)


def _frames_of(faults: list[Episode], lags: list[Lag]) -> list[range]:
    """The frames at which these may jolt an eye. A lasting local fault, such as an overlay, must not hide others."""
    whole: list[Episode | Lag] = [*lags]
    whole += [fault for fault in faults if is_whole(fault.best.cells) or (fault.pops_in and fault.pops_out)]
    ends = [range(at - 1, at + 2) for fault in faults for at in (fault.first, fault.last + 1)]
    return [*(range(span.first - 1, span.last + 3) for span in whole), *ends]


def _absorbed(fault: Episode, lags: list[Lag]) -> bool:
    """A late eye differs from the other in every way, so a lag takes in what lies mostly within it.

    A lag may be counted late, and then takes the frames of the fault of the whole eye that it lies in.
    """
    for lag in lags:
        shared = min(fault.last, lag.last) - max(fault.first, lag.first) + 1
        holds_it = is_whole(fault.best.cells) and fault.pops_in and fault.pops_out and shared > lag.last - lag.first
        if holds_it or 2 * shared > fault.last - fault.first:
            lag.first = min(lag.first, fault.first if fault.pops_in else lag.first)
            lag.last = max(lag.last, fault.last if fault.pops_out else lag.last)
            return True
    return False
