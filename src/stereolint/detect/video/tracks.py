"""Following the findings of single frames through time."""

import math
from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

from stereolint.core.categories import FAMILY
from stereolint.core.result import WHOLE_VIEW_FAMILIES, Finding
from stereolint.detect.video import spans
from stereolint.detect.video.places import Cells, is_whole, same_place
from stereolint.detect.video.pops import NOTABLE, Pops

REACH_FRAMES = 15
"""How long a track waits for its next finding, and how far back its start is looked for."""
LONGEST_FRAMES = 300
"""A longer track is settled in pieces, to bound its memory."""
LONE_POP = 5.0
"""What it takes, at both ends, to believe a finding that was made in one frame alone."""
FAINT_POP = 3.0
"""The same if it was made faintly in other frames too."""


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

    def __init__(self, least: float) -> None:
        self._least = least
        self._count = 0
        self._recent: deque[Pops | None] = deque(maxlen=REACH_FRAMES + 2)
        self._tracks: list[_Track] = []
        self._episodes: list[Episode] = []
        self._cuts = {0}

    def add(self, found: list[tuple[Finding, Cells]], pops: Pops | None, *, is_cut: bool) -> None:
        """Take the findings, strongest first, and the pops of the next frame."""
        index = self._count
        self._count += 1
        self._recent.append(pops)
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
        self._cuts.add(self._count)
        for track in self._tracks:
            self._measure(track, self._count - 1)
            self._settle(track, self._count - 1)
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
        if pops := self._recent[index - self._count]:
            in_both_eyes = recent[0].finding.category == "swapped_eyes" and index not in self._cuts
            track.pops[index] = pops.both_eyes if in_both_eyes else max(pops.at(one.cells) for one in recent)

    def _shorter_shot(self, index: int) -> float:
        if index not in self._cuts:
            return math.inf
        return min((abs(cut - index) for cut in self._cuts if cut != index), default=self._count)

    def _settle(self, track: _Track, last: int, *, goes_on: bool = False) -> None:
        start, whole = track.start, is_whole(track.sightings[0].cells)
        confidences = {one.frame: one.finding.confidence for one in reversed(track.sightings)}
        sure = {at for at, confidence in confidences.items() if confidence >= self._least}
        gains = [spans.gain(confidences.get(at), whole=whole, is_faint=at not in sure) for at in range(start, last + 1)]
        shimmer = spans.shimmer([pop for at, pop in track.pops.items() if not {at - 1, at} & confidences.keys()])
        edges = [(at, track.pops.get(at, 1) / shimmer, self._shorter_shot(at)) for at in range(start, last + 2)]
        on_costs = [spans.switch_cost(pop, at in confidences, at - 1 in sure, shot) for at, pop, shot in edges]
        off_costs = [spans.switch_cost(pop, at - 1 in confidences, at in sure, shot) for at, pop, shot in edges]
        on_costs[0] *= not track.goes_on
        off_costs[-1] *= not goes_on
        for first, final in ((start + a, start + b) for a, b in spans.best_spans(gains, on_costs, off_costs)):
            pops = [track.pops.get(at, 1) for at in (first, final + 1)]
            seen = [one for one in track.sightings if first <= one.frame <= final]
            pops_in, pops_out = (pop >= NOTABLE for pop in pops)
            if not any(one.frame in sure for one in seen):
                continue
            best = max((one for one in seen if one.finding.confidence >= self._least), key=lambda one: one.rank)
            sure_frames, all_frames = (sum(first - 2 <= at <= final + 2 for at in each) for each in (sure, confidences))
            needed_pop = 0 if sure_frames > 1 else FAINT_POP if all_frames > 1 else LONE_POP
            if min(pops) >= needed_pop or {first, final + 1} & self._cuts:
                ends, count = (seen[0].cells, seen[-1].cells), len({one.frame for one in seen} & sure)
                self._episodes.append(Episode(first, final, pops_in, pops_out, *ends, best, count))
