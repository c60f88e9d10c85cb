"""Following the findings of single frames through time."""

from dataclasses import dataclass

from stereolint.boxes import overlap
from stereolint.categories import FAMILY
from stereolint.result import Finding
from stereolint.timeline.moments import Cells, RecentChanges
from stereolint.timeline.shots import GRID

BLINK_FRAMES = 2
"""How many frames a finding may miss and still carry on its track."""
REACH_FRAMES = 12
"""How far beyond its first and last finding a track's true start and end are looked for."""
DRIFT_CELLS = 3
"""How far a box may move in a frame."""


@dataclass
class Track:
    """Findings at one place in nearly consecutive frames."""

    first: int
    last: int
    best: Finding
    best_frame: int
    first_cells: Cells
    last_cells: Cells
    sightings: int = 1
    confidence_sum: float = 0.0
    pops_in: bool = False
    """Whether it began with a sudden change in one eye."""
    pops_out: bool = False

    @property
    def length(self) -> int:
        return self.last - self.first + 1

    @property
    def is_whole(self) -> bool:
        return is_whole(self.first_cells)

    def take(self, other: "Track") -> None:
        """Grow to cover another track of the same fault."""
        # What is seen of the whole eye explains what is seen in parts of it.
        if (other.is_whole, other.best.confidence) > (self.is_whole, self.best.confidence):
            self.best, self.best_frame = other.best, other.best_frame
        if (other.first, not other.pops_in) < (self.first, not self.pops_in):
            self.first, self.pops_in = other.first, other.pops_in
            self.first_cells = self.first_cells if self.is_whole else other.first_cells
        if (other.last, other.pops_out) > (self.last, self.pops_out):
            self.last, self.pops_out, self.last_cells = other.last, other.pops_out, other.last_cells
        if other.is_whole:
            self.first_cells = other.first_cells
        self.sightings += other.sightings
        self.confidence_sum += other.confidence_sum


def is_whole(cells: Cells) -> bool:
    return max(width * height for _, _, width, height in cells) > 0.5 * GRID[0] * GRID[1]


def same_place(first: Cells, second: Cells, frames_apart: int = 1) -> bool:
    if is_whole(first) or is_whole(second):
        return is_whole(first) and is_whole(second)
    slack = min(DRIFT_CELLS * frames_apart, 12)
    grown = [(x - slack, y - slack, width + 2 * slack, height + 2 * slack) for x, y, width, height in first]
    return any(overlap(a, b) > 0 for a, b in zip(grown, second, strict=True))


class Tracker:
    """Takes the findings of each frame in turn. A track holds no pixels, so finished ones cost next to nothing."""

    def __init__(self, changes: RecentChanges) -> None:
        self._changes = changes
        self._open: list[Track] = []
        self._start_due: dict[int, list[Track]] = {}
        self._ending: list[Track] = []
        self._tracks: list[Track] = []

    def add(self, index: int, found: list[tuple[Finding, Cells]]) -> None:
        for finding, cells in found:
            track = next((t for t in self._open if same_place(t.last_cells, cells, index - t.last or 1)), None)
            if track is None:
                track = Track(index, index, finding, index, cells, cells, 1, finding.confidence)
                self._open.append(track)
                self._tracks.append(track)
                self._start_due.setdefault(index + BLINK_FRAMES, []).append(track)
            elif track.last < index:
                track.last, track.last_cells = index, cells
                track.sightings += 1
                track.confidence_sum += finding.confidence
            if finding.confidence > track.best.confidence:
                track.best, track.best_frame = finding, index
        for track in self._start_due.pop(index, []):
            self._find_start(track)
        self._ending += [track for track in self._open if index - track.last > BLINK_FRAMES]
        self._open = [track for track in self._open if index - track.last <= BLINK_FRAMES]
        while self._ending and index - self._ending[0].last > REACH_FRAMES + 1:
            self._find_end(self._ending.pop(0))

    def finish(self) -> list[Track]:
        for tracks in self._start_due.values():
            for track in tracks:
                self._find_start(track)
        for track in self._ending + self._open:
            self._find_end(track)
        return self._tracks

    def _pops(self, track: Track, cells: Cells, first: int, last: int) -> dict[int, float]:
        both_eyes = FAMILY.get(track.best.category) == "depth"
        return self._changes.pops(cells, first, last, both_eyes=both_eyes)

    def _find_start(self, track: Track) -> None:
        """A method may need some frames to notice a fault. The pixels say when it came."""
        if pops := self._pops(track, track.first_cells, track.first - REACH_FRAMES, track.first):
            track.first, track.pops_in = _nearest(pops, track.first), True

    def _find_end(self, track: Track) -> None:
        if pops := self._pops(track, track.last_cells, track.last + 1, track.last + 1 + REACH_FRAMES):
            track.last, track.pops_out = _nearest(pops, track.last + 1) - 1, True


def _nearest(pops: dict[int, float], frame: int) -> int:
    return max(pops, key=lambda at: pops[at] / (2 + abs(at - frame)))
