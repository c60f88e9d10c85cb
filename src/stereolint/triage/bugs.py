"""Grouping a run's findings into bugs. A team fixes bugs, not frames."""

from array import array
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from stereolint.core.records import plain
from stereolint.core.result import Culprit, Finding, Result
from stereolint.triage.accepted import Accepted, AcceptedBug, new_id
from stereolint.triage.harm import harm
from stereolint.triage.sightings import Sighting, seen_again, sightings_of

State = Literal["new", "worse", "known", "ignored", "gone"]
STATES: tuple[State, ...] = ("new", "worse", "known", "ignored", "gone")
"""`worse` is accepted and has grown; `ignored` is set aside by the settings; `gone` is accepted and was not seen."""
SOURCES_NAMED = 5
RECENT_GROUPS, RECENT_SIGHTINGS = 40, 24
"""A finding is compared with this many of the latest, which keeps a long run's cost linear."""


@dataclass(frozen=True)
class Bug:
    """One entry of a run."""

    id: str
    state: State
    worst: Sighting
    """Its most harmful sighting, which speaks for it."""
    sightings: int = 0
    sources: list[str] = field(default_factory=list)
    """The first few inputs that show it."""
    reason: str | None = None
    """Why it was accepted or ignored."""

    @property
    def fails(self) -> bool:
        return self.state in ("new", "worse")

    def to_json(self) -> dict[str, Any]:
        finding = self.worst.finding
        fields = {
            "id": self.id,
            "state": self.state,
            "category": finding.category,
            "message": finding.message,
            "harm": round(harm(self.worst), 3),
            "sightings": self.sightings,
            "sources": self.sources,
            "app": self.worst.app,
            "culprit": finding.culprit,
            "place_m": finding.place_m,
            "replay": self.worst.replay,
            "reason": self.reason,
        }
        return plain({name: value for name, value in fields.items() if value is not None})


@dataclass(eq=False)
class _Group:
    """The sightings of one bug so far."""

    first: Sighting
    worst: Sighting
    accepted: AcceptedBug | None = None
    culprit: Culprit | None = None
    fails: bool = False
    """Whether any sighting was neither accepted nor ignored."""
    size: int = 0
    sources: dict[str, None] = field(default_factory=dict)
    recent: deque[Sighting] = field(default_factory=lambda: deque(maxlen=RECENT_SIGHTINGS))
    merged_into: "_Group | None" = None
    id: str = ""

    def add(self, sighting: Sighting) -> None:
        self._take(sighting, [sighting], [sighting.file], 1)
        self.culprit = self.culprit or sighting.finding.culprit
        self.fails |= sighting.finding.reason is None

    def absorb(self, other: "_Group") -> None:
        self._take(other.worst, other.recent, other.sources, other.size)
        self.culprit, other.merged_into = self.culprit or other.culprit, self

    def admits(self, culprit: Culprit | None) -> bool:
        """A sighting with no name must not tie two named things together."""
        return not (culprit and self.culprit) or culprit.name == self.culprit.name

    def _take(self, worst: Sighting, recent: Iterable[Sighting], sources: Iterable[str], size: int) -> None:
        self.worst = max(self.worst, worst, key=_weight)
        self.recent.extend(recent)
        self.size += size
        for source in sources:
            if len(self.sources) < SOURCES_NAMED:
                self.sources[source] = None

    @property
    def state(self) -> State:
        if self.accepted:
            return "worse" if self.fails else "known"
        return "new" if self.fails else "ignored"


class Bugs:
    """The bugs in some results: those that fail first, and the most harmful of them first."""

    def __init__(self, results: Iterable[Result], known: Accepted | None = None) -> None:
        self._accepted = {bug.id: bug for bug in known.bugs} if known else {}
        self._groups: list[_Group] = []
        self._group_numbers = array("L")
        """For each finding in turn, the group that it went to."""
        self._recent: dict[tuple[str, str | None], list[int]] = defaultdict(list)
        """For each scope and reason to ignore, the groups that were last added to, latest first."""
        self._numbers_of_accepted: dict[str, int] = {}
        looked_for: set[str] = set()
        for result in results:
            if known and result.verdict != "error":
                looked_for.update(bug.id for bug in known.about(result))
            for sighting in sightings_of(result):
                self._group_numbers.append(self._place(sighting))

        seen = [group for group in self._groups if not group.merged_into]
        taken = set(self._accepted)
        for group in seen:
            group.id = group.accepted.id if group.accepted else new_id(group.first, taken)
            taken.add(group.id)
        gone = (self._accepted[each] for each in sorted(looked_for - {group.id for group in seen}))
        entries = [*map(_entry, seen), *(Bug(bug.id, "gone", bug.sightings[0], reason=bug.reason) for bug in gone)]
        self.entries = sorted(entries, key=_rank)

    def labelled(self, results: Iterable[Result]) -> Iterator[Result]:
        """The same results again, with each finding's `bug`."""
        numbers = iter(self._group_numbers)

        def label(findings: list[Finding]) -> list[Finding]:
            return [replace(finding, bug=self._final(next(numbers)).id) for finding in findings]

        for result in results:
            if result.findings or result.ignored:
                result = replace(result, findings=label(result.findings), ignored=label(result.ignored))
            yield result

    def _place(self, sighting: Sighting) -> int:
        """Put a sighting in its group, and give the group's number."""
        finding = sighting.finding
        if accepted := self._accepted.get(finding.bug or ""):
            if accepted.id not in self._numbers_of_accepted:
                self._numbers_of_accepted[accepted.id] = self._start(sighting)
            number = self._numbers_of_accepted[accepted.id]
            self._groups[number].accepted = accepted
        else:
            number = self._join(sighting)
        self._groups[number].add(sighting)
        return number

    def _join(self, sighting: Sighting) -> int:
        """The group that this is another sighting of. One that ties several together merges them."""
        finding = sighting.finding
        recent = self._recent[sighting.scope, finding.reason]
        alike = [
            number
            for number in recent
            if self._groups[number].admits(finding.culprit)
            and any(seen_again(other, sighting) for other in self._groups[number].recent)
        ]
        number = min(alike) if alike else self._start(sighting)
        group = self._groups[number]
        for other in (self._groups[each] for each in alike if each != number):
            if group.admits(other.culprit):
                group.absorb(other)
        others = [each for each in recent if each != number and not self._groups[each].merged_into]
        recent[:] = [number, *others[: RECENT_GROUPS - 1]]
        return number

    def _start(self, sighting: Sighting) -> int:
        self._groups.append(_Group(sighting, sighting))
        return len(self._groups) - 1

    def _final(self, number: int) -> _Group:
        group = self._groups[number]
        while group.merged_into:
            group = group.merged_into
        return group


def _entry(group: _Group) -> Bug:
    reason = group.accepted.reason if group.accepted else group.worst.finding.reason
    return Bug(group.id, group.state, group.worst, group.size, list(group.sources), reason)


def _rank(bug: Bug) -> tuple[int, float]:
    return 0 if bug.fails else STATES.index(bug.state), -harm(bug.worst)


def _weight(sighting: Sighting) -> tuple[bool, bool, float]:
    """What fails the run comes first, and then what has a name."""
    return sighting.finding.reason is None, sighting.finding.culprit is not None, harm(sighting)
