"""Following the findings of single frames through time."""

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from stereolint.core.categories import FAMILY
from stereolint.core.result import WHOLE_VIEW_FAMILIES, Finding
from stereolint.detect.video import spans
from stereolint.detect.video.pops import Cells, RecentChanges, is_whole, same_place

REACH_FRAMES = 15
"""How long a track waits for its next finding, and how far back its start is looked for."""
LONGEST_FRAMES = 300
"""A longer track is settled in pieces, to bound its memory."""
CLEAR_POP = 2.0
LONE_POP = 5.0
"""What it takes, at both ends, to believe a finding that was made in one frame alone."""
FAINT_POP = 3.0
"""The same for a fault of which the method had only faint findings. Lowering it gives false alarms."""
BORNE_OUT = 0.6
"""The confidence that such a fault then has."""


class Sighting(NamedTuple):
    frame: int
    finding: Finding
    cells: Cells

    @property
    def rank(self) -> tuple[bool, float, float]:
        """What is seen of the whole eye explains what is seen in parts of it."""
        return is_whole(self.cells), self.finding.confidence, abs(self.finding.size or 0)

    @property
    def kind(self) -> tuple[str, bool] | None:
        """Faults of the whole view all have one place, so they are told apart by what is wrong, and which way."""
        finding = self.finding
        if finding.quantity or FAMILY.get(finding.category) in WHOLE_VIEW_FAMILIES:
            return finding.quantity or finding.category, (finding.size or 0) < 0
        return None


@dataclass
class Episode:
    """Frames in which a fault is there."""

    first: int
    last: int
    pops_in: bool
    pops_out: bool
    first_cells: Cells
    last_cells: Cells
    best: Sighting
    seen_frames: int
    """In how many of them it was found."""


@dataclass
class _Track:
    sightings: list[Sighting]
    start: int
    goes_on: bool = False
    """Whether it is the next piece of a longer track."""
    pops: dict[int, float] = field(default_factory=dict)


class Tracker:
    """Takes each frame in turn, and holds no pixels but a few small maps."""

    def __init__(self, changes: RecentChanges, least: float) -> None:
        self._changes, self._least = changes, least
        self._tracks: list[_Track] = []
        self._episodes: list[Episode] = []
        self._cuts = {0}

    def add(self, found: list[tuple[Finding, Cells]], *, is_cut: bool) -> None:
        """Take the findings, strongest first, of the frame that was last added to the changes."""
        index = self._changes.count - 1
        if is_cut:
            self._cuts.add(index)
        for track in self._tracks:
            self._measure(track, index - 1)
        for finding, cells in found:
            self._follow(Sighting(index, finding, cells))
        for track in list(self._tracks):
            if index - track.sightings[-1].frame > REACH_FRAMES:
                self._settle(track, index - 2)
                self._tracks.remove(track)
            elif index - track.start > LONGEST_FRAMES and track.sightings[-1].frame == index:
                self._settle(track, index - 1, goes_on=True)
                track.sightings, track.start, track.goes_on, track.pops = track.sightings[-1:], index, True, {}

    def finish(self) -> list[Episode]:
        self._cuts.add(self._changes.count)
        for track in self._tracks:
            self._measure(track, self._changes.count - 1)
            self._settle(track, self._changes.count - 1)
        return self._episodes

    def _follow(self, sighting: Sighting) -> None:
        for track in sorted(self._tracks, key=lambda track: -track.sightings[-1].frame):
            latest = track.sightings[-1]
            if latest.kind == sighting.kind and same_place(latest.cells, sighting.cells, sighting.frame - latest.frame):
                track.sightings.append(sighting)
                return
        track = _Track([sighting], max(sighting.frame - REACH_FRAMES, 0))
        self._tracks.append(track)
        for index in range(track.start, sighting.frame):  # a method may need some frames to notice a fault
            self._measure(track, index)

    def _measure(self, track: _Track, index: int) -> None:
        """The pop at a frame, at the track's latest places."""
        recent = [one for one in track.sightings[-4:] if one.frame >= track.sightings[-1].frame - 1]
        places = {(one.cells, one.finding.category == "swapped_eyes" and index not in self._cuts) for one in recent}
        track.pops[index] = max(self._changes.pop(cells, index, both_eyes=both) for cells, both in places)

    def _shorter_shot(self, index: int) -> float:
        if index not in self._cuts:
            return math.inf
        return min((abs(cut - index) for cut in self._cuts if cut != index), default=self._changes.count)

    def _settle(self, track: _Track, last: int, *, goes_on: bool = False) -> None:
        start, whole = track.start, is_whole(track.sightings[0].cells)
        confidences = {one.frame: one.finding.confidence for one in reversed(track.sightings)}
        sure = {at for at, confidence in confidences.items() if confidence >= self._least}
        gains = [spans.gain(confidences.get(at), whole=whole, is_faint=at not in sure) for at in range(start, last + 1)]
        shimmer = spans.shimmer([pop for at, pop in track.pops.items() if not {at - 1, at} & confidences.keys()])
        edges = [
            (track.pops.get(at, 1) / shimmer, at - 1 in confidences, at in confidences, self._shorter_shot(at))
            for at in range(start, last + 2)
        ]
        on_costs = [spans.switch_cost(pop, after, before, shot) for pop, before, after, shot in edges]
        off_costs = [spans.switch_cost(pop, before, after, shot) for pop, before, after, shot in edges]
        on_costs[0] *= not track.goes_on
        off_costs[-1] *= not goes_on
        for first, final in ((start + a, start + b) for a, b in spans.best_spans(gains, on_costs, off_costs)):
            pops = [track.pops.get(at, 1) for at in (first, final + 1)]
            seen = [one for one in track.sightings if first <= one.frame <= final]
            pops_in, pops_out = (pop >= CLEAR_POP for pop in pops)
            if not seen:
                continue
            best = max(seen, key=lambda one: one.rank)
            sure_frames, all_frames = (sum(first - 2 <= at <= final + 2 for at in each) for each in (sure, confidences))
            if best.frame not in sure:
                is_believed = min(pops) / shimmer >= FAINT_POP
                best = best._replace(finding=replace(best.finding, confidence=BORNE_OUT))
            else:
                needed_pop = 0 if sure_frames > 1 else FAINT_POP if all_frames > 1 else LONE_POP
                is_believed = min(pops) >= needed_pop or bool({first, final + 1} & self._cuts)
            if is_believed:
                ends, count = (seen[0].cells, seen[-1].cells), len({one.frame for one in seen} & sure)
                self._episodes.append(Episode(first, final, pops_in, pops_out, *ends, best, count))
