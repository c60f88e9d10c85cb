"""The state of one pass over a video."""

from array import array
from dataclasses import replace
from functools import cached_property

from stereolint.core.boxes import EYES
from stereolint.core.categories import FAMILY
from stereolint.core.pair import StereoPair
from stereolint.core.result import Finding
from stereolint.core.text import counted
from stereolint.detect.checks.blank import is_empty
from stereolint.detect.video.blinks import Blink, Blinks
from stereolint.detect.video.jolts import Jolt, jolt_of
from stereolint.detect.video.lag.fit import MAX_LAG_FRAMES
from stereolint.detect.video.lag.watch import Lag, LagWatch
from stereolint.detect.video.merging import merge
from stereolint.detect.video.moments import UNCHANGED_LEVELS, Moment
from stereolint.detect.video.places import WHOLE_EYES, boxes_of, cells_of, is_whole, same_place
from stereolint.detect.video.switches import Switch, unexplained
from stereolint.detect.video.tracks import Episode, Tracker
from stereolint.geometry.motion import thumbnail

SURE = 0.95
"""The confidence of a lag."""
FOUND = 0.5
"""The confidence from which the method itself saw what blinks."""


def shows_as_recorded(finding: Finding) -> bool:
    """Whether a finding is the same whichever frames of the two eyes are compared."""
    return finding.category in ("temporal_lag", "monocular_blindness")


class Watch:
    """Takes the frames in order. It keeps a few small pictures, and eight bytes a frame."""

    pair: StereoPair
    """The last pair that was judged."""

    def __init__(self, least: float) -> None:
        """A finding with less confidence than `least` is faint, and counts only if a blink bears it out."""
        self._tracker, self._blinks = Tracker(least), Blinks()
        self._jolts: list[Jolt] = []
        self._lag = LagWatch()
        self._times_s = array("d")
        self._quiet_sum = 0.0
        self.duration_s = 0.0
        self.moves = self.shows_something = False

    @property
    def frame_count(self) -> int:
        return len(self._times_s)

    @property
    def quiet_score(self) -> float:
        """The mean score of the frames, with those whose findings came to nothing counting as half."""
        return self._quiet_sum / self.frame_count

    def add(self, moment: Moment) -> None:
        frame, motions = moment.frame, moment.motions
        if moment.judgement:
            self._judgement, self.pair = moment.judgement, frame.pair
            self.shows_something = self.shows_something or not is_empty(map(thumbnail, frame.pair.eyes))
        if motions:
            self._lag.add(frame.index, motions)
            self.moves = self.moves or any(motion.difference.max() > UNCHANGED_LEVELS for motion in motions)
        findings = [(finding, cells_of(finding, self.pair)) for finding in self._judgement.findings]
        if moment.changes and moment.pops:
            self._blinks.add(frame.index, moment.changes, moment.pops, findings)
        self._jolts += filter(None, [jolt_of(moment)])
        is_cut = motions is not None and all(motion.is_cut for motion in motions)
        self._tracker.add(findings, moment.pops, is_cut=is_cut)
        self._times_s.append(frame.time_s)
        self.duration_s = frame.time_s + frame.duration_s
        self._quiet_sum += self._judgement.score / (2 if findings else 1)

    @cached_property
    def _faults(self) -> list[Episode]:
        return merge(self._tracker.finish())

    @cached_property
    def lags(self) -> list[Lag]:
        """Like `findings`, only after the last frame."""
        lags = self._lag.finish(self.frame_count)
        for fault in self._faults:
            if lag := _hiding(fault, lags):
                # A lag may be counted late, and then takes the frames in which the eyes were seen to differ.
                lag.first = min(lag.first, fault.first if fault.pops_in else lag.first)
                lag.last = max(lag.last, fault.last if fault.pops_out else lag.last)
        return lags

    def findings(self, in_step: "Watch | None" = None) -> list[Finding]:
        """All that was found, strongest first. `in_step` is a second pass, in which the steady lags were undone."""
        judge = in_step or self
        left_over = [lag for lag in self.lags if not lag.is_steady or any(_fills(one, lag) for one in judge._faults)]
        faults = [fault for fault in self._faults if shows_as_recorded(fault.best.finding)]
        faults += [
            fault for fault in judge._faults if not (shows_as_recorded(fault.best.finding) or _hiding(fault, left_over))
        ]
        found = [self._timed(fault.best.finding, fault, fault.best.frame) for fault in faults]
        for lag in self.lags:
            found.append(self._timed(self._lag_finding(lag, lag not in left_over), lag, (lag.first + lag.last) // 2))
        explained = _frames_of([*faults, *judge._faults], self.lags, left_over)
        blinks = [blink for blink in judge._blinks.found if not any(_holds(one, blink) for one in judge._faults)]
        for switch in unexplained(blinks, judge._jolts, explained, self.pair):
            found.append(self._timed(switch.finding, switch, switch.first))
        return sorted(found, key=lambda finding: -finding.confidence)

    def _timed(self, finding: Finding, span: Episode | Lag | Switch, best_frame: int) -> Finding:
        times_s = round(self._times_s[span.first], 3), round(self._times_s[span.last], 3)
        return replace(finding, frames=(span.first, span.last), times_s=times_s, best_frame=best_frame)

    def _lag_finding(self, lag: Lag, is_undone: bool) -> Finding:
        late, early = EYES[:: -1 if lag.frames > 0 else 1]
        size = min(abs(lag.frames), MAX_LAG_FRAMES)
        amount = "more than " * (abs(lag.frames) > size) + counted(size, "frame")
        return Finding(
            "temporal_lag",
            SURE,
            boxes_of(WHOLE_EYES, self.pair),
            f"The {late} eye is {amount} behind the {early}.",
            quantity="lag_frames",
            size=size if late == "right" else -size,
            unjudged=None if is_undone else "those frames, since the eyes could not be put back in step",
            lag_frames=size,
            late_eye=late,
        )


def _frames_of(faults: list[Episode], lags: list[Lag], left_over: list[Lag]) -> list[range]:
    """The frames at which these may cause pops. A local fault, or a lasting one that was undone, hides no others."""
    brief = [
        fault
        for fault in faults
        if fault.best.finding.unjudged or (is_whole(fault.best.cells) and fault.pops_in and fault.pops_out)
    ]
    throughout: list[Episode | Lag] = [*left_over, *brief]
    at_ends: list[Episode | Lag] = [*lags, *faults]
    ends = [range(at - 1, at + 2) for span in at_ends for at in (span.first, span.last + 1)]
    return [*(range(span.first - 1, span.last + 3) for span in throughout), *ends]


def _holds(fault: Episode, blink: Blink) -> bool:
    """Whether a blink is within a local fault, which pops all the while if it moves."""
    is_found = blink.finding is not None and blink.finding.confidence >= FOUND
    places = {fault.first: fault.first_cells, fault.best.frame: fault.best.cells, fault.last: fault.last_cells}
    is_there = any(same_place(cells, blink.cells, abs(blink.first - at)) for at, cells in places.items())
    return (is_found or is_there) and not fault.best.kind and fault.first <= blink.first <= fault.last


def _fills(fault: Episode, lag: Lag) -> bool:
    """Whether the eyes are out of line for just the frames of a lag, as they are if undoing it failed."""
    is_out_of_line = FAMILY.get(fault.best.finding.category) == "view"
    return is_out_of_line and abs(fault.first - lag.first) <= 1 and abs(fault.last - lag.last) <= 1 and fault.pops_in


def _hiding(fault: Episode, lags: list[Lag]) -> Lag | None:
    """The lag of which a fault may be a mere effect: it lies mostly within it, or is a whole eye's and holds it."""
    for lag in [] if shows_as_recorded(fault.best.finding) else lags:
        is_bounded = is_whole(fault.best.cells) and fault.pops_in and fault.pops_out
        shared = min(fault.last, lag.last) - max(fault.first, lag.first) + 1
        if (is_bounded and shared > lag.last - lag.first) or 2 * shared > fault.last - fault.first:
            return lag
    return None
